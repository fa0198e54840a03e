import threading
from functools import partial

import pytest
from fastapi.testclient import TestClient

from lurewatch.notifying import notifying
from lurewatch.settings import Settings
from monitoring.cases import Cases
from monitoring.database import Database
from monitoring.errors import MonitoringError
from monitoring.sinks import SinkReading
from tests.harness import processes
from tests.harness.alertmanager import Receiver, alertmanager
from tests.monitoring.fakes import FakeGraph, make_alert, make_app, make_campaign, make_desk

CONSOLE = "http://127.0.0.1:8460"
wait_until = partial(processes.wait_until, patience=60)


@pytest.fixture
def database(tmp_path):
    with Database(tmp_path / "cases.sqlite") as opened:
        yield opened


def test_with_nothing_configured_nothing_starts(database, tmp_path):
    threads = set(threading.enumerate())
    with notifying(database, Settings(), [], CONSOLE) as notifiers:
        notifiers.wake()
        assert notifiers.readings() == {}
        assert set(threading.enumerate()) <= threads
    assert not list(tmp_path.glob("*.lock"))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        pytest.param({"webhook_url": "http://127.0.0.1/hunter2"}, "needs a webhook_secret", id="no secret"),
        pytest.param({"webhook_url": "ftp://127.0.0.1/hunter2"}, "webhook_url must", id="another scheme"),
        pytest.param({"webhook_url": "http:///hunter2"}, "webhook_url must", id="no host"),
        pytest.param({"webhook_url": "http://127.0.0.1:hunter2/"}, "webhook_url must", id="no port"),
        pytest.param({"webhook_url": "http://127.0.0.1:99999/"}, "webhook_url must", id="too high a port"),
        pytest.param(
            {"webhook_url": "http://127.0.0.1", "webhook_secret": "whsec_!"}, "base64", id="a garbled secret"
        ),
        pytest.param(
            {"alertmanager_url": "http://127.0.0.1:1,127.0.0.1:2"},
            "alertmanager_url must",
            id="one bad member",
        ),
        pytest.param(
            {"alertmanager_url": "http://127.0.0.1:1", "console_url": "javascript:1"},
            "console_url must",
            id="a console that is no web page",
        ),
    ],
)
def test_a_bad_setting_is_an_error_that_quotes_no_secret(database, values, message):
    with (
        pytest.raises(MonitoringError, match=message) as raised,
        notifying(database, Settings(**values), [], None),
    ):
        pass
    assert "hunter2" not in str(raised.value)


def test_an_exit_drains_every_kind_of_sink_even_without_a_state_folder():
    class Topic:
        name = "kafka:alerts"

        def deliver(self, notices, *, maybe_sent):
            pass

    with Database(None) as database, Receiver() as hook, Receiver() as cluster:
        settings = Settings(
            webhook_url=hook.url,
            webhook_secret="secret",
            alertmanager_url=f"{cluster.url}/one, {cluster.url}/two/",
            console_url="https://console.test/lurewatch/",
        )
        with notifying(database, settings, [Topic()], CONSOLE) as notifiers:
            Cases(database).add(map(make_alert, "ab"))
        assert notifiers.readings() == {
            "kafka": SinkReading(pending=0, sent=2, failures=0),
            "webhook": SinkReading(pending=0, sent=2, failures=0),
            "alertmanager": SinkReading(pending=0, sent=4, failures=0),
        }
    assert {request.path for request in cluster.accepted} == {"/one/api/v2/alerts", "/two/api/v2/alerts"}
    assert b'"https://console.test/lurewatch/account?id=a"' in cluster.accepted[0].body


def test_a_campaign_passes_through_a_real_alertmanager_and_resolves(database, tmp_path):
    graph, cases = FakeGraph(), Cases(database)
    for account in "abcz":
        graph.add(account)
    desk = make_desk(database, graph)
    with alertmanager(tmp_path / "alertmanager") as manager, Receiver(lambda request: 503) as ailing:
        heard = manager.receiver.alerts
        settings = Settings(alertmanager_url=f"{ailing.url},{manager.url}")
        with notifying(database, settings, [], CONSOLE) as notifiers:
            cases.put_campaigns([make_campaign("c1", "abc")], at=60.0, model="m1")
            cases.add(map(make_alert, "abcz"))
            notifiers.wake()
            firing = wait_until(lambda: heard("firing", kind="campaign"))[0]
            bots = wait_until(lambda: heard("firing", kind="bot"))
            assert [alert["annotations"]["account"] for alert in bots] == ["z"]
            assert firing["generatorURL"] == f"{CONSOLE}/campaign?id=c1"
            with TestClient(make_app(database, desk), base_url=CONSOLE) as console:
                assert console.get(firing["generatorURL"]).status_code == 200
                assert console.get(bots[0]["generatorURL"]).status_code == 200

            verdict = desk.judge("bot", campaign="c1")
            notifiers.wake()
            (resolved,) = wait_until(lambda: heard("resolved", case="c1"))
            assert resolved["annotations"]["status"] == "confirmed"

            desk.undo(verdict.id)
            notifiers.wake()
            wait_until(lambda: heard(case="c1")[-1]["status"] == "firing")
            ailing.answer = lambda request: 200

        cases.erase("z")
        with notifying(database, settings, [], CONSOLE):
            (erased,) = wait_until(lambda: heard("resolved", kind="bot"))
        assert erased["annotations"] == {"summary": "The case is gone", "status": "removed"}
        assert [alert["labels"]["case"] for alert in manager.active()] == ["c1"]
    assert [alert["status"] for alert in heard(case="c1")] == ["firing", "resolved", "firing"]
