"""The detector's figures: totals at each tick, and a survey of the accounts at each scrape."""

import msgspec
import numpy as np

from graphstore.batch import Kind
from graphstore.relation import Side
from graphstore.table import NEVER
from models.horfbot.devices import gpu_memory
from monitoring.readings import BANDS, Comparison, Readings, Survey
from monitoring.records import RunningScore
from streams.detecting.comparison import Compared
from streams.detecting.detector import Detector

RECENT_ACCOUNTS = 1000
"""Drift is measured on this many scored accounts: those whose own latest events are the newest."""


def read(detector: Detector) -> Readings:
    """All but the counts of cases, which moderators change between ticks. It counts three columns."""
    tally, store, scores = detector.tally, detector.store, detector.findings["bot_score"]
    return Readings(
        events={kind.name.lower(): int(tally.rows[kind]) for kind in Kind if kind < Kind.TICK},
        duplicates=tally.duplicates,
        skipped=int(tally.rows[Kind.SKIPPED]),
        rejected=int(tally.rows[Kind.REJECTED]),
        accounts=len(store.accounts) - int(np.count_nonzero(store.accounts.table["erased"])),
        follows=int(store.follows.accounts["degree"][:, Side.OUT].sum()),
        scored_accounts=len(scores) - int(np.count_nonzero(np.isnan(scores))),
        clock=None if detector.clock == NEVER else detector.clock,
        ticks=detector.ticks,
        simulated=detector.simulated,
    )


def running_score(detector: Detector) -> RunningScore:
    return msgspec.convert(detector.protection.susceptibility.score(), RunningScore, from_attributes=True)


def survey(detector: Detector) -> Survey:
    """For any thread. The detector is held only while the columns are copied."""
    with detector.held_still():
        accounts, findings = detector.store.accounts.table, detector.findings
        scores, susceptibility = findings["bot_score"].copy(), findings["susceptibility"].copy()
        last_seen = accounts["last_seen"].copy()
        stale = (accounts["events"] != detector.scorer.schedule.table["events"]) & ~accounts["erased"]
        warmth = detector.lineup.warmth if detector.lineup.shadow else None
    scored = ~np.isnan(scores)
    reserved, capacity = gpu_memory()
    return Survey(
        bot_scores=_banded(scores),
        recent_bot_scores=_banded(_newest(scores[scored], last_seen[scored])),
        susceptibility=_banded(susceptibility),
        threshold=detector.witness.threshold,
        stale_accounts=int(np.count_nonzero(stale)),
        evicted_accounts=detector.tally.evicted,
        running_score=running_score(detector),
        gpu_reserved_bytes=reserved,
        gpu_capacity_bytes=capacity,
        shadow_warmth=warmth,
        comparison=Comparison() if warmth is None else Compared(detector).counts(),
    )


def _newest(scores: np.ndarray, last_seen: np.ndarray) -> np.ndarray:
    if len(scores) <= RECENT_ACCOUNTS:
        return scores
    return scores[np.argpartition(last_seen, -RECENT_ACCOUNTS)[-RECENT_ACCOUNTS:]]


def _banded(scores: np.ndarray) -> list[int]:
    """NaN is in no band.

    >>> _banded(np.array([0.0, 0.15, np.nan, 0.95, 1.0]))
    [1, 1, 0, 0, 0, 0, 0, 0, 0, 2]
    """
    at_least = [np.count_nonzero(scores >= band / len(BANDS)) for band in range(len(BANDS))]
    return (-np.diff([*at_least, 0])).tolist()
