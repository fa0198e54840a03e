"""A growing list of numbers for each account, all in one pool."""

import threading
from collections.abc import Mapping

import numpy as np
from numba import njit

from graphstore import memory
from graphstore.errors import LurewatchError
from graphstore.ragged import spans
from graphstore.snapshot import Dump, Stored
from graphstore.table import Table

# Numba freezes these into its cache: touch timelines.py and times.py after a change.
START, SIZE, ROOM, SORTED = range(4)
_LARGEST_POOL = np.iinfo(np.int32).max  # A header could not point past it.


class Lists(Stored):
    """A full list moves to a block a quarter larger. Adding is amortised O(1), and leaves a list unsorted."""

    def __init__(self, dtype: type[np.generic]) -> None:
        self.lists = Table(header=np.zeros(4, np.int32))
        self.pool = np.empty(0, dtype)
        self.used = 0
        self._laid_out = 0  # Up to here in the pool, lists lie in the order of their owners.
        self._reading = threading.Lock()  # A read tidies the list, so even readers must take turns.

    def grow_to(self, accounts: int) -> None:
        self.lists.grow_to(accounts)

    def sizes(self, owners: np.ndarray) -> np.ndarray:
        return self.lists["header"][owners, SIZE]

    def extend(self, owners: np.ndarray, values: np.ndarray) -> None:
        owners, values = np.ascontiguousarray(owners, np.int64), np.ascontiguousarray(values, self.pool.dtype)
        done = 0
        while done < len(owners):
            done, self.used = _extend(self.lists["header"], self.pool, self.used, owners, values, done)
            if done < len(owners):
                self._lay_out(2 * int(self.sizes(owners[done])) + len(owners))

    def clear(self, owners: np.ndarray) -> None:
        self.lists.blank(owners)

    def dump(self) -> Dump:
        with self._reading:
            self._lay_out(0)  # It also leaves behind whatever has been erased.
            self.pool = self.pool[: self.used]
            yield from super().dump()

    def restore(self, arrays: Mapping[str, np.ndarray], prefix: str = "") -> None:
        super().restore(arrays, prefix)
        self._laid_out = self.used

    def _cut_to(self, owners: np.ndarray, keep: np.ndarray | int) -> np.ndarray:
        """Takes distinct owners whose lists are sorted, and returns the entries cut off."""
        headers = self.lists["header"]
        excess = np.maximum(headers[owners, SIZE] - keep, 0)
        cut = self.pool[spans(headers[owners, START], excess)]
        headers[owners] += excess[:, None] * np.array([1, -1, -1, -1], np.int32)
        return cut

    def _lay_out(self, spare: int) -> None:
        """Move every list to a new pool, leaving the outgrown blocks behind."""
        headers = self.lists["header"]
        used = int(headers[:, ROOM].sum(dtype=np.int64))
        if used + spare > _LARGEST_POOL:
            raise LurewatchError(
                "The graph has more links than the store can list. Lower the cap on accounts."
            )
        size = min(used + used // 4 + len(headers) // 4 + spare + 1024, _LARGEST_POOL)
        pool, start, self.used = memory.zeros((size,), self.pool.dtype), 0, used
        for block in memory.blocks(headers):
            start, passed = _move(headers[block], self.pool, pool, start, self._laid_out)
            memory.give_back(self.pool[:passed])
        self.pool, self._laid_out = pool, self.used


@njit(cache=True, nogil=True)
def _extend(
    headers: np.ndarray, pool: np.ndarray, used: int, owners: np.ndarray, values: np.ndarray, first: int
) -> tuple[int, int]:
    """Append from `first` on until the pool is full. Returns the next entry and the pool's use."""
    for i in range(first, len(owners)):
        owner = owners[i]
        start, size = headers[owner, START], headers[owner, SIZE]
        if size == headers[owner, ROOM]:
            room = size + size // 4 + (2 if size else 1)
            if used + room > len(pool):
                return i, used
            for j in range(size):
                pool[used + j] = pool[start + j]
            start, used = used, used + room
            headers[owner, START], headers[owner, ROOM] = start, room
        pool[start + size] = values[i]
        headers[owner, SIZE] += 1
    return len(owners), used


@njit(cache=True, nogil=True)
def _move(headers: np.ndarray, old: np.ndarray, new: np.ndarray, used: int, laid_out: int) -> tuple[int, int]:
    """Returns the use of the new pool, and how much of the old one no later owner needs."""
    passed = 0
    for owner in range(len(headers)):
        if headers[owner, ROOM]:
            start = headers[owner, START]
            for j in range(headers[owner, SIZE]):
                new[used + j] = old[start + j]
            headers[owner, START] = used
            used += headers[owner, ROOM]
            if start < laid_out:
                passed = start
    return used, passed
