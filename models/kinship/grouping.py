"""Proposes which of many confirmed bots might belong together."""

from collections.abc import Iterator

import numpy as np


def tight_groups(likeness: np.ndarray, size: int, free: np.ndarray) -> Iterator[np.ndarray]:
    """Groups of one bot and its nearest, tightest first. `free` is read afresh for each."""
    untried = free.copy()
    while len(pool := np.flatnonzero(free)) >= size and (untried & free).any():
        anchors = np.flatnonzero(untried & free)
        near = np.where(anchors[:, None] == pool, np.inf, likeness[np.ix_(anchors, pool)])
        groups = pool[np.argpartition(-near, size - 1, axis=1)[:, :size]]
        first, second = np.triu_indices(size, 1)
        tightness = np.sqrt(np.maximum(likeness[groups[:, first], groups[:, second]], 0)).sum(axis=1)
        group = np.sort(groups[tightness.argmax()])
        untried[group] = False
        yield group
