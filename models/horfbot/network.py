"""The forest's members, stacked so that one batched matrix product serves them all.

Activations are [members, width, ..., accounts]. With accounts last, even the narrow layers and the attention
over a few tokens run as long vector operations. Equation numbers are the paper's.
"""

from collections.abc import Iterator
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from graphstore.store import CHANNELS
from models.horfbot.coding import Ramps
from models.horfbot.company import Company
from models.horfbot.weights import LAYERS, Shape, Weights

_SPREAD_BLOCK = 16384  # Bounds the memory of scoring a whole graph.


class Neighbourhood(NamedTuple):
    """Bag `channel * n + i` of `accounts` lists the i-th account's neighbours."""

    accounts: Tensor
    offsets: Tensor

    def means(self, table: Tensor) -> Tensor:
        """Mean rows of `table`, as [CHANNELS, accounts, columns]; zero where there is no neighbour."""
        means = functional.embedding_bag(
            self.accounts, table, self.offsets, mode="mean", include_last_offset=True
        )
        return means.view(CHANNELS, -1, table.shape[1])

    def present(self) -> Tensor:
        """[1, CHANNELS, accounts]: is there any neighbour?"""
        return (self.offsets.diff() > 0).view(1, CHANNELS, -1)


class Hop(NamedTuple):
    """What one layer computes. Both index the accounts that the layer before it computed."""

    own: Tensor
    neighbourhood: Neighbourhood

    def blocks(self, size: int) -> Iterator["Hop"]:
        (accounts, offsets), count = self.neighbourhood, len(self.own)
        if count <= size:
            yield self
            return
        for start in range(0, count, size):
            spans = [
                offsets[part * count :][start : min(start + size, count) + 1] for part in range(CHANNELS)
            ]
            sizes = torch.cat([offsets[:1], *(span.diff() for span in spans)])
            read = torch.cat([accounts[span[0] : span[-1]] for span in spans])
            yield Hop(self.own[start : start + size], Neighbourhood(read, sizes.cumsum(0)))


class Linear(nn.Module):
    """A separate linear layer for each member."""

    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(members, outputs, inputs).uniform_(-1, 1) / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(members, outputs, 1))

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, self.weight, x.flatten(2)).unflatten(2, x.shape[2:])


def normalise(x: Tensor) -> Tensor:
    """Layer norm with no weights of its own: a linear layer always follows."""
    x = x - x.mean(1, keepdim=True)
    return x * x.square().mean(1, keepdim=True).add_(1e-5).rsqrt_()


def as_rows(hidden: Tensor) -> Tensor:
    """[members, width, accounts] -> [accounts, members * width], the layout that neighbours are read from."""
    return hidden.flatten(0, 1).T.contiguous()


def as_stack(rows: Tensor, members: int) -> Tensor:
    """Undoes `as_rows`."""
    return rows.T.contiguous().unflatten(0, (members, -1))


def _dot(left: Tensor, right: Tensor, dim: int) -> Tensor:
    """`(left * right).sum(dim)`, without the broadcast product, which would overflow a CPU's cache."""
    (first, second), *others = zip(left.unbind(dim), right.unbind(dim), strict=True)
    total = first * second
    for pair in others:
        total.addcmul_(*pair)
    return total


