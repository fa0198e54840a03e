"""Data sets as graphs, through the same store and features as a live stream."""

import numpy as np

from graphstore.index import ABSENT
from graphstore.store import GraphStore
from models.features.table import FeatureTable
from models.horfbot.model import Model
from models.horfbot.scorer import Scorer
from streams.datasets import Dataset
from streams.enrich import to_batch
from streams.policy import Policy

_USUAL = Policy()


def store_of(dataset: Dataset) -> GraphStore:
    store = GraphStore()
    for events in dataset.events():
        store.apply(to_batch(events))
    return store


def labels_of(store: GraphStore, labels: dict[str, str]) -> np.ndarray:
    """For each account of the store: 1 for a bot, 0 for a human, NaN for no label."""
    y = np.full(len(store.accounts), np.nan)
    rows = store.accounts.find(list(labels))
    is_bot = np.array([label == "bot" for label in labels.values()])
    y[rows[rows != ABSENT]] = is_bot[rows != ABSENT]
    return y


def score_dataset(
    dataset: Dataset, model: Model, device: str, policy: Policy = _USUAL
) -> tuple[np.ndarray, np.ndarray]:
    """Each listed account's score, and whether the policy flags it, on enough evidence."""
    store = store_of(dataset)
    scorer = Scorer.of(model, store, FeatureTable(store), device, "float32")
    scorer.score_all()
    rows = store.accounts.find(dataset.accounts)
    scores = scorer.scores[rows]
    passing = scores >= policy.rules.threshold(model.card.threshold)
    thin = np.isnan(scores)  # The scorer leaves these out.
    scores[thin] = scorer.votes(rows[thin]).mean(0)
    return scores, passing & ~np.isin(rows, store.accounts.find(policy.allow))
