import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from models.calibration import calibration_error
from models.horfbot.model import Card, Model
from models.targets.contacts import TargetClass
from models.targets.inputs import INPUTS, plain_value
from models.targets.learner import LEAST_EXAMPLES, Learner
from models.targets.prior import prior_chances
from models.targets.susceptibility import Susceptibility
from monitoring.records import SUSCEPTIBLE
from streams.chunks import Chunk
from streams.detecting.detector import Detector
from streams.detecting.effects import Effects
from streams.enrich import enrich
from tests.harness.events import DAY, HOUR, START, event, follow, label, lines_of, post, profile

KNOWN = label(0, "bot", "bot")
APPROACH = follow(10, "bot", "ann")


@pytest.fixture(scope="module")
def model():
    """It alerts on nobody, so that only verdicts make bots."""
    starter = Model.load()
    return Model(starter.weights, Card(name="blind", threshold=2.0, shape=starter.card.shape))


@pytest.fixture
def detector(model):
    return Detector(model, "cpu")


def tick(detector, events, clock=None):
    """Returns the alerts."""
    effects, batch = Effects(), enrich(Chunk("log", "log", lines_of(events))).batch
    detector.clock = max([detector.clock, *batch.events["at"].tolist()]) if clock is None else START + clock
    detector.apply(batch, effects)
    detector.tick(effects, exact=False)
    return effects.alerts


def people(count, seed):
    inputs = np.random.default_rng(seed).normal(1, 0.3, (count, len(INPUTS))).astype(np.float32)
    inputs[::7, INPUTS.index("anger")] = np.nan
    return inputs


def high(inputs, name="bio_length"):
    """A signal of which the prior knows nothing."""
    return inputs[:, INPUTS.index(name)] > 1.2


def taught(inputs, back, first=False, model=None):
    model = model or Susceptibility()
    outcomes = np.where(first, TargetClass.ACTIVE, np.where(back, TargetClass.REACTIVE, TargetClass.INACTIVE))
    for rows in np.array_split(np.arange(len(inputs)), 10):
        model.learn(rows, inputs[rows], outcomes[rows])
    return model


@pytest.mark.parametrize(
    ("examples", "least", "most"),
    [
        pytest.param(LEAST_EXAMPLES - 1, 0.45, 0.55, id="too few examples leave the prior"),
        pytest.param(2000, 0.95, 1.0, id="enough find it"),
    ],
)
def test_a_planted_signal(examples, least, most):
    inputs, unseen = people(examples, 0), people(2000, 1)
    assert least < roc_auc_score(high(unseen), taught(inputs, high(inputs)).follow_back(unseen)) <= most


def test_the_three_classes_are_told_apart_and_add_up():
    inputs, unseen = people(3000, 0), people(2000, 1)
    model = taught(inputs, high(inputs), first=high(inputs, "age_days"))
    chances, first = model.class_chances(unseen), high(unseen, "age_days")
    assert chances.sum(1) == pytest.approx(1)
    assert np.mean(chances.argmax(1) == np.select([first, high(unseen)], [0, 1], 2)) > 0.9
    assert roc_auc_score(first | high(unseen), model.trapped(unseen)) > 0.97
    assert model.score().class_accuracy > 0.85


def test_chances_are_calibrated():
    inputs = people(10_000, 0)
    back = np.random.default_rng(1).random(len(inputs)) < np.where(high(inputs), 0.4, 0.05)
    chances = taught(inputs[:5000], back[:5000]).follow_back(inputs[5000:])
    assert np.ptp(chances) > 0.4
    assert calibration_error(chances, back[5000:]) < 0.03


def test_it_notices_a_shift_and_recovers():
    before, after, unseen = people(3000, 0), people(800, 1), people(1000, 2)
    model = taught(before, high(before))
    assert model.score().drifts == 0
    taught(after, high(after, "age_days"), model=model)
    assert model.score().drifts >= 1
    assert roc_auc_score(high(unseen, "age_days"), model.follow_back(unseen)) > 0.9


def test_coin_tosses_leave_the_prior():
    inputs = people(3000, 0)
    model = taught(inputs, np.random.default_rng(2).random(len(inputs)) < 0.2)
    assert not model.learned
    assert np.array_equal(model.follow_back(inputs), prior_chances(inputs))


def test_labels_that_are_taken_back_are_unlearned():
    inputs, unseen = people(3000, 0), people(1000, 1)
    false = np.arange(len(inputs)) >= 1000
    model = taught(inputs, high(inputs) ^ false)
    assert roc_auc_score(high(unseen), model.follow_back(unseen)) < 0.6
    model.drop(false, relearn=True)
    assert model.score().examples == 1000
    assert roc_auc_score(high(unseen), model.follow_back(unseen)) > 0.95


