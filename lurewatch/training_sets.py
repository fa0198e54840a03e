"""What `train` learns from: data sets, or a run and its verdicts."""

from pathlib import Path

import numpy as np

from lurewatch.stored import current_standing
from models.horfbot.graph import Graph
from models.horfbot.model import Model, ModelError
from models.kinship import confirmed_and_cleared, find_associates
from streams.datasets import read_dataset
from streams.detecting.standing import Standing
from streams.graphs import labels_of, store_of
from streams.keeping.state import StateFolder

LEAST_VERDICTS = 5
_PRESUMED_HUMANS = 10  # For each verdict.
_SURELY_HUMAN = 0.5


def dataset_graphs(folders: list[Path], neighbours: int) -> list[Graph]:
    graphs, labelled = [], set[str]()
    for dataset in [read_dataset(folder) for folder in folders]:
        # Public sets share accounts. One that was both trained and validated on would flatter the model.
        labels = {account: label for account, label in dataset.labels.items() if account not in labelled}
        labelled |= labels.keys()
        store = store_of(dataset)
        graphs.append(Graph.of_store(store, labels_of(store, labels), neighbours))
    return graphs


def verdict_graph(folder: StateFolder, model: Model, seed: int) -> Graph:
    standing = current_standing(folder)
    y = verdict_labels(standing, model.card.threshold, seed)
    return Graph.of_store(standing.store, y, model.card.shape.neighbours)


def verdict_labels(standing: Standing, models_threshold: float, seed: int) -> np.ndarray:
    """The run's verdicts, beside a sample of accounts labelled as the model and the policy have them.

    Verdicts fall on what was flagged, so on their own they would teach that everyone is a bot, and
    the model would forget the kinds of bot that nobody has judged. An allowed account is often automated,
    yet must not be flagged, so it teaches nothing unless its verdict is `human`.
    """
    store, scores, allowed = standing.store, standing.findings["bot_score"], standing.allowed_rows()
    bots, cleared = confirmed_and_cleared(store, allowed)
    humans = np.flatnonzero(store.accounts.labelled("human"))
    verdicts = len(bots) + len(humans)
    if verdicts < LEAST_VERDICTS:
        raise ModelError(
            f"Training on a run needs at least {LEAST_VERDICTS} verdicts, and this one has {verdicts}."
            " Give some in the console first."
        )

    y = np.full(len(scores), np.nan)
    undecided = ~store.accounts.judged(np.arange(len(y)))
    undecided[allowed] = False
    # Calling a confirmed bot's kin human would cancel the verdict.
    undecided[[kin.row for kin in find_associates(store, standing.features.values, bots, cleared)]] = False
    generator, threshold = np.random.default_rng(seed), standing.rules.threshold(models_threshold)
    for label, presumed, wanted in (
        (0, scores < min(_SURELY_HUMAN, threshold), max(200, _PRESUMED_HUMANS * verdicts)),
        (1, scores >= threshold, max(20, verdicts)),
    ):
        y[generator.permutation(np.flatnonzero(presumed & undecided))[:wanted]] = label
    y[bots], y[humans] = 1, 0
    return y
