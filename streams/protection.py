"""From contacts with bots to susceptibility, and to alerts on the people at risk."""

import numpy as np

from graphstore.forgetting import Renumbering
from graphstore.snapshot import Stored
from models.evidence import enough_evidence
from models.targets.contacts import TargetClass
from models.targets.susceptibility import Susceptibility
from monitoring.policy import susceptible_alert
from monitoring.records import Alert
from streams.alerting import Witness
from streams.standing import Standing

SUSCEPTIBLE_FROM = 0.5


class Protection(Stored):
    def __init__(self, standing: Standing, witness: Witness) -> None:
        self._standing, self._witness = standing, witness
        self.susceptibility = Susceptibility()

    def forget_erased(self) -> None:
        model = self.susceptibility
        model.drop(self._standing.contacts.erased(model.examples["pair"]), relearn=False)

    def keep(self, pairs: Renumbering) -> None:
        """An example goes with its pair, since no erasure could find it after that. Its lesson stays."""
        model = self.susceptibility
        model.drop(~pairs.stays[model.examples["pair"]], relearn=False)
        model.examples["pair"][:] = pairs(model.examples["pair"])

    def learn(self) -> None:
        standing, contacts, model = self._standing, self._standing.contacts, self.susceptibility
        if contacts.take_retraction():
            model.drop(~contacts.counted(model.examples["pair"]), relearn=True)
        pairs = contacts.take_lessons(standing.clock)
        if len(pairs):
            x = standing.features.before(
                contacts.pairs["person"][pairs].astype(np.int64), contacts.began_at(pairs)
            )
            trapped = contacts.outcomes(pairs, standing.clock) > TargetClass.INACTIVE
            usable = enough_evidence(x)
            model.learn(pairs[usable], x[usable], trapped[usable])

    def assess(self, rows: np.ndarray, x: np.ndarray) -> None:
        person = enough_evidence(x) & ~self._standing.contacts.known[rows]
        self._standing.findings["susceptibility"][rows] = np.where(
            person, self.susceptibility.predict(x), np.nan
        )

    def alerts(self) -> list[Alert]:
        standing, contacts = self._standing, self._standing.contacts
        findings, approaches = standing.findings, contacts.undecided(contacts.take_news(), standing.clock)
        person, bot = contacts.pairs["person"][approaches].astype(np.int64), contacts.pairs["bot"][approaches]
        rows = np.unique(
            person[~findings["susceptible_alert"][person] & standing.store.accounts.in_play(person)]
        )
        if not len(rows):
            return []
        self.assess(rows, standing.features.current(rows))
        rows = rows[findings["susceptibility"][rows] >= SUSCEPTIBLE_FROM]
        findings["susceptible_alert"][rows] = True
        findings["alerted_at"][rows] = standing.now
        order = np.argsort(person, kind="stable")
        starts, stops = (np.searchsorted(person[order], rows, side) for side in ("left", "right"))
        bots = [bot[order[start:stop]] for start, stop in zip(starts, stops, strict=True)]
        learned, norms = self.susceptibility.learned, self._witness.norms()
        model = "targets-learned" if learned else "targets-prior"
        return [
            susceptible_alert(approach, norms, at=standing.now, model=model)
            for approach in self._witness.approaches(rows, bots, learned)
        ]
