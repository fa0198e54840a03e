"""Whether a group is a campaign."""

import numpy as np

from graphstore.index import ABSENT
from models.campaigns.actions import Signal
from models.campaigns.counting import log_choose
from models.campaigns.groups import Group
from models.campaigns.seeds import FEWEST_IN_COMMON
from models.campaigns.support import Support
from models.campaigns.waves import Waves

FEWEST_MEMBERS = 5
FEWEST_OCCASIONS = 3
ENOUGH_EVIDENCE = 10.0
HUMAN_REACTION = 180.0
"""An audience needs at least this many seconds to notice a post."""

_MOST = 2 / 3


def evidence(waves: Waves, group: Group, support: Support) -> float:
    """Nats against chance, less the cost of having picked these accounts, waves and turns out of all."""
    if len(group.members) < FEWEST_MEMBERS:
        return 0.0
    log = waves.actions
    account, wave = log["account"][group.turns], log["wave"][group.turns]
    occasions = len(np.unique(wave))
    attended = np.unique(account, return_counts=True)[1]
    picking = log_choose(waves.population, len(group.members)) + log_choose(occasions, attended).sum()
    picking += log_choose(max(len(waves.subjects), occasions), occasions)
    surprise = waves.surprise(account, waves.crowd(wave)).sum()
    return float(surprise + support.nats(group.members).sum() - picking)


def is_campaign(waves: Waves, group: Group, support: Support) -> bool:
    if len(group.members) < FEWEST_MEMBERS:
        return False
    log = waves.actions
    found, turnout = np.unique(log["wave"][group.turns], return_counts=True)
    occasions = found[turnout >= FEWEST_IN_COMMON]
    attended = np.unique(log["account"][group.turns], return_counts=True)[1]
    # A large audience has a few who came three times by luck, and many who came twice.
    regulars = np.count_nonzero(attended >= FEWEST_OCCASIONS)
    return (
        len(occasions) >= FEWEST_OCCASIONS
        and regulars >= max(FEWEST_IN_COMMON, len(attended) / 5)
        and not _is_audience(waves, occasions)
        and not _is_syndication(waves, group, support)
        and evidence(waves, group, support) >= ENOUGH_EVIDENCE
    )


def _is_audience(waves: Waves, occasions: np.ndarray) -> bool:
    """Fans answer one author's posts at a human pace, and tail off. A ring does its job and stops."""
    log = waves.actions
    authors = log["target"][occasions]
    known = (authors != ABSENT) & (log["signal"][occasions] != Signal.CO_FOLLOW)
    if np.unique(authors[known], return_counts=True)[1].max(initial=0) < _MOST * len(occasions):
        return False
    which, rows = waves.within(occasions)
    seconds = np.zeros(len(occasions))
    np.maximum.at(seconds, which, log["at"][rows] - log["at"][occasions][which])
    return bool(np.median(seconds) >= HUMAN_REACTION and log["fades"][occasions].mean() >= 0.5)


def _is_syndication(waves: Waves, group: Group, support: Support) -> bool:
    """Feeds that say they are automated, and only carry the same stories."""
    declared = support.accounts.fact("automated")[group.members] == 1
    return bool(declared.mean() >= _MOST and (waves.actions["signal"][group.turns] <= Signal.SAME_LINK).all())
