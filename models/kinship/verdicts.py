"""The verdicts that a search starts from, what it returns, and whether a group holds too many for chance."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from graphstore.store import GraphStore

MOST_ASSOCIATES = 500
MOST_REASONS = 3
MOST_VERDICTS = 200
LEAST_CONFIRMED = 3
"""Fewer confirmed bots than this make no family."""

_MOST_LUCK = 0.005


class Kin(NamedTuple):
    row: int
    strength: float
    reasons: list[str]


class Group(NamedTuple):
    """Accounts that belong together, with and without verdicts, and those of them to raise."""

    rows: np.ndarray
    kin: list[Kin]
    doubt: float = 1.0  # Multiplies its odds of being luck.


@dataclass(frozen=True)
class Verdicts:
    """Rows of accounts. The bots are the newest confirmed, newest first."""

    bots: np.ndarray
    humans: np.ndarray
    undecided: np.ndarray  # For each account: has it no verdict, and is it not erased?
    cleared: np.ndarray  # For each account: has it a human verdict, however old?

    @classmethod
    def of(cls, store: GraphStore, confirmed: np.ndarray, cleared: np.ndarray) -> "Verdicts":
        erased = store.accounts.table["erased"]
        confirmed, cleared = (_distinct(np.asarray(rows, np.int64)) for rows in (confirmed, cleared))
        undecided = ~erased & np.isnan(store.accounts.fact("label"))
        undecided[confirmed] = undecided[cleared] = False
        is_cleared = np.zeros(len(erased), bool)
        is_cleared[cleared] = True
        bots, humans = (rows[~erased[rows]][:MOST_VERDICTS] for rows in (confirmed, cleared))
        return cls(bots, humans, undecided, is_cleared)

    def trust(self, group: np.ndarray) -> float:
        """How far a group's own verdicts say that it is bots: 0 once a third of them are `human`."""
        bots, humans = int(np.isin(group, self.bots).sum()), int(self.cleared[group].sum())
        return bots / (bots + humans + 0.5) if bots > 2 * humans else 0.0

    def convincing(self, groups: list[Group]) -> list[Group]:
        """Those with too many confirmed bots for luck, among the bots that no stronger group explains."""
        free, accepted = np.ones(len(self.bots), bool), []
        waiting = [(group, np.isin(self.bots, group.rows)) for group in groups]
        while waiting:
            luck = [
                group.doubt
                * by_luck(np.flatnonzero(holds[free]), int(free.sum()), len(group.rows) / len(self.undecided))
                for group, holds in waiting
            ]
            if min(luck) > _MOST_LUCK:
                break
            group, holds = waiting.pop(int(np.argmin(luck)))
            accepted.append(group)
            free &= ~holds
        return accepted


def confirmed_and_cleared(store: GraphStore, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows to start a search from. An allowed account counts as cleared, whatever its verdict."""
    confirmed, humans = (_newest_first(store, label) for label in ("bot", "human"))
    return confirmed[~np.isin(confirmed, allowed)], _distinct(np.concatenate([humans, allowed]))


def by_luck(places: np.ndarray, verdicts: int, share: float) -> float:
    """How many groups that are this share of the population would hold so many of the verdicts by luck.

    `places` are their positions in the order of verdicts. This is a scan statistic: one bot is spent on
    choosing the group, and a moderator who confirms a family in one sitting is not diluted by other days.

    >>> by_luck(np.arange(5), 200, 0.02) < 0.001 < 1 < by_luck(np.arange(5) * 40, 200, 0.02)
    True
    """
    if len(places) < LEAST_CONFIRMED:
        return np.inf
    span = int(np.ptp(places)) + 1
    return float(bdtrc(len(places) - 2, span - 1, min(share, 1.0)) * verdicts / len(places))


def _newest_first(store: GraphStore, label: str) -> np.ndarray:
    accounts = store.accounts
    rows = np.flatnonzero(accounts.labelled(label))
    return rows[np.lexsort((accounts.index.keys[rows], -accounts.fact_at("label", rows)))]


def _distinct(rows: np.ndarray) -> np.ndarray:
    return rows[np.sort(np.unique(rows, return_index=True)[1])]
