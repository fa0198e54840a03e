"""The loops of a `Relation`: its degrees, and the chains through all links that an account ever had."""

import numpy as np
from numba import njit

from graphstore.index import ABSENT
from graphstore.table import NEVER

_LONGEST_WALK = 10_000  # Bounds the cost of an account that gains a million followers.


@njit(cache=True, nogil=True)
def count(
    ends: np.ndarray, stands: np.ndarray, stood: np.ndarray, degree: np.ndarray, changes: np.ndarray
) -> None:
    for i in range(len(ends)):
        if stands[i] != stood[i]:
            for side in range(2):
                degree[ends[i, side], side] += 1 if stands[i] else -1
                changes[ends[i, side]] += stood[i]


@njit(cache=True, nogil=True)
def made_at(rows: np.ndarray, at: np.ndarray, past: np.ndarray, first_at: np.ndarray) -> np.ndarray:
    made_at = np.empty(len(rows))
    for i, row in enumerate(rows):
        made_at[i] = np.inf if row == ABSENT else _first(at[row], first_at[past[row]])
    return made_at


@njit(cache=True, nogil=True, inline="always")
def _first(at: float, first_at: float) -> float:
    return at if NEVER < at < first_at else first_at


@njit(cache=True, nogil=True)
def chain(
    rows: np.ndarray, ends: np.ndarray, stored: np.ndarray, previous: np.ndarray, last: np.ndarray
) -> np.ndarray:
    """Returns which links had been made before."""
    again = np.empty(len(rows), np.bool_)
    for i, row in enumerate(rows):
        again[i] = stored[row, 0] != ABSENT
        if not again[i]:
            for side in range(2):
                stored[row, side] = ends[i, side]
                previous[row, side] = last[ends[i, side], side] - 1
                last[ends[i, side], side] = row + 1
    return again


@njit(cache=True, nogil=True)
def chain_anew(ends: np.ndarray, previous: np.ndarray, last: np.ndarray) -> None:
    for row in range(len(ends)):
        for side in range(2):
            previous[row, side] = ABSENT
            if ends[row, side] != ABSENT:
                previous[row, side] = last[ends[row, side], side] - 1
                last[ends[row, side], side] = row + 1


@njit(cache=True, nogil=True)
def walk(last: np.ndarray, previous: np.ndarray) -> np.ndarray:
    rows = np.empty(0, np.int64)
    for filling in (False, True):
        count = 0
        for i in range(len(last)):
            for side in range(2):
                row = last[i, side]
                while row != ABSENT:
                    if filling:
                        rows[count] = row
                    count += 1
                    row = previous[row, side]
        if not filling:
            rows = np.empty(count, np.int64)
    return rows


@njit(cache=True, nogil=True)
def walk_before(
    last: np.ndarray,
    previous: np.ndarray,
    at: np.ndarray,
    past: np.ndarray,
    first_at: np.ndarray,
    before: np.ndarray,
    limit: int,
) -> tuple[np.ndarray, np.ndarray]:
    offsets, rows = np.zeros(len(last) + 1, np.int64), np.empty(len(last) * limit, np.int64)
    count = 0
    for i in range(len(last)):
        row, steps = last[i], 0
        while row != ABSENT and count - offsets[i] < limit and steps < _LONGEST_WALK:
            if _first(at[row], first_at[past[row]]) < before[i]:  # An erased link's is FOREVER.
                rows[count] = row
                count += 1
            row, steps = previous[row], steps + 1
        offsets[i + 1] = count
    return offsets, rows[:count]
