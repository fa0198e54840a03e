"""The detector: all state, and what happens to it at a tick."""

from collections.abc import Callable, Mapping

import numpy as np

from graphstore.batch import Batch, Kind
from graphstore.forgetting import Horizons, Renumbering
from models.horfbot.model import Model, ModelError
from models.horfbot.scorer import Scorer
from monitoring.casework.expiry import Expiry
from monitoring.model_changes import ROLLBACK, START, WARM, Change
from streams.detecting.alerting import Witness
from streams.detecting.campaigning import Campaigning
from streams.detecting.effects import Effects
from streams.detecting.eviction import Eviction
from streams.detecting.forewarning import Forewarning
from streams.detecting.lineup import Lineup, version_of
from streams.detecting.protection import Protection
from streams.detecting.shadow import Shadow
from streams.detecting.standing import Standing
from streams.detecting.suspicion import Suspicion
from streams.keeping.shelf import key_of
from streams.policy import Rules
from streams.retention import Retention

ASSOCIATES_EVERY = 50  # Ticks, besides those that bring a moderator's verdict.
_USUAL = Retention()


def _no_other_model(key: str) -> Model:
    raise ModelError(f"The model {version_of(key)} is needed, and this run has no state to find it in.")


class Detector(Standing):
    """A function of the log: it reads no clock or random number, and no file but the models it is told of."""

    def __init__(
        self,
        model: Model,
        device: str,
        retention: Retention = _USUAL,
        model_by_key: Callable[[str], Model] = _no_other_model,
    ) -> None:
        super().__init__()
        self._device, self._retention, self._model_by_key = device, retention, model_by_key
        self.lineup.live = self.lineup.wanted_live = key_of(model)
        self.lineup.threshold = model.card.threshold
        self.shadow: Shadow | None = None
        self.scorer = Scorer.of(model, self.store, self.features, device)
        self.witness = Witness(self, model.card.threshold, model.card.shape.neighbours)
        self.suspicion = Suspicion(self, self.witness)
        self.protection = Protection(self)
        self.campaigning = Campaigning(self.store, retention.most_traces)
        self.forewarning = Forewarning(self, self.witness, self.protection, self.campaigning)
        self.eviction = Eviction(self, retention)
        self.exact = True  # Has every account been scored since the last event?

    @property
    def model_version(self) -> str:
        return version_of(self.lineup.live)

    def apply(self, batch: Batch, effects: Effects) -> None:
        accounts = self.store.accounts
        with self.held_still():
            applied = self.absorb(batch)
            self.scorer.grow()
            people = self.protection.people, self.forewarning.people
            for table in (self.suspicion.table, self.campaigning.accounts, *people):
                table.grow_to(len(accounts))
            if len(applied.erased):
                self.scorer.erase(applied.erased)
                self.suspicion.table.blank(applied.erased)
                self.forewarning.erase(applied.erased)
                self.protection.forget_erased()
            if self.shadow:
                self.shadow.scorer.grow()
                if len(applied.erased):
                    self.shadow.erase(applied.erased)
        self.campaigning.observe(batch, applied, self.allows(batch.events["account"]))
        self.forewarning.approaches.note_follows(applied.follows)
        self.exact &= not (applied.fresh & (batch.events["kind"] != Kind.LABEL)).any()
        effects.erased += applied.erased_names
        if len(applied.labelled):
            self.suspicion.excuse(applied.labelled)
            self.forewarning.approaches.note_members(applied.labelled)
            self.protection.assess(applied.labelled)
            effects.labels |= {accounts.name(row): accounts.label(row) or "none" for row in applied.labelled}
        for row in applied.status_changed.tolist():
            effects.active[accounts.name(row)] = accounts.status(row) == "active"

    def tick(self, effects: Effects, *, exact: bool, judged: bool = False, anew: bool = False) -> None:
        """Score what is due, or everything; then targets, campaigns and associates, which use the scores.

        `anew` is for other rules, under which an account may alert though nothing has happened to it.
        """
        self.ticks += 1
        findings, lineup = self.findings, self.lineup
        if handing_over := lineup.handover_due or (exact and lineup.handing_over):
            self._hand_over()
        rows = self.scorer.score_all() if exact else self.scorer.tick(self.ticks)
        if handing_over or anew:  # Whoever is flagged now may alert, and every case gets its new score.
            concerned = (self.scorer.scores >= self.witness.threshold) | findings["bot_alert"]
            concerned |= anew & self.store.accounts.labelled("bot")
            rows = np.union1d(rows, np.flatnonzero(concerned))
        self.exact |= exact
        lenient = self.suspicion.steady(rows, self.scorer) | (exact or anew or handing_over)
        findings["bot_score"][:] = self.scorer.scores
        self.witness.keep_norms_fresh(exact)
        if not lineup.withdrawn:
            effects.alerts += self.suspicion.alerts(
                rows, lenient, self.scorer, self.model_version, exact=exact
            )
        self.suspicion.note_scores(rows)

        if anew or effects.alerts:
            self.meet_bots(*np.empty((2, 0), np.int64))
        self.protection.learn()
        if exact or anew:
            self.protection.assess(rows)
        else:
            self.protection.note_rescored(
                rows, *(self.scorer.table[name][rows] for name in ("judgeable", "routine"))
            )
        effects.campaigns, effects.dissolved = self.campaigning.tick(
            self.now, findings["bot_score"], self.witness.threshold, exact
        )
        effects.overtaken += self.forewarning.overtaken()
        effects.alerts += self.forewarning.alerts()
        if self.tally.accepted[Kind.LABEL] and (judged or exact or self.ticks % ASSOCIATES_EVERY == 0):
            effects.associates = self.suspicion.associates()
        for row in rows[findings["bot_alert"][rows]].tolist():
            effects.bot_scores[self.store.accounts.name(row)] = float(findings["bot_score"][row])
        self.eviction.note_tick()
        if self.eviction.due:  # Last, so that every account has had its chance to alert.
            self._compact(effects, exact)
        if self.shadow and exact:
            self.shadow.score_all()
        elif self.shadow:
            self.shadow.tick(self.ticks)
        self._note_shadow()

    def change_models(self, change: Change) -> None:
        """Between ticks. A model that is wanted live takes over at the first tick that finds it warm."""
        lineup = self.lineup
        lineup.position, lineup.wanted_live, lineup.wanted_shadow = (
            change.position,
            change.live,
            change.shadow,
        )
        lineup.withdrawn = lineup.handing_over and (lineup.withdrawn or change.action == ROLLBACK)
        self._choose_shadow()
        if self.shadow and change.action == START and lineup.handing_over:
            self.shadow.score_all()  # A run that was given a model scores nothing with another.
        elif self.shadow and (change.action == WARM or not self.shadow.warmth):
            self.shadow.warm()
        self._note_shadow()
        if lineup.handover_due and not len(self.store.accounts):
            self._hand_over()

    def change_rules(self, rules: Rules) -> None:
        """Between ticks. If there are accounts, the next tick has to look at them `anew`."""
        earlier, were_allowed = self.rules, self.allowed_rows()
        with self.held_still():
            self._follow(rules)
            if rules.waiting_days != earlier.waiting_days:
                self.contacts.place_answers_anew()
            if len(newly_allowed := np.setdiff1d(self.allowed_rows(), were_allowed)):
                self.campaigning.forget(newly_allowed)
        if rules.warning_odds < earlier.warning_odds:
            self.forewarning.weigh_anew()

    def keep(self, accounts: Renumbering, horizons: Horizons) -> None:
        """Drop the other accounts and what has expired, and renumber the rows of every part."""
        with self.held_still():
            self.tally.evicted += int(np.count_nonzero(~accounts.stays[self.store.accounts.present()]))
            self.store.keep(accounts, horizons)
            for part in (self.features.table, self.findings, self.scorer, self.suspicion.table):
                part.keep(accounts.kept)
            self.protection.keep(accounts, self.contacts.keep(accounts, horizons.traces))
            self.campaigning.keep(accounts)
            self.forewarning.keep(accounts)
            if self.shadow:
                self.shadow.keep(accounts.kept)

    def restore(self, arrays: Mapping[str, np.ndarray], prefix: str = "") -> None:
        """The checkpoint says which models its cached layers belong to."""
        saved = Lineup()
        saved.restore(arrays, f"{prefix}lineup.")
        if saved.live != self.lineup.live:
            self._make_live(self._shadow_of(saved.live))
        self.shadow = self._shadow_of(saved.shadow) if saved.shadow else None
        super().restore(arrays, prefix)

    def _follow(self, rules: Rules) -> None:
        super()._follow(rules)
        self.campaigning.follow(rules)

    def _shadow_of(self, key: str) -> Shadow:
        return Shadow(self._model_by_key(key), self.store, self._device)

    def _choose_shadow(self) -> None:
        lineup = self.lineup
        key = lineup.wanted_live if lineup.handing_over else lineup.wanted_shadow
        if key == lineup.shadow:
            return
        self.shadow = self._shadow_of(key) if key else None
        if self.shadow:
            self.shadow.scorer.grow()
        with self.held_still():
            self.findings["shadow_score"][:] = np.nan
            lineup.shadow, lineup.warmth, lineup.revision = key, 0.0, lineup.revision + 1
            lineup.shadow_threshold = self.shadow.model.card.threshold if self.shadow else np.nan

    def _note_shadow(self) -> None:
        """Half-warm scores would mislead, so none is shown until all are ready."""
        if self.shadow:
            lineup, was_warming = self.lineup, self.lineup.warming
            lineup.warmth = self.shadow.warmth
            if not lineup.warming:
                self.findings["shadow_score"][:] = self.shadow.scorer.scores
                lineup.revision += was_warming

    def _hand_over(self) -> None:
        assert self.shadow, "a model that is wanted live runs in shadow first"
        with self.held_still():
            self._make_live(self.shadow)
            self.lineup.live, self.lineup.withdrawn = self.lineup.wanted_live, False
        self._choose_shadow()

    def _make_live(self, shadow: Shadow) -> None:
        card = shadow.model.card
        self.features, self.scorer, self.lineup.threshold = shadow.features, shadow.scorer, card.threshold
        self.witness.take_bounds(card.threshold, card.shape.neighbours)

    def _compact(self, effects: Effects, exact: bool) -> None:
        eviction, most_cases = self.eviction, self._retention.most_cases
        self.keep(eviction.choose(self.campaigning.acted_at()), eviction.horizons())
        eviction.note_compaction()
        effects.expiry = Expiry(self.now, eviction.expired_before, most_cases // 2, most_cases)
        self.exact = exact
        if exact:  # Those that stay have lost neighbours.
            rows = self.scorer.score_all()
            self.findings["bot_score"][:] = self.scorer.scores
            self.protection.assess(rows)
