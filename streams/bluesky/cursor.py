"""Our place in a Jetstream, and how far that is behind."""

import time
from collections.abc import Mapping
from zlib import crc32

from streams.bluesky.address import JetstreamAddress

SECOND = 1_000_000
REWIND = 5 * SECOND
"""Events are not quite in time order, and hosts' clocks differ."""

_TIME, _SEQ, _SERVER = "jetstream time", "jetstream seq", "jetstream server"
_FURTHEST_AHEAD = 86_400 * SECOND
_CAUGHT_UP_WITHIN = 10 * SECOND
_CATCHING_UP_PACE = 1.5


class Cursor:
    """A time works on any host and in both protocols. A `seq` is exact, but only on its own server."""

    def __init__(self, address: JetstreamAddress, positions: Mapping[str, int]) -> None:
        self._server, self._first = crc32(address.endpoint.encode()), address.first_cursor
        self.time_us = positions.get(_TIME, 0)
        self.seq = positions.get(_SEQ, 0) if positions.get(_SERVER) == self._server else 0
        self._start_live, self._leap = False, 0
        self._events, self._measured = 0, (time.monotonic(), self.time_us)

    @property
    def parameter(self) -> int | str | None:
        if self._start_live:
            return None
        return self.seq or (self.time_us + (self._leap or -REWIND) if self.time_us else self._first)

    @property
    def positions(self) -> dict[str, int]:
        return {_TIME: self.time_us, _SEQ: self.seq, _SERVER: self._server}

    def advance(self, time_us: int, seq: int) -> None:
        # A false date must not take the cursor into the future, where the server would start us live.
        if time_us < time.time() * SECOND + _FURTHEST_AHEAD:
            self.time_us = max(self.time_us, time_us)
        self.seq, self._start_live, self._leap = seq, False, 0
        self._events += 1

    def fall_back(self) -> None:
        """From a `seq` to its time, for as much as the server still has; from a time, to the present."""
        self._start_live, self.seq = not self.seq, 0

    def leap(self) -> None:
        """Past a message that cannot be read. Its time is unknown, so each leap is twice the last."""
        self._start_live, self.seq, self._leap = not self.time_us, 0, 2 * self._leap or SECOND

    def backlog(self) -> int:
        """An estimate of the events still waiting, from those seen since the last call.

        Old times alone could be a wrong clock or a recording played back, so they must also be gaining.
        """
        (then, time_then), now, events = self._measured, time.monotonic(), self._events
        self._events, self._measured = 0, (now, self.time_us)
        covered, lag = self.time_us - time_then, time.time() * SECOND - self.time_us
        gaining = time_then > 0 and covered > _CATCHING_UP_PACE * (now - then) * SECOND
        return max(1, round(events * lag / covered)) if gaining and lag > _CAUGHT_UP_WITHIN else 0
