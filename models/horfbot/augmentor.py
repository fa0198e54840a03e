"""The graph augmentor (section 3.2 of the paper): a second, more homophilous view for training."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from graphstore.store import CHANNELS
from models.horfbot.coding import Ramps
from models.horfbot.graph import Graph


class Augmentor(nn.Module):
    """An MLP that never sees the graph, and so cannot be misled by camouflage, says who resembles whom."""

    def __init__(self, ramps: Ramps, similar: int, width: int = 32) -> None:
        super().__init__()
        self.ramps, self.similar = ramps, similar
        self.represent = nn.Linear(len(ramps.feature), width)
        self.classify = nn.Sequential(nn.ReLU(), nn.Dropout(0.5), nn.Linear(width, 1))

    def forward(self, graph: Graph, chosen: Tensor) -> tuple[Tensor, Tensor, Graph]:
        """Augment the `chosen` accounts, which must have training labels.

        Returns the MLP's own loss (4), whose features each account takes, and the graph with added edges.
        """
        y = graph.y[chosen]
        represented = self.represent(self.ramps(graph.x[chosen]).T)
        loss = functional.binary_cross_entropy_with_logits(self.classify(represented).squeeze(1), y)

        unit = functional.normalize(represented.detach(), dim=1)
        cosines = (unit @ unit.T).fill_diagonal_(-torch.inf)
        nearest = cosines.topk(min(self.similar, len(chosen) - 1), dim=1).indices  # (6)
        same_class = y[nearest].round() == y[:, None].round()
        # Each account swaps with a random one of its own class, or with nobody if none is that near.
        draw = torch.rand(nearest.shape, device=y.device) * same_class
        swapped = same_class & (draw == functional.pad(draw, (0, 1)).amax(1, keepdim=True))
        account = chosen[:, None].expand_as(nearest)
        stand_in = torch.arange(len(graph), device=y.device)
        stand_in[account[swapped]] = chosen[nearest[swapped]]

        added = torch.stack([chosen[nearest[~swapped]], account[~swapped]])
        channels = torch.randint(CHANNELS, added.shape[1:], device=y.device)
        edge_index, edge_type = (
            torch.cat([graph.edge_index, added], 1),
            torch.cat([graph.edge_type, channels]),
        )
        return loss, stand_in, Graph(graph.x, graph.y, edge_index, edge_type)
