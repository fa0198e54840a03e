"""The closest associates of a single bot: ties in both directions, and rare things in common."""

import numpy as np

from graphstore.relation import Relation, Side
from graphstore.store import GraphStore
from models.kinship.links import links_of
from models.kinship.panel import Panel
from models.kinship.traits import CHANNELS, Held
from models.kinship.verdicts import Kin, Verdicts

_LEAST_EACH_WAY = 3  # A follow and each interaction count one.
_MOST_PAIRS = 100
_RARE = 0.005
_LEAST_SHARED = 3
_LEAST_OVERLAP = 0.3
_STRENGTH = 0.5  # One verdict says less than a family's.


def find_partners(store: GraphStore, panel: Panel, verdicts: Verdicts) -> list[Kin]:
    bots, others, ties = _close_pairs(store, verdicts)
    if not len(bots):
        return []
    rows = np.union1d(bots, others)
    reasons: list[list[str]] = [[] for _ in bots]
    for channel, everyone in zip(CHANNELS, panel.held, strict=True):
        rare = _rare(channel.of(store, rows), everyone, panel, rows)
        for found, bot, other in zip(reasons, bots.tolist(), others.tolist(), strict=True):
            shared = len(rare[bot] & rare[other])
            if shared >= max(_LEAST_SHARED, _LEAST_OVERLAP * len(rare[bot] | rare[other])):
                found.append(f"{channel.wording.format(shared)} as that bot")
    return [
        Kin(
            row,
            _STRENGTH,
            [f"has {count} follows and interactions with a confirmed bot, both ways", *found[:2]],
        )
        for row, count, found in zip(others.tolist(), ties.tolist(), reasons, strict=True)
        if found
    ]


def _close_pairs(store: GraphStore, verdicts: Verdicts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size = len(store.accounts)

    def codes(relation: Relation, side: Side) -> np.ndarray:
        ends = links_of(relation, verdicts.bots, side)
        return ends[side] * size + ends[1 - side]

    (made, made_count), (received, received_count) = (
        np.unique(np.append(codes(store.follows, side), codes(store.interactions, side)), return_counts=True)
        for side in Side
    )
    pairs, here, there = np.intersect1d(made, received, assume_unique=True, return_indices=True)
    weaker = np.minimum(made_count[here], received_count[there]) * verdicts.undecided[pairs % size]
    best = np.argsort(-weaker, kind="stable")[:_MOST_PAIRS]
    best = best[weaker[best] >= _LEAST_EACH_WAY]
    return pairs[best] // size, pairs[best] % size, (made_count[here] + received_count[there])[best]


def _rare(held: Held, everyone: Held, panel: Panel, rows: np.ndarray) -> dict[int, set[int]]:
    """Each account's traits that few of the sample have, and no cleared account."""
    keys, others = np.unique(held.keys), everyone.among(np.unique(held.keys))
    pairs = np.unique(others.rows.astype(np.int64) * len(keys) + np.searchsorted(keys, others.keys))
    holder, trait = np.divmod(pairs, max(len(keys), 1))
    sampled = np.isin(holder, np.setdiff1d(panel.rows[panel.sample], rows))
    common = np.bincount(trait[sampled], minlength=len(keys)) > _RARE * panel.sampled
    common[trait[np.isin(holder, panel.rows[panel.humans])]] = True
    held = held.among(keys[~common])
    return {row: set(held.keys[held.rows == row].tolist()) for row in rows.tolist()}
