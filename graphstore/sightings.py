"""The fingerprints of recent events, by which a repeat is known."""

import numpy as np

from graphstore.forgetting import Horizon
from graphstore.index import KeyIndex
from graphstore.snapshot import Stored
from graphstore.table import NEVER, Table


class Sightings(Stored):
    """They arrive in the order of the clock, so one time serves all those of a tick."""

    def __init__(self) -> None:
        self.index = KeyIndex()
        self.ticks = Table(at=np.float64(NEVER), end=np.int64(0))

    def __len__(self) -> int:
        return len(self.index)

    def add(self, fingerprints: np.ndarray, now: float) -> np.ndarray:
        """Mark those not seen before."""
        fresh, ticks = self.index.add(fingerprints), self.ticks
        if fresh.any():
            if not len(ticks) or ticks["at"][-1] != now:
                ticks.grow_to(len(ticks) + 1)
            ticks["at"][-1], ticks["end"][-1] = now, len(self)
        return fresh

    def keep(self, horizon: Horizon) -> None:
        at, edges = self.ticks["at"], np.concatenate([[0], self.ticks["end"]])
        count = horizon.excess(len(self), int(edges[np.searchsorted(at, horizon.before)]))
        if not count:
            return
        tick = np.searchsorted(edges, count) - 1
        start, end = edges[tick : tick + 2]
        stays = np.ones(len(self), np.bool_)
        stays[:start] = False
        # Within a tick they go by key, so the order of arrival plays no part.
        stays[start + np.argsort(self.index.keys[start:end])[: count - start]] = False
        self.index.keep(stays)
        self.ticks["end"][:] -= count
        self.ticks.keep(self.ticks["end"] > 0)
