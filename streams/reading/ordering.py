"""Tell from a sample of its lines whether a file can be streamed as it is."""

import time
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

from streams.chunks import Chunk
from streams.events import Delete, Tick
from streams.formats.base import Format
from streams.parsing import parse
from streams.reading.lines import MAX_LINE
from streams.reading.timed_rows import FIRST

JITTER = 15.0
"""Seconds by which the events of a stream may cross, and still count as in order."""

_IN_ORDER = 0.9  # Any stream has a few late events.
_PLACES, _LINES_EACH, _WINDOW = 64, 8, 8 << 10


def times_in(lines: list[bytes], expected: Format) -> list[float]:
    """Deletes are left out, since their stamps lag, and ticks, which may have none that is true."""
    events = parse(Chunk("", "", lines, expected)).events
    return [FIRST if event.at is None else event.at for event in events if type(event) not in (Delete, Tick)]


def last_time(lines: list[bytes], expected: Format) -> float:
    for line in reversed(lines):
        if times := times_in([line], expected):
            return max(times)
    return FIRST


def spread_lines(path: Path, start: int) -> Iterator[bytes]:
    """A few whole lines from each of some even places in a plain file, from the byte `start` on."""
    size = path.stat().st_size
    with path.open("rb") as file:
        for offset in range(start, size, max((size - start) // _PLACES, _WINDOW)):
            if offset >= file.tell():
                file.seek(offset - 1)
                file.readline(MAX_LINE)
                for _ in range(_LINES_EACH):
                    yield file.readline(MAX_LINE)
                    if file.tell() > offset + _WINDOW:
                        break


def ascends(times: list[float]) -> bool:
    """
    >>> [ascends(times) for times in ([0, 5, 3, 60], [3, 2, 1], [0, 900, 300, 600], [0, FIRST])]
    [True, False, False, False]
    """
    steps = [(one, other) for one, other in pairwise(times) if one != other]
    falls = [other for one, other in steps if other < one]
    if FIRST in falls or len(falls) > _IN_ORDER * len(steps):
        return False
    now = time.time()
    past = [at for at in times if at <= now]  # A date in the future never moves the clock.
    on_time = sum(at >= clock - JITTER for at, clock in zip(past, accumulate(past, max), strict=True))
    return on_time >= _IN_ORDER * len(past)
