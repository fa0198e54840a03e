"""The verdicts that a search starts from, what it returns, and whether a group holds too many for chance."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from graphstore.store import GraphStore

MOST_VERDICTS = 200
LEAST_CONFIRMED = 3
"""Fewer confirmed bots than this make no family."""

_MOST_CHANCE = 0.01


class Kin(NamedTuple):
    row: int
    strength: float
    reasons: list[str]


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


def beyond_chance(places: np.ndarray, verdicts: int, share: float) -> bool:
    """Would so many of the verdicts rarely fall in a group that is this share of the population?

    `places` are their positions in the order of verdicts. This is a scan statistic: one bot is spent on
    choosing the group, and a moderator who confirms a family in one sitting is not diluted by other days.

    >>> beyond_chance(np.arange(5), 200, 0.02), beyond_chance(np.arange(5) * 40, 200, 0.02)
    (True, False)
    """
    span = int(np.ptp(places)) + 1
    return bool(bdtrc(len(places) - 2, span - 1, min(share, 1.0)) * verdicts / len(places) <= _MOST_CHANCE)


def _distinct(rows: np.ndarray) -> np.ndarray:
    return rows[np.sort(np.unique(rows, return_index=True)[1])]
