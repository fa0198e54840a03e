"""A profile's counts as they were: the first reading in each of an account's newest weeks.

Which reading stands for a moment then depends on nothing later, not even on whether a later profile came.
"""

import numpy as np
from numba import njit

from graphstore.batch import FACTS
from graphstore.forgetting import Renumbering
from graphstore.snapshot import Stored
from graphstore.table import NEVER, Table

COUNTS = ("followers", "following", "posts", "likes", "listed")
WEEKS_KEPT = 6  # A look back of 30 days can touch this many.
COUNT_COLUMNS = [FACTS.index(name) for name in COUNTS]
_WEEK = 7 * 86_400.0


class PastCounts(Stored):
    """An account's readings are chained, newest first. Row 0 stays blank, and ends every chain."""

    def __init__(self) -> None:
        self.accounts = Table(newest=np.int32(0))
        self.readings = Table(
            at=np.float64(NEVER), counts=np.full(len(COUNTS), np.nan, np.float32), older=np.int32(0)
        )
        self.readings.grow_to(1)

    def note(self, rows: np.ndarray, at: np.ndarray, facts: np.ndarray) -> None:
        """The order of the readings, and repeats, change nothing."""
        read = facts[:, COUNT_COLUMNS].astype(np.float32)
        given, readings, count = ~np.isnan(read).all(1), self.readings, len(self.readings)
        readings.grow_to(count + len(rows))
        stored = self.accounts["newest"], readings["at"], readings["counts"], readings["older"]
        count = _note(*stored, count, rows[given], at[given], np.ascontiguousarray(read[given]))
        readings.shrink_to(count, written=False)

    def as_of(self, rows: np.ndarray, moments: np.ndarray) -> np.ndarray:
        """[accounts, COUNTS]: the newest reading of each up to the account's moment, or NaN."""
        found = np.full((len(rows), len(COUNTS)), np.nan)
        for weeks in self._chains(rows):
            usable = (self.readings["at"][weeks] <= moments)[:, None] & np.isnan(found)
            np.copyto(found, self.readings["counts"][weeks], where=usable)
        return found

    def erase(self, rows: np.ndarray) -> None:
        for weeks in self._chains(rows):
            self.readings.blank(weeks)
        self.accounts.blank(rows)

    def keep(self, rows: np.ndarray) -> None:
        self.accounts.keep(rows)
        used = np.zeros(len(self.readings), np.bool_)
        used[0] = True
        for weeks in self._chains(slice(None)):
            used[weeks] = True
        self.readings.keep(used)
        for column in (self.accounts["newest"], self.readings["older"]):
            Renumbering(used).rewrite(column)

    def _chains(self, rows: np.ndarray | slice) -> list[np.ndarray]:
        """The accounts' newest readings, then the ones before those, and so on."""
        chains, weeks = [], self.accounts["newest"][rows]
        while weeks.any():
            chains.append(weeks)
            weeks = self.readings["older"][weeks]
        return chains


@njit(cache=True, nogil=True)
def _note(
    newest: np.ndarray,
    times: np.ndarray,
    counts: np.ndarray,
    older: np.ndarray,
    count: int,
    rows: np.ndarray,
    at: np.ndarray,
    read: np.ndarray,
) -> int:
    """Returns how many readings are in use."""
    for i, row in enumerate(rows):
        week, newer, own, place = np.floor(at[i] / _WEEK), 0, newest[row], 0
        while own and np.floor(times[own] / _WEEK) > week:
            newer, own, place = own, older[own], place + 1
        if place == WEEKS_KEPT:
            continue
        if np.floor(times[own] / _WEEK) < week:
            last, new = newer, own
            while new and place < WEEKS_KEPT - 1:
                last, new, place = new, older[new], place + 1
            if not new:
                new, count = count, count + 1
            elif new == own:  # The oldest of a full chain makes way.
                own = 0
            else:
                older[last] = 0
            if newer:
                older[newer] = new
            else:
                newest[row] = new
            older[new], times[new], own = own, np.inf, new
        for column in range(counts.shape[1]):
            if at[i] < times[own]:
                counts[own, column] = read[i, column]
            elif at[i] == times[own]:
                counts[own, column] = np.fmax(counts[own, column], read[i, column])
        times[own] = min(times[own], at[i])
    return count
