"""Keeping every account's score near its exact value."""

from typing import Self

import numpy as np

from graphstore.ragged import Ragged
from graphstore.snapshot import Stored
from graphstore.store import GraphStore
from graphstore.table import Table
from models.evidence import LesserEvidence, enough_evidence
from models.features.rolling import owners
from models.features.table import FeatureTable
from models.horfbot.company import Links
from models.horfbot.layers import HostLayers, Layers
from models.horfbot.model import Model
from models.horfbot.schedule import REFRESH, ROUTINE, Schedule
from models.horfbot.weights import Weights

_AT_ONCE = 65_536  # Accounts. It bounds the memory of making every score exact.


class Scorer(Stored):
    def __init__(
        self,
        weights: Weights,
        store: GraphStore,
        features: FeatureTable,
        device: str,
        dtype: str = "float16",
        *,
        lesser_evidence: LesserEvidence | None = None,
    ) -> None:
        """`dtype` is that of the cached layers."""
        self._store, self._features, self._limit = store, features, weights.shape.neighbours
        self._company, self._lesser_evidence = weights.company, lesser_evidence
        self.layers: Layers
        if device == "cpu":
            self.layers = HostLayers(weights, store, dtype)
        else:
            from models.horfbot.resident import ResidentLayers

            self.layers = ResidentLayers(weights, store, dtype, device)
        self.schedule = Schedule(store, self._limit)
        self.table = Table(
            score=np.float32(np.nan),  # NaN while the evidence is thin.
            judgeable=np.bool_(False),
            routine=np.bool_(False),  # Was its last turn a routine one?
        )

    @classmethod
    def of(
        cls, model: Model, store: GraphStore, features: FeatureTable, device: str, dtype: str = "float16"
    ) -> Self:
        """It asks for as much evidence as the model's card does."""
        return cls(model.weights, store, features, device, dtype, lesser_evidence=model.card.lesser_evidence)

    @property
    def scores(self) -> np.ndarray:
        return self.table["score"]

    def tick(self, number: int) -> np.ndarray:
        """Rescore the accounts that are due, and return them."""
        self.grow()
        reworded = self._store.accounts.table["profiles"] != self._features.table["profiles"]
        due = self.schedule.due(number, self.scores, reworded)
        rows = np.flatnonzero(due)
        self.table["routine"][rows] = due[rows] == ROUTINE
        self._encode(rows[due[rows] >= REFRESH])
        before = self.scores[rows]
        self._score(rows)
        self.schedule.pass_on(rows, before, self.scores[rows])
        return rows

    def confirm(self, rows: np.ndarray) -> np.ndarray:
        """Rescore these distinct accounts after refreshing their neighbours, and return the `votes`."""
        around = np.union1d(rows, self._neighbours(rows).values)
        self._encode(around)
        self.layers.spread(self.layers.neighbourhoods(np.setdiff1d(around, rows)))
        return self._score(rows)

    def warm(self, rows: np.ndarray, *, scoring: bool) -> None:
        """Unlike `confirm`, it leaves the neighbours to their own turn, so its cost is bounded."""
        self.grow()
        self._encode(rows)
        if scoring:
            self._score(rows)

    def votes(self, rows: np.ndarray) -> np.ndarray:
        """Each member's score from the layers as they are cached, [members, accounts]."""
        return self._in_company(rows, self.layers.votes(self.layers.neighbourhoods(rows)))

    def score_all(self) -> np.ndarray:
        """Make every score exact, and return the accounts."""
        self.grow()
        rows = self._store.accounts.present()
        blocks = np.array_split(rows, 1 + len(rows) // _AT_ONCE)
        for block in blocks:
            self._encode(block)
        for block in blocks:
            self.layers.spread(self.layers.neighbourhoods(block))
        self.scores[rows] = np.nan
        for block in blocks:
            judgeable = block[self.table["judgeable"][block]]
            self.scores[judgeable] = self.votes(judgeable).mean(0)
        self.schedule.note_scored(rows)
        return rows

    def erase(self, rows: np.ndarray) -> None:
        self.grow()
        self.table.blank(rows)
        self.schedule.table.blank(rows)
        self.layers.erase(rows)

    def keep(self, rows: np.ndarray) -> None:
        self.table.keep(rows)
        self.schedule.table.keep(rows)
        self.layers.keep(rows)

    def grow(self) -> None:
        for table in (self.table, self.schedule.table, self._features.table):
            table.grow_to(len(self._store.accounts))
        self.layers.grow()

    def _neighbours(self, rows: np.ndarray) -> Ragged:
        return self._store.neighbours(rows, self._limit)

    def _in_company(self, rows: np.ndarray, votes: np.ndarray) -> np.ndarray:
        if not (self._company and len(rows)):
            return votes
        bags = self._neighbours(rows)
        channel, reader = np.divmod(owners(bags.offsets), len(rows))
        keys = self._store.accounts.index.keys[bags.values]
        return self._company.adjust(votes, Links.of(len(rows), reader, keys, channel))

    def _encode(self, rows: np.ndarray) -> None:
        if len(stale := rows[self.schedule.changed(rows)]):
            self.schedule.note_encoded(stale)
            x = self._features.current(stale)
            self.layers.encode(stale, x)
            self.table["judgeable"][stale] = enough_evidence(x, self._lesser_evidence)

    def _score(self, rows: np.ndarray) -> np.ndarray:
        readers = self.layers.neighbourhoods(rows)
        self.layers.spread(readers)
        votes = self._in_company(rows, self.layers.votes(readers))
        self.scores[rows] = np.where(self.table["judgeable"][rows], votes.mean(0), np.nan)
        self.schedule.note_scored(rows)
        return votes
