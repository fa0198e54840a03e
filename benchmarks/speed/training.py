"""Training on one CPU core: stacked beside plain PyG, and beside BotRGCN."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
import typer
from msgspec import structs
from torch.nn import functional

from benchmarks.measuring import cpu_seconds, print_header, print_row
from benchmarks.needs import data
from benchmarks.plain.horfbot import PlainHorfbot
from benchmarks.quality.camouflage import world
from lurewatch.allocator import keep_freed_memory
from lurewatch.evaluation.subject import unlabelled_graph
from lurewatch.training_sets import dataset_graphs
from models.baselines import BASELINES
from models.evaluation.protocol import problem_of
from models.evaluation.splits import splits_of_run
from models.horfbot.graph import Graph
from models.horfbot.objective import Objective
from models.horfbot.sampling import Sampler
from models.horfbot.training import new_forest, recipe_for
from models.horfbot.variants import VARIANTS
from models.horfbot.weights import Shape
from models.learning import TRIALS, Problem
from streams.simulator import Scenario

_STEPS = 10


def problem(graph: Graph, y: np.ndarray, seed: int) -> Problem:
    return problem_of(graph, y, splits_of_run(y, seed)[0], torch.device("cpu"))


def stacked_and_plain(graph: Graph) -> tuple[float, float]:
    """The same batches and the same loss: the classifiers' error, with no second view on either side."""
    recipe = structs.replace(recipe_for(graph), similar=0, contrast_weight=0.0, edge_dropout=0.0)
    batches = [Sampler(graph).draw(recipe.seeds, recipe.fan_out) for _ in range(_STEPS)]
    forest = new_forest(graph.x, Shape())
    objective, plain = Objective(forest, recipe), PlainHorfbot(forest).train()

    def train(module: torch.nn.Module, loss_of: Callable[[Graph], torch.Tensor]) -> None:
        optimiser = torch.optim.AdamW(module.parameters(), fused=True)
        for batch in batches:
            optimiser.zero_grad()
            loss_of(batch).backward()
            optimiser.step()

    def one_by_one() -> None:
        inputs = {id(batch): plain.inputs(batch.x, batch.edge_index, batch.edge_type) for batch in batches}
        for member in plain.members:

            def loss_of(batch: Graph, member: torch.nn.Module = member) -> torch.Tensor:
                rows = batch.labelled()
                return functional.binary_cross_entropy(member(*inputs[id(batch)])[rows], batch.y[rows])

            train(member, loss_of)

    rounds = [(cpu_seconds(train, objective, objective), cpu_seconds(one_by_one)) for _ in range(3)]
    return tuple(np.min(rounds, axis=0) / _STEPS)


def main(accounts: int = 5000, runs: int = 10, seed: int = 301) -> None:
    """A run is what `evaluate` does for one split: it trains every setting."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    keep_freed_memory()
    store, y = world(Scenario(accounts, 40 * accounts, seed, bot_share=0.25))
    (real,) = dataset_graphs([data("labelled/twitter-human-bots")], 64)
    real = real.subgraph(torch.randperm(len(real)) < accounts)
    print_header("set", "stacked step", "plain PyG step", "ratio", "a HORFBot run", f"{runs} BotRGCN runs")
    for name, graph, labels in (
        ("simulated, with a graph", unlabelled_graph(store), y),
        ("twitter-human-bots, no graph", replace(real, y=real.y * torch.nan), real.y.numpy()),
    ):
        problems = [problem(graph, labels, seed + run) for run in range(runs)]
        stacked, plain = stacked_and_plain(problems[0].graph)
        ours, theirs = (
            sum(cpu_seconds(learner, each, trial) for each in splits for trial in range(TRIALS))
            for learner, splits in ((VARIANTS["horfbot"], problems[:1]), (BASELINES["botrgcn"], problems))
        )
        steps = f"{stacked * 1e3:.0f} ms", f"{plain * 1e3:.0f} ms", f"{plain / stacked:.1f}"
        print_row(name, *steps, f"{ours:.1f} s", f"{theirs:.1f} s")


if __name__ == "__main__":
    typer.run(main)
