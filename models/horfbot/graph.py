"""A whole graph as tensors, for training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from graphstore.store import CHANNELS, GraphStore
from models.features.rolling import owners
from models.features.table import FeatureTable
from models.horfbot.company import Links
from models.horfbot.network import Hop, Neighbourhood
from models.horfbot.weights import LAYERS


@dataclass(frozen=True)
class Graph:
    x: Tensor  # [accounts, features], NaN for unknown.
    y: Tensor  # [accounts]: the chance of a bot, NaN where training may not know.
    edge_index: Tensor  # [2, edges]: a neighbour, then the account that reads it.
    edge_type: Tensor  # [edges]: the channel.
    keys: Tensor | None = None  # [accounts]: the store's, as int64, where the accounts are real ones.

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
            store.accounts.index.keys[rows].view(np.int64),
        )
        return cls(*map(torch.from_numpy, parts))

    @classmethod
    def without_edges(cls, x: Tensor, y: Tensor) -> "Graph":
        return cls(x, y, x.new_empty((2, 0), dtype=torch.long), x.new_empty(0, dtype=torch.long))

    @classmethod
    def union(cls, graphs: Sequence["Graph"]) -> "Graph":
        keys = [graph.keys for graph in graphs if graph.keys is not None]
        starts = np.cumsum([0, *map(len, graphs)]).tolist()
        return cls(
            torch.cat([graph.x for graph in graphs]),
            torch.cat([graph.y for graph in graphs]),
            torch.cat(
                [graph.edge_index + start for graph, start in zip(graphs, starts, strict=False)], dim=1
            ),
            torch.cat([graph.edge_type for graph in graphs]),
            torch.cat(keys) if len(keys) == len(graphs) else None,
        )

    def to(self, device: torch.device) -> "Graph":
        parts = self.x, self.y, self.edge_index, self.edge_type
        x, y, edge_index, edge_type = (part.to(device) for part in parts)
        return Graph(x, y, edge_index, edge_type, self.keys)  # Keys are only read on the host.

    def labelled(self) -> Tensor:
        return (~self.y.isnan()).nonzero().squeeze(1)

    def with_edges(self, kept: Tensor) -> "Graph":
        return replace(self, edge_index=self.edge_index[:, kept], edge_type=self.edge_type[kept])

    def subgraph(self, kept: Tensor) -> "Graph":
        edges = self.with_edges(kept[self.edge_index].all(0))
        keys = None if self.keys is None else self.keys[kept.cpu()]
        return Graph(
            self.x[kept], self.y[kept], (kept.cumsum(0) - 1)[edges.edge_index], edges.edge_type, keys
        )

    def around_labels(self) -> "Graph":
        """Only the accounts that can bear on a labelled one's score."""
        kept = ~self.y.isnan()
        for _ in range(LAYERS):
            kept[self.edge_index[0, kept[self.edge_index[1]]]] = True
        return self.subgraph(kept)

    def neighbourhood(self) -> Neighbourhood:
        return _bags(self.edge_index[0], self.edge_index[1], self.edge_type, len(self))

    def links(self, rows: Tensor) -> Links:
        """Who these distinct accounts' neighbours are. A graph without keys names none."""
        reader = self._places(rows)[self.edge_index[1]]
        read = (reader >= 0) & (self.keys is not None)
        source, reader, channel = (part[read].cpu() for part in (self.edge_index[0], reader, self.edge_type))
        keys = source if self.keys is None else self.keys[source]
        return Links.of(len(rows), reader.numpy(), keys.numpy(), channel.numpy())

    def hops(self, rows: Tensor) -> tuple[Tensor, list[Hop]]:
        """The accounts that bear on these distinct ones' scores, and what each layer computes of them."""
        hops: list[Hop] = []
        for _ in range(LAYERS):
            place = self._places(rows)
            reader = place[self.edge_index[1]]
            read = (reader >= 0).nonzero().squeeze(1)
            sources, offsets = _bags(self.edge_index[0, read], reader[read], self.edge_type[read], len(rows))
            needed = place >= 0
            needed[sources] = True
            place = needed.cumsum(0) - 1
            hops.insert(0, Hop(place[rows], Neighbourhood(place[sources], offsets)))
            rows = needed.nonzero().squeeze(1)
        return rows, hops

    def _places(self, rows: Tensor) -> Tensor:
        """Each account's place among `rows`, or -1."""
        place = torch.full((len(self),), -1, device=rows.device)
        place[rows] = torch.arange(len(rows), device=rows.device)
        return place


def _bags(source: Tensor, reader: Tensor, channel: Tensor, readers: int) -> Neighbourhood:
    bags, order = (channel * readers + reader).sort(stable=True)
    offsets = torch.searchsorted(bags, torch.arange(CHANNELS * readers + 1, device=bags.device))
    return Neighbourhood(source[order], offsets)
