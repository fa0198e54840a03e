"""The detector: all state, and what happens to it at a tick."""

from collections.abc import Mapping

import numpy as np
import torch

from graphstore.batch import Batch, Kind
from graphstore.forgetting import Horizons, Renumbering
from models.horfbot.model import Model
from models.horfbot.scorer import Scorer
from monitoring.casework.expiry import Expiry
from monitoring.records import BOT, SUSCEPTIBLE
from streams.alerting import Witness
from streams.campaigning import Campaigning
from streams.effects import Effects
from streams.eviction import Eviction
from streams.protection import Protection
from streams.retention import Retention
from streams.standing import Standing
from streams.suspicion import Suspicion

ASSOCIATES_EVERY = 50  # Ticks, besides those that bring a moderator's verdict.
_USUAL = Retention()


class Detector(Standing):
    """A function of the log: it reads no clock, file or random number."""

    def __init__(self, model: Model, device: torch.device, retention: Retention = _USUAL) -> None:
        super().__init__()
        self._model, self._device, self._retention = model, device, retention
        self.model_version = model.version
        self.scorer = Scorer(model.forest, self.store, self.features, device)
        self.witness = Witness(self, model.card.threshold, model.card.shape.neighbours)
        self.suspicion = Suspicion(self, self.witness)
        self.protection = Protection(self, self.witness)
        self.campaigning = Campaigning(self.store, retention.most_traces)
        self.eviction = Eviction(self, retention)
        self.exact = True  # Has every account been scored since the last event?

    def apply(self, batch: Batch, effects: Effects) -> None:
        accounts = self.store.accounts
        with self.held_still():
            applied = self.absorb(batch)
            self.scorer.grow()
            self.suspicion.table.grow_to(len(accounts))
            if len(applied.erased):
                self.scorer.erase(applied.erased)
                self.suspicion.table.blank(applied.erased)
                self.protection.forget_erased()
        self.campaigning.observe(batch, applied)
        self.exact &= not (applied.fresh & (batch.events["kind"] != Kind.LABEL)).any()
        effects.erased += applied.erased_names
        if len(applied.labelled):
            self.suspicion.excuse(applied.labelled)
            self.protection.assess(applied.labelled, self.features.values[applied.labelled])
            effects.labels |= {accounts.name(row): accounts.label(row) or "none" for row in applied.labelled}
        for row in applied.status_changed.tolist():
            effects.active[accounts.name(row)] = accounts.status(row) == "active"

    def tick(self, effects: Effects, *, exact: bool, judged: bool = False) -> None:
        """Score what is due, or everything; then targets, campaigns and associates, which use the scores."""
        self.ticks += 1
        findings = self.findings
        rows = self.scorer.score_all() if exact else self.scorer.tick(self.ticks)
        self.exact |= exact
        findings["bot_score"][:] = self.scorer.scores
        self.witness.keep_norms_fresh(exact)
        effects.alerts += self.suspicion.alerts(rows, self.scorer, self.model_version, exact)
        self.suspicion.note_scores(rows)

        self.meet_bots(*np.empty((2, 0), np.int64))
        self.protection.learn()
        self.protection.assess(rows, self.features.values[rows])
        effects.alerts += self.protection.alerts()
        effects.campaigns, effects.dissolved = self.campaigning.tick(
            self.now, findings["bot_score"], self.witness.threshold, exact
        )
        if self.tally.accepted[Kind.LABEL] and (judged or exact or self.ticks % ASSOCIATES_EVERY == 0):
            effects.associates = self.suspicion.associates()
        for kind, score in ((BOT, "bot_score"), (SUSCEPTIBLE, "susceptibility")):
            for row in rows[findings[f"{kind}_alert"][rows]].tolist():
                effects.scores[kind][self.store.accounts.name(row)] = float(findings[score][row])
        self.eviction.note_tick()
        if self.eviction.due:  # Last, so that every account has had its chance to alert.
            self._compact(effects, exact)

    def keep(self, accounts: Renumbering, horizons: Horizons) -> None:
        """Drop the other accounts and what has expired, and renumber the rows of every part."""
        with self.held_still():
            self.tally.evicted += int(np.count_nonzero(~accounts.stays[self.store.accounts.present()]))
            self.store.keep(accounts, horizons)
            for part in (self.features.table, self.findings, self.scorer, self.suspicion.table):
                part.keep(accounts.kept)
            self.protection.keep(self.contacts.keep(accounts, horizons.traces))
            self.campaigning.keep(accounts)

    def restore(self, arrays: Mapping[str, np.ndarray], prefix: str = "") -> None:
        super().restore(arrays, prefix)
        if self.model_version != self._model.version:  # The cached layers are another model's.
            self.model_version, self.exact = self._model.version, False
            self.scorer = Scorer(self._model.forest, self.store, self.features, self._device)
            self.scorer.grow()

    def _compact(self, effects: Effects, exact: bool) -> None:
        eviction, most_cases = self.eviction, self._retention.most_cases
        self.keep(eviction.choose(self.campaigning.acted_at()), eviction.horizons())
        eviction.note_compaction()
        effects.expiry = Expiry(self.now, eviction.expired_before, most_cases // 2, most_cases)
        self.exact = exact
        if exact:  # Those that stay have lost neighbours.
            rows = self.scorer.score_all()
            self.findings["bot_score"][:] = self.scorer.scores
            self.protection.assess(rows, self.features.values[rows])
