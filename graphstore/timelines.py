"""For each account, some rows of a table, in event-time order whatever the order of arrival."""

from typing import NamedTuple

import numpy as np
from numba import njit

from graphstore.forgetting import Renumbering
from graphstore.index import KeyIndex
from graphstore.lists import ROOM, SIZE, SORTED, START, Lists
from graphstore.ordering import distinct, sort_pairs
from graphstore.ragged import Ragged
from graphstore.table import Table

_NO_TIMES = np.empty(0)


class Entries(NamedTuple):
    """Several accounts' entries, each account's newest first."""

    offsets: np.ndarray
    at: np.ndarray
    refs: np.ndarray

    def merged(self, others: "Entries", skipped: np.ndarray, limit: int) -> "Entries":
        """Each account's newest of both, leaving out those of its own whose rows are marked in `skipped`."""
        return Entries(*_merge(tuple(self), tuple(others), skipped, limit))


class Timelines(Lists):
    """An entry is only a row number. The table has its `at` and whether it is `live`. Keys break ties.

    A list is put in order when it is read, and reads drop the dead entries that they meet. So before a row
    that has been listed gets another time or comes back to life, it must be dead during a `sweep`.
    """

    def __init__(self, table: Table, index: KeyIndex) -> None:
        super().__init__(np.int32)
        self._table, self._index = table, index

    def newest(self, owners: np.ndarray, limit: int, before: np.ndarray | None = None) -> Entries:
        """Each owner's newest live entries, or the newest that are older than its time in `before`."""
        rows = self.newest_rows(owners, limit, before)
        return Entries(rows.offsets, self._table["at"].take(rows.values), rows.values)

    def newest_rows(self, owners: np.ndarray, limit: int, before: np.ndarray | None = None) -> Ragged:
        """As `newest`, without their times."""
        owners = np.ascontiguousarray(owners, np.int64)
        before = _NO_TIMES if before is None else np.ascontiguousarray(before)
        columns = self._table["at"], self._table["live"], self._index.keys
        with self._reading:
            return Ragged(*_newest(self.lists["header"], self.pool, *columns, owners, limit, before))

    def sweep(self, owners: np.ndarray) -> None:
        """Drop these owners' dead entries, in one pass over each list."""
        if len(owners):
            _sweep(self.lists["header"], self.pool, self._table["live"], distinct(owners).astype(np.int64))

    def trim(self, owners: np.ndarray, keep: int) -> np.ndarray:
        """Cut lists down to their newest live entries, and return the rows cut off."""
        owners = owners[self.sizes(owners) > keep]
        if not len(owners):
            return np.empty(0, np.int32)
        owners = distinct(owners)
        self.newest_rows(owners, int(self.sizes(owners).max()))
        return self._cut_to(owners, keep)

    def keep(self, owners: Renumbering, rows: Renumbering) -> None:
        """Keep only these owners, and their live entries whose rows stay. The table's `keep` comes after."""
        self.lists.keep(owners.stays)
        if rows.drops_any:
            headers = self.lists["header"]
            _sweep(headers, self.pool, self._table["live"] & rows.stays, np.flatnonzero(headers[:, SIZE]))
            shrunk = np.flatnonzero(headers[:, ROOM] > 2 * headers[:, SIZE])
            headers[shrunk, ROOM] = headers[shrunk, SIZE]
            self._lay_out(0)
            rows.rewrite(self.pool[: self.used])


