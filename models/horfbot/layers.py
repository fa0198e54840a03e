"""Serving: hidden layers are cached, so a rescore reads its neighbours instead of rerunning them."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor

from graphstore.snapshot import Stored
from graphstore.store import CHANNELS, GraphStore
from models.horfbot.network import LAYERS, Forest, Neighbourhood, as_rows

_GATE = LAYERS
_BLOCK = {"cpu": 256, "cuda": 65536}  # On a CPU, small enough for the activations to stay in its cache.


class LayerCache(Stored):
    """The input of each graph layer, and the aligning gate, for every account, on the model's device.

    The three steps must run in order. If each has run on all that the next one reads, the scores are exact.
    """

    def __init__(self, forest: Forest, store: GraphStore, device: torch.device, dtype: torch.dtype) -> None:
        self._forest, self._store, self._device = forest.to(device), store, device
        self._stacked = (forest.shape.members, forest.shape.width)
        self._cache = torch.empty((LAYERS + 1, 0, math.prod(self._stacked)), dtype=dtype, device=device)
        self._size = 0
        with torch.no_grad():
            self._input_weights = forest.input_weights()
            hidden, gate = forest.encode(
                torch.full((1, forest.selected.shape[1]), torch.nan, device=device), self._input_weights
            )
            alone = Neighbourhood(
                *(torch.zeros(n, dtype=torch.long, device=device) for n in (0, CHANNELS + 1))
            )
            self._blank = torch.stack(
                [as_rows(part) for part in (hidden, self._filter(0, hidden, alone), gate)]
            )

    def grow(self) -> None:
        """Start new accounts as strangers: nothing known, and no neighbours."""
        size, (parts, capacity, columns) = len(self._store.accounts), self._cache.shape
        if size > capacity:
            grown = self._cache.new_empty((parts, size + size // 2, columns))
            grown[:, : self._size] = self._cache[:, : self._size]
            self._cache = grown
        self._cache[:, self._size : size] = self._blank
        self._size = size

    def erase(self, rows: np.ndarray) -> None:
        self._cache[:, self._tensor(rows)] = self._blank.to(self._cache.dtype)

    @torch.no_grad()
    def encode(self, rows: np.ndarray, x: np.ndarray) -> None:
        """Step 1: from the accounts' own features."""
        for block in self._blocks(rows):
            hidden, gate = self._forest.encode(self._tensor(x[block]), self._input_weights)
            self._write(0, rows[block], hidden)
            self._write(_GATE, rows[block], gate)

    def neighbourhoods(self, rows: np.ndarray) -> list[tuple[np.ndarray, Neighbourhood]]:
        """The accounts in blocks, each with its neighbours, for the two steps below."""
        blocks = []
        for block in self._blocks(rows):
            bags = self._store.neighbours(rows[block], self._forest.shape.neighbours)
            accounts, offsets = self._tensor(bags.values), self._tensor(bags.offsets.astype(np.int32))
            blocks.append((rows[block], Neighbourhood(accounts, offsets)))
        return blocks

    @torch.no_grad()
    def spread(self, blocks: list[tuple[np.ndarray, Neighbourhood]]) -> None:
        """Step 2: from their neighbours' step 1."""
        for rows, neighbourhood in blocks:
            self._write(1, rows, self._filter(0, self._read(0, rows), neighbourhood))

    @torch.no_grad()
    def votes(self, blocks: list[tuple[np.ndarray, Neighbourhood]]) -> np.ndarray:
        """Step 3: from their neighbours' step 2, each member's chance of a bot, [members, accounts]."""
        logits = [
            self._forest.classify(
                self._filter(1, self._read(1, rows), neighbourhood), self._read(_GATE, rows)
            )
            for rows, neighbourhood in blocks
        ]
        return torch.cat(logits, 1).sigmoid().cpu().numpy() if logits else np.empty((self._stacked[0], 0))

    def dump(self) -> dict[str, np.ndarray]:
        """As bytes, since NumPy has no bfloat16."""
        return {
            f"layer{part}": cache[: self._size].cpu().view(torch.uint8).numpy()
            for part, cache in enumerate(self._cache)
        }

    def restore(self, arrays: Mapping[str, np.ndarray], prefix: str = "") -> None:
        parts = [torch.from_numpy(arrays[f"{prefix}layer{part}"]) for part in range(LAYERS + 1)]
        self._cache = torch.stack(parts).view(self._cache.dtype).to(self._device)
        self._size = len(parts[0])

    def _filter(self, layer: int, own: Tensor, neighbourhood: Neighbourhood) -> Tensor:
        means = neighbourhood.means(self._cache[layer]).unflatten(2, self._stacked)
        return self._forest.layers[layer](own, means, neighbourhood.present())

    def _blocks(self, rows: np.ndarray) -> Iterator[slice]:
        size = _BLOCK[self._device.type]
        return (slice(start, start + size) for start in range(0, len(rows), size))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)

    def _read(self, part: int, rows: np.ndarray) -> Tensor:
        cached = self._cache[part].index_select(0, self._tensor(rows)).float()
        return cached.T.contiguous().unflatten(0, self._stacked)

    def _write(self, part: int, rows: np.ndarray, hidden: Tensor) -> None:
        self._cache[part].index_copy_(0, self._tensor(rows), as_rows(hidden).to(self._cache.dtype))
