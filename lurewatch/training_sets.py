"""What `train` learns from: data sets, or a run and its verdicts."""

from pathlib import Path

import numpy as np

from lurewatch.stored import current_standing
from models.horfbot.graph import Graph
from models.horfbot.model import Model, ModelError
from models.kinship import find_associates
from streams.datasets import read_dataset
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
    """The run's verdicts, beside a sample of accounts labelled as the model has them.

    Verdicts fall on what was flagged, so on their own they would teach that everyone is a bot, and
    the model would forget the kinds of bot that nobody has judged.
    """
    standing = current_standing(folder)
    store, scores = standing.store, standing.findings["bot_score"]
    bots, humans = (np.flatnonzero(store.accounts.labelled(label)) for label in ("bot", "human"))
    verdicts = len(bots) + len(humans)
    if verdicts < LEAST_VERDICTS:
        raise ModelError(
            f"Training on a run needs at least {LEAST_VERDICTS} verdicts, and {folder.path} has {verdicts}."
            " Give some in the console first."
        )
    y = np.full(len(scores), np.nan)
    unjudged = ~store.accounts.judged(np.arange(len(y)))
    # Calling a confirmed bot's kin human would cancel the verdict.
    unjudged[[kin.row for kin in find_associates(store, standing.features.values, bots, humans)]] = False
    generator = np.random.default_rng(seed)
    for label, presumed, wanted in (
        (0, scores < _SURELY_HUMAN, max(200, _PRESUMED_HUMANS * verdicts)),
        (1, scores >= model.card.threshold, max(20, verdicts)),
    ):
        y[generator.permutation(np.flatnonzero(presumed & unjudged))[:wanted]] = label
    y[bots], y[humans] = 1, 0
    return Graph.of_store(store, y, model.card.shape.neighbours)
