"""Serving: hidden layers are cached, so a rescore reads its neighbours instead of rerunning them."""

from functools import partial
from typing import Any, Protocol

import numpy as np

from graphstore.store import CHANNELS, GraphStore
from graphstore.table import Table
from models.cores import each, on_all_cores
from models.features.names import FEATURES
from models.horfbot import kernels, packing
from models.horfbot.halves import for_kernels
from models.horfbot.weights import LAYERS, Weights

PARTS = ("first", "second", "gate")


class Layers(Protocol):
    """The input of each graph layer, and the aligning gate, for every account.

    The three steps must run in order. If each has run on all that the next one reads, the scores are exact.
    """

    def grow(self) -> None:
        """Start new accounts as strangers: nothing known, and no neighbours."""

    def erase(self, rows: np.ndarray) -> None: ...

    def keep(self, rows: np.ndarray) -> None:
        """Drop every other account, and renumber."""

    def encode(self, rows: np.ndarray, x: np.ndarray) -> None:
        """Step 1: from the accounts' own features."""

    def neighbourhoods(self, rows: np.ndarray) -> Any:
        """Look the accounts' neighbours up, once for the two steps below."""

    def spread(self, readers: Any) -> None:
        """Step 2: from their neighbours' step 1."""

    def votes(self, readers: Any) -> np.ndarray:
        """Step 3: from their neighbours' step 2, each member's chance of a bot, [members, accounts]."""


Readers = list[tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]]
"""Blocks of accounts, each with the values and offsets of its neighbours."""


class HostLayers(Table):
    """`Layers` on a CPU."""

    def __init__(self, weights: Weights, store: GraphStore, dtype: str) -> None:
        self._shape, self._store = weights.shape, store
        self._encoder, self._classifier = packing.encoder_of(weights), packing.layer(weights, "classifier")
        self._filters = [packing.filter_of(weights, number) for number in range(LAYERS)]
        stranger = np.zeros((len(PARTS), 1, self._shape.members * self._shape.width), dtype)
        (first, second, gate), row = for_kernels(stranger), np.zeros(1, np.int64)
        nobody = np.empty(0, np.int32), np.zeros(CHANNELS + 1, np.int64)
        kernels.encode(self._encoder, np.full((1, len(FEATURES)), np.nan, np.float32), row, first, gate)
        kernels.spread(self._filters[0], first, second, row, nobody)
        super().__init__(**dict(zip(PARTS, stranger[:, 0], strict=True)))

    def grow(self) -> None:
        self.grow_to(len(self._store.accounts))

    def erase(self, rows: np.ndarray) -> None:
        self.blank(rows)

    def encode(self, rows: np.ndarray, x: np.ndarray) -> None:
        net, (first, _, gate) = self._encoder, self._parts()
        on_all_cores(lambda block: kernels.encode(net, x[block], rows[block], first, gate), len(rows))

    def neighbourhoods(self, rows: np.ndarray) -> Readers:
        def look_up(block: slice) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
            bags = self._store.neighbours(rows[block], self._shape.neighbours)
            return rows[block].astype(np.int64, copy=False), (bags.values, bags.offsets)

        return on_all_cores(look_up, len(rows))

    def spread(self, readers: Readers) -> None:
        first, second, _ = self._parts()
        each(partial(kernels.spread, self._filters[0], first, second), readers)

    def votes(self, readers: Readers) -> np.ndarray:
        _, second, gate = self._parts()
        votes = each(partial(kernels.vote, self._filters[1], self._classifier, second, gate), readers)
        return np.concatenate(votes, axis=1) if votes else np.empty((self._shape.members, 0), np.float32)

    def _parts(self) -> list[np.ndarray]:
        return [for_kernels(self[name]) for name in PARTS]
