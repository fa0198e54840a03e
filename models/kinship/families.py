"""Sorts the confirmed bots into families, each with a signature that has found its own members."""

from typing import NamedTuple

import numpy as np

from models.kinship.grouping import tight_groups
from models.kinship.panel import CREATED, Panel
from models.kinship.signature import Signature, fit
from models.kinship.verdicts import by_luck

_SIZES = (5, 4, 3)
_MOST_TRIALS = 80
_MOST_FAMILIES = 30
_MOST_SHARE = 0.12
_LEAST_SCORE = 4.0
_LEAST_SCORE_OF_FIVE = 2.5  # When five bots in turn were each found from the other four.
_MOST_LUCK = 10.0  # Lenient: the strict test waits until the other families are known.


class Family(NamedTuple):
    bots: np.ndarray  # Places in the panel.
    signature: Signature
    usual_score: float  # What a member scores that the signature was not fitted to.


def find_families(panel: Panel) -> list[Family]:
    """Bots that a family explains leave the pool, so a large family does not hide a small one."""
    families: list[Family] = []
    free = np.ones(panel.bots, bool)
    tried: set[bytes] = set()
    proposals = [tight_groups(likeness, size, free) for size in _SIZES for likeness in _likenesses(panel)]
    while proposals and len(tried) < _MOST_TRIALS and len(families) < _MOST_FAMILIES:
        source = proposals.pop(0)
        if (bots := next(source, None)) is None:
            continue
        family = None if bots.tobytes() in tried else _try(panel, bots, free)
        tried.add(bots.tobytes())
        # A source that has just found a family goes again.
        proposals.insert(0 if family else len(proposals), source)
        if family:
            families.append(family)
            free[family.bots] = False
    return families


def _likenesses(panel: Panel) -> list[np.ndarray]:
    """[bots, bots] by rare traits, by all measures, and by sign-up time alone."""
    has = panel.has[:, : panel.bots].astype(np.float32)
    surprise = np.maximum(np.log(has.mean(axis=1) / panel.rate), 0).astype(np.float32)
    shared = (has.T * surprise) @ has
    own = np.sqrt(np.diag(shared) + 1)
    overall = np.zeros_like(shared)
    for measure in range(panel.values.shape[1]):
        overall += np.maximum(_closeness(panel, measure) - 1.5, 0)
    return [shared / np.outer(own, own), overall, _closeness(panel, CREATED)]


def _closeness(panel: Panel, measure: int) -> np.ndarray:
    """For each pair of bots: minus the log of the share of the population that lies between them."""
    values, sample = panel.values[: panel.bots, measure], np.sort(panel.values[panel.sample, measure])
    below, through = (sample.searchsorted(values, side).astype(np.float32) for side in ("left", "right"))
    below[np.isnan(values)], through[np.isnan(values)] = 0, len(sample)
    return -np.log(panel.rate_of(np.maximum.outer(through, through) - np.minimum.outer(below, below)))


def _try(panel: Panel, bots: np.ndarray, free: np.ndarray) -> Family | None:
    """Fit without each bot in turn, and see how few of the population outscore it.

    Ranks, unlike summed weights, cannot be inflated by correlated traits or by the many that were tried.
    """
    scores, shares = np.empty((2, len(bots)))
    for turn, bot in enumerate(bots):
        fitted = fit(panel, np.delete(bots, turn)).scores
        scores[turn] = fitted[bot]
        shares[turn] = panel.rate_of((fitted[panel.sample] >= fitted[bot] - 1e-6).sum())
        if (shares[: turn + 1] > _MOST_SHARE).sum() > len(bots) // 5:
            return None
    found = shares <= _MOST_SHARE
    usual = float(np.median(scores[found]))
    if usual < (_LEAST_SCORE_OF_FIVE if found.sum() == _SIZES[0] else _LEAST_SCORE):
        return None
    signature = fit(panel, bots[found])
    alike = free & (signature.scores[: panel.bots] >= 0.75 * usual)
    alike[bots[found]] = True
    share = float(np.median(shares[found]))
    if by_luck(np.flatnonzero(alike[free]), int(free.sum()), share) > _MOST_LUCK:
        return None
    return Family(np.flatnonzero(alike), signature, usual)
