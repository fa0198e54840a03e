"""Precision and recall of the bot alerts, from verdicts on random draws alone."""

import math
from statistics import NormalDist
from typing import NamedTuple

from monitoring.results import Estimate

ENOUGH_VERDICTS = 10
NOT_ENOUGH = "not enough yet"
_Z = NormalDist().inv_cdf(0.975)
# Recall rests on two intervals. With each at 97.5%, both hold at least 95% of the time.
_Z_OF_TWO = NormalDist().inv_cdf(0.9875)


class Draws(NamedTuple):
    bots: int
    humans: int
    waiting: int

    @property
    def judged(self) -> int:
        return self.bots + self.humans


def precision(alerted: Draws) -> Estimate:
    """
    >>> precision(Draws(bots=18, humans=2, waiting=0)).text
    '90% (70% to 97%)'
    >>> precision(Draws(bots=9, humans=0, waiting=3)).text
    'not enough yet'
    """
    if alerted.judged < ENOUGH_VERDICTS:
        return _too_early(alerted.judged, ENOUGH_VERDICTS - alerted.judged)
    return _estimate(alerted.bots / alerted.judged, *_bounds(alerted, _Z), alerted.judged)


def recall(alerted: Draws, unflagged: Draws, alerted_accounts: int, unflagged_accounts: int) -> Estimate:
    """The share of the bots among scored accounts that have alerted."""
    judged = alerted.judged + unflagged.judged
    lacking = sum(max(ENOUGH_VERDICTS - draws.judged, 0) for draws in (alerted, unflagged))
    if lacking or not alerted.bots + unflagged.bots:
        return _too_early(judged, max(lacking, 1))

    def share(caught: float, missed: float) -> float:
        caught, missed = caught * alerted_accounts, missed * unflagged_accounts
        return caught / (caught + missed) if caught else 0.0

    fewest_caught, most_caught = _bounds(alerted, _Z_OF_TWO)
    fewest_missed, most_missed = _bounds(unflagged, _Z_OF_TWO)
    value = share(alerted.bots / alerted.judged, unflagged.bots / unflagged.judged)
    return _estimate(value, share(fewest_caught, most_missed), share(most_caught, fewest_missed), judged)


def _bounds(draws: Draws, z: float) -> tuple[float, float]:
    """Draws that still wait may go either way, so passing over the hard ones cannot flatter the figure."""
    size = draws.judged + draws.waiting
    return _wilson(draws.bots, size, -z), _wilson(draws.bots + draws.waiting, size, z)


def _wilson(hits: int, size: int, z: float) -> float:
    spread = z * math.sqrt(hits * (size - hits) / size + z * z / 4)
    return min(max((hits + z * z / 2 + spread) / (size + z * z), 0.0), 1.0)


def _estimate(value: float, low: float, high: float, judged: int) -> Estimate:
    return Estimate(value, low, high, judged, 0, f"{value:.0%} ({low:.0%} to {high:.0%})")


def _too_early(judged: int, needed: int) -> Estimate:
    return Estimate(None, None, None, judged, needed, NOT_ENOUGH)
