"""`serve` and `user`: events through the API, a pipeline beside it, and who is let in."""

import json
import socket

import pytest

from lurewatch.run import open_pipeline
from streams.chunks import Chunk
from streams.enrich import enrich
from tests.harness.events import HOUR, event, follow, lines_of, post, write
from tests.harness.moderators import served
from tests.harness.processes import wait_until
from tests.harness.replays import accounts, exported, on_disk, replay, replay_events

ONE, TWO = follow(10, "ann", "bob"), follow(20, "ann", "cat")
TOO_DEEP = b"[" * 100_000


@pytest.fixture
def state(tmp_path):
    return replay_events([post(0, "first")], tmp_path)[1]


@pytest.mark.parametrize(
    ("body", "targets", "bad_lines"),
    [
        pytest.param(json.dumps(ONE, indent=2).encode(), ["bob"], [], id="one object over several lines"),
        pytest.param(json.dumps([ONE, TWO], indent=2).encode(), ["bob", "cat"], [], id="an array"),
        pytest.param(json.dumps([7, ONE]).encode(), ["bob"], [1], id="an array with a bad item"),
        pytest.param([ONE, b"", TWO, b""], ["bob", "cat"], [], id="JSON Lines"),
        pytest.param(
            b"\xef\xbb\xbf" + b"\r\n".join(lines_of([ONE, TWO])), ["bob", "cat"], [], id="from Windows"
        ),
        pytest.param(
            [b"{", ONE, event("follow", 5, "ann"), b"\xff", TOO_DEEP, TWO],
            ["bob", "cat"],
            [1, 3, 4, 5],
            id="bad lines",
        ),
        pytest.param([event("tick", 5), ONE], ["bob"], [], id="a tick is not the sender's to give"),
        pytest.param([ONE | {"target": "b\u2028\r\nb"}], ["b\u2028\r\nb"], [], id="line breaks in an id"),
    ],
)
def test_posted_events_reach_the_graph_and_survive_a_restart(state, body, targets, bad_lines):
    with served(state) as moderator:
        receipt = moderator.post_events(body)
        assert (receipt["accepted"], receipt["rejected"]) == (len(targets), len(bad_lines))
        assert [error["line"] for error in receipt["errors"]] == bad_lines
        moderator.wait_for("ann", neighbours=len(targets))
    with served(state) as moderator:
        assert moderator.account("ann")["neighbours"] == len(targets)
    assert sorted(row["target"] for row in exported(state, "follows")) == targets


def test_serve_lets_a_pipeline_start_and_follows_its_checkpoints(state, tmp_path):
    def running():
        return moderator.read("overview")["health"]["running"]

    with served(state) as moderator:
        moderator.post_events([ONE])
        moderator.wait_for("ann")
        assert not running()
        with open_pipeline(state, None, "cpu", checkpoint_every=1) as pipeline:
            wait_until(running, patience=60)
            moderator.judge("bot", account="bob")
            pipeline.feed(enrich(Chunk("log", "log", lines_of([post(HOUR, "second"), event("tick", HOUR)]))))
            moderator.wait_for("second")
            assert moderator.account("ann")["target_class"] == "active"
        wait_until(lambda: not running(), patience=60)
        moderator.post_events([TWO])
        replay([write(tmp_path / "more", [post(2 * HOUR, "third")])], state)
        moderator.wait_for("third")
    assert set(accounts(state)) == {"first", "second", "third", "ann", "bob", "cat"}


def test_users_are_added_listed_and_removed_while_it_serves(cli, state):
    def add(name, *options):
        return cli("user", "add", name, "--state", state, *options)

    def codes(auth):
        verdict = moderator.post("/api/v1/verdicts", json={"account": "first", "label": "bot"}, auth=auth)
        return moderator.get("/api/v1/queue", auth=auth).status_code, verdict.status_code

    with served(state) as moderator:
        assert codes(None) == (200, 200)
        mia, vic = ("mia", add("mia", "--role", "moderator").out.strip()), ("vic", add("vic").out.strip())
        assert cli("user", "list", "--state", state).out == "mia\tmoderator\nvic\tviewer\n"
        assert [codes(auth) for auth in (None, vic, mia)] == [(401, 401), (200, 403), (200, 200)]
        assert cli("user", "remove", "mia", "--state", state).code == 0
        assert codes(mia) == (401, 401)
    assert on_disk(state, [mia[1], vic[1]]) == set()
    assert "already a user" in add("vic").complaint
    assert "no user 'mia'" in cli("user", "remove", "mia", "--state", state).complaint


@pytest.mark.parametrize(
    "command", [["serve"], ["replay", "events.jsonl", "--serve"]], ids=["serve", "replay"]
)
def test_an_open_address_needs_users_before_anything_is_bound(cli, monkeypatch, state, command):
    asked = []

    def bind(_, address):
        asked.append(address)
        raise PermissionError

    monkeypatch.setattr(socket.socket, "bind", bind)
    arguments = (*command, "--state", state, "--host", "0.0.0.0", "--port", 0)
    refused = cli(*arguments)
    assert (refused.code, asked) == (2, [])
    assert "lurewatch user add" in refused.complaint
    cli("user", "add", "mia", "--state", state)
    cli(*arguments)
    assert asked == [("0.0.0.0", 0)]
