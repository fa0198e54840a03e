"""A subject's actions, chained newest arrival first. A long silence parts them into independent episodes.

`latest[row]` is the latest time of that action and of all before it, so a walk knows when it may stop.
"""

import numpy as np
from numba import njit

from graphstore.index import ABSENT


@njit(cache=True, nogil=True)
def extend(
    heads: np.ndarray,
    links: np.ndarray,
    latest: np.ndarray,
    at: np.ndarray,
    subjects: np.ndarray,
    pause: np.ndarray,
) -> None:
    """Chain the last rows to their subjects. `pause` gets how long each comes after all others on it."""
    for i in range(len(subjects)):
        row, before = len(at) - len(subjects) + i, heads[subjects[i]]
        links[row], heads[subjects[i]] = before, row
        previous = latest[before] if before != ABSENT else -np.inf
        latest[row] = at[row] if at[row] > previous else previous
        pause[i] = at[row] - previous


def touched(
    heads: np.ndarray,
    since: np.ndarray,
    links: np.ndarray,
    latest: np.ndarray,
    at: np.ndarray,
    silence: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Each subject's actions, back to a silence before its row `since`, as (how many, their rows)."""
    lengths, rows = np.empty(len(heads), np.int64), np.empty(32 * len(heads), np.int64)
    total = _touched(heads, since, links, latest, at, silence, lengths, rows)
    if total > len(rows):
        rows = np.empty(total, np.int64)
        _touched(heads, since, links, latest, at, silence, lengths, rows)
    return lengths, rows[:total]


@njit(cache=True, nogil=True)
def _touched(
    heads: np.ndarray,
    since: np.ndarray,
    links: np.ndarray,
    latest: np.ndarray,
    at: np.ndarray,
    silence: float,
    lengths: np.ndarray,
    rows: np.ndarray,
) -> int:
    total = 0
    for i in range(len(heads)):
        row, earliest, before = heads[i], np.inf, total
        while row != ABSENT and (row >= since[i] or latest[row] >= earliest - silence):
            if total < len(rows):
                rows[total] = row
            total += 1
            if at[row] < earliest:
                earliest = at[row]
            row = links[row]
        lengths[i] = total - before
    return total
