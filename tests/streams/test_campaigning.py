from random import Random

import numpy as np
import pytest

from benchmarks.planted.rings import (
    DEEDS,
    Ring,
    act,
    batch_of,
    fan_club,
    in_order,
    starter_pack,
    viral_posts,
    words,
)
from benchmarks.planted.stage import Stage, between_ticks
from graphstore.batch import key_of
from graphstore.snapshot import load, save
from models.campaigns import waves
from tests.harness.events import DAY, HOUR, START, event

PEOPLE = [f"person-{number}" for number in range(500)]
RING = Ring("ring")


def chatter(rng, **fields):
    """Everyone posts something of their own, four times in a day."""
    return [
        act(rng, "text", START + rng.uniform(0, DAY), person, f"{person}/{number}") | fields
        for person in PEOPLE
        for number in range(4)
    ]


def rounds(ring, start=0, seconds=DAY):
    return ring.events(Random(f"{ring}{start}"), START + start, seconds)


def together(accounts, name, start, count=6):
    rng = Random(name)
    return [
        act(rng, "repost", START + start + number * HOUR + rng.uniform(0, 20), account, f"{name}/{number}")
        for number in range(count)
        for account in accounts
    ]


def played(events, every=HOUR):
    stage = Stage()
    stage.play([batch_of(in_order(events))], every)
    return stage


def members(stage):
    return sorted(sorted(campaign.accounts) for campaign in stage.campaigning.current())


@pytest.mark.parametrize(
    "ring",
    [
        *(pytest.param(Ring("ring", deed), id=deed) for deed in DEEDS),
        pytest.param(Ring("ring", size=10, rounds=4), id="small, with four joint actions"),
        pytest.param(Ring("ring", size=500, rounds=4), id="large"),
        pytest.param(Ring("ring", window=900), id="slow"),
        pytest.param(Ring("ring", window=0), id="all at one instant"),
        pytest.param(Ring("ring", size=40, rounds=16, turnout=0.5), id="half take part each time"),
    ],
)
def test_a_ring_is_one_campaign(ring):
    assert members(played(chatter(Random(1)) + rounds(ring))) == [sorted(ring.members)]


def feeds(rng):
    names = [f"feed-{number}" for number in range(10)]
    return [event("profile", 0, name, automated=True) for name in names] + [
        act(rng, "link", START + story * HOUR + rng.uniform(0, 60), name, f"story/{story}")
        for story in range(10)
        for name in names
    ]


def on_the_hour(rng, **fields):
    return [
        act(rng, "text", START + hour * HOUR + rng.uniform(0, 30), person, words(rng, 1)[0]) | fields
        for hour in range(8)
        for person in PEOPLE[:30]
    ]


LOOK_ALIKES = {
    "viral posts": lambda rng: viral_posts(rng, PEOPLE, START, DAY),
    "an eager fan club": lambda rng: fan_club(rng, "fans", START, DAY, fans=60, delay=300),
    "a slow fan club": lambda rng: fan_club(rng, "fans", START, DAY, fans=60, delay=HOUR),
    "a starter pack": lambda rng: starter_pack(rng, "pack", START, DAY),
    "declared feeds of one wire": feeds,
    "two joint actions": lambda rng: rounds(Ring("ring", size=50, rounds=2)),
    "empty texts and links": lambda rng: on_the_hour(rng, text="", urls=[""]),
    "placeholders": lambda rng: on_the_hour(rng, text="[deleted]", urls=["n/a"]),
    "a trending tag": lambda rng: on_the_hour(rng, text="#final tonight"),
    "a link in every post": lambda rng: chatter(Random(2), urls=["https://example.com/"]),
}


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_is_none(name):
    assert members(played(chatter(Random(1)) + LOOK_ALIKES[name](Random(3)))) == []


def test_undated_follows_never_coincide():
    stage = Stage()
    stage.play([batch_of([each | {"at": None} for each in rounds(Ring("ring", "follow"))])])
    assert members(stage) == []


def test_two_rings_that_meet_twice_stay_apart():
    other = Ring("other")
    events = rounds(RING) + rounds(other) + together(RING.members + other.members, "both", DAY, count=2)
    for every in HOUR, 100 * DAY:
        assert members(played(events, every)) == [sorted(other.members), sorted(RING.members)]


