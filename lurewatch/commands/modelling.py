"""`train` and `score`, which run HORFBot on data sets."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from lurewatch import options
from lurewatch.terminal import progress_bar, say

_DATASET = "A folder with accounts.csv, and perhaps posts.csv and follows.csv."


def train(
    datasets: Annotated[list[Path], typer.Argument(metavar="DATASET...", help=_DATASET)],
    out: Annotated[
        Path, typer.Option(help="The folder to write the model to.", metavar="DIR", file_okay=False)
    ],
    steps: Annotated[
        int, typer.Option(help="At most; it stops once validation no longer improves.", min=20)
    ] = 300,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: options.DeviceOption = options.Device.AUTO,
    config: options.Config = None,
) -> None:
    """Train HORFBot on labelled accounts."""
    from sklearn.metrics import roc_auc_score

    from models.horfbot import training
    from models.horfbot.graph import Graph
    from models.horfbot.model import choose_device
    from models.horfbot.network import Shape
    from models.horfbot.objective import Recipe
    from streams.datasets import read_dataset
    from streams.graphs import labels_of, store_of

    chosen, graphs, labelled = choose_device(device), [], set[str]()
    for dataset in [read_dataset(folder) for folder in datasets]:
        # Public sets share accounts. One that was both trained and validated on would flatter the model.
        labels = {account: label for account, label in dataset.labels.items() if account not in labelled}
        labelled |= labels.keys()
        store = store_of(dataset)
        graphs.append(Graph.of_store(store, labels_of(store, labels), Shape().neighbours))
    out.mkdir(parents=True, exist_ok=True)
    with progress_bar() as progress:
        task = progress.add_task("Training", total=steps)
        model, y, scores = training.train(
            Graph.union(graphs).to(chosen),
            "trained",
            Recipe(steps=steps),
            seed,
            lambda: progress.advance(task),
        )
    model.save(out)
    flagged = (scores >= model.card.threshold).float()
    say(f"Wrote {model.version} to {out}.")
    say(
        f"On the {len(y):,} accounts kept to validate: AUC {roc_auc_score(y.cpu(), scores.cpu()):.3f}."
        f" The alert threshold, {model.card.threshold:.3f}, flags {flagged[y == 1].mean():.1%} of the bots"
        f" and {flagged[y == 0].mean():.1%} of the humans."
    )


def score(
    dataset: Annotated[Path, typer.Argument(metavar="DATASET", help=_DATASET)],
    model: options.ModelFolder = None,
    device: options.DeviceOption = options.Device.AUTO,
    config: options.Config = None,
) -> None:
    """Score a data set's accounts without reading their labels, as CSV."""
    from models.horfbot.model import STARTER, Model, choose_device
    from monitoring.tables import write_rows
    from streams.datasets import read_dataset
    from streams.graphs import score_dataset

    accounts = read_dataset(dataset)
    scores, flagged = score_dataset(accounts, Model.load(model or STARTER), choose_device(device))
    columns = ("account", "bot_score", "flagged")
    rows = zip(
        accounts.accounts, scores.astype(float).round(6).tolist(), flagged.astype(int).tolist(), strict=True
    )
    write_rows((dict(zip(columns, row, strict=True)) for row in rows), columns, "csv", sys.stdout.buffer)
    sys.stdout.flush()
