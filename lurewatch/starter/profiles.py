"""The real profiles that the starter model learns from, and the forests that teach it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from xxhash import xxh3_64_intdigest

from models.features.names import COLUMN, PROFILE_FEATURES
from models.features.table import FeatureTable
from streams.datasets import read_dataset
from streams.graphs import labels_of, store_of

TRAINING_SET = "twitter-human-bots"
PROFILE_COLUMNS = [COLUMN[name] for name in PROFILE_FEATURES]

_WORDING = ("handle_length", "handle_special_ratio", "handle_digits", "name_length", "name_handle_similarity")
_LIKES = ("lifetime_likes", "lifetime_like_rate", "likes_per_post")
_FLAGS = ("verified", "has_avatar")
VIEWS = {
    "whole profile": (),
    "no likes": _LIKES,
    "no flags": _FLAGS,
    "counts only": _WORDING + _LIKES + _FLAGS,
    "names only": tuple(name for name in PROFILE_FEATURES if name not in _WORDING),
}
"""What different sources leave out of a profile."""


@dataclass(frozen=True)
class Profiles:
    x: np.ndarray
    y: np.ndarray

    def seen_as(self, view: str) -> "Profiles":
        x = self.x.copy()
        x[:, [COLUMN[name] for name in VIEWS[view]]] = np.nan
        return Profiles(x, self.y)


def part_of(account: str) -> str:
    """A fixed split by id: 70% train, 10% validation, 20% test."""
    return (["train"] * 7 + ["validation"] + ["test"] * 2)[xxh3_64_intdigest(account.encode(), seed=1) % 10]


def read_split(data: Path) -> dict[str, Profiles]:
    dataset = read_dataset(data / "labelled" / TRAINING_SET)
    store = store_of(dataset)
    rows = store.accounts.find(dataset.accounts)
    x, y = FeatureTable(store).current(rows), labels_of(store, dataset.labels)[rows].astype(np.float32)
    parts = np.array([part_of(account) for account in dataset.accounts])
    return {part: Profiles(x[parts == part], y[parts == part]) for part in ("train", "validation", "test")}


def taught(profiles: Profiles, rows: int, generator: np.random.Generator) -> Profiles:
    """Rows with some columns taken from another account, labelled by tree ensembles.

    They teach the network to answer as trees do between and beyond the real accounts.
    """
    known = np.flatnonzero(~np.isnan(profiles.x).all(axis=0))
    x, other = (profiles.x[generator.integers(len(profiles.x), size=rows)] for _ in range(2))
    swapped = generator.random(x.shape) < generator.uniform(0.05, 0.5, (rows, 1))
    x[swapped] = other[swapped]
    teachers = (
        RandomForestClassifier(100, min_samples_leaf=3, n_jobs=-1, random_state=0),
        ExtraTreesClassifier(100, min_samples_leaf=3, n_jobs=-1, random_state=0),
        HistGradientBoostingClassifier(learning_rate=0.05, max_iter=300, random_state=0),
    )
    real, made = np.log1p(profiles.x[:, known]), np.log1p(x[:, known])
    y = np.mean([teacher.fit(real, profiles.y).predict_proba(made)[:, 1] for teacher in teachers], axis=0)
    return Profiles(x, y.astype(np.float32))
