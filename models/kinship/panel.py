"""The confirmed bots, the cleared accounts and a fixed sample of everyone, side by side."""

import numpy as np

from graphstore.store import GraphStore
from models.features.names import FEATURES
from models.kinship.traits import CHANNELS, Held
from models.kinship.verdicts import Verdicts

SAMPLE = 1000
MOST_RATE = 0.15
"""A trait that more of the population has says nothing of a family."""

MEASURES = (*FEATURES, "created_at")
CREATED = MEASURES.index("created_at")
_MOST_TRAITS = 1500  # For each channel.


class Measures:
    """Every account's features and sign-up time. The table may lack the newest accounts."""

    def __init__(self, store: GraphStore, x: np.ndarray) -> None:
        self._x, self._created = x, store.accounts.fact("created_at")

    def of(self, rows: np.ndarray) -> np.ndarray:
        values = np.full((len(rows), len(MEASURES)), np.nan)
        listed = rows < len(self._x)
        values[listed, :CREATED], values[:, CREATED] = self._x[rows[listed]], self._created[rows]
        return values

    def column(self, measure: int) -> np.ndarray:
        if measure == CREATED:
            return self._created
        column = np.full(len(self._created), np.nan, np.float32)
        column[: len(self._x)] = self._x[:, measure]
        return column


class Panel:
    """Its members are the bots, then the humans, then the sample. Its traits are those two bots share."""

    def __init__(self, store: GraphStore, x: np.ndarray, verdicts: Verdicts, ringed: np.ndarray) -> None:
        self.measures = Measures(store, x)
        self.rows = np.concatenate([verdicts.bots, verdicts.humans, _sample(store, verdicts.undecided)])
        self.bots = len(verdicts.bots)
        self.humans = slice(self.bots, self.bots + len(verdicts.humans))
        self.sample = slice(self.humans.stop, len(self.rows))
        self.sampled = len(self.rows) - self.humans.stop
        self.values = self.measures.of(self.rows)

        self._place = np.zeros(len(store.accounts), np.int64)
        self._place[self.rows] = np.arange(len(self.rows))
        self.held = [channel.of(store, self.rows) for channel in CHANNELS]
        # Going to a bot is what a victim does.
        lures = np.flatnonzero(ringed | ~(verdicts.undecided | verdicts.cleared)).astype(np.uint64)
        tables = [
            self._tabulate(held, lures if channel.names_accounts else lures[:0])
            for channel, held in zip(CHANNELS, self.held, strict=True)
        ]
        self.channel = np.repeat(np.arange(len(CHANNELS)), [len(keys) for keys, _, _ in tables])
        self.keys = np.concatenate([keys for keys, _, _ in tables])
        self.has = np.vstack([has for _, has, _ in tables])  # [traits, members]
        # Each is [channels, bots]: how many traits it has, and how busy it is, where 1 is usual.
        self.tried, self.activity = np.stack([volume for _, _, volume in tables], axis=1)
        self.rate = self.rate_of(self.has[:, self.sample].sum(axis=1))

    def rate_of(self, holders: np.ndarray) -> np.ndarray:
        return (holders + 0.5) / (self.sampled + 1)

    def between(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """For each measure: how many of the sample lie in its range."""
        values = self.values[self.sample]
        return np.count_nonzero((values >= low) & (values <= high), axis=0)

    def _tabulate(self, held: Held, barred: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        place = self._place[held.rows]
        keys, trait = np.unique(held.keys[place < self.bots], return_inverse=True)
        pairs = np.unique(trait * self.bots + place[place < self.bots])
        bots = np.bincount(pairs // self.bots, minlength=len(keys))
        tried = np.bincount(pairs % self.bots, minlength=self.bots)
        shared = (bots >= 2) & ~np.isin(keys, barred)
        keys, bots = keys[shared], bots[shared]

        counts = np.bincount(place, minlength=len(self.rows))
        activity = np.maximum(counts[: self.bots] / max(counts[self.sample].mean(), 1), 1)
        held = held.among(keys)
        pairs = np.unique(np.searchsorted(keys, held.keys) * len(self.rows) + self._place[held.rows])
        trait, place = np.divmod(pairs, len(self.rows))
        rate = self.rate_of(np.bincount(trait[place >= self.sample.start], minlength=len(keys)))
        lift = np.where(rate <= MOST_RATE, bots * np.log(bots / (self.bots * rate)), -np.inf)
        kept = np.sort(np.argsort(-lift, kind="stable")[: min(_MOST_TRAITS, (rate <= MOST_RATE).sum())])
        has, chosen = np.zeros((len(kept), len(self.rows)), bool), np.isin(trait, kept)
        has[np.searchsorted(kept, trait[chosen]), place[chosen]] = True
        return keys[kept], has, np.stack([tried, activity])


def _sample(store: GraphStore, undecided: np.ndarray) -> np.ndarray:
    """Keys are hashes, so the lowest are a fair sample, and the same whatever the order of arrival."""
    rows = np.flatnonzero(undecided)
    if len(rows) > SAMPLE:
        rows = rows[np.argpartition(store.accounts.index.keys[rows], SAMPLE)[:SAMPLE]]
    return np.sort(rows)
