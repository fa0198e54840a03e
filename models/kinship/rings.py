"""Families whose members follow or interact with each other.

A victim's links to bots run one way once answers are left out: the bots came to it, or it went to them.
A member has both, and they make up much of all its links.
"""

from collections.abc import Callable
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from graphstore.relation import Relation, Side
from graphstore.store import GraphStore
from models.kinship.grouping import tight_groups
from models.kinship.links import links_of, unprompted_follows, unprompted_interactions
from models.kinship.verdicts import LEAST_CONFIRMED, Group, Kin, Verdicts

_ROUNDS = 6
_MOST_TRIALS = 10
_MOST_MEMBERS = 300
_LEAST_PATHS = 2
_LEAST_TIES = 4
_LEAST_SHARE = 0.15
_LEAST_DENSITY = 0.05
_LEAST_PREFERENCE = 3  # Its members' share of links that go to it, over everyone else's.
_LIKE_THE_CONFIRMED = 0.45  # Of the confirmed members' ties.
_MOST_GROWTH = 1.15  # In the last round. A group that is still growing has no edge.

_Read = Callable[[GraphStore, np.ndarray, Side], tuple[np.ndarray, np.ndarray]]


class _Ties:
    """The unprompted links of some accounts."""

    def __init__(self, store: GraphStore, read: _Read, rows: np.ndarray) -> None:
        self.rows, self._size = rows, len(store.accounts)
        self.made = read(store, rows, Side.OUT)  # Here and below: its own row, then the other end.
        self.received = read(store, rows, Side.IN)[::-1]

    def offered(self) -> tuple[np.ndarray, np.ndarray]:
        """For every account: its links to these, and theirs to it."""
        made, received = (np.bincount(other, minlength=self._size) for _, other in (self.received, self.made))
        return made, received

    def is_close_knit(self) -> bool:
        """An ordinary community also keeps many links inside, but few of its pairs have one."""
        inside = np.isin(self.made[1], self.rows).sum()
        return bool(inside > max(_LEAST_SHARE * len(self.made[1]), _LEAST_DENSITY * len(self.rows) ** 2))

    def paths(self) -> np.ndarray:
        """For each pair of these accounts: the ways from either to the other in one step or two."""
        place = np.zeros(self._size, np.int64)
        place[self.rows] = np.arange(len(self.rows))
        made, received = (
            csr_array((np.ones(len(own)), (place[own], other)), shape=(len(self.rows), self._size))
            for own, other in (self.made, self.received)
        )
        paths = (made @ received.T + _LEAST_PATHS * made[:, self.rows]).toarray()
        return (paths + paths.T) * ~np.eye(len(paths), dtype=bool)


def find_rings(store: GraphStore, verdicts: Verdicts) -> list[Group]:
    found = []
    for noun, relation, read in (
        ("follows", store.follows, unprompted_follows),
        ("interactions", store.interactions, unprompted_interactions),
    ):
        paths = _Ties(store, read, verdicts.bots).paths()
        free = np.ones(len(paths), bool)
        for size in (5, LEAST_CONFIRMED):
            for group in islice(tight_groups(paths, size, free), _MOST_TRIALS):
                if paths[np.ix_(group, group)].sum() < _LEAST_PATHS * size * (size - 1) / 2:
                    break
                ring = _grow(store, read, verdicts.bots[group])
                if ring and _prefers_itself(relation, ring.rows):
                    found.append(_group(ring, verdicts, noun))
                    free &= ~np.isin(verdicts.bots, ring.rows)
    return found


def _grow(store: GraphStore, read: _Read, bots: np.ndarray) -> _Ties | None:
    """Choose again and again the accounts best tied to the group, at most doubling it each time."""
    ring = _Ties(store, read, bots)
    for step in range(_ROUNDS):
        made, received = ring.offered()
        usual = float(np.quantile((made + received)[bots], 0.6))
        least = max(_LIKE_THE_CONFIRMED * usual, min(2 + step // 2, _LEAST_TIES))
        rows = np.flatnonzero((made + received >= least) & (np.minimum(made, received) >= max(least // 4, 1)))
        rows = rows[
            np.argsort(-(made * received)[rows], kind="stable")[: min(2 * len(ring.rows) + 10, _MOST_MEMBERS)]
        ]
        if step == _ROUNDS - 1 and len(rows) > _MOST_GROWTH * len(ring.rows):
            return None
        # At first the bots have few of their ring to be tied to.
        ring = _Ties(store, read, np.union1d(rows, bots) if step < _ROUNDS // 2 else np.sort(rows))
    return ring if ring.is_close_knit() else None


def _prefers_itself(relation: Relation, rows: np.ndarray) -> bool:
    """A network's busiest accounts are close-knit too, but everyone else links to them about as readily."""
    degree = relation.accounts["degree"]
    made, received = degree[rows].sum(axis=0)
    inside = np.isin(links_of(relation, rows, Side.OUT)[1], rows).mean()
    from_others = (received - inside * made) / max(degree[:, Side.OUT].sum() - made, 1)
    return bool(inside > _LEAST_PREFERENCE * from_others)


def _group(ring: _Ties, verdicts: Verdicts, noun: str) -> Group:
    members, ties = ring.rows, np.add(*ring.offered())
    trust, usual = verdicts.trust(members), max(float(np.median(ties[members])), 1.0)
    bots = np.isin(members, verdicts.bots).sum()
    group = f"a close-knit group of {len(members)} accounts, {bots} of them confirmed bots"
    kin = [
        Kin(row, trust * min(1.0, ties[row] / usual) ** 0.5, [f"has {ties[row]} {noun} to and from {group}"])
        for row in members[verdicts.undecided[members]].tolist()
    ]
    return Group(members, kin)
