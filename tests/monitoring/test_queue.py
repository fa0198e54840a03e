import threading

import pytest

from monitoring import estimates
from monitoring.budget import Budget
from monitoring.cases import Cases
from monitoring.database import Database
from monitoring.estimates import Draws
from monitoring.policy import alert_id
from monitoring.records import Associate
from tests.monitoring.fakes import make_campaign, make_desk


def queued(desk, **filters):
    return [row.account or row.id for row in desk.queue(**filters).items]


def associates(**strengths):
    return [Associate(account, None, strength, ["alike"]) for account, strength in strengths.items()]


@pytest.fixture
def crowd(cases, graph, alert):
    """300 alerted accounts, of which the top half are bots, and 600 unflagged, of which a quarter are."""
    cases.add(alert(f"x{n}", 1 - n / 1000, day=n % 2) for n in range(300))
    graph.unflagged_accounts = [f"u{n}" for n in range(600)]
    for account in graph.unflagged_accounts:
        graph.add(account, 0.1)
    return lambda account: "bot" if int(account[1:]) < 150 else "human"


def test_associates_rise_past_the_budget_and_are_no_alerts(database, graph, cases, alert):
    desk = make_desk(database, graph, daily_budget=Budget(1, 1, 1))
    cases.add([alert("a", 0.9), alert("b", 0.8)])
    before = list(cases.alerts()), cases.raised_counts()
    cases.put_associates(associates(b=0.2, c=0.7), at=5.0)
    assert [(row.account, row.score, row.reasons) for row in desk.queue().items] == [
        ("c", 0.9, ["alike"]),
        ("b", 0.8, ["alike", "why"]),
        ("a", 0.9, ["why"]),
    ]
    token = desk.token()
    cases.put_associates(associates(b=0.2, c=0.7), at=9.0)
    assert (list(cases.alerts()), cases.raised_counts(), desk.token()) == (*before, token)
    cases.put_associates([], at=9.0)
    assert (queued(desk), queued(desk, status="waiting")) == (["a"], ["b"])


def test_a_former_associate_keeps_its_case_if_touched_or_alerted(desk, cases, alert):
    cases.put_associates(associates(a=0.5, b=0.5, c=0.5, d=0.5), at=5.0)
    desk.claim(alert_id("bot", "a"))
    verdict = desk.judge("bot", account="b")
    cases.add([alert("c")])
    cases.put_associates([], at=9.0)
    desk.undo(verdict.id)
    assert sorted(queued(desk)) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        pytest.param({}, "ring a b", id="suspects only"),
        pytest.param({"kind": "susceptible"}, "h", id="people at risk"),
        pytest.param({"status": "confirmed"}, "c", id="settled"),
        pytest.param({"status": "folded"}, "did:x/é", id="folded"),
        pytest.param({"claimed": "mine", "moderator": "ann"}, "a", id="my claims"),
        pytest.param({"claimed": "mine", "moderator": "bo"}, "", id="not another's"),
        pytest.param({"claimed": "nobody"}, "ring b", id="unclaimed"),
        pytest.param({"search": "@Free_Coi"}, "a", id="the start of a handle"),
        pytest.param({"search": "clockwork"}, "b", id="a reason"),
        pytest.param({"search": "clockwork", "status": None}, "b c", id="whatever the status"),
        pytest.param({"search": "clockwork", "claimed": "anyone"}, "", id="a search among claims"),
        pytest.param({"search": "did:x/é"}, "ring did:x/é", id="a member and its campaign"),
        pytest.param({"search": 'why" OR * NOT( \0'}, "", id="operators are only words"),
    ],
)
def test_filters(desk, cases, alert, filters, expected):
    cases.add([alert("a", 0.9, evidence={"handle": "free_coins"}), alert("h", kind="susceptible")])
    cases.add(
        alert(account, score, reasons=["like clockwork"]) for account, score in [("b", 0.8), ("c", 0.7)]
    )
    cases.add([alert("did:x/é")])
    cases.put_campaigns([make_campaign("ring", ["did:x/é", "e"])], at=1.0, model="m1")
    desk.judge("bot", account="c")
    desk.claim(alert_id("bot", "a"), moderator="ann")
    assert (queued(desk, **filters), desk.queue(**filters).total) == (expected.split(), len(expected.split()))


@pytest.mark.parametrize("claimed", [None, "nobody"])
def test_pages_hold_every_case_once(database, graph, crowd, claimed):
    desk = make_desk(database, graph, daily_budget=Budget(40, 40, 40))
    for case in (*(row.id for row in desk.queue().items[7:21]), alert_id("bot", "x299")):
        desk.claim(case)
    rows, offset = [], 0
    while offset is not None:
        page = desk.queue(claimed=claimed, limit=7, offset=offset)
        rows, offset = rows + page.items, page.next
    assert len({row.id for row in rows}) == len(rows) == page.total
    assert rows == desk.queue(claimed=claimed, limit=1_000).items


def test_draws_wait_for_a_reader_and_are_neither_alerts_nor_open_cases(database, desk, cases, crowd):
    before = list(cases.alerts()), cases.open_counts(), cases.queue()
    assert desk.overview().precision.text == "not enough yet"
    assert database.read("SELECT count(stratum) FROM cases") == [(0,)]
    rows = desk.queue().items
    assert all(row.sampled for row in rows[9::10])
    assert {row.account[0] for row in rows[9::10]} == {"x", "u"}
    assert (list(cases.alerts()), cases.open_counts(), cases.queue()) == before


