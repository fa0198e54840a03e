"""Links that an account chose to make, as opposed to those that it was drawn into."""

import numpy as np

from graphstore.relation import Relation, Side
from graphstore.store import GraphStore

LINKS_READ = 300


def links_of(
    relation: Relation, rows: np.ndarray, side: Side, limit: int = LINKS_READ
) -> tuple[np.ndarray, np.ndarray]:
    """Sources and targets of the newest standing links that have these accounts at this side."""
    source, target = relation.links["ends"][relation.newest(rows, side, limit).refs].astype(np.int64).T
    return source, target


def unprompted_follows(
    store: GraphStore, rows: np.ndarray, side: Side, limit: int = LINKS_READ
) -> tuple[np.ndarray, np.ndarray]:
    """Following back is what a victim does, so it is left out."""
    links = store.follows.newest(rows, side, limit).refs
    source, target = store.follows.links["ends"][links].astype(np.int64).T
    first = store.follows.made_at(links) <= store.first_followed(target, source)
    return source[first], target[first]


def unprompted_interactions(store: GraphStore, rows: np.ndarray, side: Side) -> tuple[np.ndarray, np.ndarray]:
    """Each pair once, in the direction in which it began: answering a bot is what a victim does."""
    relation, size = store.interactions, len(store.accounts)

    def pairs(side: Side, flip: bool) -> tuple[np.ndarray, np.ndarray]:
        entries = relation.newest(rows, side, LINKS_READ)
        source, target = relation.links["ends"][entries.refs].astype(np.int64).T
        codes = target * size + source if flip else source * size + target
        # Lists are newest first, so the last of a pair is its earliest.
        codes, earliest = np.unique(codes[::-1], return_index=True)
        return codes, entries.at[::-1][earliest]

    (codes, began), (opposite, opposite_began) = pairs(side, False), pairs(Side(1 - side), True)
    _, here, there = np.intersect1d(codes, opposite, assume_unique=True, return_indices=True)
    source, target = np.divmod(np.delete(codes, here[began[here] > opposite_began[there]]), size)
    return source, target
