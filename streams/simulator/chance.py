"""Vectorised ways to draw lots."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

Array = np.ndarray


def scramble(key: Array, salt: ArrayLike) -> Array:
    """Hash each key with its salt to a non-negative int64, with the SplitMix64 finaliser."""
    bits = key.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.asarray(salt).astype(np.uint64)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ (bits >> np.uint64(31))) >> np.uint64(1)).astype(np.int64)


def fixed_draw(key: Array, salt: ArrayLike) -> Array:
    """Uniform in [0, 1), and the same whenever key and salt are: a memory that takes no space."""
    return (scramble(key, salt) >> 10) * 2.0**-53


def log_uniform(rng: Generator, low: float, high: float, count: int) -> Array:
    return np.exp(rng.uniform(np.log(low), np.log(high), count))


def sometimes(rng: Generator, share: float, values: Array, otherwise: ArrayLike = 0) -> Array:
    """Keep about `share` of the values."""
    return np.where(rng.random(len(values)) < share, values, otherwise)


def expand(counts: Array) -> tuple[Array, Array]:
    """Give each of `counts[i]` items its parent `i` and its position under that parent.

    >>> expand(np.array([2, 0, 1]))
    (array([0, 0, 2]), array([0, 1, 0]))
    """
    parent = np.repeat(np.arange(len(counts)), counts)
    return parent, np.arange(len(parent)) - (np.cumsum(counts) - counts)[parent]


class Lottery:
    """Draws indices in proportion to fixed weights, at O(log n) a draw."""

    def __init__(self, weights: Array) -> None:
        self._edges = np.concatenate([[0.0], np.cumsum(weights, dtype=np.float64)])
        self.total = float(self._edges[-1])

    def draw(self, rng: Generator, count: int) -> Array:
        return self.between(rng.random(count), 0, len(self._edges) - 1)

    def between(self, uniform: Array, first: Array | int, end: Array | int) -> Array:
        """Turn uniform numbers into indices from `first` up to `end`."""
        low, high = self._edges[first], self._edges[end]
        index = np.searchsorted(self._edges, low + uniform * (high - low), side="right") - 1
        return np.minimum(index, end - 1)
