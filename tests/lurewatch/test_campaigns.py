"""A ring as one case, and the graphs that are exported."""

import csv
import io
import json
import shutil

import networkx
import pytest

from tests.harness.events import follow, profile
from tests.harness.moderators import served
from tests.harness.replays import replay_events, save_suspicious_model
from tests.harness.rings import crowd, in_order, ring

HOSTILE = ["<a&b>\"'", "]]></node>", "two\r\nlines\t", "=1+1", "a/b?c#d", "名前🙂"]
MEMBERS = [*HOSTILE, *(f"member{i}" for i in range(8))]


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ring")
    events = in_order(ring(MEMBERS), crowd())
    return replay_events(events, folder, model=save_suspicious_model(folder / "model"))[1]


def graph(cli, what, state):
    result = cli("export", what, "--state", state, "--format", "graphml")
    assert result.code == 0, result.err
    return networkx.read_graphml(io.BytesIO(result.out.encode()))


def test_a_ring_is_one_case_that_one_verdict_settles(cli, state, tmp_path):
    state = shutil.copytree(state, tmp_path / "state")
    with served(state) as moderator:
        queue = moderator.queue()
        (case,) = (case for case in queue if case["kind"] == "campaign")
        assert not {each["account"] for each in queue if not each["sampled"]} & set(MEMBERS)
        assert {moderator.account(member)["case"]["status"] for member in MEMBERS} == {"folded"}
        report = moderator.read(f"campaigns/{case['id']}")
        assert sorted(report["accounts"]) == sorted(MEMBERS)
        assert all(occasion["post"]["account"] in MEMBERS for occasion in report["shared"])
        moderator.judge("bot", campaign=case["id"], exceptions=["member0"])
        assert case["id"] not in [each["id"] for each in moderator.queue()]
    assert dict(graph(cli, "campaigns", state).nodes(data="verdict")) == {
        member: None if member == "member0" else "bot" for member in MEMBERS
    }


def test_every_format_exports_the_same_campaign(cli, state):
    (row,) = cli("export", "campaigns", "--state", state).rows
    (cells,) = csv.DictReader(
        io.StringIO(cli("export", "campaigns", "--state", state, "--format", "csv").out)
    )
    assert sorted(row["accounts"]) == sorted(MEMBERS)
    assert row["first_at"] < row["last_at"]
    assert row["signals"]["same_link"] > 1
    assert row == {
        name: cell if isinstance(row[name], str) else json.loads(cell) for name, cell in cells.items()
    }
    drawn = graph(cli, "campaigns", state)
    assert dict(drawn.nodes(data="campaign")) == dict.fromkeys(MEMBERS, row["id"])
    assert networkx.is_connected(drawn)
    assert all(weight > 0 for *_, weight in drawn.edges(data="weight"))


def test_a_campaign_that_is_newer_than_the_checkpoint_keeps_its_members(cli, state, tmp_path):
    state = shutil.copytree(state, tmp_path / "state", ignore=shutil.ignore_patterns("checkpoint-*"))
    (row,) = cli("export", "campaigns", "--state", state).rows
    assert dict(graph(cli, "campaigns", state).nodes(data="campaign")) == dict.fromkeys(MEMBERS, row["id"])


def test_the_follow_graph_reads_back_as_its_tables(cli, state):
    drawn = graph(cli, "follows", state)
    follows, accounts = (cli("export", what, "--state", state).rows for what in ("follows", "accounts"))
    assert len(follows) == len(MEMBERS) - 1
    assert set(drawn.edges(data="at")) == {(row["account"], row["target"], row["at"]) for row in follows}
    assert dict(drawn.nodes(data="bot_score")) == {row["account"]: row["bot_score"] for row in accounts}


def test_ids_that_xml_cannot_hold_stay_apart(cli, tmp_path):
    events = [profile(0, "a", handle="x\r\x00"), follow(None, "a", "\x01"), follow(None, "a", "\\u0001")]
    drawn = graph(cli, "follows", replay_events(events, tmp_path)[1])
    assert set(drawn["a"]) == {"\\u0001", "\\u005cu0001"}
    assert drawn.nodes["a"]["handle"] == "x\r\\u0000"


def test_only_graphs_come_as_graphml(cli, state):
    result = cli("export", "alerts", "--state", state, "--format", "graphml")
    assert (result.code, result.out) == (2, "")
    assert "`follows` and `campaigns`" in result.complaint
