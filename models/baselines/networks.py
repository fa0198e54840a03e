"""The neural baselines that need only sparse matrix products. docs/reference/evaluation.md lists them."""

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from models.baselines.hops import Hop
from models.baselines.training import Network, Setting, Sizes


def head(inputs: int, setting: Setting) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, setting.width), nn.LeakyReLU(), nn.Linear(setting.width, 1))


class Encoder(nn.Module):
    """Features and further columns are embedded apart, so that a wide embedding cannot drown a profile."""

    def __init__(self, sizes: Sizes, width: int) -> None:
        super().__init__()
        self.columns = [count for count in (sizes.features, sizes.further) if count]
        self.parts = nn.ModuleList(nn.Linear(count, width) for count in self.columns)
        self.join = nn.Linear(len(self.parts) * width, width)

    def forward(self, x: Tensor) -> Tensor:
        parts = [part(block) for part, block in zip(self.parts, x.split(self.columns, 1), strict=True)]
        return leaky_relu(self.join(leaky_relu(torch.cat(parts, dim=1))))


class Mlp(Network):
    def __init__(self, sizes: Sizes, setting: Setting) -> None:
        super().__init__(sizes, setting)
        self.embed, self.head = nn.Linear(sizes.columns, setting.width), head(setting.width, setting)

    def forward(self, x: Tensor, hops: list[Hop]) -> Tensor:
        return self.head(self.drop(leaky_relu(self.embed(x))))


class Gcn(Network):
    def __init__(self, sizes: Sizes, setting: Setting) -> None:
        super().__init__(sizes, setting)
        self.embed, self.head = nn.Linear(sizes.columns, setting.width), head(setting.width, setting)
        self.layers = nn.ModuleList(nn.Linear(setting.width, setting.width) for _ in range(setting.depth))

    def forward(self, x: Tensor, hops: list[Hop]) -> Tensor:
        x = self.embed(x)
        for layer, hop in zip(self.layers, hops, strict=True):
            x = layer(hop.looped_adjacency @ self.drop(leaky_relu(x)))
        return self.head(leaky_relu(x))


class Sgc(Network):
    def __init__(self, sizes: Sizes, setting: Setting) -> None:
        super().__init__(sizes, setting)
        self.linear, self.bias = nn.Linear(sizes.columns, 1, bias=False), nn.Parameter(torch.zeros(1))

    def forward(self, x: Tensor, hops: list[Hop]) -> Tensor:
        x = self.linear(x)  # All is linear, so one column is smoothed in place of many.
        for hop in hops:
            x = hop.looped_adjacency @ x
        return x + self.bias


class RelationalLayer(nn.Module):
    """PyG's `RGCNConv`, without a message for each edge."""

    def __init__(self, width: int, channels: int) -> None:
        super().__init__()
        self.linear = nn.Linear((1 + channels) * width, width)

    def forward(self, x: Tensor, hop: Hop) -> Tensor:
        return self.linear(torch.cat([x.index_select(0, hop.own), hop.channel_means(x)], dim=1))


class BotRgcn(Network):
    def __init__(self, sizes: Sizes, setting: Setting) -> None:
        super().__init__(sizes, setting)
        self.encoder, self.head = Encoder(sizes, setting.width), head(setting.width, setting)
        self.layers = nn.ModuleList(
            RelationalLayer(setting.width, sizes.channels) for _ in range(setting.depth)
        )

    def forward(self, x: Tensor, hops: list[Hop]) -> Tensor:
        x = self.encoder(x)
        for layer, hop in zip(self.layers, hops, strict=True):
            x = leaky_relu(layer(self.drop(x), hop))
        return self.head(x)


class H2gcn(Network):
    """Each round joins what lies one step away and two, and the classifier reads every round."""

    def __init__(self, sizes: Sizes, setting: Setting) -> None:
        super().__init__(sizes, setting)
        self.embed = nn.Linear(sizes.columns, setting.width)
        rounds = setting.depth // 2 if sizes.channels else 0
        self.rounds, self.classify = rounds, nn.Linear((2 ** (rounds + 1) - 1) * setting.width, 1)

    def forward(self, x: Tensor, hops: list[Hop]) -> Tensor:
        rounds = [self.embed(x).relu()]
        for first, second in zip(hops[::2], hops[1::2], strict=True):
            near = first.adjacency @ rounds[-1]
            rounds = [earlier.index_select(0, first.own[second.own]) for earlier in rounds]
            if self.rounds:
                rounds.append(torch.cat([near.index_select(0, second.own), second.adjacency @ near], dim=1))
        return self.classify(self.drop(torch.cat(rounds, dim=1)))


class Linkx(Network):
    """An account's features, and who its neighbours are: it learns a vector for each row of the graph."""

    def __init__(self, sizes: Sizes, setting: Setting) -> None:
        super().__init__(sizes, setting)
        width = setting.width
        self.identities = nn.Parameter(torch.zeros(sizes.accounts, width)) if sizes.channels else None
        self.features = nn.Sequential(nn.Linear(sizes.columns, width), nn.ReLU(), nn.Linear(width, width))
        self.join, self.head = nn.Linear(2 * width, width), head(width, setting)

    def forward(self, x: Tensor, hops: list[Hop]) -> Tensor:
        (hop,) = hops
        own = self.features(x.index_select(0, hop.own))
        links = torch.zeros_like(own)
        if self.identities is not None and len(hop.edge_type):
            links = hop.adjacency @ self.identities.index_select(0, hop.inputs)
        return self.head(self.drop((self.join(torch.cat([links, own], dim=1)) + links + own).relu()))