def test_a_restored_model_goes_on_as_the_original_does():
    inputs, later = people(700, 0), people(300, 1)
    model, restored = taught(inputs, high(inputs)), Susceptibility()
    restored.restore({name: array.copy() for name, array in model.dump()})
    chances = [taught(later, high(later), model=each).trapped(inputs) for each in (model, restored)]
    assert np.array_equal(*chances)


@pytest.mark.parametrize("found_on", [pytest.param(0, id="known bots"), pytest.param(12, id="found later")])
def test_nothing_leaks_when_following_back_is_a_coin_toss(detector, found_on):
    """A follow-back leaves every trace that it could: a count, a post, a friend trapped, and no unfollow."""
    generator, names = np.random.default_rng(0), [f"p{number}" for number in range(600)]
    events = [profile(0, name) for name in names] + [
        label(found_on * DAY, f"bot{n}", "bot") for n in range(30)
    ]
    events += [follow(1, name, names[number ^ 1]) for number, name in enumerate(names)]
    for number, name in enumerate(names):
        following = 200
        for turn in range(3):
            at, bot = (1 + 8 * turn) * DAY + number * 60, f"bot{10 * turn + number % 10}"
            events.append(follow(at, bot, name))
            if generator.random() < 0.5:
                following += 1
                events += [follow(at + 5, name, bot), post(at + 6, name, mentions=[bot])]
                events.append(profile(at + 7, name, following=following))
            else:
                events.append(event("unfollow", at + DAY, bot, target=name))
    for day in range(29):
        tick(detector, [each for each in events if (each["at"] - START) // DAY == day], (day + 1) * DAY - 1)

    score = detector.protection.susceptibility.score()
    assert score.measured_on == 1800
    assert score.auc == pytest.approx(0.5, abs=0.04)  # Three standard errors.
    assert not score.learned
    # The traces are there: read an hour too late, the same inputs give the answer away.
    pairs = detector.contacts.pairs
    person, bot = (pairs[end].astype(np.int64) for end in ("person", "bot"))
    late, _ = detector.protection.approach_inputs(person, bot, pairs["approached_at"] + HOUR)
    assert taught(late, pairs["followed_at"] < np.inf).score().auc > 0.9


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        pytest.param("approaches", 3, id="an approach counts though it was undone"),
        pytest.param("follow_backs", 1, id="a follow-back after the moment does not"),
        pytest.param("bots_followed_first", 0, id="nor does following back count as going first"),
        pytest.param("churn", 1 / 4, id="one of four follows was undone"),
        pytest.param("friends_trapped", 1, id="a friend trapped later does not count"),
        pytest.param("friends_following_bot", 1, id="one friend follows this bot"),
        pytest.param("idle_minutes", 16, id="idle since the last follow"),
        pytest.param("bot_admirers", 1, id="one account followed the bot first"),
    ],
)
def test_history_is_read_from_before_the_approach(detector, name, expected):
    events = [KNOWN, profile(0, "ann"), *(follow(10, fan, "ann") for fan in ("one", "two", "three"))]
    events += [
        event("unfollow", 20, "two", target="ann"),
        follow(30, "ann", "one"),
        follow(2000, "ann", "three"),
    ]
    events += [follow(40, "ann", friend) for friend in ("early", "late", "dropped")]
    events += [event("unfollow", 50, "ann", target="dropped"), follow(60, "early", "bot")]
    tick(detector, [*events, follow(1000, "bot", "ann"), follow(1500, "late", "bot")])
    person, bot = (detector.store.accounts.find([account]) for account in ("ann", "bot"))
    inputs, _ = detector.protection.approach_inputs(person, bot, np.array([START + 1000.0]))
    assert plain_value(inputs, name)[0] == pytest.approx(expected, abs=1e-4)


def test_lessons_wait_out_the_period_and_follow_the_verdict(detector):
    def lessons(events, clock):
        tick(detector, events, clock)
        learner = detector.protection.susceptibility.follows_back
        return learner.count, learner.positive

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


def test_a_reader_sees_the_old_model_until_the_new_one_is_whole(monkeypatch):
    inputs = people(600, 0)
    model, seen, learn = taught(inputs, high(inputs)), set(), Learner.learn
    monkeypatch.setattr(Learner, "learn", lambda *given: seen.add(model.score().examples) or learn(*given))
    model.drop(np.arange(600) >= 400, relearn=True)
    assert (seen, model.score().examples) == ({600}, 400)
