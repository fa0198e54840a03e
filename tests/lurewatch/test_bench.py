import json
import subprocess
import sys

import pytest

from graphstore.errors import LurewatchError
from graphstore.store import GraphStore
from lurewatch.bench.changes import CHANGES, compare
from lurewatch.bench.expectations import FLAGS, read_expectations
from lurewatch.bench.measuring import measure
from lurewatch.bench.truth import Listed, read_truth
from monitoring.records import Alert
from streams.enrich import to_batch
from streams.events import Follow, Post
from streams.keeping.state import StateFolder
from tests.harness.replays import alerted, exported, replay


def alert(kind, accounts, at=100.0, id="id", score=0.9):
    return Alert(id, kind, at, list(accounts), score, ["why"], "model", {})


@pytest.mark.parametrize(
    ("before", "after", "changes"),
    [
        pytest.param([alert("bot", "a")], [alert("bot", "a", score=0.8)], {}, id="only a score moves"),
        pytest.param([alert("bot", "a")], [alert("bot", "b")], {"gained": [0], "lost": [0]}, id="another"),
        pytest.param([alert("bot", "a")], [alert("bot", "a", 40)], {"earlier": [-60]}, id="sooner"),
        pytest.param(
            [alert("bot", "a")], [alert("susceptible", "a")], {"gained": [0], "lost": [0]}, id="another kind"
        ),
        pytest.param(
            [alert("bot", "a")], [alert("bot", "a", 500), alert("bot", "a")], {"gained": [0]}, id="a relapse"
        ),
        pytest.param([alert("campaign", "abcd")], [alert("campaign", "dcba", id="x")], {}, id="a new id"),
        pytest.param(
            [alert("campaign", "abcd")],
            [alert("campaign", "abcx", 160, id="x")],
            {"later": [60]},
            id="a campaign is known by its members",
        ),
        pytest.param(
            [alert("campaign", "abcdefg")],
            [alert("campaign", "abc"), alert("campaign", "defg", id="x")],
            {"gained": [0], "regrouped": [0]},
            id="a campaign splits",
        ),
        pytest.param(
            [alert("campaign", "abcd")],
            [alert("campaign", "axyz")],
            {"gained": [0], "lost": [0]},
            id="one member in common is no match",
        ),
    ],
)
def test_alerts_are_paired(before, after, changes):
    diff = compare(before, after)
    assert {name: [row.get("seconds", 0) for row in diff[name]] for name in CHANGES if diff[name]} == changes
    assert diff["differ"] == bool(changes)


