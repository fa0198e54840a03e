import json

import pytest
from msgspec.structs import replace

from monitoring.budget import USUAL_BUDGET, Budget
from monitoring.notifying.alertmanager import RESEND_RESOLVED_SECONDS, RESEND_SECONDS, Announcer
from monitoring.notifying.announcements import LIFETIME_SECONDS, MOST_FIRING
from monitoring.records import Associate, Overtaken
from monitoring.sinks import DeliveryError
from monitoring.tables import iso
from tests.monitoring.fakes import make_alert, make_campaign

START = 1_800_000_000.0


class Line:
    """An announcer with a clock that is moved by hand, and what it posts."""

    host = "am"

    def __init__(self, database, daily_budget=USUAL_BUDGET):
        self.now = START
        self.down = False
        self.alerts = []
        self._options = {"member": 1, "console_url": "https://x.test/", "daily_budget": daily_budget}
        self._database = database
        self.restart()

    def restart(self):
        self.announcer = Announcer(self._database, self, now=lambda: self.now, **self._options)

    def post(self, body):
        if self.down:
            raise DeliveryError("down")
        self.alerts += json.loads(body)

    def step(self, seconds=1):
        """Whether each case that is sent fires."""
        self.now += seconds
        self.alerts = []
        self.announcer.step()
        return {alert["labels"]["case"]: alert["endsAt"] > iso(self.now) for alert in self.alerts}


@pytest.fixture
def line(database):
    return Line(database)


def put(cases, *campaigns):
    cases.put_campaigns(campaigns, at=60.0, model="m1")


def case(account):
    return make_alert(account).id


def test_what_an_alert_holds(cases, line):
    account = "a/b?&#é"
    cases.add([make_alert(account, evidence={"handle": "<!channel>{{ . }}\x1b\n"}, reasons=("one", "two"))])
    line.step(0)
    assert line.alerts == [
        {
            "labels": {
                "alertname": "LurewatchCase",
                "kind": "bot",
                "case": case(account),
                "severity": "info",
            },
            "annotations": {
                "summary": "An account is likely a bot",
                "reasons": "one\ntwo",
                "status": "open",
                "score": "0.900",
                "account": account,
                "handle": "<!channel>{{ . }}��",
            },
            "startsAt": iso(START),
            "endsAt": iso(START + LIFETIME_SECONDS),
            "generatorURL": "https://x.test/account?id=a%2Fb%3F%26%23%C3%A9",
        }
    ]


def test_an_associate_fires_with_its_reasons_and_no_score(cases, line):
    cases.put_associates([Associate("a", None, 0.8, ["works with 3 confirmed bots"])], at=60.0)
    line.step()
    (alert,) = line.alerts
    assert alert["annotations"]["reasons"] == "works with 3 confirmed bots"
    assert "score" not in alert["annotations"]


def test_an_open_case_is_resent_at_intervals_as_the_same_alert(cases, line):
    cases.add([make_alert("a")])
    line.step()
    (first,) = line.alerts
    cases.rescore("bot", {"a": 0.95})
    assert line.step() == {}
    assert line.step(RESEND_SECONDS) == {case("a"): True}
    assert line.alerts[0]["annotations"]["score"] == "0.950"
    line.restart()
    line.step()
    assert [(a["labels"], a["startsAt"]) for a in line.alerts] == [(first["labels"], first["startsAt"])]


@pytest.mark.parametrize("while_down", [False, True])
@pytest.mark.parametrize(
    ("end", "status"),
    [
        pytest.param(lambda cases: cases.settle({"a": "bot"}), "confirmed", id="confirmed"),
        pytest.param(lambda cases: cases.settle({"a": "human"}), "dismissed", id="dismissed"),
        pytest.param(lambda cases: put(cases, make_campaign("c1", "ab")), "folded", id="folded"),
        pytest.param(lambda cases: cases.hide("a"), "hidden", id="hidden"),
        pytest.param(lambda cases: cases.erase("a"), "removed", id="erased"),
    ],
)
def test_a_case_that_ends_is_resolved(cases, line, end, status, while_down):
    cases.add([make_alert("a")])
    line.step()
    end(cases)
    if while_down:
        line.restart()
    assert line.step()[case("a")] is False
    (alert,) = [alert for alert in line.alerts if alert["labels"]["kind"] == "bot"]
    assert alert["annotations"]["status"] == status


