import csv
import io
import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.harness.events import HOUR, follow, post, profile, write
from tests.harness.replays import replay, save_suspicious_model

EXPORTED = {
    "accounts": {"account", "bot_score", "susceptibility", "target_class", "label"},
    "features": {"account", "age_days", "post_similarity", "dominant_trait", "mention_count"},
    "follows": {"account", "target", "at"},
    "alerts": {"id", "kind", "at", "accounts", "score", "reasons", "model"},
    "rejected": {"source", "line", "reason"},
}
EVENTS = [post(0, "a"), post(0, "a"), b"{", follow(HOUR, "a", "b")]


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture(scope="module")
def state(tmp_path_factory, recording):
    state = tmp_path_factory.mktemp("state")
    replay([recording], state)
    return state


@pytest.mark.parametrize("source", ["events.jsonl", ".", "-"], ids=["a file", "a folder", "standard input"])
def test_replay_prints_one_json_object_and_keeps_nothing(cli, monkeypatch, source):
    with write(Path("events.jsonl"), EVENTS).open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        result = cli("replay", source, "--json")
    (totals,) = result.rows
    expected = {"events": 2, "posts": 1, "follows": 1, "deletes": 0, "duplicates": 1, "skipped": 0}
    expected |= {"rejected": 1, "accounts": 2, "resumed_from": 0}
    assert {name: totals[name] for name in expected} == expected
    assert totals["alerts"] == {"bot": 0, "campaign": 0, "susceptible": 0}
    assert isinstance(totals["seconds"], float)
    assert result.err == ""
    assert list(Path().iterdir()) == [Path("events.jsonl")]


def test_the_report_shows_top_alerts_faults_and_what_to_run_next(cli, recording, state):
    report = cli("replay", recording, "--state", state).out
    best = cli("export", "alerts", "--state", state).rows[:10]
    assert any(alert["accounts"][0] in report for alert in best)
    assert "5,000 simulated events" in report
    assert "Resumed after" in report
    assert f"lurewatch export alerts --format csv --state {state}" in report
    assert f"lurewatch export rejected --state {state}" in report


def test_a_run_with_no_alert_suggests_the_ranking_instead(cli):
    report = cli("replay", write(Path("events.jsonl"), EVENTS), "--state", "run").out
    assert "lurewatch export accounts --format csv --state run" in report
    assert "export alerts" not in report


@pytest.mark.parametrize("what", EXPORTED)
def test_both_formats_export_the_same_rows(cli, state, what):
    rows = cli("export", what, "--state", state).rows
    cells = table(cli("export", what, "--state", state, "--format", "csv").out)
    assert EXPORTED[what] <= rows[0].keys()
    for row, written in zip(rows, cells, strict=True):
        assert row == {
            name: cell if isinstance(row[name], str) else json.loads(cell or "null")
            for name, cell in written.items()
        }


@pytest.mark.parametrize(
    ("command", "message"),
    [
        pytest.param("replay missing.jsonl", "missing.jsonl: no such file", id="a missing file"),
        pytest.param("replay notes.txt", "no readable record", id="not a recording"),
        pytest.param("replay ok --model .", "not a model folder", id="not a model"),
        pytest.param("replay ok --state notes.txt", "is a file", id="a file as the state"),
        pytest.param("replay ok --state notes.txt/inside", "Not a directory", id="a state inside a file"),
        pytest.param("replay ok --state=", "is empty", id="an unset variable as the state"),
        pytest.param("train ok --out=", "is empty", id="an unset variable as the output"),
        pytest.param("replay ok --state run --retention-days inf", "--retention-days", id="for ever"),
        pytest.param(f"train . --out model --seed {2**64}", "--seed", id="too large a seed"),
        pytest.param("replay ok --speed 0", "--speed", id="no speed"),
        pytest.param("replay ok --speed nan", "--speed", id="a speed that is no number"),
        pytest.param("replay ok --checkpoint-every 0", "--checkpoint-every", id="no interval"),
        pytest.param(
            "watch ws://127.0.0.1:0/subscribe --stop-at-end", "only a Kafka", id="no end to stop at"
        ),
        pytest.param("convert missing.jsonl", "missing.jsonl", id="convert a missing file"),
        pytest.param("export alerts", "--state", id="export with no state"),
        pytest.param("export alerts --state .", "holds no run", id="export from another folder"),
        pytest.param("export people --state .", "'accounts'", id="an unknown export"),
        pytest.param("simulate --out x --accounts 1", "accounts must be", id="too small a world"),
        pytest.param("simulate --out x --truth ./x", "the same file", id="truth over the recording"),
        pytest.param("simulate --out missing/x", "No such file", id="nowhere to write"),
        pytest.param("simulate --out ok --truth missing/x", "No such file", id="nowhere for the truth"),
        pytest.param("demo --events 0", "events must be", id="an empty demo"),
        pytest.param("score .", "accounts.csv", id="score what is no data set"),
        pytest.param("train . --out model", "accounts.csv", id="train on what is no data set"),
    ],
)
def test_bad_usage_exits_2_and_says_why(cli, command, message):
    write(Path("ok"), EVENTS)
    Path("notes.txt").write_text("Buy milk\n")
    result = cli(*command.split())
    assert (result.code, result.out) == (2, "")
    assert message in result.complaint
    assert {path.name for path in Path().iterdir()} == {"ok", "notes.txt"}
    assert Path("ok").stat().st_size > 0


