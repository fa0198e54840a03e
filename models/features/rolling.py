"""Small kernels over several accounts' lists at once. Times are newest first."""

import numpy as np
from numba import njit

from graphstore.ordering import sort_pairs

HOUR = 3600.0
DAY = 24 * HOUR
WEEK = 7 * DAY


def owners(offsets: np.ndarray) -> np.ndarray:
    """For each element, the list that it is in."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def count_where(offsets: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return np.diff(keep_where(offsets, chosen))


def keep_where(offsets: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The offsets once only the chosen elements are left."""
    running = np.zeros(len(chosen) + 1, np.int64)
    np.cumsum(chosen, out=running[1:])
    return running[offsets]


def ratio(part: np.ndarray, whole: np.ndarray, least: int = 1) -> np.ndarray:
    """Unknown where there is less than `least` to divide by."""
    return part / np.where(whole >= least, whole, np.nan)


@njit(cache=True, nogil=True)
def busiest(offsets: np.ndarray, at: np.ndarray, since: np.ndarray, span: float) -> np.ndarray:
    """The most times later than `since` that lie less than `span` apart; unknown for an empty list."""
    most = np.empty(len(since))
    for i in range(len(since)):
        newest, best = offsets[i], 0
        for j in range(offsets[i], offsets[i + 1]):
            if at[j] <= since[i]:
                break
            while at[newest] - at[j] >= span:
                newest += 1
            best = max(best, j - newest + 1)
        most[i] = best if offsets[i + 1] > offsets[i] else np.nan
    return most


@njit(cache=True, nogil=True)
def order_statistics(offsets: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Rows: each list's median, number of distinct values, and count of its commonest. Sorts in place."""
    found = np.empty((3, len(offsets) - 1))
    ties = np.zeros(len(values), np.int64)
    for i in range(len(offsets) - 1):
        own = values[offsets[i] : offsets[i + 1]]
        sort_pairs(own, ties[: len(own)])
        distinct = run = longest = 0
        for j in range(len(own)):
            run = run + 1 if j > 0 and own[j] == own[j - 1] else 1
            distinct += run == 1
            longest = max(longest, run)
        found[0, i] = (own[(len(own) - 1) // 2] + own[len(own) // 2]) / 2 if len(own) else np.nan
        found[1, i], found[2, i] = distinct, longest
    return found


def summarise(offsets: np.ndarray, values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """`order_statistics` of the chosen values."""
    return order_statistics(keep_where(offsets, chosen), values[chosen].astype(np.float64, copy=False))
