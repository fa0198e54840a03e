"""Grows a seed into the group of accounts that keep turning up in the same waves."""

from dataclasses import dataclass

import numpy as np

from models.campaigns.actions import Signal
from models.campaigns.counting import log_choose
from models.campaigns.occasions import Turns, turnout, turns_in
from models.campaigns.seeds import FEWEST_IN_COMMON
from models.campaigns.support import Support
from models.campaigns.waves import Waves

OCCASION_SURPRISE = 6.0
SITTING = 45.0
"""An account's follows with no pause this long are one decision, as when it accepts a starter pack."""

_ROUNDS = 4


@dataclass(frozen=True)
class Group:
    members: np.ndarray  # Account rows, sorted.
    waves: np.ndarray  # Those that the members joined together.
    turns: Turns  # The members' own.
    crowd: np.ndarray  # At each of those turns.


def grow(waves: Waves, seed: np.ndarray, support: Support) -> Group:
    """Alternately take the waves that the accounts share, and the accounts that those waves share."""
    members = seed
    for _ in range(_ROUNDS):
        before, group = members, _regulars(waves, members, support)
        members = group.members
        if not len(members) or abs(len(members) - len(before)) <= len(before) // 10:
            break
    return group


def _shared_waves(waves: Waves, accounts: np.ndarray) -> np.ndarray:
    """The waves of the occasions that hold more of these accounts than chance would put there."""
    log, rows = waves.actions, waves.joined_by(accounts)[1]
    turns, occasion_of_row = turns_in(waves, rows)
    occasions, when, common = turnout(turns)
    surprise = np.bincount(when, waves.surprise(log["account"][turns.action], turns.inflation * common[when]))
    chosen = (common >= FEWEST_IN_COMMON) & (
        surprise - log_choose(len(accounts), common) >= OCCASION_SURPRISE
    )
    return np.unique(log["wave"][rows[chosen[np.searchsorted(occasions, occasion_of_row)]]])


def _regulars(waves: Waves, core: np.ndarray, support: Support) -> Group:
    shared = _shared_waves(waves, core)
    turns, _ = turns_in(waves, waves.within(shared)[1])
    _, when, present = turnout(turns)
    independent = _begins_sitting(waves, turns.action)
    turns, when = turns.where(independent), when[independent]
    accounts, who, attended = np.unique(
        waves.actions["account"][turns.action], return_inverse=True, return_counts=True
    )
    belongs = attended > 1
    if belongs.any():
        # The chance of a bystander depends on how many passers-by an occasion drew, not on the ring's size.
        passers_by = np.bincount(when, ~belongs[who]) + 1
        surprise = np.bincount(who, waves.surprise(accounts[who], turns.inflation * passers_by[when]))
        surprise -= log_choose(len(present), attended)
        surprise[belongs] += support.nats(accounts[belongs])
        # Where most of the core came five times, twice is a visit from another group.
        belongs = attended >= (3 if 2 * np.isin(accounts[attended >= 5], core).sum() > len(core) else 2)
        belongs &= (surprise >= np.log(waves.population)) & ~support.accounts.labelled("human", accounts)
    own = belongs[who]
    return Group(accounts[belongs], shared, turns.where(own), (turns.inflation * present[when])[own])


def _begins_sitting(waves: Waves, rows: np.ndarray) -> np.ndarray:
    log = waves.actions
    begins = np.ones(len(rows), np.bool_)
    follows = np.flatnonzero(log["signal"][rows] == Signal.CO_FOLLOW)
    account, at = log["account"][rows[follows]], log["at"][rows[follows]]
    order = np.lexsort((at, account))
    begins[follows[order][1:]] = (np.diff(account[order]) != 0) | (np.diff(at[order]) >= SITTING)
    return begins
