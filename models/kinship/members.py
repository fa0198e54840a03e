"""Finds, in the whole population, the accounts that fit a family's signature."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphstore.store import GraphStore
from models.kinship.families import Family
from models.kinship.panel import CREATED, Panel
from models.kinship.signature import log_odds_ratio, redundancy
from models.kinship.traits import CHANNELS
from models.kinship.verdicts import MOST_ASSOCIATES, MOST_REASONS, Group, Kin, Verdicts

_CUTS = np.linspace(0.35, 0.85, 11)  # Of a member's usual score.
_BAND = 0.1
_MOST_BLUR = 0.5
_MOST_SHARE = 0.15
_FAINT = 5.0
_MOST_IF_FAINT = 80
_MOST_CANDIDATES = 5000
_REFITS = 3
_CORE = 25
_DOUBT_OF_RANGES = 30


class _Match(NamedTuple):
    """The accounts that fit a signature, with and without verdicts."""

    family: Family
    rows: np.ndarray
    fit: np.ndarray  # 1 is a usual member's.
    passes: np.ndarray  # [tests, rows]
    weights: np.ndarray


def find_members(store: GraphStore, panel: Panel, families: list[Family], verdicts: Verdicts) -> list[Group]:
    if not families:
        return []
    holders = _holders(store, panel, np.unique(np.concatenate([each.signature.traits for each in families])))
    return [_group(panel, _match(panel, family, holders, verdicts), verdicts) for family in families]


def _group(panel: Panel, match: _Match, verdicts: Verdicts) -> Group:
    shown = np.flatnonzero(verdicts.undecided[match.rows])
    shown = shown[np.argsort(-match.fit[shown], kind="stable")[:MOST_ASSOCIATES]]
    strengths = verdicts.trust(match.rows) * np.sqrt(np.minimum(match.fit[shown], 1))
    reasons = _reasons(panel, match, shown, int(np.isin(match.rows, verdicts.bots).sum()))
    kin = list(map(Kin, match.rows[shown].tolist(), strengths, reasons))
    # Some range of some measure can be drawn round almost any few accounts.
    ranges = match.weights[len(match.family.signature.traits) :].sum() / (match.weights.sum() + 1e-9)
    return Group(match.rows, kin, _DOUBT_OF_RANGES ** float(ranges))


def _holders(store: GraphStore, panel: Panel, traits: np.ndarray) -> csr_array:
    """[panel's traits, accounts], filled for these traits by one scan of each channel."""
    cells = [np.empty((2, 0), np.int64)]
    for channel in np.unique(panel.channel[traits]):
        own = traits[panel.channel[traits] == channel]
        held = CHANNELS[channel].holders(store, panel.keys[own])
        cells.append(np.stack([own[np.searchsorted(panel.keys[own], held.keys)], held.rows]))
    trait, row = np.hstack(cells)
    return csr_array((np.ones(len(row), bool), (trait, row)), shape=(len(panel.keys), len(store.accounts)))


def _match(panel: Panel, family: Family, holders: csr_array, verdicts: Verdicts) -> _Match:
    """Score everyone, then reweigh the tests on the best: a test that the bots shared by luck fades."""
    signature, bots = family.signature, verdicts.bots[family.bots]
    rows, passes, rate = _candidates(panel, family, holders, bots)
    weights, is_bot, undecided = signature.weights, np.isin(rows, bots), verdicts.undecided[rows]
    scores, usual = weights @ passes, family.usual_score
    # Tests that go together only because the family passes them all are separate evidence.
    in_crowd = redundancy(signature.passes[:, panel.sample][:, signature.scores[panel.sample] < 0.75 * usual])
    for _ in range(_REFITS):
        best = np.argsort(-scores * undecided, kind="stable")[:_CORE]
        core = np.union1d(best[scores[best] >= 0.7 * usual], np.flatnonzero(is_bot))
        holding = passes[:, core].sum(axis=1)
        weights = (
            log_odds_ratio(holding, len(core), rate) * np.sqrt(holding / len(core)) * signature.discounts
        )
        weights /= np.maximum(redundancy(passes[:, core]), in_crowd)
        scores = weights @ passes
        usual = max(float(np.median(scores[core])), 1e-3)
    fit = scores / usual
    # A faint signature that fits very many describes a kind of person.
    most = _MOST_SHARE * len(verdicts.undecided)
    fitting = fit >= _cut(fit[undecided], most if family.usual_score >= _FAINT else min(most, _MOST_IF_FAINT))
    return _Match(family, rows[fitting], fit[fitting], passes[:, fitting], weights)


def _candidates(
    panel: Panel, family: Family, holders: csr_array, bots: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The best scoring rows, the tests that they pass, and each test's rate in the whole population."""
    signature = family.signature
    has = holders[signature.traits]
    scores = signature.weights[: has.shape[0]] @ has
    in_range = np.empty((len(signature.measures), has.shape[1]), bool)
    for test, measure in enumerate(signature.measures):
        values = panel.measures.column(measure)
        in_range[test] = (values >= signature.low[test]) & (values <= signature.high[test])
        scores[in_range[test]] += signature.weights[has.shape[0] + test]
    rows = np.flatnonzero(scores >= 0.1 * family.usual_score)
    rows = np.union1d(rows[np.argsort(-scores[rows], kind="stable")[:_MOST_CANDIDATES]], bots)
    rate = (np.append(np.diff(has.indptr), np.count_nonzero(in_range, axis=1)) + 0.5) / (has.shape[1] + 1)
    return rows, np.vstack([has[:, rows].toarray(), in_range[:, rows]]), rate


def _cut(fit: np.ndarray, most: float) -> float:
    """The emptiest stretch between a family and the crowd. With none, these are just ordinary neighbours."""
    fit = np.sort(fit)
    below, above, top = (len(fit) - fit.searchsorted(at) for at in (_CUTS - _BAND, _CUTS + _BAND, _CUTS[-1]))
    blur = (below - above + 1) / (above + 1)
    # A gap below a crowd of half-matches is the edge of some wider, ordinary group.
    blur[(above > 3 * top + 3) | (above > min(most, _MOST_CANDIDATES / 2))] = np.inf
    return float(_CUTS[blur.argmin()]) if blur.min() <= _MOST_BLUR else np.inf


def _reasons(panel: Panel, match: _Match, shown: np.ndarray, bots: int) -> list[list[str]]:
    signature, passes = match.family.signature, match.passes[:, shown]
    wordings = [f"{channel.wording} as" for channel in CHANNELS]
    wordings += ["has {} of the same unusual profile counts and habits as", "signed up close in time to"]
    topic = np.append(panel.channel[signature.traits], len(CHANNELS) + (signature.measures == CREATED))
    belongs = (topic == np.arange(len(wordings))[:, None]).astype(np.float64)
    counts, weights = (belongs @ passes).astype(np.int64).T, ((belongs * match.weights) @ passes).T
    return [
        [
            f"{wordings[each].format(count[each])} {bots} confirmed bots"
            for each in np.argsort(-weight, kind="stable")[:MOST_REASONS]
            if weight[each] >= weight.max() / 5
        ]
        for count, weight in zip(counts, weights, strict=True)
    ]
