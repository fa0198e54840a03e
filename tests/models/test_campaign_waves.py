from collections import Counter
from itertools import permutations
from random import Random

import numpy as np
import pytest

from benchmarks.planted.rings import act, batch_of, in_order
from benchmarks.planted.stage import Stage
from graphstore.batch import Batch, key_of
from graphstore.forgetting import Renumbering
from graphstore.index import ABSENT
from models.campaigns.actions import Actions, Signal
from models.campaigns.bursts import find_bursts
from models.campaigns.waves import Waves
from tests.harness.events import DAY, HOUR, START, post

STEADY = list(range(0, 6 * HOUR, 100))


@pytest.mark.parametrize(
    ("times", "sizes"),
    [
        pytest.param([0], [], id="alone"),
        pytest.param([0, 30], [2], id="a pair"),
        pytest.param([0, 2 * HOUR], [], id="hours apart"),
        pytest.param([0, 1, 2, DAY, DAY + 1], [3, 2], id="two spells"),
        pytest.param(STEADY, [], id="steadily popular"),
        pytest.param(
            [at // 60 * 60 for at in range(0, HOUR * 2, 10)], [], id="steady, but timed to the minute"
        ),
        pytest.param([600] * 8, [8], id="a crowd in one minute of a quiet day"),
        pytest.param(sorted(STEADY + [5030 + n for n in range(20)]), [22], id="a burst, with two bystanders"),
    ],
)
def test_bursts(times, sizes):
    _, size = find_bursts(
        np.zeros(len(times), int), np.array(times, float), np.arange(len(times), dtype="i4")
    )
    assert size[size > 0].tolist() == sizes


def test_rounds_on_one_subject_are_separate_bursts():
    at = np.array([120.0 * round + account for round in range(3) for account in range(10)])
    _, size = find_bursts(np.zeros(30, int), at, np.tile(np.arange(10, dtype="i4"), 3))
    assert size[size > 0].tolist() == [10, 10, 10]


@pytest.mark.parametrize(("deed", "signal"), [("repost", Signal.CO_REPOST), ("link", Signal.SAME_LINK)])
def test_pairs_on_quiet_subjects_are_those_of_a_plain_search(deed, signal):
    rng, events, met = Random(1), [], Counter()
    for subject in range(150):
        at, accounts = (
            START + rng.uniform(0, DAY),
            [f"a{n}" for n in rng.sample(range(40), rng.randint(1, 5))],
        )
        times = {account: at + rng.choice([0, 0, 5 * HOUR]) + rng.uniform(0, 60) for account in accounts}
        events += [act(rng, deed, when, account, str(subject)) for account, when in times.items()]
        met.update(pair for pair in permutations(times, 2) if abs(times[pair[0]] - times[pair[1]]) <= 60)
    stage = Stage()
    stage.play([batch_of(in_order(events))])
    assert stage.repeated_pairs(signal) == {pair for pair, count in met.items() if count > 1} != set()


def test_waves_do_not_depend_on_the_order_of_arrival():
    rng = Random(2)
    events = [
        act(rng, "like", START + rng.randrange(12) * 2 * HOUR + rng.expovariate(0.01), f"a{n}", str(n % 40))
        for n in range(600)
    ]

    def waves(events):
        stage, batch = Stage(), batch_of(events)
        for start in range(0, len(batch), 50):
            stage.step(batch.cut(start, start + 50), last=True)
        log = stage.campaigning.waves.actions
        joined = log["wave"] >= 0
        return set(zip(log["at"][joined], log["at"][log["wave"][joined]], strict=True))

    assert waves(events) == waves(in_order(events)) != set()


def test_a_batch_has_each_posts_own_links():
    listed = batch_of([post(0, "a", urls=["http://WWW.example.com/x/?utm_medium=y", ""]), post(1, "a")])
    others = batch_of(
        [post(2, "a", "See https://example.com/x."), post(3, "a", urls=["a.test"], repost_of="p")]
    )
    links = Batch.join([listed, others]).links
    assert [links[row].tolist() for row in range(4)] == [[key_of("example.com/x")], []] * 2


@pytest.mark.parametrize("most", [300, 450, 599], ids="at most {} actions".format)
def test_a_trimmed_log_is_as_if_it_had_held_only_its_newest_actions(most):
    generator = np.random.default_rng(most)
    subject, at = generator.integers(60, size=600).astype(np.uint64), generator.integers(40, size=600) * 900.0
    accounts, ones = generator.integers(200, size=600), np.ones(600, np.uint8)
    actions = Actions(subject, ones, at, accounts, accounts, subject)
    newest = np.sort(np.argsort(at, kind="stable")[-(2 * most // 3) :])
    trimmed, plain = Waves(), Waves()
    trimmed.add(actions, 200)
    trimmed.trim(at.max(), most)
    plain.add(Actions(*(column[newest] for column in actions)), 200)

    def content(waves):
        assert len(waves.refresh(at.max(), everything=True))
        log = waves.actions
        counts = waves.subjects["actions"][log["subject"]]
        return (
            log["at"],
            log["wave"],
            waves.index.keys[log["subject"]],
            counts,
            len(waves.index),
            waves.active,
        )

    np.testing.assert_equal(content(trimmed), content(plain))


@pytest.mark.parametrize("evicted", [0, 1], ids=["at once", "after an eviction"])
def test_a_log_that_has_wholly_expired_still_knows_its_accounts(evicted):
    subject, accounts, waves = np.ones(3, np.uint64), np.arange(3), Waves()
    waves.add(Actions(subject, np.ones(3, np.uint8), np.zeros(3), accounts, accounts, subject), 3)
    for clock in (0, 400 * DAY):
        waves.trim(clock)
    if evicted:
        waves.keep(Renumbering(accounts >= evicted))
    assert waves.accounts["head"].tolist() == [ABSENT] * (3 - evicted)
    assert not len(waves.joined_by(accounts[: 3 - evicted])[1])
