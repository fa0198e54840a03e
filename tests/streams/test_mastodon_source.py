import json
import logging
import time
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest

from lurewatch.networks import open_network
from lurewatch.settings import Settings
from streams.live.retrying import Backoff
from streams.live.source import SourceError
from streams.mastodon.address import MastodonAddress
from streams.mastodon.lines import UNREADABLE_LINE
from tests.harness.networks import (
    BRISK,
    answer,
    fake_network,
    frame,
    iso,
    listen,
    notification,
    server_events,
    toot,
    websocket,
)

STREAMING, TIMELINE, INSTANCE = "/api/v1/streaming", "/api/v1/timelines/public", "/api/v2/instance"
STATUSES = "/api/v1/statuses"
WHOSE_TOKEN = {"/api/v1/accounts/verify_credentials": [answer({"id": "1"})]}
TOKEN = "made-up-token"


def hear(url, until=lambda heard: heard.ids(), positions=None, timing=BRISK, token=TOKEN):
    return listen(open_network(url, Settings(mastodon_token=token), timing=timing), until, positions)


def updates(*ids):
    return [frame("update", toot(id)) for id in ids]


def timeline_of(ids):
    """As Mastodon pages: the oldest after `min_id`, or else the newest before `max_id`; newest first."""

    def page(query):
        limit = int(query["limit"][0])
        after = [id for id in ids if id > int(query["min_id"][0])][:limit] if "min_id" in query else None
        before = [id for id in ids if id < int(query.get("max_id", [10**9])[0])][-limit:]
        return [toot(id) for id in reversed(before if after is None else after)]

    return answer(page)


def test_the_streaming_host_is_discovered_and_the_token_is_only_a_header(caplog):
    caplog.set_level(logging.DEBUG)
    with fake_network({STREAMING: [answer(status=502), websocket(updates(1))]}) as streaming:
        named = answer({"configuration": {"urls": {"streaming": streaming.ws}}})
        with fake_network({INSTANCE: [named]}) as instance:
            assert hear(f"{instance.http}/?access_token={TOKEN}", token=None).ids() == ["1"]
    assert streaming.requests[-1].query == {"stream": ["public"]}
    assert streaming.requests[-1].headers["Authorization"] == f"Bearer {TOKEN}"
    assert TOKEN not in caplog.text + repr(instance.requests)


@pytest.mark.parametrize(
    "script",
    [
        pytest.param({"/api/v1/instance": [answer({"urls": {}})]}, id="an old server"),
        pytest.param({INSTANCE: [answer(status=401)]}, id="a closed server"),
    ],
)
def test_a_server_that_names_no_host_streams_itself(script):
    with fake_network({**script, STREAMING: [websocket(updates(1))]}) as server:
        assert hear(server.http).ids() == ["1"]


@pytest.mark.parametrize(
    ("instance", "named"),
    [
        ("https://m.example", "ws://m.example"),
        ("https://m.example", "http://s.m.example"),
        ("https://m.example", "ftp://m.example"),
        ("https://m.example", "wss://[broken"),
        ("http://m.example", "ws://elsewhere.example"),
    ],
)
def test_an_unsafe_streaming_host_is_turned_down(instance, named):
    with pytest.raises(SourceError, match="names a streaming"):
        MastodonAddress.of(urlsplit(instance)).discovered(named)


@pytest.mark.parametrize(
    ("path", "act", "complaint"),
    [
        pytest.param(STREAMING, answer(status=401), "refused the token", id="handshake"),
        pytest.param(STREAMING, websocket([{"error": "No", "status": 401}]), "refused the token", id="frame"),
        pytest.param(f"{STREAMING}/public", answer(status=403), "refused the token", id="server events"),
        pytest.param(STREAMING, answer(status=301, headers={"Location": "/x"}), "HTTP 301", id="redirect"),
        pytest.param("", answer(), "HTTP 404", id="not Mastodon"),
    ],
)
def test_a_refusal_ends_the_run(path, act, complaint):
    with fake_network({path: [act]}) as server, pytest.raises(SourceError, match=complaint):
        hear(server.http + path)
    assert not server.asked("/x", "stream")


def test_what_a_drop_missed_is_read_page_by_page():
    stream = [websocket(updates(1), drop=True), websocket(updates(100, 101))]
    timeline = [answer(status=429), timeline_of(range(1, 101))]
    with fake_network({STREAMING: stream, TIMELINE: timeline}) as server:
        heard = hear(server.ws + STREAMING, lambda heard: "101" in heard.ids())
    assert (heard.ids(), heard.gaps) == ([str(id) for id in [*range(1, 101), 100, 101]], [])


