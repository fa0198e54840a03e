"""Families whose members follow or interact with each other.

A victim's links to bots run one way once answers are left out: the bots came to it, or it went to them.
A member has both, and they make up much of all its links.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from graphstore.relation import Side
from graphstore.store import GraphStore
from models.kinship.links import unprompted_follows, unprompted_interactions
from models.kinship.verdicts import LEAST_CONFIRMED, Kin, Verdicts, beyond_chance

_ROUNDS = 4
_MOST_MEMBERS = 2000
_LEAST_TIES = 4
_LEAST_SHARE = 0.15
_LIKE_THE_CONFIRMED = 0.4  # Of the confirmed members' ties, and of their share.
_WAYS = (
    (unprompted_follows, "follows or is followed by"),
    (unprompted_interactions, "likes, reposts or answers, or gets the same from,"),
)


class _Ties:
    """The unprompted links of some accounts, with each end as a row."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.made = self.received = np.empty((2, 0), np.int64)  # Own row, then the other end.

    def add(self, made: tuple[np.ndarray, ...], received: tuple[np.ndarray, ...]) -> None:
        self.made = np.hstack([self.made, np.stack(made)])
        self.received = np.hstack([self.received, np.stack(received[::-1])])

    def offered(self, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For every account: its links to those inside, and theirs to it."""
        return self._count(self.received[1], inside[self.received[0]]), self._count(
            self.made[1], inside[self.made[0]]
        )

    def share(self, inside: np.ndarray) -> np.ndarray:
        """For the accounts added: the share of their links that stay inside, in the direction with more."""
        made, received = (
            self._count(own, inside[other]) / (np.bincount(own, minlength=self._size) + 1)
            for own, other in (self.made, self.received)
        )
        return np.maximum(made, received)

    def _count(self, rows: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return np.bincount(rows[chosen], minlength=self._size)


def find_rings(store: GraphStore, verdicts: Verdicts) -> list[Kin]:
    found = []
    for way, (_, verb) in enumerate(_WAYS):
        ties, inside = _grow(store, verdicts.bots, way)
        for ring in _split(ties, inside, verdicts.bots):
            found += _judge(ties, ring, verdicts, verb)
    return found


def _grow(store: GraphStore, bots: np.ndarray, way: int) -> tuple[_Ties, np.ndarray]:
    """Take in accounts with links both to and from the group, and keep those that are bound up in it."""
    size, read = len(store.accounts), _WAYS[way][0]
    ties, inside, known = _Ties(size), np.zeros(size, bool), np.zeros(size, bool)
    ties.add(read(store, bots, Side.OUT), read(store, bots, Side.IN))
    inside[bots] = known[bots] = True
    for step in range(_ROUNDS):
        made, received = ties.offered(inside)
        joining = np.flatnonzero((made > 0) & (received > 0) & ~inside)
        joining = joining[np.argsort(-(made + received)[joining], kind="stable")][: _MOST_MEMBERS // _ROUNDS]
        if not len(joining):
            break
        new = joining[~known[joining]]
        ties.add(read(store, new, Side.OUT), read(store, new, Side.IN))
        inside[joining] = known[joining] = True
        # Early on most of a ring is still outside, so less is asked.
        inside &= ties.share(inside) >= _LEAST_SHARE * (step + 1) / _ROUNDS
        inside[bots] = True
    return ties, _core(ties, inside, _LEAST_TIES, _LEAST_SHARE)


def _core(ties: _Ties, inside: np.ndarray, least_ties: float, least_share: float) -> np.ndarray:
    while inside.any():
        made, received = ties.offered(inside)
        bound = (made + received >= least_ties) & (np.minimum(made, received) >= max(1, least_ties // 4))
        kept = inside & bound & (ties.share(inside) >= least_share)
        if kept.sum() == inside.sum():
            break
        inside = kept
    return inside


def _split(ties: _Ties, inside: np.ndarray, bots: np.ndarray) -> list[np.ndarray]:
    """The connected parts that hold enough confirmed bots, as masks."""
    source, target = ties.made[:, inside[ties.made].all(axis=0)]
    graph = coo_array((np.ones(len(source)), (source, target)), shape=(len(inside),) * 2)
    part = connected_components(graph, connection="strong")[1]
    parts, confirmed = np.unique(part[bots], return_counts=True)
    return [part == each for each in parts[confirmed >= LEAST_CONFIRMED]]


def _judge(ties: _Ties, ring: np.ndarray, verdicts: Verdicts, verb: str) -> list[Kin]:
    bots = verdicts.bots[ring[verdicts.bots]]
    usual_ties = float(np.median(np.add(*ties.offered(ring))[bots]))
    usual_share = float(np.median(ties.share(ring)[bots]))
    ring = _core(
        ties,
        ring,
        max(_LEAST_TIES, _LIKE_THE_CONFIRMED * usual_ties),
        max(_LEAST_SHARE, _LIKE_THE_CONFIRMED * usual_share),
    )
    places, members = np.flatnonzero(ring[verdicts.bots]), np.flatnonzero(ring)
    if len(places) < LEAST_CONFIRMED or not beyond_chance(places, len(verdicts.bots), float(ring.mean())):
        return []
    trust, count = verdicts.trust(members), np.add(*ties.offered(ring))
    return [
        Kin(
            row,
            trust * min(1.0, count[row] / usual_ties) ** 0.5,
            [
                f"is in a close-knit group of {len(members)} accounts, {len(places)} of them confirmed bots,"
                f" and {verb} its members {count[row]} times"
            ],
        )
        for row in members[verdicts.undecided[members]].tolist()
    ]
