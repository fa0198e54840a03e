"""Joins the three ways of finding associates into one ranked list."""

import numpy as np

from graphstore.store import GraphStore
from models.kinship.families import find_families
from models.kinship.members import find_members
from models.kinship.panel import Panel
from models.kinship.partners import find_partners
from models.kinship.rings import find_rings
from models.kinship.verdicts import MOST_ASSOCIATES, MOST_REASONS, Kin, Verdicts


def find_associates(
    store: GraphStore, x: np.ndarray, confirmed: np.ndarray, cleared: np.ndarray
) -> list[Kin]:
    """The accounts without a verdict that belong with confirmed bots: strongest first, 500 at most.

    `x` is [accounts, FEATURES]. `confirmed` and `cleared` are rows, newest verdict first; the newest 200 of
    each are compared. Nothing is changed or kept, and equal arguments give equal results.
    """
    verdicts = Verdicts.of(store, confirmed, cleared)
    if not len(verdicts.bots) or not verdicts.undecided.any():
        return []
    rings = find_rings(store, verdicts)
    ringed = np.zeros(len(store.accounts), bool)
    for ring in rings:
        ringed[ring.rows] = True
    panel = Panel(store, x, verdicts, ringed)
    groups = rings + find_members(store, panel, find_families(panel), verdicts)
    found = [kin for group in verdicts.convincing(groups) for kin in group.kin]
    found += find_partners(store, panel, verdicts)

    best: dict[int, Kin] = {}
    for kin in sorted(found, key=lambda kin: (-kin.strength, kin.row)):
        if kin.strength > 0:
            reasons = best.setdefault(kin.row, Kin(kin.row, float(kin.strength), [])).reasons
            reasons += [each for each in kin.reasons if each not in reasons][: MOST_REASONS - len(reasons)]
    return list(best.values())[:MOST_ASSOCIATES]
