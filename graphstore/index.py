"""A hash index from 64-bit keys to row numbers."""

import threading
from collections.abc import Mapping

import numpy as np
from numba import njit

from graphstore import memory
from graphstore.snapshot import Stored
from graphstore.table import Table

ABSENT = -1

_FULLEST = 0.8
_SMALL = 1 << 19  # Keys. Up to here, growing seldom is worth more than the room.
_AHEAD = 256  # Keys whose first slots are fetched together, so that their cache misses overlap.
_BUILDING = threading.Lock()


class KeyIndex(Stored):
    """Numbers keys 0, 1, 2, ... in the order first seen.

    A key costs its 8 bytes and 5 to 8 more. A slot holds a row plus one, and in the bits left over a part of
    the key, so a search seldom reads any key but the right one.

    >>> index = KeyIndex()
    >>> index.intern(np.array([70, 30, 70], np.uint64)).tolist()
    [0, 1, 0]
    >>> index.find(np.array([30, 50], np.uint64)).tolist()
    [1, -1]
    """

    def __init__(self) -> None:
        self.table = Table(key=np.uint64(0))
        self._slots = np.empty(0, np.uint32)  # Built on first use, so that reading a snapshot is quick.

    def __len__(self) -> int:
        return len(self.table)

    @property
    def keys(self) -> np.ndarray:
        return self.table["key"]

    def find(self, keys: np.ndarray) -> np.ndarray:
        if not len(self._slots):
            with _BUILDING:  # Several readers can be the first at once.
                self._make_room(0)
        return _probe(self._slots, self.keys, 0, np.ascontiguousarray(keys), False)[0]

    def intern(self, keys: np.ndarray) -> np.ndarray:
        known = len(self)
        self._make_room(len(keys))
        self.table.grow_to(known + len(keys))
        rows, count = _probe(self._slots, self.keys, known, np.ascontiguousarray(keys), True)
        self.table.shrink_to(count, written=False)
        return rows

    def add(self, keys: np.ndarray) -> np.ndarray:
        """Mark each key's first appearance ever."""
        highest = np.maximum.accumulate(np.concatenate([[len(self) - 1], self.intern(keys)]))
        return np.diff(highest) > 0

    def restore(self, arrays: Mapping[str, np.ndarray], prefix: str = "") -> None:
        super().restore(arrays, prefix)
        self._slots = np.empty(0, np.uint32)

    def keep(self, rows: np.ndarray) -> None:
        """Drop every other key, and renumber. Takes ascending rows, or a mask."""
        if (np.count_nonzero(rows) if rows.dtype == np.bool_ else len(rows)) < len(self):
            self._slots = np.empty(0, np.uint32)
            self.table.keep(rows)

    def _make_room(self, more: int) -> None:
        if (needed := len(self.table) + more + 1) > _FULLEST * len(self._slots):
            self._slots, keys = np.empty(0, np.uint32), self.keys
            slots = memory.zeros((2 * needed if needed > _SMALL else 4 * needed,), np.uint32)
            for block in memory.blocks(keys):
                _probe(slots, keys, block.start, keys[block], True)
            self._slots = slots


@njit(cache=True, nogil=True)
def _probe(
    slots: np.ndarray, stored: np.ndarray, count: int, keys: np.ndarray, insert: bool
) -> tuple[np.ndarray, int]:
    rows, size, half = np.empty(len(keys), np.int64), np.uint64(len(slots)), np.uint64(32)
    spread, row_bits = np.uint64(0x9E3779B97F4A7C15), 1
    while row_bits < len(slots):
        row_bits = 2 * row_bits + 1
    for first in range(0, len(keys), _AHEAD):
        last = min(first + _AHEAD, len(keys))
        for i in range(first, last):
            rows[i] = slots[(keys[i] * spread >> half) * size >> half]
        for i in range(first, last):
            key = keys[i]
            slot = np.int64((key * spread >> half) * size >> half)
            tag = np.int64(key & np.uint64(0xFFFFFFFF)) & ~row_bits
            held = rows[i] if rows[i] else np.int64(slots[slot])
            while held and (held & ~row_bits != tag or stored[(held & row_bits) - 1] != key):
                slot = slot + 1 if slot + 1 < len(slots) else np.int64(0)
                held = np.int64(slots[slot])
            if insert and not held:
                stored[count] = key
                count += 1
                slots[slot] = held = tag | count
            rows[i] = (held & row_bits) - 1
    return rows, count
