"""Kernels that make a result independent of the order in which events arrive."""

import numpy as np
from numba import njit


def distinct(values: np.ndarray) -> np.ndarray:
    """As `np.unique` for whole numbers, which takes several times as long.

    >>> distinct(np.array([7, 3, 7])).tolist()
    [3, 7]
    """
    values, first = np.sort(values), np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return values[first]


def supersede(
    rows: np.ndarray, at: np.ndarray, rank: np.ndarray, stored_at: np.ndarray, stored_rank: np.ndarray
) -> np.ndarray:
    """Keep the greatest `(at, rank)` of each row in the stored columns, and mark the writes that won."""
    return _supersede(rows, np.ascontiguousarray(at), np.ascontiguousarray(rank), stored_at, stored_rank)


@njit(cache=True, nogil=True)
def _supersede(
    rows: np.ndarray, at: np.ndarray, rank: np.ndarray, stored_at: np.ndarray, stored_rank: np.ndarray
) -> np.ndarray:
    won = np.empty(len(rows), np.bool_)
    for i in range(len(rows)):
        row = rows[i]
        won[i] = at[i] > stored_at[row] or (at[i] == stored_at[row] and rank[i] > stored_rank[row])
        if won[i]:
            stored_at[row] = at[i]
            if stored_rank[row] != rank[i]:  # A column that stays zero takes no memory.
                stored_rank[row] = rank[i]
    for i in range(len(rows)):
        won[i] = won[i] and at[i] == stored_at[rows[i]] and rank[i] == stored_rank[rows[i]]
    return won


@njit(cache=True, nogil=True)
def sort_pairs(first: np.ndarray, second: np.ndarray) -> None:
    """Sort two arrays in place, as pairs. Shellsort, since numba's own sort takes seconds to compile."""
    gap = 1
    while gap < len(first) // 4:
        gap = gap * 9 // 4 + 2
    while gap > 0:
        for i in range(gap, len(first)):
            a, b, j = first[i], second[i], i
            while j >= gap and (first[j - gap] > a or (first[j - gap] == a and second[j - gap] > b)):
                first[j], second[j] = first[j - gap], second[j - gap]
                j -= gap
            first[j], second[j] = a, b
        gap = 0 if gap == 1 else max(1, (gap - 1) * 4 // 9)
