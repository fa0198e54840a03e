"""What a few bots have in common far beyond the population's rate, as weighted yes-or-no tests."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc, logit

from models.kinship.panel import Panel

_LEAST_BELIEF = 0.15
_MOST_TRAITS = 96
_MOST_RANGES = 20
_WIDEST_RANGE = 0.5
_RARE_RANGE = 0.035


@dataclass(frozen=True)
class Signature:
    """Tests are the panel's `traits`, then a range of each of `measures`."""

    traits: np.ndarray
    measures: np.ndarray
    low: np.ndarray
    high: np.ndarray
    weights: np.ndarray
    discounts: np.ndarray  # From 0 to 1: low for a test that may be luck, or that cleared accounts pass.
    passes: np.ndarray  # [tests, the panel's members]
    scores: np.ndarray  # Of the panel's members: the summed weights of the tests that each passes.


def fit(panel: Panel, bots: np.ndarray) -> Signature:
    """A weight is a test's log odds ratio, shared with those that go with it, and cut if it may be luck."""
    traits, trait_belief = _telling_traits(panel, bots)
    measures, low, high, range_belief = _narrow_ranges(panel, bots)
    values = panel.values[:, measures]
    passes = np.vstack([panel.has[traits], ((values >= low) & (values <= high)).T]).astype(np.float32)

    humans, holders = passes[:, panel.humans], passes[:, bots].sum(axis=1)
    rate = panel.rate_of(passes[:, panel.sample].sum(axis=1))
    excess_humans = np.maximum(humans.sum(axis=1) - rate * humans.shape[1], 0)
    belief, innocence = np.append(trait_belief, range_belief), holders / (holders + excess_humans)
    # The bots count too, since the sample may hold nobody with a rare trait.
    seen = np.hstack([passes[:, bots], passes[:, panel.sample]])
    weights = log_odds_ratio(holders, len(bots), rate) * belief * innocence / redundancy(seen)
    scores = weights @ passes
    return Signature(traits, measures, low, high, weights, np.sqrt(belief) * innocence, passes, scores)


def log_odds_ratio(holders: np.ndarray, members: int, rate: np.ndarray) -> np.ndarray:
    return np.maximum(logit(np.maximum(holders - 0.5, 0.1) / (members + 0.5)) - logit(rate), 0)


def redundancy(passes: np.ndarray) -> np.ndarray:
    """How many times over each test is counted: 1 if it goes with no other, n for n copies."""
    centred = passes - passes.sum(axis=1, keepdims=True, dtype=np.float32) / max(passes.shape[1], 1)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
    return np.maximum((np.maximum(centred @ centred.T, 0) ** 2).sum(axis=1), 1)


def _believed(by_luck: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The best tests and the belief in each, from how many as good luck would give among all tried."""
    belief = 1 / (1 + 2 * by_luck)
    best = np.argsort(by_luck, kind="stable")[:most]
    best = best[belief[best] >= _LEAST_BELIEF]
    return best, belief[best]


def _telling_traits(panel: Panel, bots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    holders = panel.has[:, bots].sum(axis=1)
    traits = np.flatnonzero(holders >= 2)
    holders, channel = holders[traits], panel.channel[traits]
    # A busy account has more of everything, so what it shares is less of a surprise.
    expected = (1 - (1 - panel.rate[traits, None]) ** panel.activity[:, bots][channel]).mean(axis=1)
    tried = panel.tried[:, bots].sum(axis=1)[channel] / holders
    best, belief = _believed(tried * bdtrc(holders - 2, len(bots) - 1, expected), _MOST_TRAITS)
    return traits[best], belief


def _narrow_ranges(panel: Panel, bots: np.ndarray) -> tuple[np.ndarray, ...]:
    values, count = np.sort(panel.values[bots], axis=0), len(bots)
    low, high = values[0], values[-1]
    width = panel.rate_of(panel.between(low, high))
    # The chance that so many uniform draws span no more than this.
    chance = np.where(np.isnan(high), 1, count * width ** (count - 1) - (count - 1) * width**count)
    # A few draws understate their family's range, and where few others lie, more room costs nothing.
    margin = (high - low) * 2 / (count - 1)
    margin *= np.where(panel.rate_of(panel.between(low - 3 * margin, high + 3 * margin)) <= _RARE_RANGE, 3, 1)
    low, high = low - margin, high + margin
    chance[panel.rate_of(panel.between(low, high)) > _WIDEST_RANGE] = 1
    measures, belief = _believed(chance * len(chance), _MOST_RANGES)
    return measures, low[measures], high[measures], belief
