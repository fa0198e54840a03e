"""`python -m lurewatch.starter DATA_FOLDER` trains the starter model again, in place."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from rich.progress import Progress
from torch.nn import functional

from lurewatch.starter.lessons import Lessons
from lurewatch.starter.profiles import VIEWS, read_split, taught
from lurewatch.starter.worlds import FIRST_SEED, world_views
from models.evidence import enough_evidence
from models.horfbot.graph import Graph
from models.horfbot.model import STARTER, Card, Model, choose_device
from models.horfbot.network import Shape
from models.horfbot.objective import Recipe
from models.horfbot.training import alert_threshold, fit, new_forest, predict

_TAUGHT_ROWS = 400_000
_HUMANS_FLAGGED = 0.0025  # Stricter than usual: many of these humans are famous, and so easier than most.


def rebuild(
    data: Annotated[Path, typer.Argument(help="The folder that holds labelled/twitter-human-bots.")],
    out: Path = STARTER,
    steps: int = 3000,
    worlds: int = 240,
    device: str = "auto",
) -> None:
    torch.manual_seed(0)
    chosen, split = choose_device(device), read_split(data)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        views = [
            view for world in pool.map(world_views, range(FIRST_SEED, FIRST_SEED + worlds)) for view in world
        ]
    held = 2 * (worlds // 10)
    lessons = Lessons(split["train"], views[held:], chosen, seed=0)
    batches = lessons.batches(taught(split["train"], _TAUGHT_ROWS, np.random.default_rng(0)))
    forest = new_forest(Graph.union([next(batches) for _ in range(30)]).x, Shape())

    unseen = Lessons(split["validation"], [], chosen, seed=1)
    checks = [Graph.union([unseen.inhabited(view.to(chosen)) for view in views[:held]])]
    for profiles in map(split["validation"].seen_as, VIEWS):
        checks.append(Graph.without_edges(*map(torch.from_numpy, (profiles.x, profiles.y))).to(chosen))

    def validation_loss() -> float:
        return sum(
            float(functional.binary_cross_entropy(predict(forest, graph), graph.y)) for graph in checks[:2]
        )

    with Progress() as progress:
        task = progress.add_task("Training", total=steps)
        recipe = Recipe(steps=steps, check_every=100, patience=steps)
        fit(forest, batches, validation_loss, recipe, lambda: progress.advance(task))

    # One threshold has to hold for every kind of source, so the strictest sets it.
    thresholds = []
    for graph in checks:
        judged = torch.from_numpy(enough_evidence(graph.x.cpu().numpy())).to(chosen) & (graph.y == 0)
        if judged.any():
            thresholds.append(alert_threshold(predict(forest, graph)[judged], _HUMANS_FLAGGED))
    Model(forest.eval(), Card(name="starter", threshold=round(max(thresholds), 4), shape=forest.shape)).save(
        out
    )
    print(
        f"Wrote {out}. Validation loss {validation_loss():.4f}; thresholds by view {np.round(thresholds, 3)}."
    )


if __name__ == "__main__":
    typer.run(rebuild)
