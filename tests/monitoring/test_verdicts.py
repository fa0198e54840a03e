import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from monitoring.casework.claims import CLAIM_SECONDS
from monitoring.database import Database
from monitoring.errors import ConflictError, MonitoringError, NotFoundError, RefusedError
from monitoring.journal import Journal
from monitoring.policy import abuse_topics, alert_id, bot_alert
from monitoring.reasons import BOT_RULES
from monitoring.records import Approach, Suspect
from tests.monitoring.fakes import make_desk

CASE = alert_id("bot", "a")


def journalled(database, field):
    return [json.loads(line)[field] for line in Journal(database).after(0)]


def suspect(**features):
    return Suspect("a", None, 0.9, [], features, False, 0, 0)


def test_a_verdict_settles_audits_journals_and_wakes(database, graph, cases, alert):
    woken = []
    desk = make_desk(
        database, graph, now=lambda: 500.0, on_journal=lambda: woken.append(journalled(database, "label"))
    )
    cases.add([alert("a")])
    entry = desk.judge("bot", account="a", moderator="ann", note="sells coins")
    assert (desk.case(CASE).status, desk.account("a").label, woken) == ("confirmed", "bot", [["bot"]])
    assert desk.audit().items == desk.account("a").verdicts == [entry]
    assert Journal(database).after(0) == [b'{"type":"label","at":500.0,"account":"a","label":"bot"}']


def test_a_verdict_that_cannot_be_journalled_leaves_nothing(database, desk, cases, alert):
    cases.add([alert("a")])
    with database.transaction() as connection:
        connection.execute("DROP TABLE journal_accounts")
    with pytest.raises(MonitoringError):
        desk.judge("bot", account="a")
    assert (desk.case(CASE).status, desk.audit().total) == ("open", 0)


def test_label_times_rise_though_the_clock_is_set_back(database, graph, cases):
    clock = [500.0]
    desk = make_desk(database, graph, now=lambda: clock[0])
    cases.settle({"b": "human"}, at=900.0)
    first = desk.judge("bot", account="a")
    clock[0] = 100.0
    desk.undo(first.id)
    desk.judge("bot", account="b")
    assert journalled(database, "at") == pytest.approx([500.0, 500.001, 900.001], abs=1e-6)


@pytest.mark.parametrize(
    ("recorded", "given", "undone", "status", "lines"),
    [
        pytest.param(None, ["bot"], 0, "open", ["bot", "none"], id="the only verdict"),
        pytest.param(
            None, ["human", "bot"], 1, "dismissed", ["human", "bot", "human"], id="back to the last"
        ),
        pytest.param(None, ["human", "bot"], 0, "confirmed", ["human", "bot"], id="a later one stands"),
        pytest.param("human", ["bot"], 0, "dismissed", ["bot", "human"], id="back to the recording's"),
    ],
)
def test_undo(database, desk, cases, alert, recorded, given, undone, status, lines):
    cases.add([alert("a")])
    cases.settle({"a": recorded} if recorded else {})
    entries = [desk.judge(label, account="a") for label in given]
    undo = desk.undo(entries[undone].id, moderator="ann")
    assert (desk.case(CASE).status, journalled(database, "label")) == (status, lines)
    with pytest.raises(ConflictError, match="ann undid it"):
        desk.undo(entries[undone].id)
    with pytest.raises(RefusedError, match="cannot be undone"):
        desk.undo(undo.id)


def test_a_resumed_run_rolls_no_verdict_back(desk, cases, alert):
    cases.add([alert("a")])
    cases.settle({"a": "bot"})
    verdict = desk.judge("human", account="a")
    cases.settle({"a": "none"})
    cases.settle({"a": "bot"})
    assert desk.case(CASE).status == "dismissed"
    cases.settle({"a": "bot"}, at=verdict.at + 60)
    assert desk.case(CASE).status == "confirmed"


@pytest.mark.parametrize("alerted_before", [True, False], ids=["after an alert", "with no alert before"])
def test_only_new_evidence_reopens_a_dismissed_case(desk, cases, alerted_before):
    first, second = (bot_alert(suspect(), {}, at=60.0, model="m1", round=round) for round in (0, 1))
    desk.judge("human", account="a")
    if alerted_before:
        cases.add([first])
        assert desk.case(CASE).status == "dismissed"
    cases.add([second])
    assert (desk.case(CASE).status, desk.case(CASE).renewed) == ("open", True)
    again = desk.judge("human", account="a")
    cases.add([second])
    assert desk.case(CASE).status == "dismissed"
    desk.undo(again.id)
    assert desk.case(CASE).status == "open"


