"""A whole graph as tensors, for training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from graphstore.store import CHANNELS, GraphStore
from models.features.rolling import owners
from models.features.table import FeatureTable
from models.horfbot.network import LAYERS, Neighbourhood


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

    def batches(self, size: int, generator: np.random.Generator) -> Iterator["Graph"]:
        """Endless passes over the connected parts that hold a label, about `size` accounts at a time."""
        ends = self.edge_index.cpu().numpy()
        adjacency = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(len(self), len(self)))
        count, part = connected_components(adjacency, directed=False)
        sizes, useful = np.bincount(part), np.unique(part[~self.y.isnan().cpu().numpy()])
        batches = -(-sizes[useful].sum() // size)
        while True:
            order = generator.permutation(useful)
            batch = np.full(count, -1)
            batch[order] = (np.cumsum(sizes[order]) - 1) * batches // sizes[order].sum()
            for chosen in np.unique(batch[order]):
                yield self.subgraph(torch.from_numpy(batch[part] == chosen).to(self.x.device))
