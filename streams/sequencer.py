"""The event clock, and the ticks that cut the log into steps."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numba import njit

from graphstore.batch import NO_KEY, UNDATED, Batch, Kind, TickRole
from graphstore.table import NEVER
from models.features.rolling import DAY, HOUR
from monitoring.records import Rejected
from streams.chunks import Chunk
from streams.enrich import Enriched, to_batch

TICK_EVENTS = 20_000
STEP_ROWS = 200_000
"""Rows are applied once this many wait, even with no tick, so that memory stays bounded."""

LEAP = 30 * DAY
"""The clock moves further than this only if the events that come next agree."""

FEED_PATIENCE = 60.0
"""Seconds that a watcher lets events wait for a feed's own tick. Then the feed is taken to have died."""

CLOCK_SKEW = 300.0
_WITNESSES, _WITNESS_ROWS = 9, 1000
_END, _TICK, _LAST_TICK, _FULL, _DOUBT = range(5)
_PLAIN, _LIVE, _LAST = int(TickRole.PLAIN), int(TickRole.LIVE), int(TickRole.LAST)
_PROFILE, _DELETE, _MARK = int(Kind.PROFILE), int(Kind.DELETE), int(Kind.TICK)
_STATE = np.dtype(
    [
        ("clock", "f8"),
        ("waiting_since", "f8"),
        ("events", "i8"),
        ("rows", "i8"),
        ("profiled", "u8"),
        ("marked", "?"),
    ],
    align=True,
)


@dataclass
class Step:
    """The events between two ticks, and how far they take the clock and the sources."""

    batch: Batch = field(default_factory=cache(lambda: to_batch([])))
    clock: float = NEVER
    marked: bool = False  # Does the log bring its own ticks?
    tick: bool = True
    unticked: int = 0  # The events since the last tick, if it ends without one.
    last: bool = False
    redated: int = 0
    arrived: float | None = None  # When its first event did, in a live run.
    reached: dict[str, tuple[Chunk, int]] = field(default_factory=dict)  # For each source, its last line.
    rejected: list[Rejected] = field(default_factory=list)


