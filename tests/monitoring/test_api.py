import json
from urllib.parse import quote

import pytest

from monitoring.guard import MAX_BODY_BYTES
from monitoring.journal import Journal
from tests.monitoring.fakes import make_campaign

JSON = {"Content-Type": "application/json"}


def post(client, route, **body):
    return client.post(f"/api/v1/{route}", json=body)


@pytest.mark.parametrize("account", ["at://did:plc:x/a/", "zoë@例え.social", "50% ?#", "two\nlines"])
def test_an_account_is_found_whatever_its_id_holds(client, graph, account):
    graph.add(account, 0.5, created_at=1772355600.0, history=[(0.0, 0.5)])
    assert post(client, "verdicts", account=account, label="bot").status_code == 200
    found = client.get(f"/api/v1/accounts/{quote(account, safe='')}").json()
    flat = {
        "account": account,
        "bot_score": 0.5,
        "susceptibility": None,
        "target_class": None,
        "label": "bot",
    }
    assert found.items() >= flat.items()
    assert (found["created_at"], found["history"][0]["at"]) == (
        "2026-03-01T09:00:00Z",
        "1970-01-01T00:00:00Z",
    )


@pytest.mark.parametrize(
    ("query", "expected", "total", "following"),
    [
        pytest.param("", "ring c b a", 4, None, id="newest first"),
        pytest.param("limit=2&offset=1", "c b", 4, 3, id="a page"),
        pytest.param("kind=susceptible", "c", 1, None, id="a kind"),
        pytest.param("account=a", "ring a", 2, None, id="an account, and its campaign"),
        pytest.param("since=1970-01-02T00:00:00Z&min_score=0.8", "c", 1, None, id="a time and a score"),
    ],
)
def test_alerts(client, cases, alert, query, expected, total, following):
    cases.add([alert("a"), alert("b", 0.5, day=1), alert("c", kind="susceptible", day=2)])
    cases.put_campaigns([make_campaign("ring", "ad")], at=1e6, model="m1")
    page = client.get(f"/api/v1/alerts?{query}").json()
    names = [item["id"] if item["kind"] == "campaign" else item["accounts"][0] for item in page["items"]]
    assert (names, page["total"], page["next"]) == (expected.split(), total, following)
    assert client.get(f"/api/v1/alerts/{page['items'][0]['id']}").json() == page["items"][0]


def test_a_case_is_claimed_raced_for_and_undone(client, cases, alert):
    cases.add([alert("a")])
    (row,) = client.get("/api/v1/queue").json()["items"]
    assert post(client, "claims", case=row["id"], moderator="bo").json()["moderator"] == "bo"
    assert post(client, "claims/release", case=row["id"], moderator="bo").json()["claim"] is None
    verdict = {"case": row["id"], "label": "bot", "version": row["version"]}
    won = client.post("/api/v1/verdicts", json=verdict, headers={"X-Moderator": "Zo%C3%AB"})
    lost = post(client, "verdicts", **verdict)
    assert (lost.status_code, lost.json()["detail"][:29]) == (409, "Zoë gave the verdict 'bot' at")
    undo = client.post(f"/api/v1/verdicts/{won.json()['id']}/undo", headers=JSON).json()
    assert (undo["moderator"], client.get("/api/v1/queue").json()["total"]) == ("local", 1)
    assert [each["undone_by"] for each in client.get("/api/v1/verdicts").json()["items"]] == [undo["id"]]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        pytest.param(b'{"account": 17, "label": "bot"}', 200, id="an integer id"),
        pytest.param(b'{"account": "a", "label": "bot", "note": "\\u0000"}', 200, id="a NUL in a note"),
        pytest.param(b'{"account": "stranger", "label": "bot"}', 404, id="an unknown account"),
        pytest.param(b'{"account": "a\\u0000", "label": "bot"}', 404, id="a NUL in an id"),
        pytest.param(b'{"label": "bot"}', 422, id="no subject"),
        pytest.param(b'{"account": "a", "campaign": "c", "label": "bot"}', 422, id="two subjects"),
        pytest.param(b'{"account": "\\ud800", "label": "bot"}', 422, id="a lone surrogate in an id"),
        pytest.param(
            b'{"account": "a", "label": "bot", "note": "%s"}' % (b"x" * 2001), 422, id="a long note"
        ),
        pytest.param(b'{"account": "a", "label": "bot", "note": "\\ud800"}', 422, id="a surrogate in a note"),
        pytest.param(b'{"account": "a", "label": "bot", "\\ud800": 1}', 422, id="one in a name"),
        pytest.param(b'{"account": "a", "label": "bot", "version": NaN}', 422, id="NaN"),
        pytest.param(b'{"account": "a", "label": "bot", "version": %d}' % 10**30, 422, id="a huge version"),
        pytest.param(b'{"account": %s}' % (b"9" * 5_000), 400, id="thousands of digits"),
        pytest.param(b"[" * 100_000, 400, id="deep nesting"),
        pytest.param(b'"\xff"', 400, id="not UTF-8"),
        pytest.param(b" " * (MAX_BODY_BYTES + 1), 413, id="too large"),
    ],
)
def test_verdict_bodies(client, graph, body, status):
    graph.add("17")
    response = client.post("/api/v1/verdicts", content=body, headers=JSON)
    assert (response.status_code, "detail" in response.json()) == (status, status != 200)


@pytest.mark.parametrize(
    "media", ["application/json", "application/x-ndjson", "application/jsonl; charset=utf-8"]
)
def test_events_are_journalled_and_the_malformed_reported(client, database, media):
    good = b'{"type":"follow","account":"a","target":"b"}'
    response = client.post("/api/v1/events", content=good + b"\nnonsense", headers={"Content-Type": media})
    assert response.json() == {
        "accepted": 1,
        "rejected": 1,
        "errors": [{"line": 2, "reason": "not an event"}],
    }
    assert Journal(database).after(0) == [good]


def test_posted_labels_and_erasures_act_at_once_and_are_audited(client, database, cases, alert, desk):
    cases.add([alert("a"), alert("b")])
    events = [{"type": "label", "account": "a", "label": "bot"}, {"type": "post", "account": "b"}]
    body = "\n".join(map(json.dumps, [*events, {"type": "erase", "account": "b"}]))
    assert client.post("/api/v1/events", content=body, headers=JSON).json()["accepted"] == 3
    assert [json.loads(line)["type"] for line in Journal(database).after(0)] == ["erase", "label"]
    assert (desk.queue().total, [entry.action for entry in desk.audit().items]) == (0, ["verdict", "erase"])


def test_too_many_events_are_refused_whole_even_with_no_stated_length(client, database):
    line = b'{"type":"post","account":"a"}\n'
    chunks = iter([line * (MAX_BODY_BYTES // len(line)), line])
    assert client.post("/api/v1/events", content=chunks, headers=JSON).status_code == 413
    assert Journal(database).after(0) == []
