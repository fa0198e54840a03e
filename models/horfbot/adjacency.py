"""Each account's newest neighbours, kept on the device."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from graphstore.index import ABSENT
from graphstore.store import CHANNELS, GraphStore
from graphstore.table import Table
from models.horfbot.network import Neighbourhood
from models.horfbot.rows import Rows


class Adjacency:
    """A copy of `GraphStore.neighbours` in `CHANNELS * limit` cells an account. It is never saved."""

    def __init__(self, store: GraphStore, limit: int, device: torch.device) -> None:
        self._store, self._limit, self._device = store, limit, device
        self._lists = Rows(torch.full((CHANNELS * limit,), ABSENT, dtype=torch.int32, device=device))
        self._copied = Table(link_changes=np.int64(0))  # An account with no changes has no neighbours.

    def grow(self) -> None:
        self._lists.grow_to(len(self._store.accounts))
        self._copied.grow_to(len(self._store.accounts))

    def erase(self, rows: np.ndarray) -> None:
        self._lists.erase(self._tensor(rows))
        self._copied.blank(rows)

    def forget(self) -> None:
        """For when the store was renumbered or replaced. Each list is copied again when it is next read."""
        self._lists.clear()
        self._copied.shrink_to(0)
        self.grow()

    def stale(self, rows: np.ndarray) -> np.ndarray:
        return rows[self._store.link_changes(rows) != self._copied["link_changes"][rows]]

    def copy(self, rows: np.ndarray) -> None:
        """The lists travel packed, and are padded on the device."""
        bags = self._store.neighbours(rows, self._limit)
        values, offsets = self._tensor(np.append(bags.values, np.int32(ABSENT))), self._tensor(bags.offsets)
        cells = offsets[:-1, None] + torch.arange(self._limit, device=self._device)
        lists = values[cells.masked_fill_(cells >= offsets[1:, None], len(bags.values))]
        by_account = lists.unflatten(0, (CHANNELS, len(rows))).transpose(0, 1).flatten(1)
        self._lists.values.index_copy_(0, self._tensor(rows), by_account)
        self._copied["link_changes"][rows] = self._store.link_changes(rows)

    def read(self, index: Tensor) -> Neighbourhood:
        """Packed again, since a mean over the padding would cost as much as one over neighbours."""
        by_account = self._lists.values.index_select(0, index).unflatten(1, (CHANNELS, self._limit))
        lists = by_account.transpose(0, 1).flatten(0, 1)
        held = lists != ABSENT
        offsets = functional.pad(held.sum(1).cumsum(0), (1, 0)).int()
        return Neighbourhood(lists.flatten()[held.flatten()], offsets)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)
