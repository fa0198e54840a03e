"""Whom the detector scores and alerts on, and what it forgets."""

import pytest

from tests.harness.events import HOUR, event, follow, label, post, profile, write
from tests.harness.replays import (
    Crash,
    accounts,
    alerted,
    crash_before_tick,
    everything,
    on_disk,
    replay,
    replay_events,
    save_suspicious_model,
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_suspicious_model(tmp_path_factory.mktemp("model"))


HEADLINES = ("Council approves the new bridge", "Rain is due by Friday", "Harbour festival draws crowds")
NEWS = [post(1000 * i + 1, "a", text, urls=[f"https://news.example/{i}"]) for i, text in enumerate(HEADLINES)]
MASS_FOLLOWING = [follow(1 + i, "a", f"stranger{i}") for i in range(400)]


@pytest.mark.parametrize(
    ("events", "scored", "alert"),
    [
        pytest.param([follow(i, "a", f"b{i}") for i in range(3)], False, False, id="a few follows"),
        pytest.param([post(0, "a")], False, False, id="one post"),
        pytest.param([profile(0, "a"), *NEWS], True, True, id="a profile is enough"),
        pytest.param(MASS_FOLLOWING, True, True, id="so is a history"),
        pytest.param([profile(0, "a", automated=True), *NEWS], True, False, id="a declared news feed"),
        pytest.param(
            [profile(0, "a", automated=True), *MASS_FOLLOWING], True, True, id="declared, but abusive"
        ),
        pytest.param([profile(0, "a"), label(1, "a", "human")], True, False, id="judged human"),
        pytest.param([profile(0, "a"), label(1, "a", "bot")], True, False, id="already judged a bot"),
        pytest.param(
            [profile(0, "a"), event("status", 1, "a", status="suspended")], True, False, id="suspended"
        ),
        pytest.param(
            [
                profile(0, "a"),
                event("status", 1, "a", status="suspended"),
                event("status", HOUR, "a", status="active"),
            ],
            True,
            True,
            id="suspended and let back",
        ),
    ],
)
def test_who_is_scored_and_alerted_on(tmp_path, model, events, scored, alert):
    _, state = replay_events(events, tmp_path, model=model)
    assert (accounts(state)["a"]["bot_score"] is not None) == scored
    assert ("a" in alerted(state)) == alert


def test_deleted_and_erased_bytes_leave_the_state(tmp_path, model):
    secrets = {"gone-id", "gone-handle", "gone-bio", "gone-post", "regretted-text"}
    events = [
        profile(0, "gone-id", handle="gone-handle", bio="gone-bio"),
        profile(0, "stays", bio="kept-bio"),
        post(1, "gone-id", "gone-post", id="p1"),
        post(2, "stays", "regretted-text", id="p2"),
        post(3, "stays", "gone-post", id="p3", repost_of="p1", target="gone-id"),
        follow(4, "gone-id", "stays"),
        follow(5, "stays", "gone-id"),
        post(HOUR, "stays"),
        event("delete", HOUR, id="p2"),
        event("erase", HOUR, "gone-id"),
        post(2 * HOUR, "gone-id", "gone-post", id="p4"),
    ]
    file, state = write(tmp_path / "events", events), tmp_path / "state"

    def held():
        return on_disk(state, {*secrets, "kept-bio"})

    with pytest.raises(Crash):
        replay([file], state, model=model, every=1, prepare=crash_before_tick(2))
    assert "gone-id" in alerted(state)
    assert held() == {*secrets, "kept-bio"}
    replay([file], state, model=model, every=1)
    assert held() == {"kept-bio"}


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        pytest.param([event("tick", 0), event("tick", 2)], {"events": 0, "accounts": 0}, id="only ticks"),
        pytest.param(
            [follow(None, "a", f"b{i}") for i in range(20)],
            {"follows": 20, "accounts": 21},
            id="only undated follows",
        ),
        pytest.param(
            [event("delete", 0, "a", id="p1"), event("delete", 1, id="p2")],
            {"deletes": 2, "accounts": 0},
            id="only deletes",
        ),
        pytest.param([event("erase", 0, "a")], {"erasures": 1, "accounts": 0}, id="only an erasure"),
        pytest.param([post(0, "a")], {"posts": 1, "accounts": 1}, id="one event"),
    ],
)
def test_sparse_inputs_replay_resume_and_export(tmp_path, model, events, expected):
    for _ in range(2):
        totals, state = replay_events(events, tmp_path, model=model)
        assert {name: totals[name] for name in expected} == expected
    assert len(everything(state)["features"]) == expected["accounts"]
