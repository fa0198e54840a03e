"""HORFBot from stock PyTorch and PyG layers, one member at a time, on a `Forest`'s weights.

Equation numbers are the paper's.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from graphstore.store import CHANNELS
from models.baselines.pyg import MessagePassing
from models.horfbot.network import FilterLayer, Forest, Linear


def _linear(stacked: Linear, member: int) -> nn.Linear:
    layer = nn.Linear(stacked.weight.shape[2], stacked.weight.shape[1])
    layer.load_state_dict({"weight": stacked.weight[member], "bias": stacked.bias[member, :, 0]})
    return layer


def _normalise(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:])


class SumAndDifference(MessagePassing):
    def __init__(self) -> None:
        super().__init__(aggr="mean")

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        return self.propagate(edge_index, x=x)

    def message(self, x_i: Tensor, x_j: Tensor) -> Tensor:
        return torch.cat([x_i + x_j, x_i - x_j], dim=1)


class PlainFilter(nn.Module):
    def __init__(self, layer: FilterLayer, member: int) -> None:
        super().__init__()
        self.gather = SumAndDifference()
        self.low, self.high = _linear(layer.low, member), _linear(layer.high, member)
        self.join = _linear(layer.join, member)

    def forward(self, x: Tensor, edges: list[Tensor]) -> Tensor:
        sums, differences = zip(
            *(self.gather(x, edge_index).chunk(2, 1) for edge_index in edges), strict=True
        )
        low = self.low(torch.cat(sums, dim=1)).relu()  # (9)
        high = self.high(torch.cat(differences, dim=1)).relu()  # (10)
        return _normalise(x + self.join(torch.cat([x, low, high], dim=1)))


class PlainMember(nn.Module):
    def __init__(self, forest: Forest, member: int) -> None:
        super().__init__()
        width, stacked = forest.shape.width, forest.transformer
        token = torch.repeat_interleave(forest.token_sizes)
        selected = forest.selected[member]
        self.token_columns = [selected & (token == each) for each in range(len(forest.token_sizes))]
        self.token_weights = nn.ParameterList(
            forest.embedding[member][:, columns].detach() for columns in self.token_columns
        )
        self.token_bias = nn.Parameter(forest.token_bias[member, :, :, 0].T.detach().clone())
        self.other_columns = ~selected
        self.other_weight = nn.Parameter(forest.align_embedding[member][:, ~selected].detach())

        self.encoder = nn.TransformerEncoderLayer(width, 1, 2 * width, dropout=0.0, batch_first=True)
        project, attended = _linear(stacked.project, member), _linear(stacked.attended, member)
        self.encoder.self_attn.load_state_dict(
            project.state_dict(prefix="in_proj_") | attended.state_dict(prefix="out_proj.")
        )
        self.encoder.linear1 = _linear(stacked.widen, member)
        self.encoder.linear2 = _linear(stacked.narrow, member)
        self.pool = _linear(forest.pool, member)
        self.filters = nn.ModuleList(PlainFilter(layer, member) for layer in forest.layers)
        self.align = _linear(forest.align, member)
        self.classifier = _linear(forest.classifier, member)

    def forward(self, coded: Tensor, edges: list[Tensor]) -> Tensor:
        parts = zip(self.token_columns, self.token_weights, strict=True)
        tokens = torch.stack(
            [functional.linear(coded[:, columns], weight) for columns, weight in parts], dim=1
        )
        tokens = self.encoder(tokens + self.token_bias)  # (7)
        hidden = _normalise(self.pool(tokens.transpose(1, 2).flatten(1)).relu())  # (8)
        for layer in self.filters:
            hidden = layer(hidden, edges)
        aligned = 1 + self.align(functional.linear(coded[:, self.other_columns], self.other_weight).relu())
        return self.classifier(hidden * aligned).squeeze(1).sigmoid()  # (13) and (14)


class PlainHorfbot(nn.Module):
    """Build it on the device that `forest` is on."""

    def __init__(self, forest: Forest) -> None:
        super().__init__()
        self.ramps = forest.ramps
        self.members = nn.ModuleList(PlainMember(forest, member) for member in range(forest.shape.members))
        self.eval()

    @torch.no_grad()
    def forward(self, x: Tensor, edge_index: Tensor, edge_type: Tensor) -> Tensor:
        """Each account's score (15). An edge runs from a neighbour to the account that reads it."""
        coded, edges = self.inputs(x, edge_index, edge_type)
        return torch.stack([member(coded, edges) for member in self.members]).mean(0)

    def inputs(self, x: Tensor, edge_index: Tensor, edge_type: Tensor) -> tuple[Tensor, list[Tensor]]:
        ramps = self.ramps
        values = (x.sign() * x.abs().log1p())[:, ramps.feature]
        coded = ((values - ramps.start) * ramps.slope).clamp(0, 1) - ramps.centre
        coded[x[:, ramps.feature].isnan()] = 0
        return coded, [edge_index[:, edge_type == channel] for channel in range(CHANNELS)]