@njit(cache=True, nogil=True)
def _merge(
    own: tuple[np.ndarray, ...], others: tuple[np.ndarray, ...], skipped: np.ndarray, limit: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    (own_ends, own_at, own_refs), (other_ends, other_at, other_refs) = own, others
    most, count = len(own_at) + len(other_at), 0
    offsets, at, refs = np.zeros(len(own_ends), np.int64), np.empty(most), np.empty(most, np.int64)
    for owner in range(1, len(offsets)):
        i, j = own_ends[owner - 1], other_ends[owner - 1]
        while count - offsets[owner - 1] < limit and (i < own_ends[owner] or j < other_ends[owner]):
            if j == other_ends[owner] or (i < own_ends[owner] and own_at[i] >= other_at[j]):
                at[count], refs[count] = own_at[i], own_refs[i]
                i, count = i + 1, count + (not skipped[own_refs[i]])
            else:
                at[count], refs[count] = other_at[j], other_refs[j]
                j, count = j + 1, count + 1
        offsets[owner] = count
    return offsets, at[:count], refs[:count]


@njit(cache=True, nogil=True)
def _sweep(headers: np.ndarray, pool: np.ndarray, live: np.ndarray, owners: np.ndarray) -> None:
    for owner in owners:
        start, size, in_order = headers[owner, START], 0, 0
        for j in range(headers[owner, SIZE]):
            if live[pool[start + j]]:
                pool[start + size] = pool[start + j]
                size += 1
                in_order += j < headers[owner, SORTED]
        headers[owner, SIZE], headers[owner, SORTED] = size, in_order


@njit(cache=True, nogil=True, inline="always")
def _tag(keys: np.ndarray, ref: int) -> np.int64:
    """Bits of the key to break ties, above the row."""
    return np.int64(keys[ref] >> np.uint64(33)) << 32 | ref


@njit(cache=True, nogil=True)
def _put_in_order(
    refs: np.ndarray, in_order: np.int64, at: np.ndarray, live: np.ndarray, keys: np.ndarray
) -> None:
    """Sort the tail and merge it in from the back, so the cost follows how late its entries are."""
    tail_at, tail = np.empty(len(refs) - in_order), np.empty(len(refs) - in_order, np.int64)
    for j in range(len(tail)):
        tail_at[j] = at[refs[in_order + j]]
        tail[j] = _tag(keys, refs[in_order + j])
    sort_pairs(tail_at, tail)
    i = in_order - 1
    for j in range(len(tail) - 1, -1, -1):
        while i >= 0:
            ref = refs[i]
            older = at[ref] < tail_at[j] or (at[ref] == tail_at[j] and _tag(keys, ref) < tail[j])
            if older and live[ref]:  # A dead entry's time says nothing of its place.
                break
            refs[i + j + 1] = ref
            i -= 1
        refs[i + j + 1] = tail[j] & 0xFFFFFFFF


@njit(cache=True, nogil=True)
def _count_older(refs: np.ndarray, at: np.ndarray, live: np.ndarray, before: float) -> int:
    low, high = 0, len(refs)
    while low < high:
        middle = found = (low + high) // 2
        while found >= low and not live[refs[found]]:
            found -= 1
        if found >= low and at[refs[found]] >= before:
            high = found
        else:
            low = middle + 1
    return low


@njit(cache=True, nogil=True)
def _newest(
    headers: np.ndarray,
    pool: np.ndarray,
    at: np.ndarray,
    live: np.ndarray,
    keys: np.ndarray,
    owners: np.ndarray,
    limit: int,
    before: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    count = most = 0
    for owner in owners:
        most += min(headers[owner, SIZE], limit)
    offsets, out_refs = np.zeros(len(owners) + 1, np.int64), np.empty(most, np.int64)
    for i in range(len(owners)):
        owner = owners[i]
        start, size = np.int64(headers[owner, START]), np.int64(headers[owner, SIZE])
        if size:
            in_order = np.int64(headers[owner, SORTED])
            while in_order < size and (
                in_order == 0
                or (
                    live[pool[start + in_order - 1]]
                    and at[pool[start + in_order - 1]] < at[pool[start + in_order]]
                )
            ):
                in_order += 1
            if in_order < size:
                _put_in_order(pool[start : start + size], in_order, at, live, keys)
            end = read = start + size
            if len(before) and before[i] < np.inf:
                read = start + _count_older(pool[start:end], at, live, before[i])
            kept = read  # Live entries are packed downwards from here.
            while read > start and count - offsets[i] < limit:
                read -= 1
                if live[pool[read]]:
                    kept -= 1
                    pool[kept] = out_refs[count] = pool[read]
                    count += 1
            dead = kept - read
            if dead:
                for j in range(kept, end):
                    pool[j - dead] = pool[j]
            headers[owner, SIZE] = headers[owner, SORTED] = size - dead
        offsets[i + 1] = count
    return out_refs[:count], offsets
