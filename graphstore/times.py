"""For each account, the times at which it did one kind of thing."""

import numpy as np
from numba import njit

from graphstore.forgetting import Horizon, Renumbering
from graphstore.lists import ROOM, SIZE, SORTED, START, Lists
from graphstore.ordering import distinct, sort_pairs
from graphstore.ragged import spans
from graphstore.timelines import Entries

_NO_TIMES, _NO_REFS = np.empty(0), np.empty(0, np.int64)


class Times(Lists):
    def __init__(self) -> None:
        super().__init__(np.float64)

    def newest(self, owners: np.ndarray, limit: int, before: np.ndarray | None = None) -> Entries:
        """As `Timelines.newest`, with no refs."""
        owners = np.ascontiguousarray(owners, np.int64)
        before = _NO_TIMES if before is None else np.ascontiguousarray(before)
        with self._reading:
            return Entries(*_newest(self.lists["header"], self.pool, owners, limit, before), _NO_REFS)

    def trim(self, owners: np.ndarray, keep: int) -> None:
        """Cut lists down to their newest times."""
        if len(owners):
            self.newest(owners := distinct(owners), 0)
            self._cut_to(owners, keep)

    def keep(self, owners: Renumbering, keys: np.ndarray, horizon: Horizon) -> np.ndarray:
        """Keep only these owners, whose `keys` break ties. Returns those that have lost some times."""
        self.lists.keep(owners.stays)
        headers = self.lists["header"]
        sizes = headers[:, SIZE]
        if not horizon.excess(
            int(sizes.sum(dtype=np.int64)), _count_older(headers, self.pool, horizon.before)
        ):
            return _NO_REFS
        rows = np.flatnonzero(sizes)
        self.newest(rows, 0)
        at = self.pool[spans(headers[rows, START], sizes[rows])]
        outlived = horizon.outlived(at, np.repeat(keys[rows], sizes[rows]))
        lost = np.add.reduceat(outlived, np.cumsum(sizes[rows]) - sizes[rows], dtype=np.int32)
        self._cut_to(rows, sizes[rows] - lost)
        headers[rows, ROOM] = np.minimum(headers[rows, ROOM], 2 * sizes[rows])
        return rows[lost > 0]


@njit(cache=True, nogil=True)
def _count_older(headers: np.ndarray, pool: np.ndarray, before: float) -> int:
    count = 0
    for owner in range(len(headers)):
        for j in range(headers[owner, SIZE]):
            count += pool[headers[owner, START] + j] < before
    return count


@njit(cache=True, nogil=True)
def _put_in_order(at: np.ndarray, in_order: int) -> None:
    tail = at[in_order:].copy()
    sort_pairs(tail, np.zeros(len(tail), np.int64))
    i = in_order - 1
    for j in range(len(tail) - 1, -1, -1):
        while i >= 0 and at[i] > tail[j]:
            at[i + j + 1] = at[i]
            i -= 1
        at[i + j + 1] = tail[j]


@njit(cache=True, nogil=True)
def _newest(
    headers: np.ndarray, pool: np.ndarray, owners: np.ndarray, limit: int, before: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    count = most = 0
    for owner in owners:
        most += min(headers[owner, SIZE], limit)
    offsets, found = np.zeros(len(owners) + 1, np.int64), np.empty(most)
    for i in range(len(owners)):
        owner = owners[i]
        start, size = headers[owner, START], headers[owner, SIZE]
        if size:
            in_order = max(headers[owner, SORTED], 1)
            while in_order < size and pool[start + in_order - 1] <= pool[start + in_order]:
                in_order += 1
            if in_order < size:
                _put_in_order(pool[start : start + size], in_order)
            headers[owner, SORTED] = size
            if len(before) and before[i] < np.inf:
                size = np.searchsorted(pool[start : start + size], before[i])
            for j in range(min(size, limit)):
                found[count] = pool[start + size - 1 - j]
                count += 1
        offsets[i + 1] = count
    return offsets, found[:count]
