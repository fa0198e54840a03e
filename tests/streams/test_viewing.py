"""The console's view of the detector."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphstore import snapshot
from models.targets.susceptibility import Susceptibility
from streams.detecting.viewing import DetectorView
from streams.detecting.wanting import wanted_profiles
from tests.harness.events import DAY, HOUR, event, follow, label, post, profile, write
from tests.harness.replays import everything, replay, replay_events, simulated_lines


def read_everything(view, name):
    view.health()
    view.norms()
    view.at_risk(10, 0)
    for front in view.fronts():
        view.reach(front.campaign)
    for account in [name, *view.unflagged(2)[0]]:
        view.account(account)
        view.posts(account, 20)
        view.briefs([brief.account for brief in view.surroundings(account, 40).accounts])


def test_reading_from_another_thread_changes_nothing_and_raises_nothing(tmp_path):
    first = write(tmp_path / "first", simulated_lines())
    replay([first], tmp_path / "plain")
    names = [row["account"] for row in everything(tmp_path / "plain")["accounts"]]
    events = list(simulated_lines())
    for place in range(1, 10):
        events.insert(500 * place, event("erase", HOUR, names[3 * place]))
    file, done, readers = write(tmp_path / "events", events), threading.Event(), []

    def read(detector):
        view, seen = DetectorView(lambda: detector, lambda: True), []
        while not done.is_set():
            read_everything(view, names[len(seen) % 30])
            seen.append(detector.ticks)
        return set(seen)

    interval = sys.getswitchinterval()
    with ThreadPoolExecutor(1) as pool:
        sys.setswitchinterval(1e-4)
        try:
            totals = replay(
                [file], tmp_path / "read", prepare=lambda run: readers.append(pool.submit(read, run.detector))
            )
        finally:
            done.set()
            sys.setswitchinterval(interval)
    assert len(readers[0].result()) > 5
    assert totals == replay([file], tmp_path / "unread")
    assert totals["alerts"]["bot"] > 10
    assert everything(tmp_path / "read") == everything(tmp_path / "unread")


@pytest.mark.parametrize(
    ("owner", "slow"),
    [
        pytest.param(Susceptibility, "learn", id="learning"),
        pytest.param(snapshot, "write", id="a checkpoint"),
    ],
)
def test_pages_do_not_wait_for(tmp_path, monkeypatch, owner, slow):
    original, views, answered = getattr(owner, slow), [], []

    def interrupted(*arguments):
        answered.append(pages.submit(read_everything, views[0], "ann").result(timeout=120))
        return original(*arguments)

    monkeypatch.setattr(owner, slow, interrupted)
    events = [profile(0, "ann"), label(0, "bot", "bot"), follow(HOUR, "bot", "ann"), post(9 * DAY, "ann")]
    with ThreadPoolExecutor(1) as pages:
        replay_events(
            events, tmp_path, prepare=lambda run: views.append(DetectorView(lambda: run.detector, bool))
        )
    assert answered


def test_no_spot_check_or_request_for_a_profile_falls_on_an_account_that_is_gone(tmp_path):
    events = [profile(0, name) for name in ("ann", "bo", "cy")]
    events += [post(0, "cy", id="last-words"), event("status", 1, "bo", status="suspended")]
    events += [event("erase", HOUR, "cy"), event("delete", HOUR, id="last-words"), post(9 * DAY, "ann")]
    runs = []
    replay_events(events, tmp_path, prepare=runs.append)
    assert DetectorView(lambda: runs[0].detector, bool).unflagged(9) == (["ann"], 1)
    assert wanted_profiles(runs[0].detector, 9) == ["ann"]
