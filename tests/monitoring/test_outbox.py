import json
import signal
import subprocess
import sys
import threading
from functools import partial

import pytest

from monitoring.database import Database
from monitoring.notifying.courier import FEWEST_TRIES, Courier
from monitoring.notifying.notifiers import Notifiers, Pace
from monitoring.sinks import DeliveryError, SinkReading, UnwantedError
from tests.harness import processes
from tests.monitoring.fakes import make_alert, make_campaign

BRISK = Pace(poll=0.02, first_retry=0.01, longest_retry=0.02, drain=60, drain_without_progress=60)
wait_until = partial(processes.wait_until, patience=60)


class Sink:
    def __init__(self, name="kafka", error=None):
        self.name = name
        self.error = error
        self.alerts = []
        self.warnings = []

    def deliver(self, notices, *, maybe_sent):
        self.warnings.append(maybe_sent)
        if self.error:
            raise self.error
        self.alerts += [json.loads(notice.body) for notice in notices]

    @property
    def accounts(self):
        return "".join(account for alert in self.alerts for account in alert["accounts"])


def courier_to(database, sink, at_once=2):
    return Courier(database, sink, kind=sink.name, at_once=at_once)


def drain(courier):
    while courier.step():
        pass
    assert courier.pending() == 0


def put(cases, *campaigns):
    cases.put_campaigns(campaigns, at=60.0, model="m1")


@pytest.fixture
def sink():
    return Sink()


@pytest.fixture
def courier(database, sink):
    return courier_to(database, sink)


def test_alerts_leave_in_order_and_a_resumed_run_repeats_none(database, cases, sink, courier):
    cases.add(map(make_alert, "cab"))
    assert courier.pending() == 3
    drain(courier)
    cases.add(map(make_alert, "cabd"))
    drain(courier_to(database, sink))
    assert sink.accounts == "cabd"
    assert not any(sink.warnings)
    assert sink.alerts[0]["at"] == "1970-01-01T00:01:00Z"


def test_an_alert_that_was_rolled_back_is_not_sent(database, cases, courier):
    def fail_a_tick():
        with database.transaction():
            cases.add([make_alert("a")])
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        fail_a_tick()
    assert not courier.step()


def test_a_new_sink_starts_from_now_and_a_known_one_catches_up(database, cases, sink, courier):
    cases.add(map(make_alert, "ab"))
    late = Sink("late")
    courier_to(database, late)
    cases.add([make_alert("c")])
    drain(courier_to(database, late))
    drain(courier_to(database, sink))
    assert (late.accounts, sink.accounts) == ("c", "abc")


def test_erasing_the_newest_alert_does_not_hide_the_next(cases, sink, courier):
    cases.add([make_alert("a")])
    drain(courier)
    cases.erase("a")
    cases.add([make_alert("b")])
    drain(courier)
    assert sink.accounts == "ab"


def test_an_account_erased_between_tries_is_not_sent_and_leaves_no_byte(database, path, cases, sink, courier):
    cases.add([make_alert("forget-me", evidence={"handle": "forget-me-too"}), make_alert("b")])
    put(cases, make_campaign("c1", ["x", "forget-me", "y"]))
    sink.error = DeliveryError("down")
    with pytest.raises(DeliveryError):
        courier.step()
    cases.erase(["forget-me"])
    database.scrub()
    assert not any(b"forget-me" in file.read_bytes() for file in path.parent.iterdir())
    sink.error = None
    drain(courier)
    assert sink.accounts == "bxy"
    assert sink.warnings == [False, True]


def test_an_absorbed_campaign_is_not_sent(cases, sink, courier):
    put(cases, make_campaign("c1", "ab"), make_campaign("c2", "abcd", absorbed=["c1"]))
    drain(courier)
    assert [alert["id"] for alert in sink.alerts] == ["c2"]


@pytest.mark.parametrize(
    ("before", "warnings"),
    [
        pytest.param("sent", [False], id="after it was sent"),
        pytest.param("tried", [False, True], id="after a try that failed"),
        pytest.param("waiting", [False], id="before its turn"),
    ],
)
def test_a_campaign_that_dissolves_and_forms_again_is_sent_once(cases, sink, courier, before, warnings):
    put(cases, make_campaign("c1", "ab"))
    if before == "sent":
        drain(courier)
    elif before == "tried":
        sink.error = DeliveryError("down")
        with pytest.raises(DeliveryError):
            courier.step()
        sink.error = None
    cases.drop_campaigns(["c1"])
    drain(courier)
    put(cases, make_campaign("c1", "ab"))
    drain(courier)
    assert (sink.accounts, sink.warnings) == ("ab", warnings)


