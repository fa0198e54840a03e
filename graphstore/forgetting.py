"""Choosing the rows to forget, and numbering the rest anew."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphstore import memory


class Renumbering:
    """Maps old rows to new ones, which keep their order. A dropped row, like ABSENT, maps to ABSENT.

    >>> Renumbering(np.array([True, False, True]))(np.array([2, 1, 0, -1])).tolist()
    [1, -1, 0, -1]
    """

    def __init__(self, stays: np.ndarray) -> None:
        self.stays, self.drops_any = stays, not stays.all()

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self._new[rows]

    @cached_property
    def kept(self) -> np.ndarray:
        return np.flatnonzero(self.stays)

    def rewrite(self, rows: np.ndarray) -> None:
        """Renumber a column in place."""
        for block in memory.blocks(rows) if self.drops_any else ():
            rows[block] = self(rows[block])

    def drops(self, rows: np.ndarray) -> np.ndarray:
        """Mark the rows that do not stay. ABSENT is not one."""
        dropped, goes = np.zeros(rows.shape, np.bool_), np.append(~self.stays, False)
        for block in memory.blocks(rows) if self.drops_any else ():
            dropped[block] = goes[rows[block]]
        return dropped

    @cached_property
    def _new(self) -> np.ndarray:
        new = np.zeros(len(self.stays) + 1, np.int32)  # The spare cell is where ABSENT points.
        np.cumsum(self.stays, dtype=np.int32, out=new[:-1])
        new[:-1] *= self.stays
        new -= 1
        return new


class Horizon(NamedTuple):
    """Of one kind of row, the newest `least` stay whatever their age, and no more than `most` do."""

    before: float
    least: int
    most: int

    def excess(self, rows: int, old: int) -> int:
        """How many of so many rows must go, if `old` of them are from `before`."""
        return max(min(max(old, rows - self.most), rows - self.least), 0)

    def outlived(self, at: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Mark the rows to forget. Keys break ties, so the order of the rows plays no part.

        >>> Horizon(before=9.0, least=2, most=5).outlived(np.array([3.0, 1, 2]), np.arange(3)).tolist()
        [False, True, False]
        """
        count = self.excess(len(at), int(np.count_nonzero(at < self.before)))
        if not count:
            return np.zeros(len(at), np.bool_)
        edge = np.partition(at, count - 1)[count - 1]
        outlived, tied = at < edge, np.flatnonzero(at == edge)
        outlived[tied[np.argsort(keys[tied], kind="stable")[: count - np.count_nonzero(outlived)]]] = True
        return outlived

    def spares(self, among: np.ndarray, at: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Of the rows marked in `among`, mark those that stay."""
        stays = among.copy()
        if self.excess(int(np.count_nonzero(among)), int(np.count_nonzero(among & (at < self.before)))):
            stays[among] = ~self.outlived(at[among], keys[among])
        return stays


class Horizons(NamedTuple):
    content: Horizon  # Posts, interactions and the times of actions, by their own dates.
    traces: Horizon  # What only guards against repeats and late events, by when it was last touched.