def test_a_new_run_reads_on_from_the_same_timeline():
    script = {STREAMING: [websocket(updates(1)), websocket()], TIMELINE: [timeline_of([1, 2])]}
    with fake_network(script) as server:
        url = f"{server.ws}{STREAMING}?stream=public:local"
        assert hear(url, positions=hear(url).positions).ids() == ["2"]
    assert server.asked(TIMELINE, "local")[0] == ["true"]


@pytest.mark.parametrize(
    ("before", "timeline"),
    [
        pytest.param([1], answer(status=422), id="the timeline is closed"),
        pytest.param([1], answer(status=500), id="the timeline never works"),
        pytest.param([1], answer({"error": "?"}), id="the timeline is garbage"),
        pytest.param([1], timeline_of(range(200)), id="too much was missed"),
        pytest.param([], timeline_of(range(200)), id="nothing marks the start"),
    ],
)
def test_what_cannot_be_read_again_is_a_gap(before, timeline, monkeypatch):
    monkeypatch.setattr("streams.mastodon.timeline.MOST_PAGES", 2)
    stream = [websocket(updates(*before), drop=True), websocket(updates(500))]
    with fake_network({STREAMING: stream, TIMELINE: [timeline]}) as server:
        assert len(hear(server.ws + STREAMING, lambda heard: "500" in heard.ids()).gaps) == 1


def test_what_was_missed_is_read_though_the_api_comes_back_later_than_the_stream():
    stream = [websocket(updates(1), drop=True), websocket(updates(4))]
    timeline = [*[answer(status=502)] * 5, timeline_of([1, 2, 3])]
    with fake_network({STREAMING: stream, TIMELINE: timeline}) as server:
        heard = hear(server.ws + STREAMING, lambda heard: "4" in heard.ids())
    assert (heard.ids(), heard.gaps) == (["1", "2", "3", "4"], [])


