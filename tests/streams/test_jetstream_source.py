import asyncio
import threading
from contextlib import closing
from dataclasses import replace

import pytest

from lurewatch.networks import open_network
from lurewatch.settings import Settings
from streams.bluesky.shortlist import Shortlist
from streams.formats.jetstream import COLLECTIONS
from streams.live.retrying import Backoff, Dropped, Reconnector, Refused, Timing
from streams.live.source import LARGEST_DELIVERY, SourceError
from tests.harness.events import lines_of
from tests.harness.networks import (
    BRISK,
    V1,
    V2,
    answer,
    fake_network,
    follows,
    hidden,
    listen,
    microseconds,
    v2_follows,
    v2_frame,
    websocket,
)

PROFILES = "/xrpc/app.bsky.actor.getProfiles"
TOO_OLD = answer({"error": "CursorTooOld"}, 400)


def hear(server, path, count, positions=None, timing=BRISK):
    source = open_network(server.ws + path, Settings(), timing=timing)
    return listen(source, lambda heard: len(heard.lines) >= count, positions)


def cursors(server, path):
    return [cursor and int(cursor[0]) for cursor in server.asked(path, "cursor")]


@pytest.mark.parametrize(("name", "path"), [("expected_v1", V1), ("golden_v1", V1), ("v2_frames", V2)])
def test_real_frames_arrive_unchanged_across_a_drop(data, name, path):
    frames = (data / f"streams/jetstream/{name}.jsonl").read_bytes().splitlines()
    with fake_network({path: [websocket(frames[:1], drop=True), websocket(frames)]}) as server:
        heard = hear(server, path, len(frames) + 1)
    assert (heard.lines, heard.gaps) == (frames[:1] + frames, [])


@pytest.mark.parametrize(
    ("path", "query", "sent"),
    [
        pytest.param(V1, "", {"wantedCollections": list(COLLECTIONS)}, id="v1 asks for what we use"),
        pytest.param(V2, "", {"collections": list(COLLECTIONS)}, id="v2 has its own name for that"),
        pytest.param(V1, "?wantedDids=d&compress=true", {"wantedDids": ["d"]}, id="own filter, no zstd"),
        pytest.param(V2, "?kinds=account&cursor=4", {"kinds": ["account"], "cursor": ["4"]}, id="own cursor"),
    ],
)
def test_filters(path, query, sent):
    with fake_network({path: [websocket([follows(0)])]}) as server:
        hear(server, path + query, 1)
    assert [request.query for request in server.requests] == [sent]


def test_v1_resumes_before_its_newest_event_and_ignores_a_false_date():
    first = [follows(100), follows(99), follows(10**10)]
    with fake_network({V1: [websocket(first, drop=True), websocket([follows(96), follows(200)])]}) as server:
        heard = hear(server, V1, 5)
        hear(server, f"{V1}?cursor=1", 1, heard.positions)
    assert cursors(server, V1) == [None, microseconds(95), microseconds(195)]
    assert not heard.gaps


def test_a_v1_cursor_moved_forward_in_silence_is_a_gap():
    with fake_network({V1: [websocket([follows(0)], drop=True), websocket([follows(3600)])]}) as server:
        (gap,) = hear(server, V1, 2).gaps
    assert "3,600 s" in gap


def test_a_seq_goes_only_to_its_own_server():
    script = {V2: [websocket([v2_follows(50, seq=8)])]}
    with fake_network(script) as server, fake_network(script) as other:
        positions = hear(server, V2, 1).positions
        hear(server, V2, 1, positions)
        hear(other, V2, 1, positions)
    assert (cursors(server, V2), cursors(other, V2)) == ([None, 8], [microseconds(45)])


OUTDATED = v2_frame("info", name="OutdatedCursor")
LATER, AGAIN = v2_follows(9000, seq=900), v2_follows(50, seq=8)


