"""Simulated networks of every density, as different sources would show them."""

from dataclasses import replace

import numpy as np

from graphstore.batch import Batch, Kind
from graphstore.store import GraphStore
from models.horfbot.graph import Graph
from models.horfbot.weights import Shape
from streams.chunks import Chunk
from streams.enrich import enrich
from streams.graphs import labels_of
from streams.simulator import Scenario, Simulation

FIRST_SEED = 1_000_000
"""Training worlds have seeds from here up. Every figure in the docs is from a lower one."""

_ACCOUNTS = 700
_BOT_SHARE = 0.25
_POSTS = [Kind.POST, Kind.EDIT, Kind.DELETE]
_SOURCES = {
    "everything": (0.55, []),
    "no likes": (0.15, [Kind.LIKE, Kind.UNLIKE]),
    "posts only": (0.22, [Kind.LIKE, Kind.UNLIKE, Kind.FOLLOW, Kind.UNFOLLOW]),
    "follows only": (0.08, [Kind.LIKE, Kind.UNLIKE, *_POSTS]),
}
"""The chance of each kind of source, and the events that it lacks."""


def world_views(seed: int) -> list[Graph]:
    """One world at two moments: early on, and at its end. Of some, only a sample of events is seen."""
    generator = np.random.default_rng(seed)
    density, days = np.exp(generator.uniform(np.log([8, 1]), np.log([250, 30])))
    simulation = Simulation(
        Scenario(_ACCOUNTS, int(_ACCOUNTS * density), seed, days=float(days), bot_share=_BOT_SHARE)
    )
    batch = enrich(Chunk("world", "world", b"".join(simulation.lines()).splitlines())).batch
    labels = {row["account"]: row["label"] for row in simulation.truth()}

    chances, lacking = zip(*_SOURCES.values(), strict=True)
    kind = batch.events["kind"]
    kept = ~np.isin(kind, lacking[generator.choice(len(chances), p=chances)])
    sampled = np.exp(generator.uniform(np.log(0.02), 0)) if generator.random() < 0.25 else 1.0
    kept &= (generator.random(len(kind)) < sampled) | (kind == Kind.PROFILE)
    early = np.arange(len(kind)) < len(kind) * generator.uniform(0.05, 0.6)

    store, views = GraphStore(), []
    for part in (early, ~early):
        store.apply(_only(batch, kept & part))
        views.append(Graph.of_store(store, labels_of(store, labels), Shape().neighbours))
    return views


def _only(batch: Batch, chosen: np.ndarray) -> Batch:
    return replace(batch, events=batch.events[chosen])
