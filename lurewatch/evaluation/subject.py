"""A data set under evaluation, and its graph as the models read it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from graphstore.store import GraphStore
from models.horfbot.graph import Graph
from models.horfbot.weights import Shape
from streams.datasets import Dataset
from streams.graphs import labels_of, store_of


@dataclass(frozen=True)
class Subject:
    name: str
    dataset: Dataset
    store: GraphStore
    y: np.ndarray
    device: torch.device  # For a text encoder.

    @classmethod
    def of(cls, folder: Path, dataset: Dataset, labels: dict[str, str], device: torch.device) -> "Subject":
        store = store_of(dataset)
        return cls(folder.resolve().name, dataset, store, labels_of(store, labels), device)

    @property
    def vector_width(self) -> int:
        return 0 if self.dataset.vectors is None else self.dataset.vectors.shape[1]

    def graph(self, encoder: str | None, vector_width: int) -> Graph:
        """Without labels. After FEATURES come `vector_width` ready-made columns, then the encoder's."""
        graph, rows = unlabelled_graph(self.store), self.store.accounts.find(self.dataset.accounts)
        columns = [graph.x]

        def add(values: np.ndarray) -> None:
            block = np.full((len(graph), values.shape[1]), np.nan, np.float32)
            block[rows] = values
            columns.append(torch.from_numpy(block))

        if self.dataset.vectors is not None and self.vector_width == vector_width:
            add(self.dataset.vectors)
        else:
            columns.append(torch.full((len(graph), vector_width), torch.nan))
        if encoder:
            from models.text.embeddings import embed_accounts

            add(embed_accounts(self.store, rows, encoder, self.device))
        return replace(graph, x=torch.cat(columns, dim=1))


def unlabelled_graph(store: GraphStore) -> Graph:
    return Graph.of_store(store, np.full(len(store.accounts), np.nan), Shape().neighbours)
