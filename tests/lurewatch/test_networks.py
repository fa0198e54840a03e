import signal
import threading
from contextlib import contextmanager

import pytest

from lurewatch.networks import PUBLIC_PROFILES_URL, open_network
from lurewatch.settings import Settings
from streams.bluesky.source import Jetstream
from streams.live.source import SourceError
from streams.mastodon.source import Mastodon
from tests.harness.networks import V1, V2, answer, commit, fake_network, follows, hidden, websocket
from tests.harness.replays import accounts, exported, replay, save_suspicious_model

# Opening connects to nothing, and these tests never ask for deliveries from a host that they did not start.


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        (f"wss://j.example{V1}", Jetstream),
        (f"https://j.example{V2}/", Jetstream),
        ("https://m.example/?access_token=psst", Mastodon),
        ("wss://m.example/api/v1/streaming?stream=user&access_token=psst", Mastodon),
        ("https://m.example/api/v1/streaming/hashtag/local?tag=cats", Mastodon),
    ],
)
def test_the_url_tells_the_network(url, kind):
    source = open_network(url, Settings(mastodon_webhook_secret="psst"), None)
    assert type(source) is kind
    assert "psst" not in source.name + repr(source)


@pytest.mark.parametrize(
    ("url", "settings", "complaint"),
    [
        ("ftp://m.example/psst", {}, "not the URL"),
        ("wss://j.example", {}, "not the URL"),
        ("https://m.example/@psst", {}, "not the URL"),
        ("https://m.example:psst", {}, "not the URL"),
        ("https://m..example", {}, "not the URL"),
        ("https://ann:psst@m.example", {}, "no user or password"),
        ("wss://m.example/api/v1/streaming?stream=direct", {}, "these Mastodon streams"),
        ("https://m.example/api/v1/streaming/hashtag", {}, "needs `tag=`"),
        ("https://m.example", {"mastodon_token": "psst\npsst"}, "no token has"),
        ("https://m.example", {"mastodon_webhook_secret": "s", "mastodon_webhook_listen": "80"}, "HOST:PORT"),
        (f"wss://j.example{V1}", {"bluesky_profiles_url": "nowhere"}, "or `off`"),
    ],
)
def test_mistakes_are_explained_without_secrets(url, settings, complaint):
    with pytest.raises(SourceError, match=complaint) as raised:
        open_network(url, Settings(**settings), None)
    assert "psst" not in str(raised.value)


@pytest.mark.parametrize(
    ("host", "setting", "chosen"),
    [
        pytest.param("j.bsky.network", None, PUBLIC_PROFILES_URL, id="Bluesky's own"),
        pytest.param("j.bsky.network", "OFF", None, id="turned off"),
        pytest.param("j.bsky.network.example", None, None, id="someone else's"),
        pytest.param("j.example", "https://p.example", "https://p.example", id="given"),
    ],
)
def test_where_profiles_would_come_from(host, setting, chosen):
    assert open_network(f"wss://{host}{V1}", Settings(bluesky_profiles_url=setting)).profiles_url == chosen


@contextmanager
def stopped_once_recorded(text, record):
    """Once a tick has followed the text, since a stop while catching up leaves events for the next run."""
    ended = threading.Event()

    def stop():
        while not ended.wait(0.05):
            if record.exists() and b'"tick"' in record.read_bytes().partition(text)[2]:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)
                return

    threading.Thread(target=stop, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def test_a_watch_that_is_stopped_and_resumed_loses_nothing_and_replays_alike(cli, tmp_path, monkeypatch):
    people = [f"p{number}" for number in range(12)]
    early = [follows(second, who) for second, who in enumerate([*people, "gone"])]
    late = [
        *(commit(20, who, "feed.post", "1", {"text": "Free coins"}) for who in people),
        commit(21, "p0", "graph.follow", "to-bob"),
        hidden(22, "p1", "takendown"),
        hidden(23, "gone", "deleted"),
        follows(24, "p2", "last"),
    ]

    def from_cursor(query):
        return [message for message in early + late if message["time_us"] >= int(query["cursor"][0])]

    def views(query):
        counts = {"followersCount": 1, "followsCount": 900, "postsCount": 5, "createdAt": "2026-01-01"}
        return {"profiles": [{"did": did, "handle": did[8:], **counts} for did in query["actors"]]}

    script = {
        V1: [websocket([*early, b"{garbage"]), websocket(from_cursor)],
        "/xrpc/app.bsky.actor.getProfiles": [answer(views)],
    }
    state, record, model = tmp_path / "state", tmp_path / "seen.jsonl", save_suspicious_model(tmp_path / "m")
    with fake_network(script) as server:
        monkeypatch.setenv("LUREWATCH_BLUESKY_PROFILES_URL", server.http)
        options = ("--state", state, "--record", record, "--model", model, "--device", "cpu", "--no-serve")
        for awaited in (b'"followers"', b"did:plc:last"):
            with stopped_once_recorded(awaited, record):
                (summary,) = cli("watch", server.ws + V1, *options, "--json").rows

    assert summary["follows"] == len(early) + 1
    standing = {(row["account"][8:], row["target"][8:]) for row in exported(state, "follows")}
    assert standing == {(who, "bob") for who in people[1:]} | {("p2", "last")}
    assert accounts(state)["did:plc:p1"]["status"] == "suspended"
    assert "did:plc:gone" not in accounts(state)
    assert exported(state, "alerts")
    print(
        standing,
        [r for r in exported(state, "accounts") if r["account"] == "did:plc:p1"],
        [a["accounts"] for a in exported(state, "alerts")],
    )
    replay([record], tmp_path / "replayed", model=model)
    for what in ("follows", "alerts"):
        assert exported(tmp_path / "replayed", what) == exported(state, what)
