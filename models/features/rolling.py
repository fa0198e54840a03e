"""What the features' compiled loops share. Times are newest first."""

import numpy as np
from numba import njit

from graphstore.ordering import sort_pairs

kernel = njit(cache=True, nogil=True, error_model="numpy")

HOUR = 3600.0
DAY = 24 * HOUR
WEEK = 7 * DAY


@kernel
def owners(offsets: np.ndarray) -> np.ndarray:
    """For each element, the list that it is in."""
    found = np.empty(offsets[-1] - offsets[0], np.int64)
    for i in range(len(offsets) - 1):
        found[offsets[i] - offsets[0] : offsets[i + 1] - offsets[0]] = i
    return found


@kernel
def count_where(offsets: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    counts = np.zeros(len(offsets) - 1, np.int64)
    for i in range(len(counts)):
        for j in range(offsets[i], offsets[i + 1]):
            counts[i] += chosen[j]
    return counts


def ratio(part: np.ndarray, whole: np.ndarray, least: int = 1) -> np.ndarray:
    """Unknown where there is less than `least` to divide by."""
    return part / np.where(whole >= least, whole, np.nan)


@kernel
def share(part: float, whole: float, least: float) -> float:
    """`ratio`, of two numbers."""
    return part / whole if whole >= least else np.nan


@kernel
def busiest(at: np.ndarray, since: float, span: float) -> float:
    """The most times later than `since` that lie less than `span` apart; unknown with no times."""
    newest = most = 0
    for j in range(len(at)):
        if at[j] <= since:
            break
        while at[newest] - at[j] >= span:
            newest += 1
        most = max(most, j - newest + 1)
    return most if len(at) else np.nan


@kernel
def median(values: np.ndarray, zeros: np.ndarray) -> float:
    """It sorts the values. `zeros` is as long, or longer."""
    sort_pairs(values, zeros)
    return (values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2 if len(values) else np.nan


@kernel
def variety(values: np.ndarray, zeros: np.ndarray) -> tuple[int, int]:
    """How many are distinct, and how often the commonest occurs. It sorts them, as `median` does."""
    sort_pairs(values, zeros)
    distinct = run = longest = 0
    for j in range(len(values)):
        run = run + 1 if j > 0 and values[j] == values[j - 1] else 1
        distinct += run == 1
        longest = max(longest, run)
    return distinct, longest
