"""From scores and verdicts to bot alerts."""

import numpy as np

from graphstore.snapshot import Stored
from graphstore.table import Table
from models.horfbot.scorer import Scorer
from models.kinship import confirmed_and_cleared, find_associates
from monitoring.policy import abuse_topics, bot_alert
from monitoring.records import Alert, Associate
from streams.detecting.alerting import Witness, known_features
from streams.detecting.standing import Standing

HISTORY = 16
_NOTABLE_MOVE = 0.02

CLEAR_ODDS = 2.5
"""At this many times the threshold's odds, an account alerts at once.

A score wavers from one event to the next, so looking often would flag more people. A narrower pass
therefore counts only at a routine turn, and only if the score before it did not fall short.
"""


class Suspicion(Stored):
    def __init__(self, standing: Standing, witness: Witness) -> None:
        self._standing, self._witness = standing, witness
        self.table = Table(
            history_at=np.zeros(HISTORY, np.uint32),  # Oldest first.
            history=np.full(HISTORY, np.nan, np.float16),
            alerts=np.uint16(0),
            # The abuse topics that it showed when it was dismissed. All, if an eviction has lost them.
            excused=np.int64(-1),
        )

    def note_scores(self, rows: np.ndarray) -> None:
        history, scores = self.table["history"], self._standing.findings["bot_score"][rows]
        moved = ~np.isnan(scores) & ~(abs(scores - history[rows, -1]) < _NOTABLE_MOVE)
        rows = rows[moved]
        for column, latest in (
            (history, scores[moved]),
            (self.table["history_at"], max(self._standing.now, 0)),
        ):
            column[rows, :-1] = column[rows, 1:]
            column[rows, -1] = latest

    def excuse(self, rows: np.ndarray) -> None:
        """Take note of what these newly judged accounts were dismissed in spite of."""
        rows = rows[self._standing.store.accounts.labelled("human", rows)]
        self.table["excused"][rows] = self._abuse(rows)

    def steady(self, rows: np.ndarray, scorer: Scorer) -> np.ndarray:
        """For which is a narrow pass enough? Ask before their new scores enter the findings."""
        fell_short = self._standing.findings["bot_score"][rows] < self._witness.threshold
        return scorer.table["routine"][rows] & ~fell_short

    def alerts(
        self, rows: np.ndarray, lenient: np.ndarray, scorer: Scorer, model: str, *, exact: bool
    ) -> list[Alert]:
        """An account alerts once. Dismissed, before that or after, it alerts only for a new kind of abuse.

        `rows` ascend, and `lenient` marks those for which a narrow pass is enough.
        """
        standing, witness = self._standing, self._witness
        findings, accounts = standing.findings, standing.store.accounts
        threshold, rescored = witness.threshold, rows
        bars = np.where(lenient, threshold, CLEAR_ODDS * threshold / (1 + (CLEAR_ODDS - 1) * threshold))

        def passing(rows: np.ndarray) -> np.ndarray:
            return findings["bot_score"][rows] >= bars[np.searchsorted(rescored, rows)]

        if not len(rows := rows[passing(rows)]):
            return []
        rows = rows[accounts.in_play(rows)]
        rows = rows[~standing.allows(accounts.index.keys[rows])]
        alerted, dismissed = findings["bot_alert"][rows], rows[accounts.labelled("human", rows)]
        relapsed = dismissed[self._abuse(dismissed) & ~self.table["excused"][dismissed] != 0]
        rows = np.union1d(rows[~alerted & ~accounts.judged(rows)], relapsed)
        if not len(rows):
            return []

        votes = scorer.votes(rows) if exact else scorer.confirm(rows)
        findings["bot_score"][rows] = scorer.scores[rows]
        held = passing(rows)
        alerts, norms = [], witness.norms()
        for row, suspect in zip(rows[held], witness.suspects(rows[held], votes[:, held]), strict=True):
            # Only a round after the first reopens a dismissed case.
            earlier = max(int(self.table["alerts"][row]), int(accounts.judged(row)))
            if alert := bot_alert(suspect, norms, at=standing.now, model=model, round=earlier):
                findings["bot_alert"][row], findings["alerted_at"][row] = True, standing.now
                self.table["alerts"][row] = earlier + 1
                self.table["excused"][row] |= abuse_topics(suspect.features) if earlier else 0
                alerts.append(alert)
        return alerts

    def associates(self) -> list[Associate]:
        store = self._standing.store
        accounts = store.accounts
        confirmed, cleared = confirmed_and_cleared(store, self._standing.allowed_rows())
        if not len(confirmed):
            return []
        return [
            Associate(accounts.name(kin.row), accounts.text(kin.row, "handle"), kin.strength, kin.reasons)
            for kin in find_associates(store, self._standing.features.values, confirmed, cleared)
            if accounts.in_play(np.array(kin.row))
        ]

    def _abuse(self, rows: np.ndarray) -> np.ndarray:
        described = known_features(self._standing.features.peek(rows)) if len(rows) else []
        return np.array([abuse_topics(features) for features in described], np.int64)
