"""The cap on accounts: whom it evicts, and what it leaves unchanged."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from math import inf

import numpy as np
import pytest

from graphstore.errors import LurewatchError
from graphstore.forgetting import Horizon, Horizons, Renumbering
from lurewatch import run
from models.horfbot.model import Model
from streams import retention
from streams.chunks import Chunk
from streams.detecting.detector import Detector
from streams.detecting.effects import Effects
from streams.detecting.viewing import DetectorView
from streams.enrich import enrich
from streams.reading.recordings import Recordings
from streams.retention import Retention
from streams.workers import enrich_workers
from tests.harness.events import DAY, HOUR, event, follow, label, lines_of, post, profile, write
from tests.harness.replays import (
    Crash,
    crash_before_tick,
    everything,
    exported,
    save_suspicious_model,
    simulated_lines,
)
from tests.harness.rings import crowd, in_order, ring
from tests.streams.test_viewing import read_everything

RING = [f"member{number}" for number in range(8)]
ENDLESS = Horizon(-inf, 0, 10**9)


@pytest.fixture(scope="module")
def suspicious(tmp_path_factory):
    return save_suspicious_model(tmp_path_factory.mktemp("model"))


def detector_with(model=None, **bounds):
    return Detector(Model.load(model) if model else Model.load(), "cpu", Retention(**bounds))


def tick(detector, events, exact=False):
    effects, batch = Effects(), enrich(Chunk("log", "log", lines_of(events))).batch
    detector.clock = max([detector.clock, *batch.events["at"].tolist()])
    detector.apply(batch, effects)
    detector.tick(effects, exact=exact)
    return effects


def held(detector):
    return set(detector.store.accounts.names)


def strangers(at, count):
    return [post(at + number, f"stranger{at}-{number}") for number in range(count)]


def replay_capped(file, state, cap, model=None, read_size=run.READ_SIZE, prepare=lambda pipeline: None):
    recordings = Recordings([str(file)], lambda path, reason: None)
    with (
        enrich_workers(0) as workers,
        run.open_pipeline(state, model, "cpu", 5, max_accounts=cap) as pipeline,
    ):
        prepare(pipeline)
        run.play(pipeline, recordings, workers, read_size=read_size)
        return pipeline.detector


@pytest.mark.parametrize(
    ("early", "later", "stays"),
    [
        pytest.param([], [], False, id="idle"),
        pytest.param([], [post(2 * DAY, "old")], True, id="active again"),
        pytest.param([], [follow(2 * DAY, "fan", "old")], True, id="followed"),
        pytest.param([], [follow(None, "fan", "old")], True, id="followed in an undated import"),
        pytest.param([], [post(2 * DAY, "fan", mentions=["old"])], True, id="mentioned"),
        pytest.param([profile(0, "old")], [], True, id="alerted on"),
        pytest.param([profile(0, "old")], [post(9 * DAY, "clock")], False, id="alerted on too long ago"),
        pytest.param(
            [label(0, "old", "human")], [post(9 * DAY, "clock")], True, id="judged, however long ago"
        ),
    ],
)
def test_the_longest_idle_go_first_unless_under_review(suspicious, early, later, stays):
    detector = detector_with(suspicious, max_accounts=20, days=5)
    tick(detector, [post(0, "old"), *early])
    tick(detector, strangers(DAY, 15))
    tick(detector, strangers(2 * DAY, 6) + later)
    assert ("old" in held(detector)) == stays
    assert len(held(detector)) == 17
    assert detector.tally.evicted >= 5


def test_the_cap_holds_even_if_everyone_is_under_review(suspicious):
    detector = detector_with(suspicious, max_accounts=20)
    effects = tick(detector, [profile(number, f"bot{number}") for number in range(50)])
    assert len(effects.alerts) == 50
    tick(detector, strangers(HOUR, 30))
    assert sorted(name[:3] for name in held(detector)) == ["bot"] * 10 + ["str"] * 7
    assert detector.tally.evicted == 63


def test_a_campaign_is_kept_while_it_is_recent_and_then_let_go_without_being_dissolved():
    detector = detector_with(max_accounts=100, days=5)
    (campaign,) = tick(detector, in_order(ring(RING), crowd())).campaigns
    tick(detector, strangers(2 * DAY, 200))
    assert detector.campaigning.current() == [campaign]
    effects = [tick(detector, strangers(day * DAY, 200)) for day in (9, 10)]
    assert held(detector).isdisjoint(RING)
    assert not detector.campaigning.current()
    assert not any(each.dissolved for each in effects)


def test_renumbering_changes_no_result():
    lines = list(simulated_lines())
    ringed = in_order(ring(RING), [follow(2, RING[0], "ann"), profile(0, "ann"), label(3, RING[0], "bot")])
    loners = [profile(0, f"loner{number}", followers=None) for number in range(30)]

    def results(renumbered):
        detector = detector_with()
        tick(detector, loners + ringed[:-8] + lines[:2500])
        tick(detector, [event("tick", 8 * DAY)])
        assert len(detector.protection.susceptibility.examples)
        assert detector.campaigning.current()
        names = list(detector.store.accounts.names)
        stays = np.array([name is not None and not name.startswith("loner") for name in names])
        if renumbered:
            detector.keep(Renumbering(stays), Horizons(ENDLESS, ENDLESS))
        effects = tick(detector, ringed[-8:] + lines[2500:], exact=True)
        view, names = DetectorView(lambda: detector, lambda: True), np.array(names)[stays].tolist()
        rows, contacts = detector.store.accounts.find(names), detector.contacts
        taught = contacts.index.keys[detector.protection.susceptibility.examples["pair"]]
        return (
            [detector.findings[name][rows] for name in ("bot_score", "susceptibility", "bot_alert")],
            [detector.features.values[rows], contacts.classes(detector.clock)[rows], taught],
            detector.suspicion.table["history"][rows],
            [alert.id for alert in effects.alerts],
            [view.posts(name, 200) for name in names],
            detector.campaigning.current(),
        )

    (scores, *rest), (plain_scores, *plain_rest) = results(True), results(False)
    np.testing.assert_allclose(scores, plain_scores, atol=1e-3)  # Rows fall into other blocks.
    np.testing.assert_equal(rest, plain_rest)


def test_under_the_floor_nothing_expires_and_past_it_the_rows_level_off(monkeypatch):
    monkeypatch.setattr(retention, "_SMALLEST_FLOOR", 100)
    detector, sizes = detector_with(max_accounts=10, days=1), []
    for year in range(30):
        at = (year - 30) * 365 * DAY
        tick(detector, [post(at + number, f"a{number % 2}", mentions=["b"]) for number in range(20)])
        sizes.append(detector.store.size)
        if year == 4:
            assert len(detector.store.posts.content) == len(detector.store.seen) == 100
    assert max(sizes[15:]) <= max(sizes[:15])


def test_read_size_a_crash_and_a_reader_change_nothing_under_a_cap(tmp_path):
    file, cap = write(tmp_path / "events", simulated_lines()), 120
    detector = replay_capped(file, tmp_path / "plain", cap)
    expected = everything(tmp_path / "plain")
    assert detector.tally.evicted > 200
    assert len(expected["accounts"]) <= cap
    assert len(expected["alerts"]) > 10

    with pytest.raises(Crash):
        replay_capped(file, tmp_path / "crashed", cap, read_size=20_000, prepare=crash_before_tick(19))
    assert replay_capped(file, tmp_path / "crashed", cap).tally.evicted == detector.tally.evicted
    assert everything(tmp_path / "crashed") == expected

    done, readers, interval = threading.Event(), [], sys.getswitchinterval()

    def read(detector):
        view, seen = DetectorView(lambda: detector, lambda: True), set()
        while not done.wait(0.02):
            read_everything(view, expected["accounts"][0]["account"])
            seen.add(detector.tally.evicted)
        return seen

    with ThreadPoolExecutor(1) as pool:
        sys.setswitchinterval(1e-4)
        try:
            replay_capped(
                file,
                tmp_path / "read",
                cap,
                prepare=lambda pipeline: readers.append(pool.submit(read, pipeline.detector)),
            )
        finally:
            done.set()
            sys.setswitchinterval(interval)
    assert len(readers[0].result()) > 1
    assert everything(tmp_path / "read") == expected


def test_an_evicted_account_returns_afresh_and_an_erased_one_not_at_all(tmp_path, suspicious):
    events = [profile(0, "back"), post(1, "back"), profile(2, "gone"), event("erase", 3, "gone")]
    events += [profile(hour * HOUR + at, f"bot{hour}-{at}") for hour in (1, 2) for at in range(12)]
    events += [profile(4 * HOUR, "back"), profile(4 * HOUR, "gone")]
    detector = replay_capped(write(tmp_path / "events", events), tmp_path / "state", 10, suspicious)
    assert "gone" not in held(detector)
    assert detector.store.accounts.table["events"][detector.store.accounts.find(["back"])].tolist() == [1]
    alerted = [alert["accounts"][0] for alert in exported(tmp_path / "state", "alerts")]
    assert (alerted.count("back"), alerted.count("gone")) == (1, 0)


@pytest.mark.parametrize("bounds", [{"max_accounts": 0}, {"days": 0}, {"days": float("nan")}])
def test_a_retention_of_nothing_is_refused(bounds):
    with pytest.raises(LurewatchError):
        Retention(**bounds)
