import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from models.features.names import COLUMN, FEATURES
from models.horfbot.model import Card, Model
from models.targets.contacts import TargetClass
from models.targets.susceptibility import LEAST_EXAMPLES, Susceptibility
from monitoring.records import SUSCEPTIBLE
from streams.chunks import Chunk
from streams.detector import Detector
from streams.effects import Effects
from streams.enrich import enrich
from tests.harness.events import DAY, HOUR, START, event, follow, label, lines_of, post, profile

NONE, INACTIVE, REACTIVE, ACTIVE = TargetClass
WEEK = 7 * DAY
KNOWN = label(0, "bot", "bot")
APPROACH = follow(10, "bot", "ann")


@pytest.fixture(scope="module")
def model():
    """It alerts on nobody, so that only verdicts make bots."""
    starter = Model.load()
    return Model(starter.forest, Card(name="blind", threshold=2.0, shape=starter.card.shape))


@pytest.fixture
def detector(model):
    return Detector(model, torch.device("cpu"))


def tick(detector, events, clock=None):
    """Returns the alerts."""
    effects, batch = Effects(), enrich(Chunk("log", "log", lines_of(events))).batch
    detector.clock = max([detector.clock, *batch.events["at"].tolist()]) if clock is None else START + clock
    detector.apply(batch, effects)
    detector.tick(effects, exact=False)
    return effects.alerts


CLASSES = {
    "followed the bot first": ([KNOWN, follow(5, "ann", "bot"), APPROACH], HOUR, ACTIVE),
    "followed a bot that never followed": ([KNOWN, follow(5, "ann", "bot")], HOUR, ACTIVE),
    "followed first, but it arrived late": ([KNOWN, APPROACH, follow(5, "ann", "bot")], HOUR, ACTIVE),
    "followed back": ([KNOWN, APPROACH, follow(20, "ann", "bot")], HOUR, REACTIVE),
    "followed back after the wait": ([KNOWN, APPROACH, follow(8 * DAY, "ann", "bot")], 9 * DAY, REACTIVE),
    "followed back and unfollowed": (
        [KNOWN, APPROACH, follow(20, "ann", "bot"), event("unfollow", 30, "ann", target="bot")],
        2 * WEEK,
        REACTIVE,
    ),
    "a refollow does not hide who was first": (
        [
            *(KNOWN, follow(1, "ann", "bot"), event("unfollow", 2, "ann", target="bot")),
            *(APPROACH, follow(20, "ann", "bot")),
        ],
        HOUR,
        ACTIVE,
    ),
    "nor does the bot's refollow": (
        [
            *(KNOWN, APPROACH, event("unfollow", 15, "bot", target="ann")),
            *(follow(20, "ann", "bot"), follow(30, "bot", "ann")),
        ],
        HOUR,
        REACTIVE,
    ),
    "a second short of the wait": ([KNOWN, APPROACH], WEEK + 9, NONE),
    "at the end of the wait": ([KNOWN, APPROACH], WEEK + 10, INACTIVE),
    "replied in place of following": (
        [KNOWN, APPROACH, post(20, "ann", reply_to="p", target="bot")],
        2 * WEEK,
        NONE,
    ),
    "replied only before the approach": (
        [KNOWN, post(5, "ann", reply_to="p", target="bot"), APPROACH],
        2 * WEEK,
        INACTIVE,
    ),
    "nobody is known to be a bot": ([APPROACH, follow(20, "ann", "bot")], 2 * WEEK, NONE),
    "the bot is found later": ([APPROACH, follow(20, "ann", "bot"), label(DAY, "bot", "bot")], DAY, REACTIVE),
    "the verdict is reversed": ([KNOWN, follow(5, "ann", "bot"), label(DAY, "bot", "human")], DAY, NONE),
    "and reversed again": (
        [KNOWN, label(1, "bot", "human"), follow(5, "ann", "bot"), label(DAY, "bot", "bot")],
        DAY,
        ACTIVE,
    ),
    "the bot is erased": ([KNOWN, follow(5, "ann", "bot"), event("erase", 9, "bot")], DAY, NONE),
    "the person's follow has no time": ([KNOWN, APPROACH, follow(None, "ann", "bot")], 2 * WEEK, NONE),
    "the bot's follow has no time": ([KNOWN, follow(None, "bot", "ann"), follow(5, "ann", "bot")], DAY, NONE),
    "bots are not targets": ([KNOWN, follow(5, "ann", "bot"), label(9, "ann", "bot")], DAY, NONE),
    "reactive outranks inactive": (
        [KNOWN, label(0, "two", "bot"), APPROACH, follow(11, "two", "ann"), follow(20, "ann", "bot")],
        2 * WEEK,
        REACTIVE,
    ),
    "active outranks reactive": (
        [KNOWN, label(0, "two", "bot"), follow(5, "ann", "two"), APPROACH, follow(20, "ann", "bot")],
        2 * WEEK,
        ACTIVE,
    ),
}