def test_working_from_the_top_meets_the_sample_and_the_estimates_hold(graph, alert, crowd):
    with Database(None) as database:
        Cases(database).add(alert(f"x{n}", 1 - n / 1000) for n in range(300))
        desk, worked = make_desk(database, graph), []
        for _ in range(100):
            worked.append(row := desk.queue(limit=1).items[0])
            desk.judge(crowd(row.account), case=row.id)
        assert 9 <= sum(row.sampled for row in worked) <= 15
        # Nearly every verdict so far was "bot", and none of that may show.
        for _ in range(15):
            for row in desk.queue(limit=60).items:
                if row.sampled:
                    desk.judge(crowd(row.account), case=row.id)
        overview = desk.overview()
    assert overview.precision.low < 0.5 < overview.precision.high < 0.8
    assert overview.recall.low < 0.5 < overview.recall.high


def test_draws_that_were_passed_over_widen_the_interval():
    settled, waiting = estimates.precision(Draws(20, 0, 0)), estimates.precision(Draws(20, 0, 3))
    assert waiting.low < settled.low == pytest.approx(0.8389, abs=1e-4)


def test_recall_weighs_each_sample_by_its_population():
    assert estimates.recall(Draws(8, 2, 0), Draws(1, 9, 0), 100, 2_400).value == pytest.approx(0.25)
    assert estimates.recall(Draws(8, 2, 0), Draws(1, 5, 0), 100, 2_400).needed == 4


def test_reads_wait_neither_for_a_pipeline_nor_for_a_verdict_behind_it(path, database, desk, crowd):
    verdict = threading.Thread(target=lambda: desk.judge("bot", account="x0"))
    with Database(path) as pipeline, pipeline.transaction():
        assert not any(row.sampled for row in desk.queue().items)
        verdict.start()
        assert all(queued(desk, limit=1) == ["x0"] for _ in range(20))
    verdict.join()
    assert queued(desk, limit=1) == ["x1"]


def test_the_overview_fills_in_quiet_days(desk, cases, alert):
    cases.add([alert("a"), alert("b", day=2), alert("c", kind="susceptible", day=2)])
    overview = desk.overview()
    assert [(day.bot, day.susceptible) for day in overview.days] == [(1, 0), (0, 0), (1, 1)]
    assert ([row.account for row in overview.newest], overview.cases["open"]) == (["b", "a"], 2)


@pytest.mark.parametrize(
    "call",
    [
        pytest.param(lambda desk: desk.queue(limit=20), id="queue"),
        pytest.param(lambda desk: desk.queue(status="confirmed", limit=20), id="settled cases"),
        pytest.param(lambda desk: desk.queue(search="a"), id="search"),
        pytest.param(lambda desk: desk.overview(), id="overview"),
        pytest.param(lambda desk: desk.alerts(limit=20), id="alerts"),
        pytest.param(lambda desk: desk.alerts(account="a"), id="an account's alerts"),
        pytest.param(lambda desk: desk.account("a"), id="account"),
        pytest.param(lambda desk: (desk.campaigns(), desk.campaign("ring")), id="campaigns"),
        pytest.param(lambda desk: desk.undo(desk.judge("bot", account="a", version=9**9).id), id="a verdict"),
        pytest.param(
            lambda desk: desk.judge("bot", campaign="ring", version=9**9), id="a campaign's verdict"
        ),
    ],
)
def test_the_desks_work_does_not_grow_with_the_number_of_cases(graph, alert, call):
    def instructions(size):
        with Database(None) as database:
            cases, steps = Cases(database), []
            cases.add(alert(account, day=n % 3) for n, account in enumerate([*map(str, range(size)), "a"]))
            cases.settle({str(n): "bot" for n in range(size // 4)})
            cases.put_campaigns([make_campaign("ring", "abc")], at=1.0, model="m1")
            desk = make_desk(database, graph, daily_budget=Budget(20, 20, 20))
            desk.queue()
            with database.snapshot() as connection:
                connection.set_progress_handler(lambda: steps.append(1), 1)
            call(desk)
            return len(steps)

    assert instructions(1_500) < 1.5 * instructions(120)


def test_a_suspended_account_is_hidden_even_if_folded_or_drawn(cases, desk, crowd):
    drawn = next(row for row in desk.queue().items if row.alert is None)
    cases.put_campaigns([make_campaign("ring", ["x0", "x1"])], at=1.0, model="m1")
    cases.hide([drawn.account, "x0"])
    assert set(queued(desk, status="hidden")) == {drawn.account, "x0"}
    assert (desk.case(drawn.id).status, queued(desk, status="folded")) == ("hidden", ["x1"])
    cases.show([drawn.account, "x0"])
    assert (desk.case(drawn.id).status, desk.overview().cases["folded"]) == ("open", 2)


def test_claims_split_the_cases_past_the_budget(database, graph, cases, alert):
    desk = make_desk(database, graph, daily_budget=Budget(bot=1))
    cases.add([alert("a", 0.9), alert("b", 0.8), alert("c", 0.7)])
    cases.put_associates(associates(d=0.5), at=1.0)
    for account in "abd":
        desk.claim(alert_id("bot", account))
    cases.put_associates([], at=2.0)
    assert queued(desk, status="waiting", claimed="anyone") == ["b", "d"]
    assert queued(desk, status="waiting", claimed="nobody") == ["c"]
    assert desk.queue(status="waiting", claimed="nobody").total == 1


def test_a_former_associate_still_says_why_it_has_a_case(cases, desk):
    cases.put_associates(associates(a=0.5), at=1.0)
    desk.claim(alert_id("bot", "a"))
    cases.put_associates([], at=2.0)
    (row,) = desk.queue().items
    assert row.reasons == ["was raised earlier as an associate of confirmed bots, and has no alert"]


def test_any_status_needs_a_search(client, cases, alert):
    cases.add([alert("a")])
    assert client.get("/api/v1/queue?status=any").status_code == 422
    assert "1 case<" in client.get("/queue?status=any&q=+").text
