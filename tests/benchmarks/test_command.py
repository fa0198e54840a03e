"""`python -m benchmarks`, and the clock that its benchmarks share. No test here asserts a speed."""

import importlib
import re
import sys
from pathlib import Path

import pytest

from benchmarks import SHARED_INPUTS
from benchmarks.__main__ import main, parse
from benchmarks.catalogue import BENCHMARKS, GROUPS
from benchmarks.inputs import shared
from benchmarks.measuring import cost_of

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("line", "names", "options"),
    [
        pytest.param("", list(BENCHMARKS), [], id="no name means all"),
        pytest.param("quality", list(GROUPS["quality"]), [], id="a group means its members"),
        pytest.param("soak long", ["soak", *(n for n in GROUPS["long"] if n != "soak")], [], id="each once"),
        pytest.param(
            "shapes --tiny -- --out x", ["shapes"], ["--out", "x"], id="what follows -- is passed on"
        ),
    ],
)
def test_arguments(line, names, options):
    asked = parse(line.split())
    assert (asked.names, asked.options, asked.out) == (names, options, None)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        pytest.param("shape", "no benchmark 'shape'", id="an unknown name"),
        pytest.param("speed -- --events 5", "name only one", id="options for several"),
    ],
)
def test_bad_arguments_are_named(line, cause, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse(line.split())
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "status", "kept", "last"),
    [
        pytest.param("tables", 0, "skipped: set LUREWATCH_DATA", "Skipped: tables", id="no data is a skip"),
        pytest.param("tables -- --no-such", 1, "", "Failed: tables", id="a failure fails the run"),
    ],
)
def test_outcomes(line, status, kept, last, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    monkeypatch.delenv("LUREWATCH_DATA", raising=False)
    assert main(["--out", str(tmp_path / "new"), *line.split()]) == status
    assert (tmp_path / "new/tables.txt").read_text().startswith(kept)
    assert capsys.readouterr().out.splitlines()[-1] == last


def test_the_catalogue_lists_every_benchmark_and_each_still_imports():
    files = [path for path in ROOT.glob("benchmarks/**/[a-z]*.py") if '"__main__"' in path.read_text()]
    modules = {".".join(path.relative_to(ROOT / "benchmarks").with_suffix("").parts) for path in files}
    assert modules == {benchmark.module for benchmark in BENCHMARKS.values()}
    for module in modules:
        assert callable(importlib.import_module(f"benchmarks.{module}").main)


def test_the_manual_names_only_benchmarks_that_exist():
    manual = "".join(page.read_text() for page in ROOT.glob("docs/**/*.md"))
    named = set(re.findall(r"python -m benchmarks[ .]([a-z][\w.-]*)", manual))
    assert named
    assert named <= {*BENCHMARKS, *GROUPS}


def test_an_input_is_written_once_for_each_set_of_arguments(tmp_path, monkeypatch):
    monkeypatch.setenv(SHARED_INPUTS, str(tmp_path))
    written = []

    def write(size, out):
        written.append(size)
        out.write_text("x" * size)

    assert [shared(write, size).read_text() for size in (1, 2, 1)] == ["x", "xx", "x"]
    assert written == [1, 2]


def python(script):
    return [sys.executable, "-c", script]


def test_the_peak_counts_a_worker():
    worker = python("import time; held = b'x' * 100_000_000; time.sleep(0.5)")
    assert cost_of(python(f"import subprocess; subprocess.run({worker})")).peak > 100_000_000


def test_a_server_is_stopped_once_it_is_ready():
    server = python("import sys, signal; print('ready', file=sys.stderr); signal.pause()")
    assert cost_of(server, until="ready").seconds > 0


@pytest.mark.parametrize(
    ("script", "until"),
    [
        pytest.param("import sys; sys.exit('no' + 'pe')", None, id="a command that fails"),
        pytest.param("import sys; print('no' + 'pe', file=sys.stderr)", "ready", id="a server never ready"),
    ],
)
def test_a_failure_gives_its_cause_and_no_time(script, until):
    with pytest.raises(RuntimeError, match="nope"):
        cost_of(python(script), until=until)