def test_an_erased_account_leaves_no_byte(database, path, cases, line):
    cases.add([make_alert("forget-me", evidence={"handle": "forget-me-too"})])
    line.step()
    cases.erase(["forget-me"])
    database.scrub()
    assert not any(b"forget-me" in file.read_bytes() for file in path.parent.iterdir())
    assert line.step() == {case("forget-me"): False}
    assert "forget-me" not in json.dumps(line.alerts)


def test_an_erasure_replaces_the_text_of_an_alert_that_was_resolved_before(cases, line):
    cases.add([make_alert("forget-me")])
    line.step()
    cases.settle({"forget-me": "human"})
    line.step()
    assert line.step(2 * RESEND_RESOLVED_SECONDS) == {}
    cases.erase(["forget-me"])
    assert line.step() == {case("forget-me"): False}
    assert "forget-me" not in json.dumps(line.alerts)
    assert line.step(RESEND_SECONDS) == {}


def test_a_resolved_alert_is_resent_for_a_while_and_then_forgotten(database, cases, line):
    cases.add([make_alert("a")])
    line.step()
    cases.hide("a")
    line.step()
    assert line.step(RESEND_SECONDS) == {case("a"): False}
    assert line.step(RESEND_RESOLVED_SECONDS) == {}
    line.step(LIFETIME_SECONDS)
    assert database.read("SELECT * FROM announcements") == []


def test_a_resolution_outlasts_an_outage(cases, line):
    cases.add([make_alert("a")])
    line.step()
    cases.hide("a")
    line.down = True
    with pytest.raises(DeliveryError):
        line.step()
    assert line.announcer.pending() == 1
    line.down = False
    assert line.step(2 * RESEND_RESOLVED_SECONDS) == {case("a"): False}
    assert (line.announcer.pending(), line.announcer.sent) == (0, 2)


def test_a_clock_that_steps_back_ends_no_alert_before_its_start(cases, line):
    cases.add([make_alert("a")])
    line.step()
    cases.hide("a")
    line.step(-100)
    assert line.alerts[0]["endsAt"] == line.alerts[0]["startsAt"]


def test_members_fold_into_their_campaign_and_an_absorbed_one_resolves(cases, line):
    cases.add(map(make_alert, "ab"))
    put(cases, make_campaign("c1", "ab"))
    assert line.step() == {"c1": True}
    put(cases, make_campaign("c2", "abcd", absorbed=["c1"]))
    assert line.step() == {"c1": False, "c2": True}


def test_a_flood_is_capped_leaves_room_for_a_campaign_and_does_not_flap(cases, line):
    cases.add(make_alert(f"n{number}", score=0.9 - number / 1e4, day=number % 3) for number in range(500))
    assert line.step() == {case(f"n{number}"): True for number in range(MOST_FIRING)}
    cases.add([make_alert("best", score=0.99)])
    put(cases, make_campaign("c1", "ab"))
    assert line.step() == {"c1": True}
    cases.settle({"n0": "bot"})
    assert line.step() == {case("n0"): False, case("best"): True}


def test_a_case_that_waits_for_the_daily_budget_does_not_fire(database, cases):
    cases.add([make_alert("a", 0.8), make_alert("b", 0.9)])
    assert Line(database, daily_budget=Budget(1, 1, 1)).step() == {case("b"): True}


def test_a_person_at_risk_is_grouped_by_campaign_and_resolved_when_overtaken(cases, line):
    cases.add([replace(make_alert("p", kind="susceptible"), campaign="ring")])
    assert list(line.step().values()) == [True]
    labels = line.alerts[0]["labels"]
    cases.overtake([Overtaken("p", 0, "followed_back")])
    assert list(line.step().values()) == [False]
    assert (labels["campaign"], line.alerts[0]["labels"]) == ("ring", labels)
    assert line.alerts[0]["annotations"]["outcome"] == "followed_back"
