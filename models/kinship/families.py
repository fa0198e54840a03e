"""Sorts the confirmed bots into families, each with a signature that has found its own members."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from models.kinship.panel import CREATED, Panel
from models.kinship.signature import Signature, fit
from models.kinship.verdicts import LEAST_CONFIRMED, beyond_chance

_SIZES = (5, 4, 3)
_MOST_TRIALS = 60
_MOST_FAMILIES = 20
_MOST_SHARE = 0.12
_LEAST_SCORE = 2.0


class Family(NamedTuple):
    bots: np.ndarray  # Places in the panel.
    signature: Signature
    usual_score: float  # What a member scores that the signature was not fitted to.


def find_families(panel: Panel) -> list[Family]:
    """Bots that a family explains leave the pool, so a large family does not hide a small one."""
    families: list[Family] = []
    free = np.ones(panel.bots, bool)
    tried: set[bytes] = set()
    proposals = [_proposals(likeness, size, free) for size in _SIZES for likeness in _likenesses(panel)]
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


def _proposals(likeness: np.ndarray, size: int, free: np.ndarray) -> Iterator[np.ndarray]:
    """Groups of one bot and its nearest, tightest first. `free` is read afresh for each."""
    untried = free.copy()
    while len(pool := np.flatnonzero(free)) >= size and (untried & free).any():
        anchors = np.flatnonzero(untried & free)
        near = np.where(anchors[:, None] == pool, np.inf, likeness[np.ix_(anchors, pool)])
        groups = pool[np.argpartition(-near, size - 1, axis=1)[:, :size]]
        first, second = np.triu_indices(size, 1)
        tightness = np.sqrt(np.maximum(likeness[groups[:, first], groups[:, second]], 0)).sum(axis=1)
        group = np.sort(groups[tightness.argmax()])
        untried[group] = False
        yield group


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
    signature = fit(panel, bots[found])
    alike = free & (signature.scores[: panel.bots] >= 0.75 * usual)
    alike[bots[found]] = True
    places = np.flatnonzero(alike[free])
    share = float(np.exp(np.log(shares[found]).mean()))
    if len(places) < LEAST_CONFIRMED or usual < _LEAST_SCORE:
        return None
    if not beyond_chance(places, int(free.sum()), share):
        return None
    return Family(np.flatnonzero(alike), signature, usual)
