"""From contacts with bots to susceptibility."""

import numpy as np

from graphstore.forgetting import Renumbering
from graphstore.snapshot import Stored
from graphstore.table import Table
from models.cores import on_all_cores
from models.evidence import enough_evidence
from models.targets.inputs import inputs_of
from models.targets.susceptibility import Susceptibility
from streams.detecting.standing import Standing

REASSESS_EVERY = 10  # Ticks. A warning does not wait for this: each approach is weighed as it comes.


class Protection(Stored):
    def __init__(self, standing: Standing) -> None:
        self._standing = standing
        self.susceptibility = Susceptibility()
        self.people = Table(outdated=np.bool_(False))

    def forget_erased(self) -> None:
        model = self.susceptibility
        model.drop(self._standing.contacts.erased(model.examples["pair"]), relearn=False)

    def keep(self, accounts: Renumbering, pairs: Renumbering) -> None:
        """An example goes with its pair, since no erasure could find it after that. Its lesson stays."""
        self.people.keep(accounts.kept)
        model = self.susceptibility
        model.drop(~pairs.stays[model.examples["pair"]], relearn=False)
        model.examples["pair"][:] = pairs(model.examples["pair"])

    def learn(self) -> None:
        standing, contacts, model = self._standing, self._standing.contacts, self.susceptibility
        if contacts.take_retraction():
            model.drop(~contacts.counted(model.examples["pair"]), relearn=True)
        pairs = contacts.take_lessons(standing.clock)
        if len(pairs):
            person, bot = (contacts.pairs[end][pairs].astype(np.int64) for end in ("person", "bot"))
            inputs, usable = self.approach_inputs(person, bot, contacts.began_at(pairs))
            model.learn(pairs[usable], inputs[usable], contacts.outcomes_in_time(pairs[usable]))

    def note_rescored(self, rows: np.ndarray, judgeable: np.ndarray, routine: np.ndarray) -> None:
        """A susceptibility comes and goes at once. Otherwise it follows the routine turns, in batches."""
        standing, outdated = self._standing, self.people["outdated"]
        outdated[rows[routine]] = True
        person = judgeable & ~standing.contacts.known[rows]
        self.assess(rows[person == np.isnan(standing.findings["susceptibility"][rows])])
        if standing.ticks % REASSESS_EVERY == 0:
            self.assess(np.flatnonzero(outdated & ~standing.store.accounts.table["erased"]))

    def assess(self, rows: np.ndarray) -> None:
        self.people["outdated"][rows] = False
        on_all_cores(lambda block: self._assess(rows[block]), len(rows))

    def _assess(self, rows: np.ndarray) -> None:
        standing = self._standing
        x, susceptibility = standing.features.values[rows], standing.findings["susceptibility"]
        person = enough_evidence(x) & ~standing.contacts.known[rows]
        susceptibility[rows[~person]] = np.nan
        if person.any():
            inputs = self._inputs(x[person], rows[person], np.full(person.sum(), np.inf))
            susceptibility[rows[person]] = self.susceptibility.trapped(inputs)

    def follow_back_chances(self, person: np.ndarray, bot: np.ndarray) -> np.ndarray:
        """For each approach, as things stood just before it. It changes nothing, so any thread may ask."""
        standing = self._standing
        moments = np.minimum(standing.store.first_followed(bot, person), standing.now)
        inputs, usable = self.approach_inputs(person, bot, moments)
        return np.where(usable, self.susceptibility.follow_back(inputs), np.nan)

    def approach_inputs(
        self, person: np.ndarray, bot: np.ndarray, moments: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The model's inputs from before these moments, and whether there was enough evidence by then."""
        x = self._standing.features.before(person, moments)
        return self._inputs(x, person, moments, bot), enough_evidence(x)

    def _inputs(
        self, x: np.ndarray, person: np.ndarray, moments: np.ndarray, bot: np.ndarray | None = None
    ) -> np.ndarray:
        store, accounts = self._standing.store, self._standing.contacts.accounts
        return inputs_of(store, x, person, moments, (accounts["known"], accounts["trapped_at"]), bot)
