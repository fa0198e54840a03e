import json
import logging
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from lurewatch.networks import open_network
from lurewatch.settings import Settings
from streams.live.source import SourceError
from streams.mastodon.address import MastodonAddress
from streams.mastodon.lines import UNREADABLE_LINE
from tests.harness.networks import (
    BRISK,
    answer,
    fake_network,
    frame,
    listen,
    notification,
    server_events,
    toot,
    websocket,
)

STREAMING, TIMELINE, INSTANCE = "/api/v1/streaming", "/api/v1/timelines/public", "/api/v2/instance"
WHOSE_TOKEN = {"/api/v1/accounts/verify_credentials": [answer({"id": "1"})]}
TOKEN = "made-up-token"


def hear(url, until=lambda heard: heard.ids(), positions=None, timing=BRISK, token=TOKEN):
    return listen(open_network(url, Settings(mastodon_token=token), timing=timing), until, positions)


def updates(*ids):
    return [frame("update", toot(id)) for id in ids]


def timeline_of(ids):
    """As Mastodon pages: the oldest after `min_id`, or else the newest, and always newest first."""

    def page(query):
        limit = int(query["limit"][0])
        after = [id for id in ids if id > int(query["min_id"][0])][:limit] if "min_id" in query else None
        return [toot(id) for id in reversed(ids[-limit:] if after is None else after)]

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