def test_a_rate_limit_is_waited_out(monkeypatch):
    asked = []
    monkeypatch.setattr(Backoff, "pause_after", lambda _, fault: asked.append(vars(fault)) or 0)
    reset = datetime.fromtimestamp(time.time() + 900, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    timeline = [answer(status=429, headers={"X-RateLimit-Reset": reset}), timeline_of([1, 2])]
    script = {STREAMING: [websocket(updates(1), drop=True), websocket()], TIMELINE: timeline}
    with fake_network(script) as server:
        assert hear(server.ws + STREAMING, lambda heard: "2" in heard.ids()).gaps == []
    assert 800 < max(fault.get("asked_pause", 0) for fault in asked) <= 900


def test_catching_up_ends_on_a_server_that_always_has_something_new():
    stream = [websocket(updates(1), drop=True), websocket(updates(5000))]
    three_more = answer(lambda query: [toot(int(query["min_id"][0]) + step) for step in (3, 2, 1)])
    with fake_network({STREAMING: stream, TIMELINE: [three_more]}) as server:
        heard = hear(server.ws + STREAMING, lambda heard: "5000" in heard.ids())
    assert (heard.ids(), heard.gaps) == (["1", "2", "3", "4", "5000"], [])


@pytest.mark.parametrize(
    ("held", "gaps"),
    [pytest.param([1, 7, 8], 0, id="it reaches back"), pytest.param([7, 8], 1, id="it has overflowed")],
)
def test_a_list_holds_only_its_newest_posts(held, gaps):
    stream = [websocket(updates(1), drop=True), websocket(updates(9))]
    with fake_network({STREAMING: stream, "/api/v1/timelines/list/3": [timeline_of(held)]}) as server:
        heard = hear(f"{server.ws}{STREAMING}?stream=list&list=3", lambda heard: "9" in heard.ids())
    assert (heard.ids(), len(heard.gaps)) == (["1", "7", "8", "9"], gaps)


def statuses(*listed):
    """As Mastodon answers for several ids: it leaves out what it does not show, and refuses over 20."""

    def act(client):
        asked = client.query["id[]"]
        answer([each for each in listed if each["id"] in asked], 422 if len(asked) > 20 else 200)(client)

    return act


@pytest.mark.parametrize("restart", [True, False], ids=["after a restart", "after a lost connection"])
def test_missed_edits_and_deletes_are_recovered(restart):
    edited, limited = (toot(id, content="Changed", edited_at=iso(9)) for id in (2, 4))
    first = websocket([*updates(*range(1, 46)), frame("delete", "45")], drop=not restart)
    script = {
        STREAMING: [first, websocket()],
        TIMELINE: [answer([])],
        STATUSES: [answer(status=502), statuses(toot(1), edited, *map(toot, range(6, 45)))],
        f"{STATUSES}/4": [answer(limited)],
    }
    with fake_network(script) as server:
        url = server.ws + STREAMING
        positions = hear(url, lambda heard: heard.ids("delete")).positions if restart else None
        heard = hear(url, lambda heard: "4" in heard.ids("edit"), positions)
    assert [(each["id"], each["text"]) for each in heard.events("edit")] == [
        ("2", "Changed"),
        ("4", "Changed"),
    ]
    assert heard.ids("delete") == ["45"] * (not restart) + ["5", "3"]


def test_only_the_newest_public_posts_are_asked_for_and_only_on_their_own_server(monkeypatch):
    monkeypatch.setattr("streams.mastodon.recent.MOST_KEPT", 2)
    first = [*updates(1, 2, 3, 3), frame("update", toot(4, visibility="private")), frame("delete", "0")]
    script = {STREAMING: [websocket(first), websocket()], TIMELINE: [answer([])], STATUSES: [statuses()]}
    others = {STREAMING: [websocket(updates(7), drop=True), websocket()], STATUSES: [statuses()]}
    with fake_network(script) as server, fake_network(others) as other:
        positions = hear(server.ws + STREAMING, lambda heard: heard.ids("delete")).positions
        for each in (server, other):
            hear(each.ws + STREAMING, lambda heard: heard.ids("delete"), positions)
    assert (server.asked(STATUSES, "id[]"), other.asked(STATUSES, "id[]")) == ([["2", "3"]], [["7"]])


def test_a_server_that_cannot_list_statuses_costs_no_post(caplog):
    script = {STREAMING: [websocket(updates(1), drop=True), websocket()], TIMELINE: [answer([])]}
    with fake_network(script) as server:
        heard = hear(
            server.ws + STREAMING, lambda _: "deletes are lost (it answered HTTP 404)" in caplog.text
        )
    assert (heard.ids("delete"), heard.gaps) == ([], [])


def test_a_socket_that_answers_no_ping_is_replaced():
    script = {STREAMING: [websocket(), websocket(updates(1))], TIMELINE: [answer([])]}
    with fake_network(script) as server:
        assert hear(server.ws + STREAMING, timing=replace(BRISK, ping_every=0.01, idle=0.3)).ids() == ["1"]


def test_server_events_outlast_a_stall_and_a_cut():
    whole = f":thump\r\nevent: update\r\ndata: {json.dumps(toot(1), indent=1)}\r\n\r\n"
    whole = whole.replace("\n ", "\ndata: ").replace("\n}", "\ndata:}").encode()
    acts = [server_events(b":)\n"), server_events(whole[:60], drop=True), server_events(whole)]
    with fake_network({f"{STREAMING}/public": acts, TIMELINE: [answer([])]}) as server:
        heard = hear(f"{server.http}{STREAMING}/public", timing=replace(BRISK, idle=0.3))
    assert (heard.ids(), len(heard.lines)) == (["1"], 2)


def test_nothing_private_leaves_the_source_even_as_garbage():
    private = toot(1, visibility="direct", content="psst")
    frames = [frame("update", private), b"psst", frame("update", json.dumps(private)[:-1]), [], *updates(2)]
    with fake_network({STREAMING: [websocket(frames)]}) as server:
        heard = hear(server.ws + STREAMING)
    assert heard.lines[:-2] == [UNREADABLE_LINE] * 3
    assert b"psst" not in b"".join(heard.lines)


def test_the_user_stream_gives_follows_of_its_own_account_and_those_missed():
    stream = [websocket([frame("notification", notification(5, "follow"))], drop=True), websocket()]
    missed = [answer([notification(6, "follow", account={"id": "9"})]), answer([])]
    with fake_network({STREAMING: stream, "/api/v1/notifications": missed, **WHOSE_TOKEN}) as server:
        url = f"{server.ws}{STREAMING}?stream=user:notification"
        follows = hear(url, lambda heard: len(heard.events("follow")) == 2).events("follow")
    assert [(each["account"], each["target"]) for each in follows] == [("8", "1"), ("9", "1")]


@pytest.mark.parametrize(("name", "edits", "deletes"), [("user_stream", 1, 1), ("docs_stream", 6, 6)])
def test_real_server_events(data, name, edits, deletes):
    content = (data / f"streams/mastodon/{name}.sse").read_bytes() + b"\n\nevent: delete\ndata: end\n\n"
    with fake_network({f"{STREAMING}/user": [server_events(content)], **WHOSE_TOKEN}) as server:
        heard = hear(f"{server.http}{STREAMING}/user", lambda heard: "end" in heard.ids("delete"))
    assert (len(heard.ids("edit")), len(heard.ids("delete")) - 1) == (edits, deletes)
    assert set(heard.ids()) & set(heard.ids("delete"))
    assert UNREADABLE_LINE not in heard.lines
    assert b"pssssst" not in b"".join(heard.lines)
