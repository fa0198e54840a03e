import pytest
from msgspec.structs import replace

from models.horfbot.model import Model
from models.horfbot.schedule import SWEEP_TICKS
from streams.detecting.detector import Detector
from streams.detecting.effects import Effects
from tests.references.sequences import batch_of, event

PROFILE = event("profile", 0, "a", followers=3, following=900, posts=40)
FOLLOWED = event("follow", 10, "b", target="a")


def alerts_after(detector, events, **tick):
    effects = Effects()
    detector.apply(batch_of(events), effects)
    detector.tick(effects, **{"exact": False} | tick)
    return [alert.accounts[0] for alert in effects.alerts]


def passing_by(odds, earlier=(PROFILE,), later=(FOLLOWED,)):
    """It has had the `earlier` events. The `later` give `a` so many times the threshold's odds."""
    starter = Model.load()
    blind = Model(starter.weights, replace(starter.card, threshold=2.0))
    ahead, detector = Detector(blind, "cpu"), Detector(blind, "cpu")
    alerts_after(ahead, [*earlier, *later], exact=True)
    alerts_after(detector, list(earlier))
    score = float(ahead.scorer.scores[0])
    detector.witness.take_bounds(score / (score + odds * (1 - score)), starter.card.shape.neighbours)
    return detector


@pytest.mark.parametrize(
    ("odds", "tick", "at_once"),
    [
        pytest.param(3, {}, True, id="a clear pass"),
        pytest.param(1.3, {}, False, id="a narrow one"),
        pytest.param(1.3, {"exact": True}, True, id="a narrow one at the end of a replay"),
        pytest.param(1.3, {"anew": True}, True, id="a narrow one under a new policy"),
    ],
)
def test_between_routine_turns_only_a_clear_pass_alerts_and_the_rest_wait_for_one(odds, tick, at_once):
    detector = passing_by(odds)
    assert alerts_after(detector, [FOLLOWED], **tick) == ["a"] * at_once
    later = [name for _ in range(SWEEP_TICKS) for name in alerts_after(detector, [])]
    assert later == ["a"] * (not at_once)


def test_a_first_score_alerts_at_a_narrow_pass():
    assert alerts_after(passing_by(1.3, [], [PROFILE]), [PROFILE]) == ["a"]


def test_a_score_that_has_just_risen_to_a_narrow_pass_alerts_only_at_its_next_routine_turn():
    modest = event("profile", -10, "a", followers=400, following=300, posts=4000)
    detector = passing_by(1.3, [modest], [PROFILE])
    assert detector.scorer.scores[0] < detector.witness.threshold
    assert alerts_after(detector, [PROFILE]) == []
    assert detector.scorer.table["routine"][0]
    assert detector.scorer.scores[0] > detector.witness.threshold
    assert [name for _ in range(SWEEP_TICKS) for name in alerts_after(detector, [])] == ["a"]
