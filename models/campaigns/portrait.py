"""What a moderator is shown of a group: its occasions, and who works most closely with whom."""

from typing import NamedTuple

import numpy as np

from models.campaigns.groups import distinct_deeds
from models.campaigns.waves import Waves

MOST_TIES = 300
_HUBS = 40
_TIES_EACH = 4
_WAVES_FOR_TIES = 256


class Occasions(NamedTuple):
    """One element for each wave, oldest first."""

    first: np.ndarray  # The members' first action in it.
    members: np.ndarray
    seconds: np.ndarray


def occasions_of(waves: Waves, members: np.ndarray, shared: np.ndarray) -> Occasions:
    """The waves of near copies of one text overlap, so those that add little to a larger one are left out."""
    log = waves.actions
    which, rows = waves.within(shared)
    inside = np.isin(log["account"][rows], members)
    which, rows = which[inside], rows[inside]
    deeds = distinct_deeds(waves, rows, by_signal=True)
    found, first, count = np.unique(log["wave"][deeds], return_index=True, return_counts=True)
    whole = np.bincount(which, minlength=len(shared))[np.argsort(shared)][
        np.searchsorted(np.sort(shared), found)
    ]
    kept = (count > 1) & ((2 * count >= whole) | (2 * count >= log["size"][found]))
    first, last, count = deeds[first][kept], deeds[first + count - 1][kept], count[kept]
    order = np.argsort(log["at"][first], kind="stable")
    return Occasions(first[order], count[order], (log["at"][last] - log["at"][first])[order])


def ties_of(waves: Waves, members: np.ndarray) -> list[tuple[int, int, float]]:
    """Pairs that met repeatedly, as two positions in `members` and their waves in common.

    Each member is compared only with the busiest, so that the cost is linear in the members.
    """
    log = waves.actions
    rows = waves.joined_by(members)[1]
    rows = distinct_deeds(waves, rows[np.argsort(-log["size"][log["wave"][rows]], kind="stable")])
    _, wave, turnout = np.unique(log["wave"][rows], return_inverse=True, return_counts=True)
    rank = np.argsort(np.argsort(-turnout, kind="stable"))[wave]
    counted = rank < _WAVES_FOR_TIES
    attends = np.zeros((len(members), min(len(turnout), _WAVES_FOR_TIES)), np.float32)
    attends[np.searchsorted(members, log["account"][rows[counted]]), rank[counted]] = 1
    hubs = np.argsort(-attends.sum(axis=1), kind="stable")[:_HUBS]
    common = attends @ attends[hubs].T
    common[hubs, np.arange(len(hubs))] = 0
    closest = np.argsort(-common, axis=1, kind="stable")[:, :_TIES_EACH]
    ties: dict[tuple[int, int], float] = {}
    # Everyone's closest tie comes before anyone's second, so that a drawing leaves few members loose.
    for column in closest.T:
        weights = common[np.arange(len(members)), column]
        for member in np.argsort(-weights, kind="stable")[:MOST_TIES].tolist():
            hub = int(hubs[column[member]])
            if weights[member] > 1 and len(ties) < MOST_TIES:
                ties[min(member, hub), max(member, hub)] = float(weights[member])
    return [(*pair, weight) for pair, weight in sorted(ties.items(), key=lambda tie: -tie[1])]
