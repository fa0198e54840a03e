"""Choosing the rows to forget, and numbering the rest anew."""

from typing import NamedTuple

import numpy as np

from graphstore.index import ABSENT


class Renumbering:
    """Maps old rows to new ones, which keep their order. A dropped row, like ABSENT, maps to ABSENT.

    >>> Renumbering(np.array([True, False, True]))(np.array([2, 1, 0, ABSENT])).tolist()
    [1, -1, 0, -1]
    """

    def __init__(self, stays: np.ndarray) -> None:
        self.stays, self.kept = stays, np.flatnonzero(stays)
        self._new = np.full(len(stays) + 1, ABSENT, np.int32)  # The spare cell is where ABSENT points.
        self._new[self.kept] = np.arange(len(self.kept))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self._new[rows]


class Horizon(NamedTuple):
    """Of one kind of row, the newest `least` stay whatever their age, and no more than `most` do."""

    before: float
    least: int
    most: int

    def outlived(self, at: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Mark the rows to forget. Keys break ties, so the order of the rows plays no part.

        >>> Horizon(before=9.0, least=2, most=5).outlived(np.array([3.0, 1, 2]), np.arange(3)).tolist()
        [False, True, False]
        """
        old = int(np.count_nonzero(at < self.before))
        count = min(max(old, len(at) - self.most), len(at) - self.least)
        if count <= 0:
            return np.zeros(len(at), np.bool_)
        edge = np.partition(at, count - 1)[count - 1]
        outlived, tied = at < edge, np.flatnonzero(at == edge)
        outlived[tied[np.argsort(keys[tied], kind="stable")[: count - np.count_nonzero(outlived)]]] = True
        return outlived

    def spares(self, among: np.ndarray, at: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Of the rows marked in `among`, mark those that stay."""
        stays = among.copy()
        stays[among] = ~self.outlived(at[among], keys[among])
        return stays


class Horizons(NamedTuple):
    content: Horizon  # Posts, interactions and the times of actions, by their own dates.
    traces: Horizon  # What only guards against repeats and late events, by when it was last touched.
