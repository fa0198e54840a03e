"""Where to look for a group: waves that have too many accounts in common.

Comparing waves, not accounts, is what keeps the cost of a crowd linear in its size.
"""

import numpy as np

from models.campaigns.counting import firsts, log_choose, pair_keys
from models.campaigns.waves import Waves

FEWEST_IN_COMMON = 3
LINK_SURPRISE = 8.0
HISTORY = 48
"""A new wave is compared with this many of each account's latest."""

_ACTIONS_AT_ONCE = 50_000


def find_seeds(waves: Waves, which: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Sets of accounts that met again, smallest first. Takes `Waves.within` of new waves."""
    rows = rows[np.bincount(which)[which] >= FEWEST_IN_COMMON]
    if not len(rows):
        return []
    wave = waves.actions["wave"][rows]
    starts = np.flatnonzero(np.diff(wave, prepend=-1))
    cuts = starts[firsts(starts // _ACTIONS_AT_ONCE)][1:]
    links = [link for part in np.split(rows, cuts) for link in _closest(waves, part)]
    if not links:
        return []

    import networkx as nx  # Slow to load, and most commands never get here.

    graph = nx.Graph()
    graph.add_edges_from((new, other, {"accounts": accounts}) for new, other, accounts in links)
    seeds = [
        np.unique(np.concatenate([accounts for _, _, accounts in graph.edges(linked, data="accounts")]))
        for linked in nx.connected_components(graph)
    ]
    return sorted(seeds, key=lambda seed: (len(seed), seed[0]))


def _closest(waves: Waves, rows: np.ndarray) -> list[tuple[int, int, np.ndarray]]:
    """For each wave, the one other that it overlaps most surprisingly, and the accounts in both.

    With one link each, a crowd that two rings both joined does not tie them together.
    """
    log = waves.actions
    rows = rows[firsts(pair_keys(log["wave"][rows], log["account"][rows]))]
    which, others = waves.joined_by(log["account"][rows], HISTORY)
    apart = (log["deed"][others] != log["deed"][rows][which]) & (
        log["wave"][others] != log["wave"][rows][which]
    )
    apart &= log["size"][log["wave"][others]] >= FEWEST_IN_COMMON
    which, other = which[apart], log["wave"][others[apart]]
    if len(which) < FEWEST_IN_COMMON:
        return []
    once = firsts(pair_keys(which, other))
    own, other = rows[which[once]], other[once]
    account = log["account"][own]
    pairs, pair, common = np.unique(
        pair_keys(log["wave"][own], other), return_inverse=True, return_counts=True
    )
    new = pairs >> 32
    surprise = np.bincount(pair, waves.surprise(account, waves.crowd(other)))
    surprise -= log_choose(log["size"][new], common)
    linked = np.flatnonzero((common >= FEWEST_IN_COMMON) & (surprise >= LINK_SURPRISE))
    linked = linked[np.argsort(-surprise[linked], kind="stable")]
    account, ends = account[np.argsort(pair, kind="stable")], np.cumsum(common)
    return [
        (int(new[link]), int(pairs[link] & 0xFFFFFFFF), account[ends[link] - common[link] : ends[link]])
        for link in linked[firsts(new[linked])].tolist()
    ]
