"""Signals, closed pipes and serving, some of which need a real process."""

import os
import re
import resource
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest

from lurewatch import run
from streams.detecting.detector import Detector
from streams.keeping.state import StateFolder
from streams.sequencer import Step
from tests.harness.events import HOUR, START, post, write
from tests.harness.moderators import Moderator
from tests.harness.processes import console_url, started, wait_until
from tests.harness.replays import alerted, everything, replay, simulated_lines


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, recording):
    state = tmp_path_factory.mktemp("undisturbed")
    return SimpleNamespace(totals=replay([recording], state), exports=everything(state), state=state)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_run_leaves_no_worker_and_resumes_to_the_same_end(
    cli, monkeypatch, recording, undisturbed, tmp_path
):
    state = tmp_path / "state"
    with started("replay", "-", "--state", state, "--checkpoint-every", 2) as process:
        process.stdin.write(b"\n".join(simulated_lines()[:3000]) + b"\n")
        process.stdin.flush()
        wait_until(lambda: len(StateFolder(state).checkpoints()) >= 2)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert workers
    wait_until(lambda: all(map(has_ended, workers)))

    with recording.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        (totals,) = cli("replay", "-", "--state", state, "--json").rows
    assert 0 < totals["resumed_from"] < 3000
    assert totals | {"resumed_from": 0, "seconds": 0} == undisturbed.totals
    rejected = [row | {"source": "-"} for row in undisturbed.exports["rejected"]]
    assert everything(state) == undisturbed.exports | {"rejected": rejected}


@pytest.mark.parametrize(
    ("signals", "saves"),
    [
        pytest.param([signal.SIGINT], True, id="Ctrl-C"),
        pytest.param([signal.SIGTERM], True, id="SIGTERM"),
        pytest.param([signal.SIGINT, signal.SIGINT], False, id="a second Ctrl-C saves no half-done tick"),
    ],
)
def test_an_interrupted_run_resumes_to_the_same_end(cli, monkeypatch, recording, undisturbed, signals, saves):
    tick = Detector.tick

    def interrupted_at_the_fifth(detector, *arguments, **options):
        for number in signals if detector.ticks == 5 else ():
            signal.pthread_kill(threading.main_thread().ident, number)
            time.sleep(0.3)  # Signals that come together count as one.
        tick(detector, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Detector, "tick", interrupted_at_the_fifth)
        stopped = cli("replay", recording, "--state", "state", "--json")
    assert (stopped.code, stopped.out) == (130, "")
    assert "same command to resume" in stopped.err
    (totals,) = cli("replay", recording, "--state", "state", "--json").rows
    assert totals["resumed_from"] in (range(1, 2500) if saves else [0])
    assert everything(Path("state")) == undisturbed.exports


def with_output_to(out, *arguments, unbuffered="", **options):
    return subprocess.run(
        [sys.executable, "-B", "-m", "lurewatch", *arguments],
        env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        stdout=out,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


@pytest.mark.parametrize("command", ["export features --state .", "diff . .", "--version"])
def test_a_closed_pipe_is_no_traceback_and_no_difference(undisturbed, command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        done = with_output_to(pipe, *command.split(), cwd=undisturbed.state)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.parametrize("unbuffered", ["", "1"], ids=["buffered", "PYTHONUNBUFFERED"])
@pytest.mark.parametrize("command", ["convert events.jsonl", "--version"])
def test_output_that_does_not_fit_is_an_error(tmp_path, command, unbuffered):
    def leave_little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8))

    write(tmp_path / "events.jsonl", [post(0, "a")])
    with (tmp_path / "out").open("wb") as out:
        done = with_output_to(
            out, *command.split(), unbuffered=unbuffered, cwd=tmp_path, preexec_fn=leave_little_room
        )
    assert (done.returncode, done.stderr) == (2, "Error: [Errno 27] File too large\n")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP], ids=["SIGTERM", "a closed terminal"])
def test_a_demo_that_is_stopped_early_leaves_no_file(monkeypatch, tmp_path, number):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    usual = signal.signal(number, signal.SIG_DFL)  # The tests may be running under nohup.
    with started("demo", "--events", 500_000, "--port", 0) as process:
        signal.signal(number, usual)
        wait_until(lambda: any(tmp_path.glob("*/simulated.jsonl")))
        process.send_signal(number)
        assert process.wait() == 130
    assert list(tmp_path.iterdir()) == []


def test_the_demo_takes_verdicts_until_it_is_stopped_and_names_no_folder_of_its_own():
    with started("demo", "--accounts", 100, "--events", 2000, "--port", 0) as process:
        url = console_url(process)
        assert "lurewatch_simulated 1.0" in httpx.get(f"{url}/metrics", trust_env=False).text
        with Moderator(url) as moderator:
            account = moderator.read("alerts")["items"][0]["accounts"][0]
            moderator.judge("human", account=account)
            moderator.wait_for(account, label="human")
        process.terminate()
        assert process.wait() == 0
        report, next_steps = process.stdout.read().split(b"\nNext\n")
    assert b"Likely bots (simulated)" in report
    assert next_steps.endswith(b": lurewatch replay FILE --state DIR --serve\n")
    assert b"lurewatch-demo-" not in next_steps


def test_a_replay_serves_its_totals_as_metrics(cli, monkeypatch, recording, undisturbed):
    scraped = []

    def scrape_and_leave(url, _):
        scraped.append(httpx.get(f"{url}/metrics", trust_env=False).text)

    monkeypatch.setattr("lurewatch.serving.stay_up", scrape_and_leave)
    assert cli("replay", recording, "--serve", "--port", 0).code == 0
    samples = {name: float(value) for name, value in re.findall(r"^(lurewatch\S+) (\S+)$", scraped[0], re.M)}
    bots = undisturbed.totals["alerts"]["bot"]
    assert sum(value for name, value in samples.items() if "_events_total{type=" in name) == 5003
    assert samples['lurewatch_alerts_total{kind="bot"}'] == bots
    folded = {account for campaign in undisturbed.exports["campaigns"] for account in campaign["accounts"]}
    assert samples['lurewatch_open_cases{kind="bot"}'] == len(alerted(undisturbed.state) - folded) > 0
    assert samples['lurewatch_open_cases{kind="campaign"}'] == undisturbed.totals["alerts"]["campaign"] > 0
    assert samples["lurewatch_tick_duration_seconds_count"] == samples["lurewatch_ticks_total"] > 20


@pytest.mark.parametrize(
    ("clocks", "waits"),
    [
        pytest.param([START, START + HOUR, START + 3 * HOUR], [0, 60, 180], id="an hour takes a minute"),
        pytest.param([0, START, START + HOUR], [0, 0, 60], id="a first date of 1970 is not sat through"),
    ],
)
def test_pacing(monkeypatch, clocks, waits):
    asked = []
    monkeypatch.setattr(run, "time", SimpleNamespace(monotonic=lambda: 1000.0))
    pacer = run.Pacer(60, SimpleNamespace(wait=asked.append))
    for clock in clocks:
        pacer(Step(clock=clock))
    assert asked == waits
