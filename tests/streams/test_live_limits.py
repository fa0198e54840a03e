"""What is just too large for a live source is refused, says why, and costs nothing else."""

import json

import pytest

from lurewatch.networks import open_network
from lurewatch.settings import Settings
from streams.chunks import Chunk
from streams.live.frames import guess_format
from streams.live.source import SourceError
from streams.parsing import parse
from tests.harness.events import lines_of
from tests.harness.networks import (
    BRISK,
    V1,
    V2,
    answer,
    fake_network,
    follows,
    frame,
    listen,
    microseconds,
    server_events,
    toot,
    v2_follows,
    websocket,
)

MB = 1 << 20
STREAMING, TIMELINE = "/api/v1/streaming", "/api/v1/timelines/public"
PROFILES = "/xrpc/app.bsky.actor.getProfiles"


def padded(message, size):
    """Valid JSON of exactly this size."""
    return json.dumps(message).encode()[:-1].ljust(size - 1) + b"}"


def hear(url, until, wanted=None, **settings):
    return listen(open_network(url, Settings(**settings), wanted, BRISK), until)


def reasons(heard):
    return [bad.reason for bad in parse(Chunk("", "", heard.lines, guess_format(heard.lines))).rejected]


def update(id):
    return frame("update", toot(id))


def server_event(data):
    return b"event: update\r\ndata: " + data.replace(b"\n", b"\ndata: ") + b"\r\n\r\n"


def test_jetstream_rejects_a_message_past_the_limit_and_reads_on():
    largest, last = padded(follows(0), 4 * MB), lines_of([follows(2)])[0]
    with fake_network({V1: [websocket([largest, padded(follows(1), 4 * MB + 1), last])]}) as server:
        heard = hear(server.ws + V1, lambda heard: last in heard.lines)
    assert (heard.lines[::2], reasons(heard)) == ([largest, last], ["longer than 4 MB"])
    assert (heard.gaps, len(server.requests)) == ([], 1)


@pytest.mark.parametrize(
    ("path", "message"),
    [pytest.param(V1, follows, id="v1"), pytest.param(V2, lambda at: v2_follows(at, 1 + at), id="v2")],
)
def test_jetstream_leaps_over_a_message_too_large_to_hold_and_reports_a_gap(path, message):
    held = {10: message(10), 13: padded(message(13), 16 * MB + 1), 15: message(15)}

    def from_the_cursor(query):
        return [each for at, each in held.items() if microseconds(at) >= int(query.get("cursor", [0])[0])]

    with fake_network({path: [websocket(from_the_cursor, drop=True)]}) as server:
        heard = hear(server.ws + path, lambda heard: len(heard.lines) >= 2)
    assert heard.lines[:2] == lines_of([held[10], held[15]])
    assert server.asked(path, "cursor")[1:4] == [[str(microseconds(at))] for at in (11, 12, 14)]
    assert "a message of over 16 MB" in heard.gaps[0]


def test_mastodons_socket_rejects_a_message_past_the_limit_and_reads_on():
    messages = [padded(update(1), 4 * MB), padded(update(2), 4 * MB + 1), update(3)]
    with fake_network({STREAMING: [websocket(messages)]}) as server:
        heard = hear(server.ws + STREAMING, lambda heard: "3" in heard.ids())
    assert (heard.ids(), reasons(heard)) == (["1", "3"], ["longer than 4 MB"])
    assert (heard.gaps, len(server.requests)) == ([], 1)


def test_mastodons_socket_reports_a_message_too_large_to_hold_and_reads_what_followed_it(caplog):
    stream = [websocket([update(1), padded(update(2), 16 * MB + 1)], drop=True), websocket()]
    with fake_network({STREAMING: stream, TIMELINE: [answer([toot(3)]), answer([])]}) as server:
        heard = hear(server.ws + STREAMING, lambda heard: "3" in heard.ids())
    assert heard.ids() == ["1", "3"]
    assert ["a message of over 16 MB" in gap for gap in heard.gaps] == [True]
    assert caplog.text.count("edits and deletes made while the stream was closed are lost") == 1


@pytest.mark.parametrize(
    ("size", "width"),
    [
        pytest.param(4 * MB + 1, None, id="by one byte"),
        pytest.param(9 * MB, None, id="by far"),
        pytest.param(9 * MB, MB, id="in many lines"),
    ],
)
def test_a_server_event_past_the_limit_is_rejected_and_the_next_is_read(size, width):
    large = padded(toot(2), size)
    large = large.replace(b" " * width, b"\n".rjust(width)) if width else large
    content = b"".join(map(server_event, [padded(toot(1), 4 * MB), large, json.dumps(toot(3)).encode()]))
    with fake_network({f"{STREAMING}/public": [server_events(content)]}) as server:
        heard = hear(f"{server.http}{STREAMING}/public", lambda heard: "3" in heard.ids())
    assert (heard.ids(), reasons(heard), len(server.requests)) == (["1", "3"], ["longer than 4 MB"], 1)


def test_a_timeline_past_the_limit_is_asked_for_once_and_is_a_gap():
    stream = [websocket([update(1)], drop=True), websocket([update(3)])]
    with fake_network({STREAMING: stream, TIMELINE: [answer(b"[]".ljust(16 * MB + 1))]}) as server:
        heard = hear(server.ws + STREAMING, lambda heard: "3" in heard.ids())
    assert ["an answer of over 16 MB" in gap for gap in heard.gaps] == [True]
    assert len(server.asked(TIMELINE, "min_id")) == 1


def test_a_server_whose_first_answer_is_past_the_limit_is_an_error():
    script = {"/api/v2/instance": [answer(b"{}".ljust(16 * MB + 1))]}
    with fake_network(script) as server, pytest.raises(SourceError, match="an answer of over 16 MB"):
        hear(server.http, lambda heard: False)


def test_profiles_past_the_limit_do_not_hold_up_the_others(caplog):
    dids = [f"did:plc:p{number}" for number in range(26)]

    def profiles(query):
        found = {"profiles": [{"did": did} for did in query["actors"]]}
        return padded(found, 16 * MB + (dids[0] in query["actors"]))

    with fake_network({V1: [websocket([follows(0)])], PROFILES: [answer(profiles)]}) as server:
        heard = hear(
            server.ws + V1,
            lambda heard: heard.events("profile"),
            lambda _: dids,
            bluesky_profiles_url=server.http,
        )
    assert [each["account"] for each in heard.events("profile")] == dids[25:]
    assert "an answer of over 16 MB" in caplog.text
