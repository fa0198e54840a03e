import math

import pytest
from msgspec.structs import replace

from monitoring.budget import Budget
from monitoring.cases import Cases
from monitoring.database import PAGE_ROWS, Database
from monitoring.errors import MonitoringError


def queued(cases, **options):
    return [case.account for case in cases.queue(**options)]


def counts(bot=0, susceptible=0):
    return {"bot": bot, "campaign": 0, "susceptible": susceptible}


def test_writing_an_alert_twice_changes_nothing(cases, alert):
    first = alert("a", evidence={"handle": "é", "votes": [0.5]})
    cases.add([first, first])
    cases.settle({"a": "human"})
    cases.add([alert("a", score=0.1)])
    assert list(cases.alerts()) == [first]
    assert (cases.counts(), cases.open_counts()) == (counts(bot=1), counts())


def test_a_second_alert_joins_the_accounts_case(cases, alert):
    cases.add([alert("a"), replace(alert("a"), id="later")])
    assert (cases.counts(), queued(cases)) == (counts(bot=2), ["a"])
    cases.erase(["a"])
    assert list(cases.alerts()) == []


def test_alerts_rank_by_kind_then_score_then_id_across_pages(cases, alert):
    added = [alert(f"a{n}", n % 2, kind) for n in range(PAGE_ROWS * 3) for kind in ("susceptible", "bot")]
    cases.add(added)
    ranked = sorted(added, key=lambda each: (each.kind, -each.score, each.id))
    assert list(cases.alerts()) == ranked
    assert list(cases.alerts("susceptible", limit=3)) == ranked[PAGE_ROWS * 3 :][:3]
    assert list(cases.alerts(limit=0)) == []


def test_rescoring_moves_the_case_and_not_the_alert(cases, alert):
    cases.add([alert("a", 0.9), alert("b", 0.8), alert("c", 0.7, "susceptible")])
    cases.rescore("bot", {"b": 0.99, "c": 0.99, "a": math.nan, "stranger": 1.0})
    assert [(case.account, case.score, case.alert.score) for case in cases.queue()] == [
        ("b", 0.99, 0.8),
        ("a", 0.9, 0.9),
        ("c", 0.7, 0.7),
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        pytest.param({}, "acbdp", id="room for all"),
        pytest.param({"daily_budget": Budget(1, 1, 1)}, "acp", id="the best of each day and kind"),
        pytest.param({"daily_budget": Budget(2, 2, 2)}, "acbp", id="the rest waits"),
        pytest.param({"daily_budget": Budget(0, 0, 0)}, "", id="no budget"),
        pytest.param({"limit": 2}, "ac", id="a limit"),
        pytest.param({"limit": 3, "daily_budget": Budget(1, 1, 1)}, "acp", id="a limit across kinds"),
    ],
)
def test_the_queue(cases, alert, options, expected):
    cases.add([alert("a", 0.9), alert("b", 0.7), alert("c", 0.8, day=400), alert("d", 0.6)])
    cases.add([alert("p", 1.0, "susceptible")])
    assert queued(cases, **options) == list(expected)
    assert len(list(cases.alerts())) == 5


def test_a_waiting_case_moves_up_when_one_is_settled(cases, alert):
    cases.add([alert("a", 0.9), alert("b", 0.8)])
    cases.settle({"a": "bot"})
    assert queued(cases, daily_budget=Budget(1, 1, 1)) == ["b"]


@pytest.mark.parametrize(
    ("labels", "bot", "susceptible"),
    [
        pytest.param(
            [], "open", "closed", id="no verdict: an account that has alerted as a bot is not at risk"
        ),
        pytest.param(["bot"], "confirmed", "closed", id="a bot is not at risk"),
        pytest.param(["human"], "dismissed", "open", id="a human still is"),
        pytest.param(["bot", "human"], "dismissed", "open", id="a verdict taken back"),
        pytest.param(["bot", "bot"], "confirmed", "closed", id="a verdict repeated"),
    ],
)
def test_verdicts(database, cases, alert, labels, bot, susceptible):
    cases.add([alert("a"), alert("a", kind="susceptible")])
    for label in labels:
        cases.settle({"a": label, "stranger": label})
    assert dict(database.read("SELECT kind, status FROM cases")) == {"bot": bot, "susceptible": susceptible}
    assert cases.open_counts() == counts(bot == "open", susceptible == "open")


def test_a_hidden_account_leaves_the_queue_but_not_the_export(cases, alert):
    cases.add([alert("a", 0.9), alert("b", 0.8), alert("c", 0.7)])
    cases.hide(["a", "a", "b"])
    assert (queued(cases), cases.open_counts(), len(list(cases.alerts()))) == (["c"], counts(bot=1), 3)
    cases.settle({"b": "human"})
    cases.show(["a", "b", "c"])
    assert (queued(cases), cases.open_counts()) == (["a", "c"], counts(bot=2))


def test_erasure_lowers_every_count_but_the_counter(cases, alert):
    cases.add([alert("a"), alert("a", kind="susceptible"), alert("b")])
    cases.erase(["a", "stranger"])
    assert list(cases.alerts()) == [alert("b")]
    assert cases.counts() == cases.open_counts() == counts(bot=1)
    assert cases.raised_counts() == counts(bot=2, susceptible=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        pytest.param(lambda c, a: c.add([a, replace(a, kind="spam")]), "kinds", id="unknown kind"),
        pytest.param(lambda c, a: c.add([a, replace(a, score=math.nan)]), "score", id="no score"),
        pytest.param(lambda c, a: c.add([a, replace(a, accounts=[])]), "one account", id="no account"),
        pytest.param(lambda c, a: c.alerts("spam"), "kinds", id="reading an unknown kind"),
        pytest.param(lambda c, a: c.settle({"a": "maybe"}), "'maybe'", id="unknown label"),
        pytest.param(lambda c, a: c.queue(daily_budget=Budget(-1, -1, -1)), "negative", id="negative budget"),
    ],
)
def test_bad_input_is_refused_whole(cases, alert, call, message):
    with pytest.raises(MonitoringError, match=message):
        call(cases, alert("a"))
    assert cases.counts() == counts()


@pytest.mark.parametrize(
    "call",
    [
        pytest.param(lambda c, alert: c.add([alert("new")]), id="add"),
        pytest.param(lambda c, alert: list(c.alerts(limit=10)), id="alerts"),
        pytest.param(lambda c, alert: c.queue(50, daily_budget=Budget(5, 5, 5)), id="queue"),
        pytest.param(lambda c, alert: (c.counts(), c.open_counts()), id="counts"),
        pytest.param(lambda c, alert: c.rescore("bot", {"a1": 0.5}), id="rescore"),
        pytest.param(lambda c, alert: c.settle({"a1": "bot"}), id="settle"),
        pytest.param(lambda c, alert: (c.hide(["a1"]), c.show(["a1"])), id="hide and show"),
        pytest.param(lambda c, alert: c.erase(["a1"]), id="erase"),
    ],
)
def test_work_does_not_grow_with_the_number_of_cases(alert, call):
    def instructions(size):
        with Database(None) as database:
            cases = Cases(database)
            cases.add(alert(f"a{n}", day=n % 3) for n in range(size))
            steps = []
            with database.snapshot() as connection:
                connection.set_progress_handler(lambda: steps.append(1), 1)
            call(cases, alert)
            return len(steps)

    assert instructions(3_000) < 1.5 * instructions(60)