@pytest.mark.parametrize(
    "together", [pytest.param(True, id="one tick"), pytest.param(False, id="a tick each")]
)
@pytest.mark.parametrize(("events", "clock", "expected"), CLASSES.values(), ids=CLASSES)
def test_classes(detector, events, clock, expected, together):
    for some in [events] if together else [[each] for each in events]:
        tick(detector, some)
    tick(detector, [], clock)
    (ann,) = detector.store.accounts.find(["ann"])
    assert detector.contacts.classes(detector.clock)[ann] == expected
    assert detector.contacts.class_of(ann, detector.clock) == expected


def people(count, seed):
    x = np.random.default_rng(seed).lognormal(-1, 1, (count, len(FEATURES))).astype(np.float32)
    x[::7, COLUMN["anger"]] = np.nan
    return x


def has_a_long_bio(x):
    """A signal of which the prior knows nothing."""
    return x[:, COLUMN["bio_length"]] > 0.7


def taught(x, trapped):
    learner = Susceptibility()
    for rows in np.array_split(np.arange(len(x)), 10):
        learner.learn(rows, x[rows], trapped[rows])
    return learner


@pytest.mark.parametrize(
    ("examples", "low", "high"),
    [
        pytest.param(LEAST_EXAMPLES - 1, 0.45, 0.55, id="too few examples leave the prior"),
        pytest.param(2000, 0.95, 1.0, id="enough find it"),
    ],
)
def test_a_planted_signal(examples, low, high):
    x, unseen = people(examples, 0), people(2000, 1)
    chances = taught(x, has_a_long_bio(x)).predict(unseen)
    assert low < roc_auc_score(has_a_long_bio(unseen), chances) <= high


def test_coin_tosses_leave_the_prior():
    x = people(3000, 0)
    learner = taught(x, np.random.default_rng(2).random(len(x)) < 0.2)
    assert not learner.learned
    assert np.array_equal(learner.predict(x), Susceptibility().predict(x))


def test_labels_that_are_taken_back_are_unlearned():
    x, unseen = people(3000, 0), people(1000, 1)
    false = np.arange(len(x)) >= 1000
    learner = taught(x, has_a_long_bio(x) ^ false)
    assert roc_auc_score(has_a_long_bio(unseen), learner.predict(unseen)) < 0.6
    learner.drop(false, relearn=True)
    assert learner.count == 1000
    assert roc_auc_score(has_a_long_bio(unseen), learner.predict(unseen)) > 0.95


def test_lessons_wait_out_the_period_and_follow_the_verdict(detector):
    def lessons(events, clock):
        tick(detector, events, clock)
        return detector.protection.susceptibility.count, detector.protection.susceptibility.trapped

    met = [profile(0, "ann"), profile(0, "bob"), KNOWN, APPROACH, follow(10, "bot", "bob")]
    assert lessons([*met, follow(20, "ann", "bot")], DAY) == (0, 0)
    assert lessons([], 8 * DAY) == (2, 1)
    assert lessons([], 9 * DAY) == (2, 1)
    assert lessons([label(9 * DAY, "bot", "human")], 10 * DAY) == (0, 0)
    assert lessons([label(10 * DAY, "bot", "bot")], 11 * DAY) == (2, 1)


def test_an_eager_follower_is_flagged_before_following_back(detector):
    eager = {"following": 20_000, "followers": 5000}
    tick(detector, [KNOWN, *(profile(0, name, **eager) for name in ("ann", "quick", "left-alone"))])
    approaches = [follow(10, "bot", name) for name in ("ann", "quick", "wary")]
    alerts = tick(detector, [profile(0, "wary", following=20), *approaches, follow(11, "quick", "bot")])
    assert [(alert.kind, alert.accounts, alert.at) for alert in alerts] == [
        (SUSCEPTIBLE, ["ann"], START + 11)
    ]
    assert tick(detector, [follow(HOUR, "ann", "bot")]) == []
