"""Arrays that grow in amortised constant time."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphstore import memory
from graphstore.ragged import Ragged, spans
from graphstore.snapshot import Dump, Stored

NEVER = -np.inf
"""The time of something that has not happened."""

_ROWS_AT_ONCE = 16_384
_ROWS_AHEAD = 4096  # Made ready with those that are needed, so that most growth costs nothing.
_PAGE = 4096


class Table(Stored):
    """Named columns of equal length. Each is given as its blank cell: a NumPy scalar or row.

    A column whose blank is zero takes no memory until something else is written to it.

    >>> table = Table(size=np.int32(7))
    >>> table.grow_to(2)
    >>> table["size"].tolist()
    [7, 7]
    """

    _COLD = False

    def __init__(self, **blanks: Any) -> None:
        self._blanks = {name: np.asarray(blank) for name, blank in blanks.items()}
        self._filled = {name for name, blank in self._blanks.items() if not memory.is_zero(blank)}
        # Past the table's end each is blank as far as `_ready`, and zero from there on.
        self._columns = {name: np.empty((0, *each.shape), each.dtype) for name, each in self._blanks.items()}
        self._size = self._ready = 0

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, name: str) -> np.ndarray:
        """A view of the column, valid until the table next grows."""
        return self._columns[name][: self._size]

    def grow_to(self, size: int) -> None:
        if size > self._ready:
            self._prepare(size + min(size // 4, _ROWS_AHEAD))
        if size > self._size:
            self._size = size

    def shrink_to(self, size: int, *, written: bool = True) -> None:
        """Say that the rows that go were not `written`, and they need not be blanked."""
        if written:
            self.blank(slice(size, self._size))
        self._size = size

    def append(self, **values: np.ndarray) -> np.ndarray:
        """Add rows, and return their numbers."""
        start = self._size
        self.grow_to(start + len(next(iter(values.values()))))
        for name, value in values.items():
            if name in self._filled or np.count_nonzero(value):
                self._columns[name][start : self._size] = value
        return np.arange(start, self._size)

    def blank(self, rows: np.ndarray | slice, *names: str) -> None:
        """Reset the named columns, or all of them."""
        for name in names or self._blanks:
            self._columns[name][rows] = self._blanks[name]

    def keep(self, rows: np.ndarray) -> None:
        """Drop every other row, and renumber. Takes ascending rows, or a mask. Any past its end are blank."""
        masked = rows.dtype == np.bool_
        self.grow_to(len(rows) if masked or not len(rows) else int(rows[-1]) + 1)
        size = int(np.count_nonzero(rows)) if masked else len(rows)
        if size == self._size:
            return
        for name in self._blanks:
            old = self[name]
            if masked:
                pieces = (old[block][rows[block]] for block in memory.blocks(old))
            else:
                pieces = (old[rows[block]] for block in memory.blocks(old[:size]))
            self._columns[name] = memory.gathered(pieces, old, size, cold=self._COLD)
        self._size = self._ready = size

    def dump(self) -> Dump:
        return ((name, self[name]) for name in self._blanks)

    def restore(self, arrays: Mapping[str, np.ndarray], prefix: str = "") -> None:
        columns = {name: arrays[prefix + name] for name in self._blanks}
        self._columns = {name: memory.room_of(column) for name, column in columns.items()}
        self._size = self._ready = len(next(iter(columns.values())))

    def _prepare(self, ready: int) -> None:
        for name, column in self._columns.items():
            if ready > len(column):
                old, rows = column[: self._ready], ready if column.nbytes >= memory.BLOCK_BYTES else 2 * ready
                pieces = (old[block] for block in memory.blocks(old))
                self._columns[name] = memory.gathered(pieces, old, rows, cold=self._COLD)
            if name in self._filled:
                self._columns[name][self._ready : ready] = self._blanks[name]
        self._ready = ready


class _ColdTable(Table):
    _COLD = True


class Arena(Stored):
    """A `Ragged` that grows. A cold one, for what is seldom read, moves to a temporary file when large."""

    def __init__(self, dtype: type[np.generic], *, cold: bool = False) -> None:
        table = _ColdTable if cold else Table
        self.values = table(value=np.zeros((), dtype))
        self.offsets = table(offset=np.int64(0))
        self.offsets.grow_to(1)
        self._cold, self._touched = cold, 0

    @property
    def rows(self) -> Ragged:
        return Ragged(self.values["value"], self.offsets["offset"])

    def append(self, rows: Ragged) -> None:
        self.offsets.append(offset=rows.offsets[1:] + len(self.values))
        start = len(self.values)
        self.values.grow_to(start + len(rows.values))
        self.values["value"][start:] = rows.values
        self._touch(rows.values.nbytes + rows.offsets.nbytes)

    def blank(self, rows: np.ndarray) -> None:
        offsets = self.offsets["offset"]
        self.values.blank(spans(offsets[rows], offsets[rows + 1] - offsets[rows]))
        self._touch(len(rows) * _PAGE)

    def keep(self, rows: np.ndarray) -> None:
        """Takes ascending rows, so none is overwritten before it moves."""
        old, end = self.rows, 0
        if len(rows) == len(old):
            return
        offsets = np.zeros(len(rows) + 1, np.int64)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            moved = old.take(rows[start : start + _ROWS_AT_ONCE])
            old.values[end : end + len(moved.values)] = moved.values
            offsets[start + 1 : start + 1 + len(moved)] = moved.offsets[1:] + end
            end += len(moved.values)
            self._touch(memory.BLOCK_BYTES)
        self.values.shrink_to(end)
        self.offsets.shrink_to(len(offsets))
        self.offsets["offset"][:] = offsets
        self._touch(memory.BLOCK_BYTES)

    def _touch(self, size: int) -> None:
        self._touched += size
        if self._cold and self._touched >= memory.BLOCK_BYTES:
            self._touched = 0
            memory.let_go(self.values["value"])
            memory.let_go(self.offsets["offset"])