def test_a_campaign_says_what_its_members_share():
    (campaign,) = played(rounds(RING)).campaigning.current()
    assert campaign.signals == {"co_repost": 6}
    assert [(each.signal, each.members, each.post, each.target) for each in campaign.shared] == [
        ("co_repost", 12, key_of(f"ring/{number}"), f"by-ring/{number}") for number in range(6)
    ]
    assert campaign.first_at == campaign.shared[0].at
    assert campaign.last_at == pytest.approx(campaign.shared[-1].at + campaign.shared[-1].seconds, abs=1e-3)
    assert {end for tie in campaign.ties for end in tie[:2]} == set(range(12))
    assert {weight for _, _, weight in campaign.ties} == {6}


def test_sign_ups_and_bot_scores_are_counted():
    profiles = [event("profile", 0, name, created_at=START - DAY) for name in RING.members[:8]]
    stage = played(profiles + rounds(RING))
    scores = np.zeros(len(stage.store.accounts))
    scores[stage.store.accounts.find(RING.members[:3])] = 0.9
    stage.step(batch_of([]), last=True, scores=scores)
    assert stage.reports[-1].signals == {"co_repost": 6, "signup_burst": 8, "bot_scores": 3}


def test_a_campaign_keeps_its_id_as_it_grows():
    larger = [*RING.members, "late-1", "late-2", "late-3"]
    stage = played(rounds(RING) + together(larger, "later", DAY))
    assert len({report.id for report in stage.reports}) == 1
    assert len(stage.reports[0].accounts) == 12
    assert members(stage) == [sorted(larger)]


def test_the_elder_absorbs_the_younger():
    other = Ring("other")
    stage = played(
        rounds(RING) + rounds(other, DAY) + together(RING.members + other.members, "both", 2 * DAY)
    )
    elder, younger = dict.fromkeys(report.id for report in stage.reports)
    (merged,) = stage.campaigning.current()
    assert (merged.id, merged.absorbed, len(merged.accounts)) == (elder, [younger], 24)


def test_a_human_verdict_bars_joining_but_removes_nobody():
    verdicts = [event("label", 0, "ring-0", label="human"), event("label", DAY, "ring-1", label="human")]
    assert members(played(verdicts + rounds(RING))) == [sorted(RING.members[1:])]


def test_the_erased_leave_and_the_last_few_dissolve():
    stage = played(rounds(RING))
    stage.step(batch_of([event("erase", DAY, "ring-0"), event("erase", DAY, "by-ring/0")]))
    for report in stage.reports[-1], *stage.play([batch_of([])]):
        assert sorted(report.accounts) == sorted(RING.members[1:])
        assert report.shared[0].target is None
    assert not any(b"ring-" in array.tobytes() for _, array in stage.campaigning.dump())
    stage.step(batch_of([event("erase", DAY, name) for name in RING.members[2:]]), last=True)
    assert (stage.dissolved, members(stage)) == ([report.id], [])


def test_ticks_order_and_repeats_change_nothing():
    events = chatter(Random(1))[:300] + rounds(RING) + rounds(Ring("other", "link", size=30))

    def gist(stage):
        return {each.id: (sorted(each.accounts), each.signals) for each in stage.campaigning.current()}

    shuffled = Stage()
    shuffled.play([batch_of(Random(1).sample(events * 2, 2 * len(events)))])
    assert gist(played(events, every=2)) == gist(played(events)) == gist(shuffled)


def test_a_restored_stage_reports_the_same(tmp_path):
    batch = batch_of(in_order(rounds(RING) + rounds(Ring("other", "near_text"))))
    steady, restored = Stage(), Stage()
    for part in [*between_ticks(batch, HOUR), batch.cut(0, 0)]:
        for stage in steady, restored:
            stage.step(part, last=not len(part))
        save(restored.campaigning, tmp_path / "state.arrays")
        restored.campaigning = type(restored.campaigning)(restored.store)
        load(restored.campaigning, tmp_path / "state.arrays")
    assert restored.reports == steady.reports != []


def test_nothing_is_reported_twice():
    stage = played(rounds(RING))
    assert stage.campaigning.tick(stage.clock + DAY, np.empty(0), 0.5, last=True) == ([], [])


def test_old_actions_go_and_their_campaign_stays():
    stage = played(rounds(RING) + rounds(Ring("other"), 50 * DAY))
    assert len(stage.campaigning.waves.actions) == 72
    assert [campaign.signals for campaign in stage.campaigning.current()] == [{"co_repost": 6}] * 2


def test_the_log_is_capped(monkeypatch):
    monkeypatch.setattr(waves, "MOST_ACTIONS", 1500)
    stage = played(chatter(Random(1)) + rounds(RING, 22 * HOUR, HOUR))
    assert len(stage.campaigning.waves.actions) <= 1500
    assert members(stage) == [sorted(RING.members)]
