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
from lurewatch.starter.profiles import VIEWS, Profiles, read_split
from lurewatch.starter.worlds import FIRST_SEED, world_views
from models.evidence import enough_evidence
from models.horfbot.devices import choose_device
from models.horfbot.fitting import Tracking, fit
from models.horfbot.graph import Graph
from models.horfbot.model import STARTER, Card, Model
from models.horfbot.recipe import Recipe
from models.horfbot.scoring import predict
from models.horfbot.teaching import taught
from models.horfbot.training import alert_threshold, new_forest
from models.horfbot.weights import Shape

_TAUGHT_ROWS = 200_000
_HUMANS_FLAGGED = 0.0035  # Stricter than usual: many of these humans are famous, and so easier than most.


def rebuild(
    data: Annotated[Path, typer.Argument(help="The folder that holds labelled/twitter-human-bots.")],
    out: Path = STARTER,
    steps: int = 1500,
    worlds: int = 120,
    device: str = "auto",
) -> None:
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        views = [
            view for world in pool.map(world_views, range(FIRST_SEED, FIRST_SEED + worlds)) for view in world
        ]
    train_starter(read_split(data), views, steps, choose_device(device)).save(out)
    print(f"Wrote {out}.")


def train_starter(split: dict[str, Profiles], views: list[Graph], steps: int, device: torch.device) -> Model:
    def alone(profiles: Profiles) -> Graph:
        return Graph.without_edges(torch.from_numpy(profiles.x), torch.from_numpy(profiles.y)).to(device)

    torch.manual_seed(0)
    held, real = 2 * (len(views) // 20), alone(split["train"])
    lessons, answers = Lessons(split["train"], views[held:], device), taught(real.x, real.y, _TAUGHT_ROWS)
    forest = new_forest(Graph.union([lessons.batch(answers) for _ in range(30)]).x, Shape())

    unseen = Lessons(split["validation"], [], device)
    checks = [Graph.union([unseen.inhabited(view.to(device)) for view in views[:held]])]
    checks += [alone(split["validation"].seen_as(view)) for view in VIEWS]

    def validation_loss() -> float:
        return sum(
            float(functional.binary_cross_entropy(predict(forest, graph), graph.y)) for graph in checks[:2]
        )

    with Progress() as progress:
        task = progress.add_task("Training", total=steps)
        recipe = Recipe(steps=steps, learning_rate=0.012, check_every=100, patience=steps)
        tracking = Tracking(lambda step: progress.update(task, completed=step))
        fit(forest, lambda: lessons.batch(answers), validation_loss, recipe, 0, tracking)

    # One threshold has to hold for every kind of source, so the strictest sets it.
    thresholds = []
    for graph in checks:
        judged = torch.from_numpy(enough_evidence(graph.x.cpu().numpy())).to(device) & (graph.y == 0)
        if judged.any():
            thresholds.append(alert_threshold(predict(forest, graph)[judged], _HUMANS_FLAGGED))
    print(f"Validation loss {validation_loss():.4f}; thresholds by view {np.round(thresholds, 3)}.")
    return Model(forest.weights(), Card(name="starter", threshold=round(max(thresholds), 4), shape=Shape()))


if __name__ == "__main__":
    typer.run(rebuild)
