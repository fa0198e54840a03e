"""Training a forest on a labelled graph, and setting its alert threshold."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy.special import ndtri
from sklearn.metrics import log_loss
from torch import Tensor
from torch.nn import functional
from xxhash import xxh3_64

from models.evaluation.measures import Predictions
from models.evidence import LesserEvidence, enough_evidence
from models.features.names import FEATURES, PROFILE_FEATURES
from models.horfbot.coding import Ramps
from models.horfbot.company import Company
from models.horfbot.disguises import camouflage, hide_groups
from models.horfbot.fitting import Tracking, fit
from models.horfbot.graph import Graph
from models.horfbot.model import Card, Model, ModelError
from models.horfbot.network import Forest
from models.horfbot.recipe import Recipe
from models.horfbot.sampling import Sampler
from models.horfbot.scoring import predict
from models.horfbot.teaching import taught
from models.horfbot.weights import Shape
from models.learning import Problem

_PROMISED = 0.01
HUMANS_FLAGGED = _PROMISED / 2
"""The share of validation humans over the threshold: half the promised share, as a margin for chance."""

LEAST_PER_CLASS = 5
_EVEN_ODDS = 0.5
_VALIDATION_SHARE = 0.2
_WORTH_KEEPING = 0.99
_MOST_CHECKED, _MOST_FITTED = 2048, 50_000


def new_forest(x: Tensor, shape: Shape, kind: type[Forest] = Forest) -> Forest:
    """Untrained, with its ramps fitted to `x`. Profiles get finer ones, as their signal is in the detail."""
    counts = [16 if name in PROFILE_FEATURES else 8 for name in FEATURES]
    x = x[torch.randperm(len(x))[:_MOST_FITTED]]
    ramps = Ramps.fit(x.cpu().numpy(), counts + [1] * (x.shape[1] - len(FEATURES)))
    if not len(ramps.feature):
        raise ModelError("Nothing is known about these accounts: they have no profiles, posts or follows.")
    return kind(shape, ramps, ramps.token_sizes()).to(x.device)


def alert_threshold(
    human_scores: Tensor, flagged: float = HUMANS_FLAGGED, least: float = _EVEN_ODDS
) -> float:
    """Just over the score that only this share of these humans pass, and never under `least`.

    One new human in n + 1 outscores the highest of n. Where that is more than promised, the rest of the way
    is estimated as if log-odds were normal.
    """
    count, odds = len(human_scores), human_scores.double().logit(1e-6)
    passed = odds.sort(descending=True).values[int(flagged * count)]
    unseen = max(ndtri(1 - _PROMISED) - ndtri(count / (count + 1)), 0) * odds.std(correction=0)
    return max(least, float((passed + unseen).sigmoid()) + 1e-4)


def recipe_for(graph: Graph) -> Recipe:
    """More labels get more steps. With neighbours a step costs far more, so there are fewer and larger."""
    labels = len(graph.labelled())
    if len(graph.edge_type):
        return Recipe(steps=min(max(labels // 32, 60), 600), seeds=256, camouflaged=0.5)
    return Recipe(steps=min(max(labels // 10, 130), 1500), contrast_every=5)  # Two views differ little.


FURTHER = Recipe(steps=120, learning_rate=5e-3, seeds=256, taught=0, company=False, check_every=10)
"""For training a model further on verdicts: gently, and not on who it was that a judged account met."""


def progress_file(folder: Path, graph: Graph, recipe: Recipe, seed: int, start: Model | None) -> Path:
    """Named for all that decides the result, so that only the same training ever resumes from it."""
    digest = xxh3_64(repr((recipe, seed, start and start.version, FEATURES)).encode())
    for part in (graph.x, graph.y, graph.edge_index, graph.edge_type):
        digest.update(part.contiguous().numpy().ravel().data)
    return folder / f"unfinished-{digest.hexdigest()}.safetensors"


def learn(forest: Forest, problem: Problem, recipe: Recipe, tracking: Tracking = Tracking()) -> None:  # noqa: B008
    """Fit the forest to the problem's training labels, stopping by its validation labels."""
    graph, sampler = problem.graph, Sampler(problem.graph)
    y = torch.full_like(graph.y, torch.nan)
    y[problem.validation] = problem.validation_y
    checked = Sampler(replace(graph, y=y)).draw(_MOST_CHECKED, recipe.fan_out)
    rows = checked.labelled()
    lessons = None
    if recipe.taught:
        teachers = graph.labelled()[torch.randperm(len(graph.labelled()))[:_MOST_FITTED]]
        rows_taught = min(recipe.steps * recipe.taught // 3, 200_000)
        lessons = Sampler(taught(graph.x[teachers], graph.y[teachers], rows_taught))

    def draw() -> Graph:
        batch = camouflage(sampler.draw(recipe.seeds, recipe.fan_out), recipe.camouflaged)
        batch = replace(batch, x=hide_groups(batch.x, 0.03))
        return Graph.union([batch, lessons.draw(recipe.taught, recipe.fan_out)]) if lessons else batch

    def validation_loss() -> float:
        return float(functional.binary_cross_entropy(predict(forest, checked, rows), checked.y[rows]))

    forest.company = Company()
    fit(forest, draw, validation_loss, recipe, problem.seed, tracking)
    if recipe.company and len(graph.edge_type):
        forest.company = _company(forest, problem)


def _company(forest: Forest, problem: Problem) -> Company:
    graph, taught_rows = problem.graph, problem.graph.labelled()
    scores = predict(forest, graph, torch.cat([taught_rows, problem.validation])).cpu().numpy()
    own, checked = np.split(scores, [len(taught_rows)])
    company = Company.fit(graph.links(taught_rows), own, graph.y[taught_rows].cpu().numpy())
    if not company:
        return company
    adjusted, y = (
        company.adjust(checked[None], graph.links(problem.validation))[0],
        problem.validation_y.cpu(),
    )
    return company if log_loss(y, adjusted) < _WORTH_KEEPING * log_loss(y, checked) else Company()


def train(
    graph: Graph, name: str, recipe: Recipe, seed: int, tracking: Tracking, start: Model | None = None
) -> tuple[Model, Predictions]:
    """Returns the model, and what it says of the fifth kept to validate.

    With `start`, it trains that model further and keeps its threshold, which a few verdicts could not set.
    """
    torch.manual_seed(seed)
    classes = [(graph.y == label).nonzero().squeeze(1) for label in (1, 0)]
    if min(map(len, classes)) < LEAST_PER_CLASS:
        raise ModelError(
            f"Training needs at least {LEAST_PER_CLASS} bots and {LEAST_PER_CLASS} humans,"
            f" and there are {len(classes[0])} and {len(classes[1])}. Add a set that has the other class."
        )
    held = torch.cat(
        [rows[torch.randperm(len(rows))[: round(_VALIDATION_SHARE * len(rows))]] for rows in classes]
    )
    y, known = graph.y[held], replace(graph, y=graph.y.index_fill(0, held, torch.nan))
    x, is_bot = graph.x.cpu().numpy(), (y == 1).cpu().numpy()
    lesser = start.card.lesser_evidence if start else LesserEvidence.usual_among(x[classes[1].cpu().numpy()])
    judged = enough_evidence(x[held.cpu().numpy()], lesser)
    if not (start or judged[~is_bot].any()):
        raise ModelError(
            "Too little is known of these humans to set a threshold. Add profiles, posts or follows."
        )
    forest = Forest.of(start.weights).to(y.device) if start else new_forest(known.around_labels().x, Shape())
    learn(forest, Problem(known, held, y, seed), recipe, tracking)
    scores = predict(forest, graph, held).cpu()
    least = min(_EVEN_ODDS, float(scores[is_bot].median()))  # Where bots are rare, few reach even odds.
    threshold = start.card.threshold if start else alert_threshold(scores[judged & ~is_bot], least=least)
    card = Card(name=name, threshold=threshold, shape=forest.shape, lesser_evidence=lesser)
    flagged = judged & (scores.numpy() >= threshold)
    return Model(forest.weights(), card), Predictions(is_bot, scores.numpy(), flagged)
