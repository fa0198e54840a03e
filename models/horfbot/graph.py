"""A whole graph as tensors, for training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from graphstore.store import CHANNELS, GraphStore
from models.features.rolling import owners
from models.features.table import FeatureTable
from models.horfbot.network import LAYERS, Neighbourhood

FAN_OUT = (6, 3)
"""Neighbours sampled for each channel, at one hop and at two."""

_LEAST_SEEDS = 32


@dataclass(frozen=True)
class Graph:
    x: Tensor  # [accounts, features], NaN for unknown.
    y: Tensor  # [accounts]: the chance of a bot, NaN where training may not know.
    edge_index: Tensor  # [2, edges]: a neighbour, then the account that reads it.
    edge_type: Tensor  # [edges]: the channel.

    def __len__(self) -> int:
        return len(self.x)

    @classmethod
    def of_store(cls, store: GraphStore, y: np.ndarray, neighbours: int) -> "Graph":
        """With the features and the capped neighbours that serving would use."""
        rows = np.arange(len(store.accounts))
        bags = store.neighbours(rows, neighbours)
        channel, reader = np.divmod(owners(bags.offsets), len(rows))
        parts = (
            FeatureTable(store).current(rows),
            y.astype(np.float32),
            np.stack([bags.values, reader]),
            channel,
        )
        return cls(*map(torch.from_numpy, parts))

    @classmethod
    def without_edges(cls, x: Tensor, y: Tensor) -> "Graph":
        return cls(x, y, x.new_empty((2, 0), dtype=torch.long), x.new_empty(0, dtype=torch.long))

    @classmethod
    def union(cls, graphs: Sequence["Graph"]) -> "Graph":
        starts = np.cumsum([0, *map(len, graphs)]).tolist()
        return cls(
            torch.cat([graph.x for graph in graphs]),
            torch.cat([graph.y for graph in graphs]),
            torch.cat(
                [graph.edge_index + start for graph, start in zip(graphs, starts, strict=False)], dim=1
            ),
            torch.cat([graph.edge_type for graph in graphs]),
        )

    def to(self, device: torch.device) -> "Graph":
        return Graph(
            self.x.to(device), self.y.to(device), self.edge_index.to(device), self.edge_type.to(device)
        )

    def with_edges(self, kept: Tensor) -> "Graph":
        return Graph(self.x, self.y, self.edge_index[:, kept], self.edge_type[kept])

    def subgraph(self, kept: Tensor) -> "Graph":
        edges = self.with_edges(kept[self.edge_index].all(0))
        return Graph(self.x[kept], self.y[kept], (kept.cumsum(0) - 1)[edges.edge_index], edges.edge_type)

    def around_labels(self) -> "Graph":
        """Only the accounts that can bear on a labelled one's score."""
        kept = ~self.y.isnan()
        for _ in range(LAYERS):
            kept[self.edge_index[0, kept[self.edge_index[1]]]] = True
        return self.subgraph(kept)

    def neighbourhood(self) -> Neighbourhood:
        bags, order = (self.edge_type * len(self) + self.edge_index[1]).sort(stable=True)
        offsets = torch.searchsorted(bags, torch.arange(CHANNELS * len(self) + 1, device=bags.device))
        return Neighbourhood(self.edge_index[0, order], offsets)

    def batches(self, size: int) -> Iterator["Graph"]:
        """Endless batches of about `size` accounts: labelled ones, and a sample of their neighbourhoods."""
        while len(self) <= 2 * size:
            yield self
        neighbourhood, labelled = self.neighbourhood(), (~self.y.isnan()).nonzero().squeeze(1)
        seeds = size // 32
        while True:
            batch = self._around(labelled[torch.randperm(len(labelled))[:seeds]], neighbourhood)
            seeds = min(max(seeds * size // len(batch), _LEAST_SEEDS), len(labelled))
            yield batch

    def _around(self, seeds: Tensor, neighbourhood: Neighbourhood) -> "Graph":
        """Its cost follows the batch, not the graph. Only the seeds keep their labels."""
        channels = torch.arange(CHANNELS, device=seeds.device)[:, None] * len(self)
        readers, sources, bags = seeds, [], []
        for fan_out in FAN_OUT:
            bag = (channels + readers).flatten()
            start = neighbourhood.offsets[bag]
            count = neighbourhood.offsets[bag + 1] - start
            # Evenly spaced from a random start, so that a small bag is taken whole and nothing twice.
            step = torch.arange(fan_out, device=seeds.device)
            place = (step + torch.rand(len(bag), 1, device=seeds.device)) * (count / fan_out).clamp(min=1)[
                :, None
            ]
            taken = place < count[:, None]
            sources.append(neighbourhood.accounts[(start[:, None] + place.long())[taken]])
            bags.append(bag[:, None].expand_as(taken)[taken])
            reached = sources[-1].unique()
            readers = reached[~torch.isin(reached, readers)]
        source, bag = torch.cat(sources), torch.cat(bags)
        kept = torch.cat([seeds, source]).unique()
        y = self.y[kept].masked_fill(~torch.isin(kept, seeds), torch.nan)
        edge_index = torch.searchsorted(kept, torch.stack([source, bag % len(self)]))
        return Graph(self.x[kept], y, edge_index, bag // len(self))
