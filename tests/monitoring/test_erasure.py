import json

import pytest

from monitoring.erasure import request_erasure
from monitoring.errors import NotFoundError, RefusedError
from monitoring.journal import Journal
from monitoring.records import Associate, Shared
from tests.monitoring.fakes import make_campaign

GONE, HANDLE = "gone4711", "zanzibar"


@pytest.fixture
def pipeline_writes(cases, alert):
    def write():
        cases.add([alert(GONE, evidence={"handle": HANDLE}), alert(GONE, kind="susceptible"), alert("a")])
        cases.settle({GONE: "human"})
        cases.put_associates([Associate(GONE, HANDLE, 0.5, ["alike"])], at=1.0)
        ring = make_campaign("ring", ["a", GONE, "b"], ties=[(0, 1, 1.0), (0, 2, 2.0)])
        fans = make_campaign("fans", "cd", shared=[Shared("co_like", 1.0, 2, 1.0, post=7, target=GONE)])
        cases.put_campaigns([ring, fans], at=1.0, model="m1")

    return write


@pytest.fixture
def erased(database, desk, graph, pipeline_writes):
    graph.add(GONE, handle=HANDLE)
    pipeline_writes()
    desk.judge("bot", account=GONE, note="lives in Quito")
    desk.judge("bot", campaign="ring", exceptions=[GONE], note=f"all but @{HANDLE}")
    desk.judge("bot", account="h", note="a harmless note")
    desk.acknowledge(GONE)
    request_erasure(database, GONE, 99.0, "ann")


def test_only_the_erase_line_names_the_account_and_then_nothing(database, path, erased, pipeline_writes):
    journal = Journal(database)
    naming = [json.loads(line) for line in journal.take(1) if GONE.encode() in line]
    assert naming == [{"type": "erase", "at": 99.0, "account": GONE}]
    pipeline_writes()  # It is a tick behind.
    journal.prune(1)
    database.scrub()
    disk = b"".join(file.read_bytes() for file in path.parent.iterdir())
    assert [word for word in (GONE, HANDLE, "Quito", "harmless") if word.encode() in disk] == ["harmless"]


def test_campaigns_go_on_without_it(cases, desk, erased):
    fans, ring = cases.campaigns()
    assert (ring.accounts, ring.ties) == (["a", "b"], [(0, 1, 2.0)])
    assert fans.shared == [Shared("co_like", 1.0, 2, 1.0)]
    desk.undo(desk.campaign("ring").verdicts[0].id)
    assert desk.case("ring").status == "open"


def test_the_audit_log_keeps_only_that_it_happened(desk, erased):
    assert [(entry.action, entry.account, entry.note) for entry in desk.audit().items] == [
        ("erase", None, ""),
        ("acknowledge", None, ""),
        ("verdict", "h", "a harmless note"),
        ("verdict", None, ""),
        ("verdict", None, ""),
    ]
    with pytest.raises(RefusedError, match="erased"):
        desk.undo(1)


def test_it_is_unknown_though_the_graph_has_not_heard(desk, erased):
    with pytest.raises(NotFoundError):
        desk.account(GONE)
    with pytest.raises(NotFoundError):
        desk.judge("bot", account=GONE)
    assert desk.queue(search=HANDLE, status=None).items == []


def test_a_campaign_goes_with_its_last_member(cases):
    cases.put_campaigns([make_campaign("ring", "ab")], at=1.0, model="m1")
    cases.erase("ab")
    assert (list(cases.campaigns()), list(cases.alerts())) == ([], [])