def test_each_kind_of_abuse_has_a_bit_of_its_own():
    bits = {}
    for rule in (rule for rule in BOT_RULES if rule.abuse):
        features = {limit.feature: limit.threshold for limit in (rule.when, *rule.needs)}
        bits.setdefault(rule.topic, set()).add(abuse_topics(suspect(**features).features))
    assert sorted(bit for found in bits.values() for bit in found) == [1, 2, 4, 8, 16]
    assert abuse_topics(suspect(posts_hour=500).features) == 0


def test_of_moderators_racing_from_two_processes_one_wins(path, graph, desk, cases, alert):
    cases.add([alert("a")])
    seen = desk.case(CASE).version

    def attempt(name):
        with Database(path) as own:
            try:
                return make_desk(own, graph).judge("bot", case=CASE, moderator=name, version=seen).moderator
            except ConflictError as error:
                return str(error).partition(" gave the verdict 'bot' at ")[0]

    with ThreadPoolExecutor(4) as pool:
        winners = set(pool.map(attempt, ["ann", "bo", "cy", "di"]))
    assert winners == {entry.moderator for entry in desk.audit().items}
    assert desk.audit().total == 1


def test_versions_guard_an_account_with_no_case_and_ignore_scores(desk, cases, alert):
    seen = desk.account("a").version
    cases.add([alert("a")])
    cases.rescore("bot", {"a": 0.5})
    desk.judge("bot", account="a", version=seen)
    desk.judge("bot", account="b")
    with pytest.raises(ConflictError):
        desk.judge("human", account="b", version=seen)
    desk.judge("human", account="b", version=desk.account("b").version)


@pytest.mark.parametrize("statement", ["UPDATE audit SET moderator = 'nobody'", "DELETE FROM audit"])
def test_the_audit_log_is_append_only(database, desk, statement):
    desk.judge("bot", account="a")
    with pytest.raises(MonitoringError, match="append-only"), database.transaction() as connection:
        connection.execute(statement)


def test_a_person_at_risk_can_only_be_acknowledged(database, desk, graph, cases, alert):
    cases.add([alert("a", kind="susceptible")])
    graph.people_at_risk = [Approach("a", None, 0.8, {"follows_week": 30}, ["b"], False)]
    case = alert_id("susceptible", "a")
    with pytest.raises(RefusedError, match="only be acknowledged"):
        desk.judge("bot", case=case)
    entry = desk.acknowledge("a", moderator="ann")
    (person,) = desk.at_risk().items
    assert (person.acknowledged, desk.case(case).status) == (entry, "acknowledged")
    assert person.reasons[1].startswith("is open to new contacts")
    desk.undo(entry.id)
    assert (desk.case(case).status, Journal(database).after(0)) == ("open", [])


def test_a_claim_holds_until_it_runs_out_or_the_case_is_settled(database, graph, cases, alert):
    clock = [0.0]
    desk = make_desk(database, graph, now=lambda: clock[0])
    cases.add([alert("a")])
    desk.claim(CASE, moderator="ann")
    for call in (desk.claim, desk.release):
        with pytest.raises(ConflictError, match="ann has claimed"):
            call(CASE, moderator="bo")
    token, clock[0] = desk.token(), CLAIM_SECONDS
    assert desk.token() != token
    assert desk.claim(CASE, moderator="bo") == desk.case(CASE).claim
    desk.judge("bot", account="a")
    assert desk.claims() == []
    with pytest.raises(NotFoundError):
        desk.claim("stranger")


def test_inferred_traits_never_leave_the_desk(desk, graph):
    graph.add("a", features={"anger": 0.9, "dominant_trait": 2, "sentiment": -1, "follows_hour": 90})
    report = desk.account("a")
    assert (report.features, report.reasons) == ({"follows_hour": 90}, ["followed 90 accounts in an hour"])
    graph.accounts["a"] = replace(graph.accounts["a"], bot_score=None)
    assert desk.account("a").reasons == []


def test_the_lines_after_a_tick_are_read_without_stamping(database):
    journal = Journal(database)
    for tick, line in enumerate([b"1", b"2"], 1):
        journal.append([line], [[]])
        journal.take(tick)
    journal.append([b"3"], [[]])
    assert (journal.after(1), journal.after(9)) == ([b"2", b"3"], [b"3"])


def test_a_check_on_an_earlier_approach_does_not_silence_a_first_warning(cases, desk, alert):
    desk.acknowledge("a")
    cases.add([alert("a", kind="susceptible")])
    assert desk.case(alert_id("susceptible", "a")).status == "open"
    desk.acknowledge("a")
    cases.add([alert("a", kind="susceptible")])  # As a resumed run does.
    assert desk.case(alert_id("susceptible", "a")).status == "acknowledged"
