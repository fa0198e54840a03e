"""Linked lists through the rows of a table: `links[row]` is the next row, or ABSENT."""

import numpy as np
from numba import njit

from graphstore.index import ABSENT

UNLIMITED = 2**62


@njit(cache=True, nogil=True)
def push(heads: np.ndarray, links: np.ndarray, owners: np.ndarray, rows: np.ndarray) -> None:
    """Put each row at the front of its owner's list."""
    for i in range(len(rows)):
        links[rows[i]] = heads[owners[i]]
        heads[owners[i]] = rows[i]


def walk(starts: np.ndarray, links: np.ndarray, limit: int = UNLIMITED) -> tuple[np.ndarray, np.ndarray]:
    """The first `limit` rows of each list, as (position in `starts`, row).

    >>> [part.tolist() for part in walk(np.array([2, -1, 1]), np.array([-1, -1, 0], np.int32))]
    [[0, 0, 2], [2, 0, 1]]
    """
    starts, lengths = starts.astype(np.int64), np.empty(len(starts), np.int64)
    rows = np.empty(8 * len(starts), np.int64)
    total = _walk(starts, links, limit, lengths, rows)
    if total > len(rows):
        rows = np.empty(total, np.int64)
        _walk(starts, links, limit, lengths, rows)
    return np.repeat(np.arange(len(starts)), lengths), rows[:total]


@njit(cache=True, nogil=True)
def _walk(starts: np.ndarray, links: np.ndarray, limit: int, lengths: np.ndarray, rows: np.ndarray) -> int:
    total = 0
    for i in range(len(starts)):
        row, length = starts[i], 0
        while row != ABSENT and length < limit:
            if total < len(rows):
                rows[total] = row
            total += 1
            length += 1
            row = links[row]
        lengths[i] = length
    return total