@pytest.mark.parametrize(
    ("acts", "asked", "gap"),
    [
        pytest.param(
            [TOO_OLD, websocket([OUTDATED, LATER])], [8, microseconds(45)], "CursorTooOld", id="old seq"
        ),
        pytest.param(
            [TOO_OLD, TOO_OLD, websocket([LATER])], [8, microseconds(45), None], "CursorTooOld", id="old time"
        ),
        pytest.param([websocket([OUTDATED, LATER])], [8], "OutdatedCursor", id="outdated"),
        pytest.param(
            [websocket([{"$type": "error", "error": "ConsumerTooSlow"}]), websocket([AGAIN])],
            [8, 8],
            "ConsumerTooSlow",
            id="too slow",
        ),
        pytest.param([websocket([LATER]), websocket([AGAIN])], [8, microseconds(45)], None, id="renumbered"),
        pytest.param(
            [answer(status=429), answer(status=503), answer(status=404), websocket([AGAIN])],
            [8] * 4,
            None,
            id="busy, then being upgraded",
        ),
    ],
)
def test_the_run_goes_on(acts, asked, gap):
    with fake_network({V2: [websocket([AGAIN], drop=True), *acts]}) as server:
        heard = hear(server, V2, 2)
    assert cursors(server, V2) == [None, *asked]
    assert [gap in each for each in heard.gaps] == ([True] if gap else [])


def test_a_silent_connection_is_replaced():
    with fake_network({V1: [websocket(), websocket([follows(0)])]}) as server:
        assert hear(server, V1, 1, timing=replace(BRISK, idle=0.3)).lines == lines_of([follows(0)])


def test_garbage_goes_on_to_be_rejected_and_moves_no_cursor():
    garbage = [b"\xff\xfe", b'{"time_us":\n"soon"}', b"[" * 5000, b'{"time_us":99999999999999999999}']
    with fake_network({V1: [websocket(garbage)]}) as server:
        heard = hear(server, V1, len(garbage))
    assert heard.lines == [line.replace(b"\n", b" ") for line in garbage]
    assert not heard.positions


@pytest.mark.parametrize("status", [400, 404, 302])
def test_a_url_that_never_worked_is_an_error(status):
    refusal = answer(status=status, headers={"Location": V2})
    with fake_network({V1: [refusal]}) as server, pytest.raises(SourceError, match=f"HTTP {status}"):
        hear(server, V1, 1)
    assert len(server.requests) == 1


def test_there_is_a_backlog_only_while_catching_up():
    missed = [follows(600 * step) for step in range(50)]
    with fake_network({V1: [websocket(missed[:1]), websocket(missed)]}) as server:
        first = hear(server, V1, 1)
        source = open_network(server.ws + V1, Settings(), timing=BRISK)
        second = listen(
            source, lambda heard: len(heard.lines) == 50 and not heard.deliveries[-1].lines, first.positions
        )
    assert not any(delivery.backlog for delivery in first.deliveries)
    assert any(delivery.backlog for delivery in second.deliveries)
    assert second.deliveries[-1].backlog == 0


def test_a_flood_comes_in_bounded_deliveries_until_told_to_stop():
    (line,) = lines_of([follows(0) | {"padding": "x" * 60_000}])
    stopping, sizes = threading.Event(), []
    with fake_network({V1: [websocket(lambda query: iter(lambda: line, None))]}) as server:
        source = open_network(server.ws + V1, Settings(), timing=BRISK)
        with closing(source.deliveries({}, stopping)) as deliveries:
            for delivery in deliveries:
                sizes.append(sum(map(len, delivery.lines)))
                if sum(sizes) > 3 * LARGEST_DELIVERY:
                    stopping.set()
    assert max(sizes) <= LARGEST_DELIVERY + len(line)


def test_pauses_double_up_to_a_limit_and_heed_the_server():
    backoff = Backoff(Timing(first_pause=1, longest_pause=8))
    for ceiling in (1, 2, 4, 8, 8):
        assert ceiling / 2 <= backoff.pause_after(Dropped("")) <= ceiling
    assert backoff.pause_after(Refused(429, asked_pause=90)) == 90
    backoff.reset()
    assert backoff.pause_after(Dropped("")) <= 1


