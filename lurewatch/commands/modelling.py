"""`train` and `score`, which run HORFBot on data sets."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from lurewatch import options
from lurewatch.policy import load_policy
from lurewatch.terminal import progress_bar, say
from streams.policy import Policy

_DATASET = "A folder with accounts.csv, or a benchmark: Cresci-15, TwiBot-20, TwiBot-22 or MGTAB."


def train(
    context: typer.Context,
    out: Annotated[
        Path, typer.Option(help="The folder to write the model to.", metavar="DIR", file_okay=False)
    ],
    datasets: Annotated[list[Path] | None, typer.Argument(metavar="[DATASET...]", help=_DATASET)] = None,
    state: Annotated[
        Path | None,
        typer.Option(
            help="Train this run's model further, on its verdicts.", metavar="DIR", envvar="LUREWATCH_STATE"
        ),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(help="At most; by default 60 to 1,500, by the number of labels.", min=20),
    ] = None,
    staged: Annotated[
        bool, typer.Option("--staged", help="Train in the paper's three stages, not jointly.")
    ] = False,
    seed: Annotated[int, typer.Option(help="Draws the split and the first weights.", min=0, max=2**31)] = 0,
    device: options.DeviceOption = options.Device.AUTO,
    config: options.Config = None,
) -> None:
    """Train HORFBot on labelled accounts, or on a run and its verdicts."""
    if datasets and not options.was_typed(context, "state"):
        state = None  # A standing setting must not mix a run's verdicts into a model of these data sets.
    if not (datasets or state):
        raise typer.BadParameter("name a data set, or a run with --state")
    from msgspec.structs import replace

    from lurewatch.allocator import keep_freed_memory
    from lurewatch.run import model_of
    from lurewatch.training_sets import dataset_graphs, verdict_graph
    from models.evaluation.measures import measure
    from models.horfbot import training
    from models.horfbot.devices import choose_device
    from models.horfbot.fitting import Tracking
    from models.horfbot.graph import Graph
    from models.horfbot.weights import Shape
    from streams.keeping.state import StateFolder

    keep_freed_memory()
    chosen, graphs, start = choose_device(device), dataset_graphs(datasets or [], Shape().neighbours), None
    if state:
        folder = StateFolder.existing(state)
        start = model_of(folder)
        graphs.append(verdict_graph(folder, start, seed))
    graph = Graph.union(graphs)
    graphs.clear()
    recipe = training.FURTHER if start else training.recipe_for(graph)
    recipe = replace(recipe, steps=steps or recipe.steps)
    recipe = recipe.in_stages() if staged else recipe
    out.mkdir(parents=True, exist_ok=True)
    unfinished = training.progress_file(out, graph, recipe, seed, start)
    options.check_writable(unfinished)
    if unfinished.exists():
        say("Going on from where this training stopped.")
    with progress_bar() as progress:
        task = progress.add_task("Training", total=recipe.steps)
        tracking = Tracking(lambda step: progress.update(task, completed=step), unfinished)
        model, validated = training.train(graph.to(chosen), "trained", recipe, seed, tracking, start)
    model.save(out)
    unfinished.unlink(missing_ok=True)
    say(f"Wrote {model.version} to {out}.")
    if state:
        say(f"To try it beside the run's model: lurewatch model shadow {out} --state {state}")
        return  # Most of its validation labels are the old model's own, so their figures would mean little.
    found = measure(validated)
    bots, humans = found["bots_caught"], found["humans_flagged"]
    say(
        f"On the {len(validated.scores):,} accounts kept to validate: AUC {found['auc']:.3f}. The"
        f" threshold, {model.card.threshold:.3f}, flags {bots:.1%} of bots and {humans:.1%} of humans."
    )


def score(
    dataset: Annotated[Path, typer.Argument(metavar="DATASET", help=_DATASET)],
    model: options.ModelFolder = None,
    device: options.DeviceOption = options.Device.AUTO,
    config: options.Config = None,
) -> None:
    """Score a data set's accounts without reading their labels, as CSV."""
    policy = load_policy(config).over(Policy())
    from models.horfbot.devices import device_name
    from models.horfbot.model import STARTER, Model
    from monitoring.tables import write_rows
    from streams.datasets import read_dataset
    from streams.graphs import score_dataset

    accounts = read_dataset(dataset)
    scores, flagged = score_dataset(accounts, Model.load(model or STARTER), device_name(device), policy)
    columns = ("account", "bot_score", "flagged")
    rows = zip(
        accounts.accounts, scores.astype(float).round(6).tolist(), flagged.astype(int).tolist(), strict=True
    )
    write_rows((dict(zip(columns, row, strict=True)) for row in rows), columns, "csv", sys.stdout.buffer)
