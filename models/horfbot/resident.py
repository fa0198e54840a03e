"""Serving on a GPU. No line is particular to CUDA, so all of it also runs, and is tested, on a CPU."""

import logging
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from graphstore.snapshot import Dump, Stored
from graphstore.store import GraphStore
from models.horfbot.adjacency import Adjacency
from models.horfbot.layers import PARTS
from models.horfbot.network import Forest, Neighbourhood
from models.horfbot.rows import Rows, needing_room
from models.horfbot.steps import CompiledSteps
from models.horfbot.weights import Weights

log = logging.getLogger(__name__)

LARGEST_BATCH = 65_536

CALM_BATCHES = 1000
"""A batch that has shrunk doubles again after this many fit, since the shortage may have passed."""

Result = TypeVar("Result")


class Readers(NamedTuple):
    """Accounts about to read their neighbours."""

    rows: Tensor
    neighbourhood: Callable[[slice], Neighbourhood]  # Of a block of them.


class ResidentLayers(Stored):
    """`Layers` on a device. The neighbour lists stay there too, and the steps are compiled."""

    def __init__(
        self, weights: Weights, store: GraphStore, dtype: str, device: str, backend: Any = "inductor"
    ) -> None:
        self._shape, self._store, self._device = weights.shape, store, torch.device(device)
        with needing_room("for the model"):
            self._adjacency = Adjacency(store, weights.shape.neighbours, self._device)
            self._steps = CompiledSteps(Forest.of(weights), self._device, getattr(torch, dtype), backend)
            # Apart, so that growing holds two copies of only one of them at a time.
            self._parts = [Rows(blank[0]) for blank in self._steps.strangers(1)[: len(PARTS)]]
        self._batch, self._fitted = LARGEST_BATCH, 0

    @property
    def compiled(self) -> bool:
        return self._steps.compiling

    def grow(self) -> None:
        for part in self._parts:
            part.grow_to(len(self._store.accounts))
        self._adjacency.grow()

    def erase(self, rows: np.ndarray) -> None:
        with needing_room("to erase accounts"):
            for part in self._parts:
                part.erase(self._tensor(rows))
            self._adjacency.erase(rows)

    def keep(self, rows: np.ndarray) -> None:
        with needing_room("to evict accounts"):
            for part in self._parts:
                part.keep(self._tensor(rows))
        self._adjacency.forget()

    def dump(self) -> Dump:
        return ((name, part.values.cpu().numpy()) for name, part in zip(PARTS, self._parts, strict=True))

    def restore(self, arrays: Mapping[str, np.ndarray], prefix: str = "") -> None:
        for name, part in zip(PARTS, self._parts, strict=True):
            part.fill(arrays[prefix + name])
        self._adjacency.forget()

    def encode(self, rows: np.ndarray, x: np.ndarray) -> None:
        def step(block: slice) -> None:
            index, (first, _, gate) = self._tensor(rows[block]), self._parts
            for part, values in zip((first, gate), self._steps.encode(self._tensor(x[block])), strict=True):
                part.values.index_copy_(0, index, values)

        self._each(step, len(rows))

    def neighbourhoods(self, rows: np.ndarray) -> Readers:
        """Copy over those of the accounts' lists that have changed."""
        adjacency = self._adjacency
        stale = adjacency.stale(rows)
        self._each(lambda block: adjacency.copy(stale[block]), len(stale))
        with needing_room(f"to list {len(rows):,} accounts"):
            index = self._tensor(rows)
        return Readers(index, lambda block: adjacency.read(index[block]))

    def spread(self, readers: Readers) -> None:
        def step(block: slice) -> None:
            hidden = self._steps.spread(*self._gather(0, readers, block))
            self._parts[1].values.index_copy_(0, readers.rows[block], hidden)

        self._each(step, len(readers.rows))

    def votes(self, readers: Readers) -> np.ndarray:
        def step(block: slice) -> np.ndarray:
            gate = self._parts[-1].values.index_select(0, readers.rows[block])
            return self._steps.vote(*self._gather(1, readers, block), gate).cpu().numpy()

        votes = self._each(step, len(readers.rows))
        return np.concatenate(votes, axis=1) if votes else np.empty((self._shape.members, 0), np.float32)

    def _gather(self, layer: int, readers: Readers, block: slice) -> tuple[Tensor, Tensor, Tensor]:
        cached, around = self._parts[layer].values, readers.neighbourhood(block)
        return cached.index_select(0, readers.rows[block]), around.means(cached), around.present()

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)

    @torch.no_grad()
    def _each(self, step: Callable[[slice], Result], count: int) -> list[Result]:
        """A step writes nothing that it reads, so a block that ran out of memory is just done again."""
        results, start = [], 0
        while start < count:
            size = min(self._batch, count - start)
            with needing_room("to score even one account"):
                try:
                    results.append(step(slice(start, start + size)))
                    start, self._fitted = start + size, self._fitted + 1
                except torch.OutOfMemoryError:
                    if size == 1:
                        raise
                    self._batch, self._fitted = size // 2, 0
                    log.warning("The GPU ran out of memory. Batches now hold %d accounts.", self._batch)
        if self._fitted >= CALM_BATCHES:
            self._batch, self._fitted = min(2 * self._batch, LARGEST_BATCH), 0
        return results
