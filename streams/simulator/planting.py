"""Plants a simulated attack in a real recording, which waits in a temporary file meanwhile."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import IO, Any

import numpy as np

from graphstore.errors import LurewatchError
from streams.events import Delete, Event, Profile, encode
from streams.simulator.aiming import Aim
from streams.simulator.attack import Attack
from streams.simulator.scenario import DAY, MINUTE
from streams.simulator.survey import Survey

_LONGEST_BY_DEFAULT = 2 * DAY
_SHORTEST = 0.5  # Seconds.


class Planting:
    """Reads the whole recording at once, so that nothing is written for an attack that cannot fit."""

    def __init__(self, attack: Attack, recording: Iterable[Sequence[Event]], spool: IO[bytes]) -> None:
        self._attack, self._spool, self._blocks = attack, spool, 0
        survey, digest = Survey(attack.seed), blake2b()
        for events in recording:
            survey.take(events)
            digest.update(lines := encode(events))
            times = [-np.inf if event.at is None or type(event) is Delete else event.at for event in events]
            np.save(spool, np.array(times, np.float64))
            np.save(spool, np.frombuffer(lines, np.uint8))
            self._blocks += 1
        self.real_events = survey.events
        self.begin, self.end, self._horizon = _span(attack, list(survey.times.held.values()))
        if not survey.handles.held:
            raise LurewatchError("The recording has no accounts to aim an attack at.")
        if attack.kind == "repost_ring" and not survey.posts.held:
            raise LurewatchError("The recording has no posts for a ring to repost. Choose another --attack.")
        aim = Aim(attack, survey, self.begin, self.end, digest.digest())
        self._group = f"{attack.kind}-{aim.new_id('crew')[:6]}"
        self._actions: Counter[str] = Counter()
        self._times: list[float] = []
        self._lines: list[bytes] = []
        for event in aim.events():
            self._actions[event.account] += type(event) is not Profile  # type: ignore[union-attr, index]
            self._times.append(event.at or 0.0)
            self._lines.append(_marked(event))
        if not self._actions.total():
            raise LurewatchError("The crew found nothing to do in this recording. Raise --size or --actions.")
        # A replay looks for the mark in the first line. A delete there moves no clock and makes no account.
        self._opening = _marked(Delete(self.begin, aim.new_id("opening"), next(iter(self._actions))))

    @property
    def planted_events(self) -> int:
        return len(self._lines) + 1

    def lines(self) -> Iterator[bytes]:
        """Blocks of native JSON Lines. The real events keep their order."""
        yield self._opening
        self._spool.seek(0)
        written, planted_at = 0, np.array(self._times)
        for _ in range(self._blocks):
            times, data = np.load(self._spool), np.load(self._spool)
            # A false date far ahead must not draw the whole attack in front of it.
            clock = np.maximum.accumulate(np.where(times <= self._horizon, times, -np.inf))
            places = np.searchsorted(clock, planted_at[written:], side="right")
            starts = np.append(0, np.flatnonzero(data == ord("\n")) + 1)
            done = 0
            for start in starts[places[places < len(clock)]].tolist():
                yield data[done:start].tobytes() + self._lines[written]
                done, written = start, written + 1
            yield data[done:].tobytes()
        yield from self._lines[written:]

    def truth(self) -> Iterator[dict[str, Any]]:
        """Only the planted accounts: nothing is known of the real ones."""
        for account, actions in self._actions.items():
            yield {
                "account": account,
                "label": "bot",
                "kind": self._attack.kind,
                "group": self._group,
                "camouflage": self._attack.camouflage,
                "actions": actions,
                "simulated": True,
            }


def _span(attack: Attack, times: list[float]) -> tuple[float, float, float]:
    """The attack's beginning and end, and the latest time to believe. Quantiles shrug off stray dates."""
    if not times:
        raise LurewatchError("The recording has no dated events, so an attack has no time to happen in.")
    shares = [attack.start, 0.05 * attack.start + 0.95, 0.01 * attack.start + 0.99]
    begin, usual_end, last = np.quantile(times, shares, method="nearest").tolist()
    end = begin + attack.minutes * MINUTE if attack.minutes else min(usual_end, begin + _LONGEST_BY_DEFAULT)
    if end > last:
        raise LurewatchError(
            f"The recording has {(last - begin) / MINUTE:,.1f} minutes left after --start {attack.start:g}."
            " Lower --minutes or --start."
        )
    if end - begin < _SHORTEST:
        raise LurewatchError(f"No time passes in the recording after --start {attack.start:g}.")
    return begin, end, last + (last - begin)


def _marked(event: Event) -> bytes:
    return encode([event]).removesuffix(b"}\n") + b',"simulated":true}\n'