@pytest.mark.parametrize(("healthy_after", "grows"), [(0, False), (3600, True)])
def test_a_healthy_connection_resets_the_pauses(healthy_after, grows, monkeypatch):
    reconnector, pauses = Reconnector("server", Timing(healthy_after=healthy_after)), []

    async def pause(seconds):
        pauses.append(seconds)

    async def session():
        if len(pauses) == 4:
            raise SourceError("enough")
        reconnector.connected()

    monkeypatch.setattr("streams.live.retrying.asyncio.sleep", pause)
    with pytest.raises(SourceError, match="enough"):
        asyncio.run(reconnector.keep(session))
    assert (pauses[-1] > 1) == grows


def views(query):
    """Out of order, without the missing account, and with one that nobody asked for."""
    found = [did for did in reversed(query["actors"]) if did != "did:plc:missing"] + ["did:plc:stranger"]
    fields = {"followersCount": 4, "createdAt": "0001-01-01T00:00:00Z"}
    return {"profiles": [{"did": did, "handle": did[8:], **fields} for did in found] + [{"did": 5}]}


def hear_profiles(server, count, wanted=None):
    source = open_network(server.ws + V1, Settings(bluesky_profiles_url=server.http), wanted, BRISK)
    return listen(source, lambda heard: len(heard.events("profile")) >= count)


def test_wanted_profiles_are_fetched_once_each_despite_a_busy_server():
    dids = [f"did:plc:p{number}" for number in range(30)]
    troubles = [answer(status=429, headers={"Retry-After": "0"}), answer(b"<html>")]
    with fake_network({V1: [websocket([follows(7)])], PROFILES: [*troubles, answer(views)]}) as server:
        heard = hear_profiles(server, 30, lambda count: ["did:plc:missing", "not a did", *dids, *dids])
    assert server.asked(PROFILES, "actors") == [["did:plc:missing", *dids[:24]]] * 3 + [dids[24:]]
    profiles = heard.events("profile")
    assert [(each["account"], each["handle"]) for each in profiles] == [(did, did[8:]) for did in dids]
    assert {(each["at"], each["followers"], each.get("created_at")) for each in profiles} == {
        ("2026-01-05T00:00:07Z", 4, None)
    }


def test_without_a_wish_the_accounts_seen_are_fetched():
    stream = [hidden(0, "gone", "deleted"), follows(1, "gone"), follows(2, "ann")]
    with fake_network({V1: [websocket(stream)], PROFILES: [answer(views)]}) as server:
        hear_profiles(server, 1)
    assert server.asked(PROFILES, "actors") == [["did:plc:ann"]]


def test_the_shortlist_puts_the_busiest_first_and_forgets():
    shortlist = Shortlist(None, capacity=1)
    for name in "abb":
        shortlist.saw(f"did:plc:{name}")
    assert asyncio.run(shortlist.first(5)) == ["did:plc:b", "did:plc:a"]
    shortlist.leave_out("did:plc:a")
    shortlist.leave_out("did:plc:b")
    assert (shortlist.is_due("did:plc:a"), shortlist.is_due("did:plc:b")) == (True, False)


def test_accounts_that_have_no_profile_do_not_crowd_out_the_rest():
    dids = [f"did:plc:p{number}" for number in range(12_001)]
    shortlist = Shortlist(lambda count: dids[:count])
    for did in dids[:-1]:
        shortlist.leave_out(did)
    assert dids[-1:] in [asyncio.run(shortlist.first(25)) for _ in range(3)]


def test_a_profile_is_due_again_at_the_refresh_age():
    shortlist = Shortlist(lambda count: ["did:plc:a"], refresh_after=0)
    shortlist.leave_out("did:plc:a")
    assert asyncio.run(shortlist.first(5)) == ["did:plc:a"]
