"""A second model, scoring beside the live one and raising nothing."""

import numpy as np

from graphstore.snapshot import Stored
from graphstore.store import GraphStore
from models.features.table import FeatureTable
from models.horfbot.model import Model
from models.horfbot.scorer import Scorer

PASSES = 3
"""A warm-up goes over the accounts once for their own features, and once for each hop."""

LEAST_STEP = 5000
STEPS_A_PASS = 100
"""A step of the warm-up takes this many accounts, or more if a pass would take over this many steps."""


class Shadow(Stored):
    """It has features of its own, since refreshing the live model's would change whom that rescores."""

    def __init__(self, model: Model, store: GraphStore, device: str) -> None:
        self._model, self._accounts = model, store.accounts
        self.features = FeatureTable(store)
        self.scorer = Scorer.of(model, store, self.features, device)
        self.passes = 0  # Completed.
        self.row = 0  # The next of this pass.
        self.known = len(store.accounts)  # At the last step.

    @property
    def model(self) -> Model:
        return self._model

    @property
    def warmth(self) -> float:
        return (self.passes + self.row / max(len(self._accounts), self.row + 1)) / PASSES

    def tick(self, number: int) -> None:
        if self.passes < PASSES:
            self.warm()
        else:
            self.scorer.tick(number)

    def warm(self) -> None:
        """One step. Accounts that are new since the last come on top, so no stream can outrun it."""
        count = len(self._accounts)
        left = max(LEAST_STEP, count // STEPS_A_PASS) + max(count - self.known, 0)
        self.known = count
        while left and self.passes < PASSES:
            rows = np.arange(self.row, min(self.row + left, count))
            self.scorer.warm(rows[~self._accounts.table["erased"][rows]], scoring=self.passes > 0)
            left, self.row = left - len(rows), self.row + len(rows)
            if self.row == count:
                self.passes, self.row = self.passes + 1, 0

    def score_all(self) -> None:
        self.scorer.score_all()
        self.passes, self.row = PASSES, 0

    def erase(self, rows: np.ndarray) -> None:
        self.features.erase(rows)
        self.scorer.erase(rows)

    def keep(self, rows: np.ndarray) -> None:
        """Takes rows in ascending order."""
        self.features.table.keep(rows)
        self.scorer.keep(rows)
        self.row, self.known = np.searchsorted(rows, [self.row, self.known]).tolist()
