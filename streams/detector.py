"""The detector: all state, and what happens to it at a tick."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import torch

from graphstore.batch import LABELS, STATUSES, Batch
from graphstore.table import NEVER
from models.evidence import enough_evidence
from models.horfbot.model import Model
from models.horfbot.scorer import Scorer
from models.targets.contacts import Contacts, TargetClass
from models.targets.susceptibility import Susceptibility
from monitoring.policy import bot_alert, susceptible_alert
from monitoring.records import BOT, SUSCEPTIBLE, Alert
from streams.alerting import Witness
from streams.standing import Standing

SUSCEPTIBLE_FROM = 0.5


@dataclass
class Effects:
    """What the cases must be told. Accounts are named by id."""

    alerts: list[Alert] = field(default_factory=list)
    scores: dict[str, dict[str, float]] = field(default_factory=lambda: {BOT: {}, SUSCEPTIBLE: {}})
    labels: dict[str, str] = field(default_factory=dict)
    active: dict[str, bool] = field(default_factory=dict)
    erased: list[str] = field(default_factory=list)


class Detector(Standing):
    """A function of the log: it reads no clock, file or random number."""

    def __init__(self, model: Model, device: torch.device) -> None:
        super().__init__()
        self._model, self._device = model, device
        self.model_version = model.version
        self.scorer = Scorer(model.forest, self.store, self.features, device)
        self.contacts = Contacts(self.store)
        self.susceptibility = Susceptibility()
        self.witness = Witness(self)
        self.exact = True  # Has every account been scored since the last event?
        self.approached = np.empty(0, np.int64)  # Pairs met since the last tick.

    def apply(self, batch: Batch, effects: Effects) -> None:
        applied, accounts = self.store.apply(batch), self.store.accounts
        self.tally.add(batch, applied.fresh)
        self.findings.grow_to(len(accounts))
        self.exact &= not applied.fresh.any()
        if len(applied.erased):
            for part in (self.features, self.scorer, self.contacts):
                part.erase(applied.erased)
            self.findings.blank(applied.erased)
            self.susceptibility.drop(
                self.contacts.erased(self.susceptibility.examples["pair"]), relearn=False
            )
            effects.erased += applied.erased_names
        for row in applied.labelled.tolist():
            effects.labels[accounts.name(row)] = LABELS[int(accounts.fact("label")[row])]
        for row in applied.status_changed.tolist():
            effects.active[accounts.name(row)] = STATUSES[int(accounts.fact("status")[row])] == "active"
        self._meet_bots(applied.follows, applied.interactions)

    def tick(self, effects: Effects, *, exact: bool) -> None:
        """Score what is due, or everything; then raise alerts, and learn from settled contacts."""
        self.ticks += 1
        self.findings.grow_to(len(self.store.accounts))
        rows = self.scorer.score_all() if exact else self.scorer.tick(self.ticks)
        self.exact = exact or (self.exact and not len(rows))
        self.findings["bot_score"][:] = self.scorer.scores
        self._alert_on_bots(rows, effects, exact)
        self._meet_bots(*np.empty((2, 0), np.int64))
        self._learn()
        self._assess(rows, self.features.values[rows])
        self._alert_on_approaches(effects)
        for kind, score in ((BOT, "bot_score"), (SUSCEPTIBLE, "susceptibility")):
            for row in rows[self.findings[f"{kind}_alert"][rows]].tolist():
                effects.scores[kind][self.store.accounts.name(row)] = float(self.findings[score][row])

    def classify_targets(self) -> None:
        self.findings["target_class"][:] = self.contacts.classes(self.clock)

    def restore(self, arrays: Mapping[str, np.ndarray], prefix: str = "") -> None:
        super().restore(arrays, prefix)
        if self.model_version != self._model.version:  # The cached layers are another model's.
            self.model_version, self.exact = self._model.version, False
            self.scorer = Scorer(self._model.forest, self.store, self.features, self._device)

    def _in_play(self, rows: np.ndarray) -> np.ndarray:
        """An account that is suspended or deactivated is shown to nobody."""
        return ~(self.store.accounts.fact("status")[rows] > STATUSES.index("active"))

    def _alert_on_bots(self, rows: np.ndarray, effects: Effects, exact: bool) -> None:
        findings, card = self.findings, self._model.card
        rows = rows[(findings["bot_score"][rows] >= card.threshold) & ~findings["bot_alert"][rows]]
        rows = rows[np.isnan(self.store.accounts.fact("label")[rows]) & self._in_play(rows)]
        if not len(rows):
            return
        votes = self.scorer.votes(rows) if exact else self.scorer.confirm(rows)
        findings["bot_score"][rows] = self.scorer.scores[rows]
        held = findings["bot_score"][rows] >= card.threshold
        suspects = self.witness.suspects(rows[held], votes[:, held], card.threshold, card.shape.neighbours)
        norms = self.witness.norms()
        for row, suspect in zip(rows[held], suspects, strict=True):
            if alert := bot_alert(suspect, norms, at=self._now(), model=self.model_version):
                findings["bot_alert"][row] = True
                effects.alerts.append(alert)

    def _meet_bots(self, follows: np.ndarray, interactions: np.ndarray) -> None:
        accounts, contacts = self.store.accounts, self.contacts
        known = accounts.labelled("bot") | (self.findings["bot_alert"] & ~accounts.labelled("human"))
        before = len(contacts.known)
        cleared = (contacts.known & ~known[:before]).any()
        self.approached = np.union1d(self.approached, contacts.update(known, follows, interactions))
        if cleared:
            self.susceptibility.drop(~contacts.counted(self.susceptibility.examples["pair"]), relearn=True)

    def _learn(self) -> None:
        contacts = self.contacts
        pairs = contacts.take_lessons(self.clock)
        if not len(pairs):
            return
        x = self.features.before(contacts.pairs["person"][pairs].astype(np.int64), contacts.began_at(pairs))
        trapped = contacts.outcomes(pairs, self.clock) > TargetClass.INACTIVE
        usable = enough_evidence(x)
        self.susceptibility.learn(pairs[usable], x[usable], trapped[usable])

    def _assess(self, rows: np.ndarray, x: np.ndarray) -> None:
        person = enough_evidence(x) & ~self.contacts.known[rows]
        self.findings["susceptibility"][rows] = np.where(person, self.susceptibility.predict(x), np.nan)

    def _alert_on_approaches(self, effects: Effects) -> None:
        findings, pairs = self.findings, self.contacts.pairs
        approaches = self.contacts.undecided(self.approached, self.clock)
        self.approached = self.approached[:0]
        person, bot = pairs["person"][approaches].astype(np.int64), pairs["bot"][approaches]
        rows = np.unique(person[~findings["susceptible_alert"][person] & self._in_play(person)])
        if not len(rows):
            return
        self._assess(rows, self.features.current(rows))
        rows = rows[findings["susceptibility"][rows] >= SUSCEPTIBLE_FROM]
        findings["susceptible_alert"][rows] = True
        order = np.argsort(person, kind="stable")
        starts, stops = (np.searchsorted(person[order], rows, side) for side in ("left", "right"))
        bots = [bot[order[start:stop]] for start, stop in zip(starts, stops, strict=True)]
        learned, norms = self.susceptibility.learned, self.witness.norms()
        model = "targets-learned" if learned else "targets-prior"
        for approach in self.witness.approaches(rows, bots, learned):
            effects.alerts.append(susceptible_alert(approach, norms, at=self._now(), model=model))

    def _now(self) -> float:
        """A log of nothing but undated follows has no clock."""
        return 0.0 if self.clock == NEVER else self.clock