class Transformer(nn.Module):
    """One encoder layer, with one head, over the feature groups as tokens (7)."""

    def __init__(self, members: int, width: int) -> None:
        super().__init__()
        self.project = Linear(members, width, 3 * width)
        self.attended = Linear(members, width, width)
        self.widen = Linear(members, width, 2 * width)
        self.narrow = Linear(members, 2 * width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.project(tokens).chunk(3, dim=1)
        affinity = _dot(query[:, :, :, None], key[:, :, None], 1).mul_(tokens.shape[1] ** -0.5)
        mixed = _dot(affinity.softmax(2)[:, None], value[:, :, None], 3)
        tokens = normalise(tokens + self.attended(mixed))
        return normalise(tokens + self.narrow(self.widen(tokens).relu()))


class FilterLayer(nn.Module):
    """Low-pass (9) and high-pass (10) filters over each kind of neighbour, joined with the account (11)."""

    def __init__(self, members: int, width: int) -> None:
        super().__init__()
        self.low = Linear(members, CHANNELS * width, width)
        self.high = Linear(members, CHANNELS * width, width)
        self.join = Linear(members, 3 * width, width)

    def forward(self, own: Tensor, means: Tensor, present: Tensor) -> Tensor:
        """`means` is [CHANNELS, accounts, members, width], `present` [members or 1, CHANNELS, accounts]."""
        others = means.permute(2, 0, 3, 1).to(own.dtype, memory_format=torch.contiguous_format, copy=True)
        itself = own[:, None] * present[:, :, None]
        low = self.low((itself + others).flatten(1, 2)).relu()
        high = self.high((itself - others).flatten(1, 2)).relu()
        return self._joined(own, low, high)

    def over(self, own: Tensor, neighbourhood: Neighbourhood, table: Tensor, sampled: Tensor) -> Tensor:
        """Each member reads only its `sampled` accounts, [accounts, members]; `table` is 0 for the rest."""
        if not len(neighbourhood.accounts):
            return self._joined(own, *(part.bias.relu().expand_as(own) for part in (self.low, self.high)))
        shares, means = neighbourhood.means(sampled), neighbourhood.means(table).unflatten(2, own.shape[:2])
        return self(own, means / shares.clamp(min=1e-9)[..., None], shares.permute(2, 0, 1) > 0)

    def _joined(self, own: Tensor, low: Tensor, high: Tensor) -> Tensor:
        return normalise(own + self.join(torch.cat([own, low, high], dim=1)))


class Forest(nn.Module):
    """A member's graph network reads a share of the features; its aligning network reads the rest."""

    selected: Tensor  # [members, columns]
    token_sizes: Tensor

    def __init__(self, shape: Shape, ramps: Ramps, token_sizes: list[int]) -> None:
        """`token_sizes` cuts the ramps' columns into tokens."""
        super().__init__()
        members, width, tokens = shape.members, shape.width, len(token_sizes)
        self.shape, self.ramps, self._token_sizes = shape, ramps, token_sizes
        self.company = Company()  # Fitted afterwards, and applied on the host.
        self.register_buffer("token_sizes", torch.tensor(token_sizes))
        features, feature = ramps.feature.unique(return_inverse=True)
        order = torch.rand(members, len(features)).argsort(1)
        self.register_buffer("selected", (order < round(shape.feature_share * len(features)))[:, feature])

        columns = len(ramps.feature)
        self.embedding = nn.Parameter(torch.randn(members, width, columns) * 0.1)
        self.token_bias = nn.Parameter(torch.randn(members, width, tokens, 1) * 0.1)
        self.transformer = Transformer(members, width)
        self.pool = Linear(members, width * tokens, width)
        self.layers = nn.ModuleList(FilterLayer(members, width) for _ in range(LAYERS))
        self.align_embedding = nn.Parameter(torch.randn(members, width, columns) * 0.05)
        self.align = Linear(members, width, width)
        self.classifier = Linear(members, width, 1)

    @classmethod
    def of(cls, weights: Weights) -> "Forest":
        state = {name: torch.tensor(array) for name, array in weights.arrays.items()}
        ramps = Ramps(*(state[f"ramps.{name}"] for name in ("feature", "start", "slope", "centre")))
        forest = cls(weights.shape, ramps, weights["token_sizes"].tolist())
        forest.load_state_dict(state)
        forest.company = weights.company
        return forest.eval()

    def weights(self) -> Weights:
        arrays = {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}
        return Weights(self.shape, arrays, self.company)

    def input_weights(self) -> tuple[Tensor, Tensor]:
        """The token and aligning weights, [members * width, columns], each blind to the other's features."""
        selected = self.selected[:, None]
        return (self.embedding * selected).flatten(0, 1), (self.align_embedding * ~selected).flatten(0, 1)

    def encode(self, x: Tensor, input_weights: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        """Features [accounts, features] -> the graph networks' input (8), and the aligning gate."""
        embedding, align_embedding = input_weights
        stacked = (self.shape.members, self.shape.width)
        coded = self.ramps(x)
        pairs = zip(embedding.split(self._token_sizes, 1), coded.split(self._token_sizes), strict=True)
        tokens = torch.stack([weight @ columns for weight, columns in pairs], dim=1)
        tokens = self.transformer(tokens.unflatten(0, stacked) + self.token_bias)
        gate = 1 + self.align((align_embedding @ coded).unflatten(0, stacked).relu())
        return normalise(self.pool(tokens.flatten(1, 2)).relu()), gate

    def encode_rows(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """`encode`, in blocks that a CPU's cache can hold, and `as_rows`."""
        weights, blocks = self.input_weights(), x.split(512 if x.is_cpu else 65536)
        encoded = [[as_rows(part).float() for part in self.encode(block, weights)] for block in blocks]
        hidden, gate = map(torch.cat, zip(*encoded, strict=True))
        return hidden, gate

    def propagate(self, rows: Tensor, hops: list[Hop], sampled: Tensor | None = None) -> Tensor:
        """Every layer, from rows to rows. `sampled` is 1 where a member may read an account, else 0."""
        members = self.shape.members
        for layer, hop in zip(self.layers, hops, strict=True):
            if sampled is None:
                table, seen = rows, rows.new_ones(len(rows), members)
            else:
                table = (rows.view(len(rows), members, -1) * sampled[:, :, None]).flatten(1)
                seen, sampled = sampled, sampled[hop.own]
            over = cast(FilterLayer, layer).over
            rows = torch.cat(
                [
                    as_rows(over(as_stack(rows.index_select(0, own), members), around, table, seen)).float()
                    for own, around in hop.blocks(_SPREAD_BLOCK)
                ]
            )
        return rows

    def classify(self, hidden: Tensor, gate: Tensor) -> Tensor:
        """Each member's log-odds of a bot, [members, accounts] (13, 14)."""
        return self.classifier(hidden * gate).squeeze(1)

    def forward(self, x: Tensor, hops: list[Hop]) -> Tensor:
        """Each member's chance of a bot for the last hop's accounts. Their mean is the score (15)."""
        hidden, gate = self.encode_rows(x)
        parts = self.propagate(hidden, hops), gate[hops[0].own[hops[1].own]]
        return self.classify(*(as_stack(part, self.shape.members) for part in parts)).sigmoid()
