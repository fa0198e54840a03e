"""What a few bots have in common far beyond the population's rate, as weighted yes-or-no tests."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc, logit

from models.kinship.panel import Panel

_TRAIT_CHANCE = 0.01
_RANGE_CHANCE = 0.03
_MOST_TRAITS = 96
_MOST_RANGES = 20
_WIDEST_RANGE = 0.5


@dataclass(frozen=True)
class Signature:
    """Tests are the panel's `traits`, then a range of each of `measures`."""

    traits: np.ndarray
    measures: np.ndarray
    low: np.ndarray
    high: np.ndarray
    weights: np.ndarray
    scores: np.ndarray  # Of the panel's members: the summed weights of the tests that each passes.


def fit(panel: Panel, bots: np.ndarray) -> Signature:
    """A weight is a test's log odds ratio, shared with the tests that go with it in the population."""
    traits = _telling_traits(panel, bots)
    measures, low, high = _narrow_ranges(panel, bots)
    values = panel.values[:, measures]
    passes = np.vstack([panel.has[traits], ((values >= low) & (values <= high)).T]).astype(np.float32)

    sample, humans = passes[:, panel.sample], passes[:, panel.humans]
    rate, holders = panel.rate_of(sample.sum(axis=1)), passes[:, bots].sum(axis=1)
    weights = np.maximum(logit((holders - 0.5) / (len(bots) + 0.5)) - logit(rate), 0)
    spread = np.sqrt(rate * (1 - rate))
    correlation = (sample @ sample.T / (panel.sampled + 1) - np.outer(rate, rate)) / np.outer(spread, spread)
    np.fill_diagonal(correlation, 1)
    weights /= (np.maximum(correlation, 0) ** 2).sum(axis=1)
    excess_humans = np.maximum(humans.sum(axis=1) - rate * humans.shape[1], 0)
    weights *= holders / (holders + excess_humans)
    return Signature(traits, measures, low, high, weights, weights @ passes)


def _telling_traits(panel: Panel, bots: np.ndarray) -> np.ndarray:
    holders = panel.has[:, bots].sum(axis=1)
    traits = np.flatnonzero(holders >= max(2, len(bots) // 4))
    # A busy account has more of everything, so what it shares is less of a surprise.
    activity = panel.activity[panel.channel[traits]][:, bots]
    expected = (1 - (1 - panel.rate[traits, None]) ** activity).mean(axis=1)
    chance = bdtrc(holders[traits] - 1, len(bots), expected)
    order = np.argsort(chance, kind="stable")[:_MOST_TRAITS]
    return traits[order[chance[order] <= _TRAIT_CHANCE]]


def _narrow_ranges(panel: Panel, bots: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    values, count = np.sort(panel.values[bots], axis=0), len(bots)
    trimmed = count // 8
    low, high = values[trimmed], values[-1 - trimmed]
    width = panel.rate_of(panel.between(low, high))
    # The chance that so many uniform draws span no more than this.
    chance = np.where(np.isnan(high), 1, count * width ** (count - 1) - (count - 1) * width**count)
    # A few draws understate their family's range.
    margin = (high - low) * max(2 / (count - 1), 0.25)
    low, high = low - margin, high + margin
    chance[panel.rate_of(panel.between(low, high)) > _WIDEST_RANGE] = 1
    measures = np.argsort(chance, kind="stable")[:_MOST_RANGES]
    measures = measures[chance[measures] <= _RANGE_CHANCE]
    return measures, low[measures], high[measures]
