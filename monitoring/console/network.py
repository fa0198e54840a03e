"""Lays out a small graph of accounts, in percent of the drawing and the same on every visit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from monitoring.results import Member
from monitoring.views import Brief, Surroundings

MAX_NODES = 120
MAX_NAMED = 16
"""Beyond this many, names would overlap, so each shows only while its node is pointed at."""
_STEPS = 60
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


class Node(NamedTuple):
    x: float
    y: float
    brief: Brief | Member
    central: bool


class Edge(NamedTuple):
    start: Node
    end: Node
    kind: str
    opacity: float


class Network(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    named: bool


def neighbourhood(surroundings: Surroundings) -> Network:
    briefs = surroundings.accounts[:MAX_NODES]
    position = {brief.account: index for index, brief in enumerate(briefs)}
    kinds: dict[tuple[int, int], str] = {}
    for link in surroundings.links:
        if link.account in position and link.target in position:
            one, other = sorted((position[link.account], position[link.target]))
            if kinds.get((one, other)) != "follow":
                kinds[one, other] = link.kind
    nodes = _placed(briefs, list(kinds), centred=True)
    edges = [
        Edge(nodes[one], nodes[other], kind, 0.6 if one == 0 else 0.25)
        for (one, other), kind in kinds.items()
    ]
    return Network(nodes, edges, len(nodes) <= MAX_NAMED)


def campaign_ties(members: Sequence[Member], ties: Sequence[tuple[int, int, float]]) -> Network:
    """Of a large campaign, the members with the strongest ties."""
    strength = [0.0] * len(members)
    for one, other, weight in ties:
        strength[one] += weight
        strength[other] += weight
    drawn = sorted(range(len(members)), key=lambda index: -strength[index])[:MAX_NODES]
    position = {index: place for place, index in enumerate(drawn)}
    kept = [(position[a], position[b], weight) for a, b, weight in ties if a in position and b in position]
    nodes = _placed(
        [members[index] for index in drawn], [(one, other) for one, other, _ in kept], centred=False
    )
    heaviest = max((weight for _, _, weight in kept), default=0) or 1
    edges = [
        Edge(nodes[one], nodes[other], "tie", round(0.15 + 0.5 * weight / heaviest, 2))
        for one, other, weight in kept
    ]
    return Network(nodes, edges, len(nodes) <= MAX_NAMED)


def _placed(
    briefs: Sequence[Brief | Member], pairs: Sequence[tuple[int, int]], *, centred: bool
) -> list[Node]:
    if not briefs:
        return []
    points = _relaxed(len(briefs), pairs, pin_first=centred)
    xs, ys = _fitted(points.real, margin=10), _fitted(points.imag, margin=8)
    return [
        Node(x, y, brief, centred and index == 0)
        for index, (x, y, brief) in enumerate(zip(xs, ys, briefs, strict=True))
    ]


def _relaxed(count: int, pairs: Sequence[tuple[int, int]], *, pin_first: bool) -> np.ndarray:
    """Fruchterman and Reingold's layout from a sunflower start, with points as complex numbers."""
    order = np.arange(count)
    points = (np.sqrt(order) * np.exp(1j * _GOLDEN_ANGLE * order)).astype(np.complex64)
    linked = np.zeros((count, count), np.float32)
    for one, other in pairs:
        linked[one, other] = linked[other, one] = 1
    # Busy nodes pull less for each link, or a clique would shrink to a blot.
    degree = np.maximum(linked.sum(axis=1), 1)
    linked /= np.sqrt(np.outer(degree, degree))
    for heat in np.linspace(np.sqrt(count) / 4, 0.02, _STEPS):
        gaps = points[:, None] - points
        squared = gaps.real**2 + gaps.imag**2 + np.float32(0.01)
        # The pull to the middle keeps unlinked nodes in the picture.
        force = (gaps * (1 / squared - 3 * linked)).sum(axis=1) - 0.7 * points
        points += force * np.minimum(0.25, heat / (np.abs(force) + 1e-6))
        if pin_first:
            points[0] = 0
    return points


def _fitted(values: np.ndarray, *, margin: float) -> list[float]:
    offsets = values - (values.max() + values.min()) / 2
    reach = max(float(offsets.max()), 1.0)
    return [round(50 + (50 - margin) * float(offset) / reach, 2) for offset in offsets]
