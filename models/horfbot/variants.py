"""HORFBot as a learner to compare: whole, trained in the paper's stages, and with each part taken out."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from msgspec.structs import replace
from torch import Tensor, nn

from models.horfbot.attention import AttentionLayer
from models.horfbot.coding import Ramps
from models.horfbot.network import Forest
from models.horfbot.scoring import predict, votes
from models.horfbot.training import learn, new_forest, recipe_for
from models.horfbot.weights import LAYERS, Shape
from models.learning import Learner, Predictor, Problem

SETTINGS: tuple[dict[str, Any], ...] = ({}, {"taught": 0, "weight_decay": 0.2})


class UnalignedForest(Forest):
    """Each member keeps only its selected features."""

    def classify(self, hidden: Tensor, gate: Tensor) -> Tensor:
        return super().classify(hidden, torch.ones_like(gate))


class AttentionForest(Forest):
    def __init__(self, shape: Shape, ramps: Ramps, token_sizes: list[int]) -> None:
        super().__init__(shape, ramps, token_sizes)
        self.layers = nn.ModuleList(AttentionLayer(shape.members, shape.width) for _ in range(LAYERS))


@dataclass(frozen=True)
class Variant:
    kind: type[Forest] = Forest
    members: int = Shape().members
    staged: bool = False
    changes: dict[str, Any] = field(default_factory=dict)  # To the recipe.

    def __call__(self, problem: Problem, trial: int) -> Predictor:
        return partial(predict, self.trained(problem, trial))

    def trained(self, problem: Problem, trial: int) -> Forest:
        torch.manual_seed(problem.seed)
        forest = new_forest(problem.graph.around_labels().x, Shape(members=self.members), self.kind)
        recipe = replace(recipe_for(problem.graph), **(SETTINGS[trial] | self.changes))
        learn(forest, problem, recipe.in_stages() if self.staged else recipe)
        return forest


VARIANTS: dict[str, Learner] = {
    "horfbot": Variant(),
    "horfbot-staged": Variant(staged=True),
    "horfbot-no-ho": Variant(changes={"similar": 0}),
    "horfbot-no-cl": Variant(AttentionForest, changes={"similar": 0, "contrast_weight": 0.0}),
    "horfbot-no-am": Variant(UnalignedForest),
    "horfbot-no-rf": Variant(members=1, changes={"node_share": 1.0}),
}


def member_votes(problem: Problem, members: int) -> Tensor:
    """Members share no weights, so any few of one large forest are a small forest."""
    return votes(Variant(members=members).trained(problem, 0), problem.graph)
