"""What a moderator is shown of a group: its occasions, and who works most closely with whom."""

from typing import NamedTuple

import numpy as np

from models.campaigns.counting import firsts
from models.campaigns.occasions import turnout, turns_in
from models.campaigns.seeds import FEWEST_IN_COMMON
from models.campaigns.waves import Waves

MOST_TIES = 300
_HUBS = 40
_TIES_EACH = 4
_OCCASIONS_FOR_TIES = 256


class Occasions(NamedTuple):
    """One element for each occasion, oldest first."""

    first: np.ndarray  # The members' first action in it.
    members: np.ndarray
    seconds: np.ndarray


def occasions_of(waves: Waves, members: np.ndarray, shared: np.ndarray) -> Occasions:
    """What the members did in these waves, with each signal on its own."""
    log, rows = waves.actions, waves.within(shared)[1]
    rows = rows[np.isin(log["account"][rows], members)]
    turns, _ = turns_in(waves, rows[np.argsort(log["at"][rows], kind="stable")], by_signal=True)
    _, when, present = turnout(turns)
    last_at = np.full(len(present), -np.inf)
    np.maximum.at(last_at, when, log["at"][turns.action])
    opening = firsts(when)
    opening = opening[present[when[opening]] >= FEWEST_IN_COMMON]
    first, when = turns.action[opening], when[opening]
    return Occasions(first, present[when], last_at[when] - log["at"][first])


def ties_of(waves: Waves, members: np.ndarray) -> list[tuple[int, int, float]]:
    """Pairs that met repeatedly, as two positions in `members` and their occasions in common.

    Each member is compared only with the busiest, so that the cost is linear in the members.
    """
    turns, _ = turns_in(waves, waves.joined_by(members)[1])
    _, when, present = turnout(turns)
    rank = np.argsort(np.argsort(-present, kind="stable"))[when]
    counted = rank < _OCCASIONS_FOR_TIES
    attends = np.zeros((len(members), min(len(present), _OCCASIONS_FOR_TIES)), np.float32)
    attends[np.searchsorted(members, waves.actions["account"][turns.action[counted]]), rank[counted]] = 1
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