@pytest.mark.parametrize(
    ("command", "argument"),
    [("replay", "FILE..."), ("train", "[DATASET...]"), ("export", "WHAT"), ("user add", "NAME")],
)
def test_help_names_arguments_as_the_manual_does(cli, command, argument):
    shown = cli(*command.split(), "--help").out
    assert shown.startswith(f"Usage: lurewatch {command} [OPTIONS] {argument}\n")
    assert f"Arguments:\n  {argument}  " in shown.partition("Options:")[0]


def test_the_version_is_the_packages(cli):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    result = cli("--version")
    assert (result.code, result.out) == (0, f"lurewatch {project['version']}\n")


def test_convert_writes_events_and_reports_faults_apart(cli):
    result = cli("convert", write(Path("events"), EVENTS))
    assert [row["type"] for row in result.rows] == ["post", "post", "follow"]
    assert "events, line 3" in result.err


def test_simulate_writes_a_recording_and_its_truth(cli):
    result = cli("simulate", "--accounts", 30, "--events", 200, "--out", "out.gz", "--truth", "truth")
    assert (result.code, result.out) == (0, "")
    events = cli("convert", "out.gz").rows
    truth = map(json.loads, Path("truth").read_text().splitlines())
    assert len(events) == 200
    assert {event["account"] for event in events if "account" in event} <= {row["account"] for row in truth}


def test_simulate_writes_to_a_named_pipe(cli):
    os.mkfifo("pipe")
    with subprocess.Popen(["cat", "pipe"], stdout=subprocess.PIPE) as reader:
        assert cli("simulate", "--accounts", 30, "--events", 50, "--out", "pipe").code == 0
        assert len(reader.stdout.readlines()) == 50


def test_hostile_text_stays_text(cli):
    escape, markup, formula = "\x1b]0;title\x07\x9b2J", "[/bold][red]x", "=1+1"
    events = [profile(0, escape, handle=markup), profile(0, formula, handle=escape)]
    file = write(
        Path(f"{escape}[red]"), [*events, {"type": escape, "at": escape}, post(0, "a") | {"at": markup}]
    )
    shown = cli("replay", file, "--state", "state", "--model", save_suspicious_model(Path("model")))
    assert f"@{markup}" in shown.out
    for result in (shown, cli("convert", file), cli("replay", f"{escape}{markup}")):
        assert not set("\x1b\x07\x9b") & set(result.err + (result.out if result is shown else ""))
    assert {row["account"] for row in cli("export", "accounts", "--state", "state").rows} == {escape, formula}
    cells = table(cli("export", "accounts", "--state", "state", "--format", "csv").out)
    assert {row["account"] for row in cells} == {escape, f"'{formula}"}


def write_dataset(name, labels):
    """The odd accounts have few followers."""
    Path(name).mkdir()
    rows = [
        f"u{i},{labels[i % 2]},{(900, 3)[i % 2] + i},300,2020-01-01T00:00:00Z,2024-01-01T00:00:00Z\n"
        for i in range(60)
    ]
    Path(name, "accounts.csv").write_text(
        "id,label,followers,following,created_at,observed_at\n" + "".join(rows)
    )
    return name


def test_score_is_blind_to_labels(cli):
    labellings = {"true": ("human", "bot"), "swapped": ("bot", "human"), "none": ("", "")}
    (out,) = {cli("score", write_dataset(name, labels)).out for name, labels in labellings.items()}
    assert out.startswith("account,bot_score,flagged\n")
    assert [row["account"] for row in table(out)] == [f"u{i}" for i in range(60)]


def test_a_trained_model_scores_as_it_was_taught(cli):
    """Its bots are the popular accounts, which the starter model would not say."""
    dataset = write_dataset("set", ("bot", "human"))
    trained = cli("train", dataset, "--out", "model", "--steps", 20)
    assert (trained.code, trained.out) == (0, "")
    assert "AUC 1.000" in trained.err
    rows = table(cli("score", dataset, "--model", "model").out)
    assert [row["flagged"] for row in rows] == ["1", "0"] * 30