def test_a_campaign_that_the_state_has_forgotten_is_forgotten_here(database, cases, courier):
    put(cases, make_campaign("c1", "ab"))
    drain(courier)
    cases.drop_campaigns(["c1"])
    with database.transaction() as connection:
        connection.execute("DELETE FROM former_campaigns")
    put(cases, make_campaign("c2", "cd"))
    drain(courier)
    assert database.read("SELECT campaign FROM campaigns_tried") == [("c2",)]


def test_no_inferred_trait_leaves(cases, sink, courier):
    cases.add([make_alert("a", evidence={"features": {"anger": 0.9, "followers": 3}, "norms": {"joy": {}}})])
    drain(courier)
    assert sink.alerts[0]["evidence"] == {"features": {"followers": 3}, "norms": {}}


_CRASH = """
import os, signal, sys
from pathlib import Path
from monitoring.database import Database
from monitoring.notifying.outbox import Outbox

outbox = Outbox(Database(Path(sys.argv[1])), "kafka")
steps = int(sys.argv[2])
if steps > 0:
    parcel = outbox.take(2)
if steps > 1:
    print("ab", end="", flush=True)
if steps > 2:
    outbox.finish(parcel)
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.parametrize(
    ("steps", "received", "warnings"),
    [
        pytest.param(0, "abc", [False, False], id="before anything"),
        pytest.param(1, "abc", [True, False], id="about to send"),
        pytest.param(2, "ababc", [True, False], id="sent, but not noted"),
        pytest.param(3, "abc", [False], id="noted"),
    ],
)
def test_a_kill_loses_nothing_and_repeats_only_with_a_warning(
    path, cases, sink, courier, steps, received, warnings
):
    cases.add(map(make_alert, "abc"))
    killed = subprocess.run([sys.executable, "-c", _CRASH, path, str(steps)], capture_output=True, text=True)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    drain(courier)
    assert (killed.stdout + sink.accounts, sink.warnings) == (received, warnings)


def test_a_receiver_that_refuses_everything_gets_ever_more_tries(database, cases):
    sink = Sink(error=UnwantedError("401"))
    courier = courier_to(database, sink, at_once=1)
    cases.add(map(make_alert, "abc"))
    with Notifiers(database, [courier], BRISK):
        pass
    assert (courier.abandoned, len(sink.warnings)) == (3, 3 * FEWEST_TRIES + 1 + 2)


def test_a_stuck_or_failing_sink_holds_up_neither_the_pipeline_nor_another(database, cases, caplog):
    stuck, failing, healthy = Sink("stuck"), Sink("failing", RuntimeError("broken")), Sink("healthy")
    released = threading.Event()
    stuck.deliver = lambda notices, maybe_sent: released.wait()
    couriers = [courier_to(database, sink) for sink in (stuck, failing, healthy)]
    with Notifiers(database, couriers, BRISK) as notifiers:
        for account in "abc":
            cases.add([make_alert(account)])
            notifiers.wake()
        wait_until(lambda: notifiers.readings()["healthy"] == SinkReading(pending=0, sent=3, failures=0))
        wait_until(lambda: notifiers.readings()["failing"].failures > 1)
        assert notifiers.readings()["stuck"].pending == 3
        failing.error = None
        released.set()
    assert failing.accounts == "abc"
    assert "Cannot send to failing, and will try again: broken." in caplog.text
    assert "Stopped with" not in caplog.text


def test_an_exit_gives_up_on_a_dead_sink_and_says_so(database, cases, sink, courier, caplog):
    sink.error = DeliveryError("down", retry_after=3_600)
    with Notifiers(database, [courier], Pace(drain_without_progress=0.05)) as notifiers:
        cases.add(map(make_alert, "abc"))
        notifiers.wake()
        wait_until(lambda: notifiers.readings()["kafka"].failures)
        notifiers.wake()
    assert len(sink.warnings) == 1  # Neither a wake nor the exit overrides Retry-After.
    assert "Stopped with 3 still to send to kafka" in caplog.text


def test_one_process_sends_and_another_takes_over(database, path, cases, sink, courier):
    second = Sink()
    with Database(path) as beside:
        first = Notifiers(database, [courier], BRISK).__enter__()
        cases.add([make_alert("a")])
        wait_until(lambda: sink.alerts)
        with Notifiers(beside, [courier_to(beside, second)], BRISK):
            cases.add(map(make_alert, "bcd"))
            first.__exit__()
            cases.add([make_alert("e")])
            wait_until(lambda: second.alerts)
    assert (sink.accounts, second.accounts) == ("abcd", "e")
