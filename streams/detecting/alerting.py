"""Turns rows of the store into the plain records that the alert policy takes."""

import numpy as np

from graphstore.snapshot import Stored
from graphstore.store import CHANNELS
from models.evidence import enough_evidence
from models.features.names import COLUMN, FEATURES
from monitoring.reasons import CITED_FEATURES
from monitoring.records import Norm, Suspect
from streams.detecting.standing import Standing

LEAST_POPULATION = 30
_SAMPLE = 5000
_NORMS_LAST = 24  # Ticks.


def known_features(x: np.ndarray) -> list[dict[str, float]]:
    rows = x.astype(float).round(5).tolist()
    return [
        {name: value for name, value in zip(FEATURES, row, strict=True) if value == value} for row in rows
    ]


class Witness(Stored):
    """Describes accounts, and the population that they are compared with."""

    def __init__(self, standing: Standing, threshold: float, neighbours: int) -> None:
        self._standing, self._threshold, self._neighbours = standing, threshold, neighbours
        self.percentiles: dict[str, list[float]] = {}
        self.measured = [0, 0]  # The tick and the number of accounts when those were taken.

    @property
    def threshold(self) -> float:
        """The one in force: the policy's, or else the live model's."""
        return self._standing.rules.threshold(self._threshold)

    def take_bounds(self, threshold: float, neighbours: int) -> None:
        """Those of a new live model."""
        self._threshold, self._neighbours = threshold, neighbours

    def keep_norms_fresh(self, exact: bool) -> None:
        standing = self._standing
        tick, accounts = self.measured
        if exact or standing.ticks >= tick + _NORMS_LAST or len(standing.store.accounts) > 1.25 * accounts:
            self._measure()

    def norms(self) -> dict[str, Norm]:
        return {name: Norm(*values) for name, values in self.percentiles.items()}

    def suspects(self, rows: np.ndarray, votes: np.ndarray, x: np.ndarray | None = None) -> list[Suspect]:
        """`votes` is [members, accounts]. Without `x`, the accounts' features are refreshed."""
        if not len(rows):
            return []
        standing, accounts = self._standing, self._standing.store.accounts
        bags = standing.store.neighbours(rows, self._neighbours)
        described, suspects = known_features(standing.features.current(rows) if x is None else x), []
        for i, (row, features) in enumerate(zip(rows.tolist(), described, strict=True)):
            around = np.unique(np.concatenate([bags[channel * len(rows) + i] for channel in range(CHANNELS)]))
            labels = accounts.labelled("bot", around), accounts.labelled("human", around)
            bots = np.select(labels, [True, False], standing.findings["bot_score"][around] >= self.threshold)
            bots &= ~standing.allows(accounts.index.keys[around])
            suspects.append(
                Suspect(
                    account=accounts.name(row),
                    handle=accounts.text(row, "handle"),
                    score=round(float(np.nan_to_num(standing.findings["bot_score"][row])), 6),
                    votes=votes[:, i].astype(float).round(4).tolist(),
                    features=features,
                    automated=bool(accounts.fact("automated")[row] == 1),
                    neighbours=len(around),
                    bot_neighbours=int(bots.sum()),
                )
            )
        return suspects

    def _measure(self) -> None:
        standing = self._standing
        keys = standing.store.accounts.index.keys
        rows = np.flatnonzero(~np.isnan(standing.findings["bot_score"]))
        x = standing.features.values[rows[np.argsort(keys[rows])[:_SAMPLE]]]
        x = x[enough_evidence(x)]
        percentiles = {}
        for name in sorted(CITED_FEATURES):
            known = np.sort(x[~np.isnan(x[:, COLUMN[name]]), COLUMN[name]]).astype(float)
            if len(known) >= LEAST_POPULATION:
                tenth = len(known) // 10
                percentiles[name] = known[[tenth, len(known) // 2, -1 - tenth]].round(5).tolist()
        self.measured, self.percentiles = [standing.ticks, len(keys)], percentiles
