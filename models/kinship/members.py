"""Finds, in the whole population, the accounts that fit a family's signature."""

import numpy as np
from scipy.sparse import csr_array

from graphstore.store import GraphStore
from models.kinship.families import Family
from models.kinship.panel import CREATED, Panel
from models.kinship.traits import CHANNELS
from models.kinship.verdicts import Kin, Verdicts

_CUTS = np.linspace(0.4, 0.9, 11)  # Of a member's usual score.
_BAND = 0.15
_MOST_BLUR = 0.6
_MOST_REASONS = 3


def find_members(store: GraphStore, panel: Panel, families: list[Family], verdicts: Verdicts) -> list[Kin]:
    if not families:
        return []
    holders = _holders(store, panel, np.unique(np.concatenate([each.signature.traits for each in families])))
    return [kin for family in families for kin in _members(panel, family, holders, verdicts)]


def _holders(store: GraphStore, panel: Panel, traits: np.ndarray) -> csr_array:
    """[panel's traits, accounts], filled for these traits by one scan of each channel."""
    cells = [np.empty((2, 0), np.int64)]
    for channel in np.unique(panel.channel[traits]):
        own = traits[panel.channel[traits] == channel]
        held = CHANNELS[channel].holders(store, panel.keys[own])
        cells.append(np.stack([own[np.searchsorted(panel.keys[own], held.keys)], held.rows]))
    trait, row = np.hstack(cells)
    return csr_array((np.ones(len(row), bool), (trait, row)), shape=(len(panel.keys), len(store.accounts)))


def _members(panel: Panel, family: Family, holders: csr_array, verdicts: Verdicts) -> list[Kin]:
    signature = family.signature
    has = holders[signature.traits]
    scores = signature.weights[: has.shape[0]] @ has
    in_range = np.empty((len(signature.measures), has.shape[1]), bool)
    for test, measure in enumerate(signature.measures):
        values = panel.measures.column(measure)
        in_range[test] = (values >= signature.low[test]) & (values <= signature.high[test])
        scores[in_range[test]] += signature.weights[has.shape[0] + test]

    typical = float(np.median(signature.scores[panel.sample]))
    fit = (scores - typical) / max(family.usual_score - typical, 1.0)
    group = np.flatnonzero(fit >= _cut(fit[verdicts.undecided]))
    trust, rows = verdicts.trust(group), group[verdicts.undecided[group]]
    passes = np.vstack([has[:, rows].toarray(), in_range[:, rows]])
    return [
        Kin(row, trust * min(1.0, float(fit[row])) ** 0.5, reasons)
        for row, reasons in zip(rows.tolist(), _reasons(panel, family, passes), strict=True)
    ]


def _cut(fit: np.ndarray) -> float:
    """The emptiest stretch between a family and the crowd. With none, these are just ordinary neighbours."""
    fit = np.sort(fit[fit >= _CUTS[0] - _BAND])
    below, above = (len(fit) - fit.searchsorted(_CUTS + step) for step in (-_BAND, _BAND / 3))
    blur = (below - above + 1) / (above + 1)
    return float(_CUTS[blur.argmin()]) if blur.min() <= _MOST_BLUR else np.inf


def _reasons(panel: Panel, family: Family, passes: np.ndarray) -> list[list[str]]:
    signature = family.signature
    wordings = [f"{channel.wording} as" for channel in CHANNELS]
    wordings += [
        "matches, on {} measures of profile and habit, the narrow range of",
        "signed up close in time to",
    ]
    topic = np.concatenate([panel.channel[signature.traits], len(CHANNELS) + (signature.measures == CREATED)])
    belongs = (topic == np.arange(len(wordings))[:, None]).astype(np.float64)
    counts, weights = (belongs @ passes).astype(np.int64).T, ((belongs * signature.weights) @ passes).T
    return [
        [
            f"{wordings[each].format(count[each])} {len(family.bots)} confirmed bots".replace(
                " 1 measures", " 1 measure"
            )
            for each in np.argsort(-weight, kind="stable")[:_MOST_REASONS]
            if weight[each] >= weight.max() / 5
        ]
        for count, weight in zip(counts, weights, strict=True)
    ]
