"""Waves of the same deeds are one occasion: near copies of a text and its link, or reposts and likes."""

from typing import NamedTuple

import numpy as np

from graphstore.batch import mix
from models.campaigns.counting import firsts, pair_keys
from models.campaigns.waves import Waves


class Turns(NamedTuple):
    """One element for each account at each occasion."""

    action: np.ndarray
    occasion: np.ndarray  # The first of its waves.
    inflation: np.ndarray  # The occasion's crowd, for each account in it that was asked about.

    def where(self, chosen: np.ndarray) -> "Turns":
        return Turns(*(column[chosen] for column in self))


def turns_in(waves: Waves, rows: np.ndarray, *, by_signal: bool = False) -> tuple[Turns, np.ndarray]:
    """Sort actions that are in waves into occasions. Also returns the occasion of each action."""
    log = waves.actions
    account = log["account"][rows]
    doer = pair_keys(log["signal"][rows] * by_signal, account).astype(np.uint64)
    deeds, deed = np.unique(mix(log["deed"][rows], doer), return_inverse=True)
    found, wave, actions = np.unique(log["wave"][rows], return_inverse=True, return_counts=True)
    label = np.arange(len(found))
    while len(deeds) < len(rows):
        lowest = np.full(len(deeds), len(found))
        np.minimum.at(lowest, deed, label[wave])
        if (lowest[deed] == label[wave]).all():
            break
        np.minimum.at(label, wave, lowest[deed])
    asked = np.bincount(label, np.minimum(actions, log["size"][found]))
    once = firsts(pair_keys(label[wave], account))
    kept = label[wave[once]]
    inflation = np.bincount(label, waves.crowd(found))[kept] / asked[kept]
    return Turns(rows[once], found[kept], inflation), found[label[wave]]


def turnout(turns: Turns) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The occasions, each turn's position among them, and the accounts at each."""
    return np.unique(turns.occasion, return_inverse=True, return_counts=True)