def test_figures_match_those_worked_out_by_hand():
    store = GraphStore()
    posts = [Post(10.0 * n, account, account) for n, account in enumerate("abcuh", 1)]
    approaches = [Follow(60.0, "a", person) for person in "pqrs"] + [Follow(60.0, "u", "h")]
    store.apply(to_batch([*posts, *approaches, Follow(400.0, "p", "a"), Follow(70.0, "q", "a")]))
    truth = {"a": Listed(True, "spam"), "b": Listed(True, "spam"), "c": Listed(True, "ring")}
    truth |= dict.fromkeys("hpqr", Listed(False)) | {"never": Listed(True, "ring")}
    alerts = [alert("bot", account) for account in "ahu"] + [alert("susceptible", who) for who in "pqrsh"]
    found = measure(truth, [*alerts, alert("campaign", "abhu", 200), alert("campaign", "us")], store)

    def figures(kind):
        return [found["alerts"][kind][name] for name in ("right", "wrong", "unknown", "precision", "recall")]

    assert (found["bots"], found["humans"], found["absent"]) == (3, 4, 1)
    assert figures("bot") == [1, 1, 1, 1 / 2, 1 / 3]
    assert figures("campaign") == [1, 0, 1, 1, 2 / 3]
    assert figures("susceptible") == [1, 2, 2, 1 / 3, 1 / 2], "q was warned too late"
    assert found["alerts"]["bot"]["seconds_to_detection"]["median"] == 90
    assert found["alerts"]["campaign"]["seconds_to_detection"]["median"] == 190
    assert found["alerts"]["susceptible"]["seconds_of_lead"]["median"] == 300
    assert {kind: of["recall"] for kind, of in found["bot_kinds"].items()} == {"ring": 0, "spam": 1}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param("e.csv", "account,label\n7,bot\nb,human\nc,\n", id="a table"),
        pytest.param("e.csv", "\ufeffLabel;Account\r\n1;7\r\nFALSE;b\r\n", id="from a spreadsheet"),
        pytest.param("e.txt", '{"account":7,"label":"Bot"}\n\n{"account":"b","label":0}', id="JSON Lines"),
        pytest.param("e.json", '[{"account":7,"label":true},{"account":"b","label":"human"}]', id="an array"),
        pytest.param("e.toml", 'must_alert = [7]\nmust-not-alert = "b"', id="TOML"),
    ],
)
def test_every_form_expects_the_same(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_expectations(tmp_path / name) == [("7", True, FLAGS), ("b", False, FLAGS)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param("e.csv", "account,label,kind\na,bot,campaign", id="a column"),
        pytest.param("e.toml", '[[must_alert]]\naccount = "a"\nkind = "campaign"', id="an entry"),
        pytest.param("e.toml", '[must_alert]\ncampaign = ["a"]', id="a list for each kind"),
    ],
)
def test_a_kind_can_be_expected(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_expectations(tmp_path / name) == [("a", True, ("campaign",))]


@pytest.mark.parametrize(
    ("read", "name", "text", "cause"),
    [
        pytest.param(read_truth, "t.csv", "account,label\n", "labels no account", id="no rows"),
        pytest.param(read_truth, "t.csv", "account,label\na,bot\na,human", "both bot and", id="two labels"),
        pytest.param(read_truth, "t.csv", "account,label\na,humn", "did you mean `human`", id="a typo"),
        pytest.param(read_truth, "t.jsonl", '{"account":"a"}', "line 1: a row needs", id="no label"),
        pytest.param(read_expectations, "e.toml", "must_alert = []", "expects nothing", id="an empty list"),
        pytest.param(read_expectations, "e.toml", "must_alrt = []", "`must_alert`", id="a misspelt key"),
        pytest.param(
            read_expectations, "e.toml", "must_alert = [1]\nmust_not_alert = [1]", "both must", id="both"
        ),
        pytest.param(
            read_expectations,
            "e.csv",
            "account,label,kind\na,bot,campain",
            "`campaign`",
            id="a misspelt kind",
        ),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, read, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(LurewatchError, match=cause):
        read(tmp_path / name)


@pytest.fixture(scope="module")
def state(recording, tmp_path_factory):
    replay([recording], state := tmp_path_factory.mktemp("bench") / "state")
    return state


def test_a_build_fails_with_reasons_and_the_answers_change_no_alert(cli, recording, state, tmp_path):
    bot, other = sorted(alerted(state))[:2]
    quiet = [row["account"] for row in exported(state, "accounts") if row["bot_score"] is not None][-1]
    rows = f"account,label\n{bot},human\n{other},bot\n{quiet},bot\nnobody,human\n"
    (tmp_path / "e.csv").write_text(rows)
    command = "replay", recording, "--state", "run", "--truth", "e.csv", "--expect", "e.csv", "--json"
    first, resumed = cli(*command), cli(*command)
    found = json.loads(first.out)
    assert (first.code, resumed.code) == (1, 1)
    failures = found["expect"]["failures"]
    problems = {failure["account"]: failure["problem"] for failure in failures}
    assert problems == {bot: "wrongly_flagged", quiet: "missed", "nobody": "absent"}
    assert all(failure["reasons"] for failure in failures)
    assert failures[0]["score"] > failures[1]["score"]
    assert found["truth"]["flagged"]["precision"] == 0.5
    assert found["truth"] == json.loads(resumed.out)["truth"]
    (diff,) = cli("diff", state, "run", "--json").rows
    assert not diff["differ"]
    assert not diff["causes"]


def test_diff_names_another_input(cli, state, tmp_path):
    (tmp_path / "other.jsonl").write_text('{"type":"follow","at":1,"account":"a","target":"b"}\n')
    replay([tmp_path / "other.jsonl"], tmp_path / "other")
    result = cli("diff", state, "other", "--json")
    diff = json.loads(result.out)
    assert result.code == 1
    assert [cause["what"] for cause in diff["causes"]] == ["input"]
    assert len(diff["lost"]) == len(exported(state, "alerts"))


def test_diff_needs_neither_torch_nor_the_lock(state):
    script = "import sys, lurewatch.cli; sys.modules['torch'] = None; lurewatch.cli.main()"
    with StateFolder(state).locked():
        subprocess.run([sys.executable, "-c", script, "diff", state, state], check=True, timeout=60)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        pytest.param("diff nowhere nowhere", "holds no run", id="diff of no run"),
        pytest.param("replay in.jsonl --state s --expect no.toml", "no.toml", id="no expectations"),
        pytest.param("replay in.jsonl --state s --truth in.jsonl", "needs an `account`", id="not a truth"),
        pytest.param("simulate --out s --attack spammer", "needs --into", id="nothing to plant in"),
        pytest.param("simulate --out s --into in.jsonl", "needs an --attack", id="no attack"),
        pytest.param("simulate --out in.jsonl --into in.jsonl --attack sleeper", "overwrite", id="in place"),
    ],
)
def test_bad_usage_stops_before_any_work(cli, tmp_path, arguments, cause):
    (tmp_path / "in.jsonl").write_text('{"type":"follow","at":1,"account":"a","target":"b"}\n')
    result = cli(*arguments.split())
    assert result.code == 2
    assert cause in result.complaint
    assert not (tmp_path / "s").exists()


def test_a_late_member_is_not_timed_by_an_alert_from_before_it_acted():
    store = GraphStore()
    store.apply(to_batch([Post(10.0, "a", "a"), Post(500.0, "b", "b"), Post(500.0, "c", "c")]))
    alerts = [alert("campaign", "abc", 100), alert("bot", "b", 630)]
    flagged = measure(dict.fromkeys("abc", Listed(True)), alerts, store)["flagged"]
    assert flagged["recall"] == 1
    assert flagged["seconds_to_detection"]["median"] == (90 + 130) / 2


def test_a_miss_says_that_the_policy_allows_the_account(cli, recording, state, tmp_path):
    bot = min(alerted(state))
    (tmp_path / "policy.toml").write_text(f'allow = ["{bot}"]')
    (tmp_path / "e.toml").write_text(f'must_alert = ["{bot}"]')
    result = cli("replay", recording, "--config", "policy.toml", "--expect", "e.toml", "--json")
    (failure,) = json.loads(result.out)["expect"]["failures"]
    assert "`allow`" in failure["reasons"][0]


def test_half_an_emoji_in_the_truth_stays_text(cli, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"type":"follow","at":1,"account":"a","target":"b"}\n')
    rows = [{"account": "a", "label": "bot", "kind": "x\ud83d"}, {"account": "b\ud83d", "label": "bot"}]
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (found,) = cli("replay", "in.jsonl", "--truth", "t.jsonl", "--json").rows
    assert (list(found["truth"]["bot_kinds"]), found["truth"]["absent"]) == ([r"x\ud83d"], 1)
