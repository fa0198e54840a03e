"""Small tools for counting rows and choices."""

import numpy as np
from scipy.special import gammaln


def log_choose(total: np.ndarray | int, chosen: np.ndarray | int) -> np.ndarray:
    """The nats that it costs to have picked, after the fact, which `chosen` of `total` to look at."""
    return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)


def pair_keys(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """One sortable number for each pair of row numbers."""
    return left.astype(np.int64) << 32 | right


def firsts(keys: np.ndarray) -> np.ndarray:
    """Where each distinct key first appears, in order.

    >>> firsts(np.array([7, 3, 7, 5])).tolist()
    [0, 1, 3]
    """
    return np.sort(np.unique(keys, return_index=True)[1])