class Sequencer:
    """Steps depend on the log alone, however it was cut up for reading."""

    def __init__(
        self, clock: float, marked: bool, unticked: int = 0, wall_clock: Callable[[], float] = time.time
    ) -> None:
        self._state = np.zeros(1, _STATE)
        self._state["clock"], self._state["marked"], self._state["events"] = clock, marked, unticked
        self._wall_clock = wall_clock
        self._ahead: deque[Enriched] = deque()
        # In the first of those: the step's first row, and the next to look at.
        self._start = self._cursor = 0
        self._cleared = -1  # A row there whose date was doubted, and has been dealt with.
        self._parts: list[Batch] = []
        self._next = Step()
        self._redated = 0

    def feed(self, enriched: Enriched) -> Iterator[Step]:
        self._ahead.append(enriched)
        return self._advance(ended=False)

    def finish(self) -> Iterator[Step]:
        yield from self._advance(ended=True)
        yield self._step(tick=True, last=True)

    def _advance(self, ended: bool) -> Iterator[Step]:
        while self._ahead:
            events, wall = self._ahead[0].batch.events, self._wall_clock()
            self._cursor, stop = _scan(events, self._cursor, self._cleared, wall, self._state)
            if stop == _DOUBT:
                if not self._settle_date(wall, ended):
                    return
                continue
            if self._cursor > self._start or stop == _END:
                self._take(self._ahead[0], self._start, self._cursor)
            self._start = self._cursor
            if stop == _END:
                self._ahead.popleft()
                self._start, self._cursor, self._cleared = 0, 0, -1
            else:
                yield self._step(tick=stop != _FULL, last=stop == _LAST_TICK)

    def _settle_date(self, wall: float, ended: bool) -> bool:
        """Believe the next event's date or replace it with the clock. False if that must wait for more."""
        times, clock = self._ahead[0].batch.events["at"], float(self._state["clock"][0])
        at = times[self._cursor]
        believed = at <= wall + CLOCK_SKEW
        if believed or clock == NEVER:
            witnesses, enough = self._witnesses()
            if not (enough or ended):
                return False
            believed = believed and _agree(witnesses, at, clock)
            if clock == NEVER:
                clock = _first_clock(witnesses, wall)
        if not believed:
            times[self._cursor] = clock
            self._redated += 1
        self._cleared = self._cursor
        return True

    def _witnesses(self) -> tuple[np.ndarray, bool]:
        """The times of the next events, and whether no later read could add to them."""
        first = self._ahead[0].batch.events[self._cursor :][:_WITNESS_ROWS]
        later = [first[1:]]  # Those of the same line count too, as they do once it is converted.
        later += [enriched.batch.events[:_WITNESS_ROWS] for enriched in list(self._ahead)[1:]]
        rows = np.concatenate(later)
        role = np.where(rows["kind"] == Kind.TICK, rows["record"], _PLAIN)
        live = (role == _LIVE) & ~self._state["marked"]
        # A live run cannot wait past its tick. That bears the wall's time, and so vouches for a present date.
        ends = np.flatnonzero(live | (role == _LAST))
        rows = rows[: ends[0] + 1] if len(ends) else rows
        present = live[: len(rows)] & (rows["at"] < first["at"][0] + HOUR)
        rows = rows[(role[: len(rows)] == _PLAIN) | present][: _WITNESS_ROWS // 2]
        times = rows["at"][(rows["at"] != UNDATED) & (rows["kind"] != Kind.DELETE)][:_WITNESSES]
        return times, len(times) == _WITNESSES or len(rows) == _WITNESS_ROWS // 2 or len(ends) > 0

    def _take(self, enriched: Enriched, start: int, stop: int) -> None:
        """Only each source's last chunk is held, or a step would keep all its raw lines in memory."""
        self._parts.append(enriched.batch.cut(start, stop))
        step, chunk, lines = self._next, enriched.chunk, enriched.batch.events["line"]
        if stop > start:
            step.rejected += [
                Rejected(*chunk.place_of(bad.line), bad.reason)
                for bad in enriched.rejected
                if lines[start] <= bad.line <= lines[stop - 1]
            ]
            step.arrived = step.arrived or chunk.arrived
            # Blank lines count with the step after them, wherever the read ended.
            finished = chunk.packed and stop == len(lines)  # It has no lines, so 0 stands for its end.
            step.reached[chunk.source_id] = (chunk, 0 if finished else int(lines[stop - 1]))

    def _step(self, tick: bool, last: bool) -> Step:
        state, step, self._next = self._state[0], self._next, Step()
        step.clock, step.marked = float(state["clock"]), bool(state["marked"])
        step.tick, step.last = tick, last
        step.redated, self._redated = self._redated, 0
        if self._parts:
            step.batch = Batch.join(self._parts)
        self._parts = []
        state["rows"] = 0
        if tick:
            state["events"] = state["waiting_since"] = 0
        step.unticked = int(state["events"])
        return step


def _agree(witnesses: np.ndarray, at: float, clock: float) -> bool:
    """Do most of the next events bear out a leap of the clock to `at`?"""
    if clock != NEVER:
        floor = (clock + at) / 2
    elif not len(witnesses):
        return True
    else:
        # In a newest-first file, a true first date can be months ahead of the next ones.
        may_be_newest_first = len(witnesses) == 1 or witnesses[0] > witnesses[-1]
        floor = at - (12 * LEAP if may_be_newest_first else LEAP)
    return bool(2 * (witnesses > floor).sum() > len(witnesses))


def _first_clock(witnesses: np.ndarray, wall: float) -> float:
    """What stands in for a false first date: the earliest of the next dates that is not itself astray."""
    past = np.sort(witnesses[witnesses <= wall])
    if not len(past):
        return wall // HOUR * HOUR
    return float(past[past >= past[len(past) // 2] - LEAP][0])


@njit(cache=True, nogil=True)
def _scan(events: np.ndarray, start: int, cleared: int, wall: float, states: np.ndarray) -> tuple[int, int]:
    """Move the clock over rows from `start`. Returns the first row not taken, and why."""
    state = states[0]
    for i in range(start, len(events)):
        event = events[i]
        if event.kind == _MARK and event.record != _PLAIN:
            if event.record == _LAST:
                state.marked = False
                return i + 1, _LAST_TICK
            if event.record == _LIVE and state.marked and state.events > 0:
                state.waiting_since = state.waiting_since or event.at
                state.marked = event.at < state.waiting_since + FEED_PATIENCE
            heeded = event.record != _LIVE or not state.marked
            state.marked = state.marked or event.record != _LIVE
            if heeded and state.events > 0:
                return i + 1, _TICK
            continue
        # Deletes are stamped long before they are delivered, so they never move the clock.
        dated = event.at != UNDATED and event.kind != _DELETE
        # A profile stays with the post that brought it, so that a converted recording ticks alike.
        apart = (i == 0 or events[i - 1].line != event.line) and (
            state.profiled == NO_KEY or state.profiled != event.account
        )
        if apart and state.rows >= STEP_ROWS:
            return i, _FULL
        counting = apart and not state.marked and event.kind < _MARK and state.events > 0
        if counting and state.events >= TICK_EVENTS:
            return i, _TICK
        leaps = event.at > state.clock + LEAP and event.kind != _MARK
        if dated and i != cleared and (leaps or event.at > wall + CLOCK_SKEW):
            return i, _DOUBT
        if counting and dated and state.clock != NEVER and min(event.at, wall) // HOUR > state.clock // HOUR:
            return i, _TICK
        if dated:
            state.clock = max(state.clock, min(event.at, wall))
        state.rows += 1
        state.events += event.kind < _MARK
        state.profiled = event.account if event.kind == _PROFILE and apart else np.uint64(NO_KEY)
        if event.kind == _MARK:
            state.marked = True
            return i + 1, _TICK
    return len(events), _END
