"""An external merge sort of rows. Its temporary file has no name, so nobody else can open it."""

import heapq
import os
import tempfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, repeat
from math import inf

import msgspec

from streams.reading.timed_rows import Rows

RUN_BYTES = 32 << 20
_MOST_RUNS = 256
_BLOCK_BYTES = 16 << 10
_ROW_OVERHEAD = 120  # Bytes of Python objects around a line.
_HEADER = 4

_decode = msgspec.msgpack.Decoder(Rows).decode


class Sorter:
    """Rows that are due together keep the order in which they were added."""

    def __init__(self, run_bytes: int = RUN_BYTES) -> None:
        self.first, self.last, self.rows = inf, -inf, 0
        self._run_bytes = self._room = run_bytes
        self._held = Rows([], [])
        self._spill: _Spill | None = None

    def add(self, batches: Iterable[Rows]) -> None:
        for rows in filter(len, batches):
            self.first, self.last = min(self.first, min(rows.times)), max(self.last, max(rows.times))
            self.rows += len(rows)
            self._held.extend(rows)
            self._room -= sum(map(len, rows.lines)) + _ROW_OVERHEAD * len(rows)
            if self._room <= 0:
                self._set_aside()

    def sorted(self) -> Iterator[Rows]:
        """It may be called again."""
        self._held = self._held.by_time()
        held = _blocks(self._held)
        return _merged([*self._spill.runs(), held]) if self._spill else held

    def close(self) -> None:
        self._held = Rows([], [])
        if self._spill:
            self._spill.file.close()

    def _set_aside(self) -> None:
        self._spill = spill = self._spill or _Spill()
        spill.write([self._held.by_time()])
        self._held, self._room = Rows([], []), self._run_bytes
        if len(spill.extents) >= _MOST_RUNS:  # Each holds a few blocks in memory while they are merged.
            self._spill = _Spill()
            with spill.file:
                self._spill.write(_merged(spill.runs()))


def _blocks(rows: Rows) -> Iterator[Rows]:
    ends, start = list(accumulate(map(len, rows.lines), initial=0)), 0
    while start < len(rows):
        stop = bisect_left(ends, ends[start] + _BLOCK_BYTES, start + 1)
        yield rows.cut(start, stop)
        start = stop


def _merged(runs: Sequence[Iterator[Rows]]) -> Iterator[Rows]:
    """Takes blocks in the order of their first rows, and sorts in bulk what no later one can precede."""
    waiting = [Rows([], []) for _ in runs]
    numbered = (zip(run, repeat(number)) for number, run in enumerate(runs))
    blocks = heapq.merge(*numbered, key=lambda entry: entry[0].times[0])
    for taken, (block, run) in enumerate(blocks):
        if taken % len(runs) == 0:
            yield _take_before(waiting, block.times[0], run)
        waiting[run].extend(block)
    yield _take_before(waiting, inf, 0)


def _take_before(waiting: list[Rows], due: float, run: int) -> Rows:
    """All that precedes a row of `run` that is due then. A tie goes to the earlier run."""
    ready = Rows([], [])
    for number, rows in enumerate(waiting):
        if stop := (bisect_right if number <= run else bisect_left)(rows.times, due):
            ready.extend(rows.cut(0, stop))
            waiting[number] = rows.cut(stop, len(rows))
    return ready.by_time()


class _Spill:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile(prefix="lurewatch-")  # noqa: SIM115
        self.extents: list[tuple[int, int]] = []

    def write(self, run: Iterable[Rows]) -> None:
        start = self.file.tell()
        for rows in run:
            for packed in map(msgspec.msgpack.encode, _blocks(rows)):
                self.file.write(len(packed).to_bytes(_HEADER) + packed)
        self.file.flush()
        self.extents.append((start, self.file.tell()))

    def runs(self) -> list[Iterator[Rows]]:
        return [self._read(*extent) for extent in self.extents]

    def _read(self, start: int, stop: int) -> Iterator[Rows]:
        while start < stop:
            size = int.from_bytes(os.pread(self.file.fileno(), _HEADER, start))
            yield _decode(os.pread(self.file.fileno(), size, start + _HEADER))
            start += _HEADER + size
