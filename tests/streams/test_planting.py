import io
import json

import pytest

from graphstore.errors import LurewatchError
from streams.events import Delete, Follow, Post, Profile, encode
from streams.formats.native import read
from streams.simulator.attack import ATTACKS, Attack
from streams.simulator.planting import Planting
from streams.simulator.survey import Sample

BEGIN = 1_560_000_000.0


def recording(seconds=180, count=300):
    events = []
    for n in range(count):
        at, account = BEGIN + seconds * n / count, f'real "{n % 100}"'
        events += [
            Profile(at, account, handle=f"h{n % 100}", followers=n),
            Post(at, account, f"p{n}", "hello"),
        ]
    return events


def plant(events, kind="spammer", block=250, **options):
    blocks = (events[first : first + block] for first in range(0, len(events), block))
    planting = Planting(Attack(kind, **options), blocks, io.BytesIO())
    return b"".join(planting.lines()).splitlines(keepends=True), list(planting.truth())


def planted(lines):
    return [read(line)[0] for line in lines if json.loads(line).get("simulated")]


@pytest.mark.parametrize("seconds", [pytest.param(60, id="a minute"), pytest.param(3e6, id="a month")])
@pytest.mark.parametrize("kind", ATTACKS)
def test_a_crew_acts_on_what_is_real_and_changes_none_of_it(kind, seconds):
    real = recording(seconds)
    lines, truth = plant(real, kind)
    assert b"".join(line for line in lines if b'"simulated"' not in line) == encode(real)
    crew, accounts = {row["account"] for row in truth}, {event.account for event in real}
    assert len(crew) == 20
    assert not crew & accounts
    assert {row["kind"] for row in truth} == {kind}

    opening, *attack = planted(lines)
    assert read(lines[0])[0] == opening
    assert {event.account for event in attack} == crew
    assert len(attack) > 200
    assert all(BEGIN <= event.at <= real[-1].at for event in attack)
    times = [read(line)[0].at for line in lines[1:]]
    assert times == sorted(times)

    targets = {getattr(event, "target", None) for event in attack} - {None}
    assert targets & accounts
    assert targets <= accounts | crew
    posts = {event.id: event for event in real + attack if isinstance(event, Post)}
    for event in attack:
        for field in ("post", "repost_of", "reply_to", "quote_of"):
            if named := getattr(event, field, None):
                assert posts[named].account == event.target
                assert posts[named].at <= event.at
        if isinstance(event, Profile):
            assert event.handle
            assert event.bio is None, "it has a field that no real profile has"


def test_the_seed_alone_decides_the_bytes():
    real = recording()
    assert plant(real) == plant(real, block=7) != plant(real, seed=1)


def test_planting_again_makes_new_accounts():
    lines, first = plant(recording())
    _, second = plant([read(line)[0] for line in lines])
    assert not {row["account"] for row in first} & {row["account"] for row in second}


def test_stray_dates_do_not_stretch_the_attack():
    real = [Post(0.0, "a", "old"), Post(4e9, "a", "new"), *recording(), *[Delete(5.0, "gone")] * 2000]
    lines, _ = plant(real)
    assert all(BEGIN <= event.at <= BEGIN + 180 for event in planted(lines))
    assert len(planted(lines[:100])) == 1


def test_a_sample_stays_small_and_even():
    sample = Sample(seed=0, size=200)
    for number in range(20_000):
        sample.offer(str(number), number)
    assert 200 <= len(sample.held) <= 400
    assert 0.4 < sum(number < 10_000 for number in sample.held.values()) / len(sample.held) < 0.6


@pytest.mark.parametrize(
    ("events", "options", "cause"),
    [
        pytest.param(recording(), {"kind": "spamer"}, "did you mean `spammer`", id="a misspelt kind"),
        pytest.param(recording(), {"minutes": 60}, "2.4 minutes left", id="longer than the recording"),
        pytest.param(recording(), {"size": 0}, "size must be", id="no members"),
        pytest.param(recording(0), {}, "No time passes", id="one instant"),
        pytest.param([Follow(None, "a", "b")], {}, "no dated events", id="a list of followers"),
        pytest.param(
            [Follow(BEGIN + n, "a", str(n)) for n in range(50)],
            {"kind": "repost_ring"},
            "no posts",
            id="nothing to repost",
        ),
        pytest.param(
            [Follow(BEGIN + 60 * n, str(n), "b") for n in range(7)],
            {"kind": "sleeper", "size": 1, "actions": 1, "camouflage": 1.0},
            "found nothing to do",
            id="a crew that never acts",
        ),
    ],
)
def test_an_attack_that_cannot_fit_is_refused(events, options, cause):
    with pytest.raises(LurewatchError, match=cause):
        plant(events, **options)
