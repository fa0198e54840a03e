"""Grows a seed into the group of accounts that keep turning up in the same waves."""

from dataclasses import dataclass

import numpy as np

from graphstore.batch import mix
from models.campaigns.actions import Signal
from models.campaigns.counting import firsts, log_choose, pair_keys
from models.campaigns.seeds import FEWEST_IN_COMMON
from models.campaigns.support import Support
from models.campaigns.waves import Waves

WAVE_SURPRISE = 6.0
SITTING = 45.0
"""An account's follows with no pause this long are one decision, as when it accepts a starter pack."""

_ROUNDS = 4


@dataclass(frozen=True)
class Group:
    members: np.ndarray  # Account rows, sorted.
    waves: np.ndarray  # Those that the members joined together.
    turns: np.ndarray  # Actions: one for each time that a member independently joined one of those waves.


def grow(waves: Waves, seed: np.ndarray, support: Support) -> Group:
    """Alternately take the waves that the accounts share, and the accounts that those waves share."""
    members = seed
    for _ in range(_ROUNDS):
        before, group = members, _regulars(waves, shared_waves(waves, members), support)
        members = group.members
        if not len(members) or abs(len(members) - len(before)) <= len(before) // 10:
            break
    return group


def shared_waves(waves: Waves, accounts: np.ndarray) -> np.ndarray:
    """The waves that hold more of these accounts than chance would put there, largest share first."""
    which, rows = waves.joined_by(accounts)
    wave = waves.actions["wave"][rows]
    once = firsts(pair_keys(which, wave))
    found, position, common = np.unique(wave[once], return_inverse=True, return_counts=True)
    surprise = np.bincount(position, waves.surprise(accounts[which[once]], waves.crowd(found)[position]))
    chosen = (common >= FEWEST_IN_COMMON) & (surprise - log_choose(len(accounts), common) >= WAVE_SURPRISE)
    return found[chosen][np.argsort(-common[chosen], kind="stable")]


def distinct_deeds(waves: Waves, rows: np.ndarray, *, by_signal: bool = False) -> np.ndarray:
    """Keep an account's first action in each wave, and then the first of each of its deeds.

    A post's text and its link are one deed, and so are a repost and a like of one post.
    """
    log = waves.actions
    rows = rows[firsts(pair_keys(log["wave"][rows], log["account"][rows]))]
    doer = pair_keys(log["signal"][rows] * by_signal, log["account"][rows])
    return rows[firsts(mix(log["deed"][rows], doer.astype(np.uint64)))]


def _regulars(waves: Waves, shared: np.ndarray, support: Support) -> Group:
    log = waves.actions
    turns = _one_a_sitting(waves, distinct_deeds(waves, waves.within(shared)[1]))
    accounts, who, attended = np.unique(log["account"][turns], return_inverse=True, return_counts=True)
    repeats = attended > 1
    if not repeats.any():
        return Group(accounts[:0], shared, turns[:0])

    # Whether one more account belongs depends on how many passers-by each wave drew, not on the ring's size.
    occasions, when, turnout = np.unique(log["wave"][turns], return_inverse=True, return_counts=True)
    passers_by = np.bincount(when, ~repeats[who]) + 1
    crowd = passers_by * waves.crowd(occasions) / log["size"][occasions]
    surprise = np.bincount(who, waves.surprise(accounts[who], crowd[when]))
    surprise -= log_choose(np.maximum(np.count_nonzero(turnout >= FEWEST_IN_COMMON), attended), attended)
    surprise[repeats] += support.nats(accounts[repeats])
    fewest = 2 if np.median(attended[repeats]) < 6 else 3
    belongs = (attended >= fewest) & (surprise >= np.log(waves.population))
    belongs &= ~support.accounts.labelled("human", accounts)
    return Group(accounts[belongs], shared, turns[belongs[who]])


def _one_a_sitting(waves: Waves, rows: np.ndarray) -> np.ndarray:
    log = waves.actions
    is_follow = log["signal"][rows] == Signal.CO_FOLLOW
    if not is_follow.any():
        return rows
    follows = rows[is_follow]
    follows = follows[np.lexsort((log["at"][follows], log["account"][follows]))]
    begins = np.ones(len(follows), np.bool_)
    begins[1:] = (np.diff(log["account"][follows]) != 0) | (np.diff(log["at"][follows]) >= SITTING)
    return np.concatenate([rows[~is_follow], follows[begins]])
