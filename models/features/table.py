"""Every account's features, brought up to date only where something changed."""

import numpy as np

from graphstore.past_counts import COUNT_COLUMNS
from graphstore.snapshot import Stored
from graphstore.store import GraphStore
from graphstore.table import Table
from models.cores import on_all_cores
from models.features.content import content_features
from models.features.following import following_features
from models.features.names import COLUMN, FEATURES, PROFILE_FEATURES, RECORD
from models.features.profile import WORDING_FEATURES, count_features, wording_features
from models.features.rhythm import rhythm_features
from models.features.style import style_features

_WORDING = np.array([COLUMN[name] for name in WORDING_FEATURES])
_PROFILE = np.array([COLUMN[name] for name in PROFILE_FEATURES])


class FeatureTable(Stored):
    """A refresh reads an account's bounded windows afresh, so deletes and late events leave no drift."""

    def __init__(self, store: GraphStore) -> None:
        self._store = store
        self.table = Table(
            values=np.full(len(FEATURES), np.nan, np.float32),
            changes=np.int64(0),  # These two are the store's counts as of the last refresh.
            profiles=np.int32(0),
        )

    @property
    def values(self) -> np.ndarray:
        """[accounts, FEATURES] as of each account's last refresh. NaN is unknown."""
        self.table.grow_to(len(self._store.accounts))
        return self.table["values"]

    def current(self, rows: np.ndarray) -> np.ndarray:
        """Refresh those of these distinct accounts that have changed, and return their features."""
        store, values = self._store, self.values
        changes = store.accounts.table["events"][rows] + store.follows.accounts["changes"][rows]
        stale = rows[changes != self.table["changes"][rows]]
        profiles = store.accounts.table["profiles"][stale]
        reworded = stale[profiles != self.table["profiles"][stale]]
        if len(reworded):
            values[np.ix_(reworded, _WORDING)] = wording_features(store.accounts, reworded)
        values[stale] = self._compute(stale, np.full(len(stale), np.inf), values[stale])
        self.table["changes"][rows] = changes
        self.table["profiles"][stale] = profiles
        return values[rows]

    def peek(self, rows: np.ndarray) -> np.ndarray:
        """As `current`, but the table stays as it is, so that looking never changes a result."""
        return self.before(rows, np.full(len(rows), np.inf))

    def before(self, rows: np.ndarray, moments: np.ndarray) -> np.ndarray:
        """Features as of each account's moment, from only the posts and links that are older than it.

        This equals computing on the earlier events, except for what the store has since let go: a post that
        was deleted, edited or pushed out of the window, and a follow that was undone or made again. The
        profile's counts are from `past_counts`, up to a week old. The rest of it is the newest.
        """
        values, accounts = self.values[rows], self._store.accounts
        reworded = np.flatnonzero(accounts.table["profiles"][rows] != self.table["profiles"][rows])
        if len(reworded):
            values[np.ix_(reworded, _WORDING)] = wording_features(accounts, rows[reworded])
        values = self._compute(rows, moments, values)
        values[np.flatnonzero(accounts.table["described_at"][rows] > moments)[:, None], _PROFILE] = np.nan
        return values

    def erase(self, rows: np.ndarray) -> None:
        self.table.grow_to(len(self._store.accounts))
        self.table.blank(rows)

    def _compute(self, rows: np.ndarray, before: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Fills in all but the wording of profiles."""
        records = values.view(RECORD).reshape(-1)
        on_all_cores(lambda block: self._fill(rows[block], before[block], records[block]), len(rows))
        return values

    def _fill(self, rows: np.ndarray, before: np.ndarray, out: np.ndarray) -> None:
        store, accounts = self._store, self._store.accounts
        now, facts = accounts.table["last_seen"][rows], accounts.table["facts"][rows]
        if len(past := np.flatnonzero(before < np.inf)):
            now[past] = before[past]
            facts[past[:, None], COUNT_COLUMNS] = accounts.past_counts.as_of(rows[past], before[past])
        count_features(facts, now, out)
        window = store.posts.window(rows, before)
        content_features(store.posts, window, out)
        style_features(store.posts, window, out)
        rhythm_features(store.posts, window, now, out)
        following_features(store, rows, now, before, out)
