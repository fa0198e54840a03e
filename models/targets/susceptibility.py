"""The chance that a person follows a bot, learned online from the stream's own labels."""

from copy import deepcopy

import numpy as np

from graphstore.snapshot import Stored
from graphstore.table import Table
from models.calibration import calibration_error
from models.targets.contacts import TargetClass
from models.targets.inputs import INPUTS, OF_PERSON
from models.targets.learner import RECENT, Learner
from models.targets.prior import prior_chances
from models.targets.running_score import RunningScore, auc, log_losses

EXAMPLES_KEPT = 20_000
CLASSES = (TargetClass.ACTIVE, TargetClass.REACTIVE, TargetClass.INACTIVE)
_PERSON = slice(len(OF_PERSON))


class Susceptibility(Stored):
    """Two learners: does a person go first, and if not, do they follow back? Their product gives the classes.

    Only an approach has a bot's history and a moment not of the person's choosing. A single learner would
    read the class from that.

    Copies do the learning, and then take their places. So another thread may read it at any time.
    """

    def __init__(self) -> None:
        self.examples = Table(pair=np.int64(0), inputs=np.zeros(len(INPUTS), np.float32), outcome=np.int8(0))
        self.goes_first, self.follows_back, self.recent = _untaught()

    @property
    def learned(self) -> bool:
        return self.follows_back.learned

    def follow_back(self, inputs: np.ndarray) -> np.ndarray:
        return self.follows_back.predict(inputs) if self.learned else prior_chances(inputs)

    def class_chances(self, inputs: np.ndarray) -> np.ndarray:
        """[people, CLASSES], should they meet a bot. Until going first is learned, nobody is taken to."""
        first = self.goes_first
        known = self.learned or first.learned
        usual = np.full(len(inputs), first.base_rate if known else 0.0)
        return _classes(
            first.predict(inputs[:, _PERSON]) if first.learned else usual, self.follow_back(inputs)
        )

    def trapped(self, inputs: np.ndarray) -> np.ndarray:
        return 1 - self.class_chances(inputs)[:, -1]

    def learn(self, pairs: np.ndarray, inputs: np.ndarray, outcomes: np.ndarray) -> None:
        """`inputs` are from before each contact, and `outcomes` are among CLASSES."""
        self.examples.append(pair=pairs, inputs=inputs, outcome=outcomes)
        if len(self.examples) > 2 * EXAMPLES_KEPT:
            self.examples.keep(np.arange(len(self.examples) - EXAMPLES_KEPT, len(self.examples)))
        self._learn(inputs, outcomes, *deepcopy((self.goes_first, self.follows_back, self.recent)))

    def drop(self, dropped: np.ndarray, *, relearn: bool) -> None:
        """Remove these examples and, to take their lesson back, learn afresh from the rest."""
        self.examples.keep(np.flatnonzero(~dropped))
        if relearn and dropped.any():
            self._learn(self.examples["inputs"], self.examples["outcome"], *_untaught())

    def score(self) -> RunningScore:
        learner, recent = self.follows_back, self.recent
        chances, y, outcome = learner.recent["chance"], learner.recent["y"], recent["outcome"]
        if y.all() or not y.any():
            return RunningScore(learner.count, len(y))
        approached = outcome != TargetClass.ACTIVE
        return RunningScore(
            examples=learner.count,
            measured_on=len(y),
            base_rate=float(y.mean()),
            auc=auc(chances, y),
            prior_auc=auc(recent["prior"][approached], outcome[approached] == TargetClass.REACTIVE),
            log_loss=float(log_losses(chances, y).mean()),
            base_rate_log_loss=float(log_losses(learner.recent["base"], y).mean()),
            calibration_error=calibration_error(chances, y),
            learned=self.learned,
            drifts=learner.drifts,
            trapped_auc=auc(-recent["chances"][:, -1], outcome != TargetClass.INACTIVE),
            class_accuracy=float(np.mean(np.take(CLASSES, recent["chances"].argmax(1)) == outcome)),
        )

    def _learn(
        self,
        inputs: np.ndarray,
        outcomes: np.ndarray,
        goes_first: Learner,
        follows_back: Learner,
        recent: Table,
    ) -> None:
        for start in range(0, len(outcomes), 100):
            some, outcome = inputs[start : start + 100], outcomes[start : start + 100]
            alone, approached = some.copy(), outcome != TargetClass.ACTIVE
            alone[:, len(OF_PERSON) :] = np.nan
            back = follows_back.predict(alone)
            first = goes_first.learn(some[:, _PERSON], ~approached)
            follows_back.learn(some[approached], outcome[approached] == TargetClass.REACTIVE)
            recent.append(chances=_classes(first, back), prior=prior_chances(some), outcome=outcome)
        recent.keep(np.arange(max(len(recent) - RECENT, 0), len(recent)))
        self.goes_first, self.follows_back, self.recent = goes_first, follows_back, recent


def _untaught() -> tuple[Learner, Learner, Table]:
    """The table is for what was predicted before each example was learned, from the person alone."""
    recent = Table(chances=np.zeros(len(CLASSES), np.float32), prior=np.float32(0), outcome=np.int8(0))
    return Learner(len(OF_PERSON)), Learner(len(INPUTS)), recent


def _classes(first: np.ndarray, back: np.ndarray) -> np.ndarray:
    return np.column_stack([first, (1 - first) * back, (1 - first) * (1 - back)])
