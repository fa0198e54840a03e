"""What training minimises: each member's error on its own sample, and the cross-view contrastive loss."""

import msgspec
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.horfbot.augmentor import Augmentor
from models.horfbot.graph import Graph
from models.horfbot.network import Forest, Linear


class Recipe(msgspec.Struct, frozen=True):
    steps: int = 300
    learning_rate: float = 5e-3
    weight_decay: float = 0.05
    node_share: float = 0.8  # The paper's alpha.
    similar: int = 2  # The paper's k.
    edge_dropout: float = 0.3
    contrast_weight: float = 0.25
    temperature: float = 0.07
    contrasted: int = 384  # Accounts compared in a step; the loss is quadratic in them.
    check_every: int = 10
    patience: int = 8  # Checks without a better validation loss before stopping.


def contrastive_loss(first: Tensor, second: Tensor, y: Tensor, temperature: float) -> Tensor:
    """Equation 12, for views [members, width, accounts]. Its second term has the views swapped."""
    logits = functional.normalize(first, dim=1).mT @ functional.normalize(second, dim=1) / temperature
    positive = (y[:, None] == y[None]).float()
    positive /= positive.sum(1, keepdim=True)
    return -((logits.log_softmax(2) + logits.log_softmax(1).mT) * positive).sum(2).mean() / 2


class Objective(nn.Module):
    """Holds the parts that exist only in training: the augmentor and the projection head (11)."""

    def __init__(self, forest: Forest, recipe: Recipe) -> None:
        super().__init__()
        members, width = forest.shape.members, forest.shape.width
        self.forest, self.recipe = forest, recipe
        self.augmentor = Augmentor(forest.ramps, recipe.similar)
        self.head = nn.Sequential(Linear(members, width, width), nn.ReLU(), Linear(members, width, width))

    def forward(self, graph: Graph) -> Tensor:
        forest, recipe = self.forest, self.recipe
        labelled = (~graph.y.isnan()).nonzero().squeeze(1)
        chosen = labelled[torch.randperm(len(labelled), device=labelled.device)[: recipe.contrasted]]
        augmentor_loss, stand_in, augmented = self.augmentor(graph, chosen)

        hidden, gate = forest.encode(graph.x, forest.input_weights())
        sampled = torch.rand(forest.shape.members, len(graph), device=hidden.device) < recipe.node_share
        plain = self._view(hidden, graph, sampled)
        second = self._view(hidden[:, :, stand_in], augmented, sampled)

        # Only the plain view is classified: serving never has the augmentor's label-made edges.
        logits, counted = forest.classify(plain, gate)[:, labelled], sampled[:, labelled]
        errors = functional.binary_cross_entropy_with_logits(
            logits, graph.y[labelled].expand_as(logits), reduction="none"
        )
        views = self.head(plain[:, :, chosen]), self.head(second[:, :, chosen])
        contrast = contrastive_loss(*views, graph.y[chosen].round(), recipe.temperature)
        error = (errors * counted).sum() / counted.sum().clamp(min=1)
        return error + recipe.contrast_weight * contrast + augmentor_loss

    def _view(self, hidden: Tensor, graph: Graph, sampled: Tensor) -> Tensor:
        kept = torch.rand(len(graph.edge_type), device=hidden.device) >= self.recipe.edge_dropout
        return self.forest.propagate(hidden, graph.with_edges(kept).neighbourhood(), sampled)
