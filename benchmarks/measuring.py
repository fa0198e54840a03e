"""Clocks and memory gauges, and the tables that their readings go in."""

import json
import os
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_SAMPLE_SECONDS = 0.05


@dataclass(frozen=True)
class Cost:
    """Of a process and its workers, start-up included."""

    seconds: float
    cpu_seconds: float
    peak: int  # The most that their resident bytes added up to.


def lurewatch_command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "lurewatch", *map(str, arguments)]


def lurewatch(*arguments: object) -> str:
    """Run a command that is not being timed, for its output."""
    done = subprocess.run(command := lurewatch_command(*arguments), capture_output=True, text=True)
    if done.returncode:
        raise _failure(command, done.stderr)
    return done.stdout


def cost_of(
    command: Sequence[object],
    *,
    until: str | None = None,
    statuses: Container[int] = (0,),
    out: Path = Path(os.devnull),
    folder: Path | None = None,
) -> Cost:
    """A server never ends, so it is timed `until` it says that on standard error, and is then stopped."""
    command, said, samples, ended = list(map(str, command)), "", [0], threading.Event()

    def sample() -> None:
        while not ended.wait(_SAMPLE_SECONDS):
            samples.append(resident_bytes(process.pid))

    began, before, ready_at = time.perf_counter(), children_cpu_seconds(), None
    with (
        out.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=subprocess.PIPE, text=True, cwd=folder) as process,
    ):
        threading.Thread(target=sample, daemon=True).start()
        for line in process.stderr:
            said += line
            if until and until in line:
                ready_at = time.perf_counter()
                process.terminate()
    ended.set()
    if not ready_at and (until or process.returncode not in statuses):
        raise _failure(command, said)
    return Cost((ready_at or time.perf_counter()) - began, children_cpu_seconds() - before, max(samples))


def measure(command: Sequence[object]) -> tuple[float, int]:
    """Wall seconds and peak bytes."""
    cost = cost_of(command)
    return cost.seconds, cost.peak


def _failure(command: list[str], said: str) -> RuntimeError:
    return RuntimeError(f"{' '.join(command)} failed:\n{said[-2000:]}")


def resident_bytes(pid: int) -> int:
    """Of a process and its workers, or 0 if one has just ended."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        own, *workers = (each.memory_info() for each in (process, *process.children(recursive=True)))
        # Until it starts its own program, a child reports its parent's very memory.
        return own.rss + sum(worker.rss for worker in workers if worker != own)
    return 0


def children_cpu_seconds() -> float:
    """Of the child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def load_lines(recording: Path) -> None:
    """The floor of every replay."""
    with recording.open(encoding="utf-8") as lines:
        for line in lines:
            if not line.isspace():
                json.loads(line)


def print_header(*columns: str) -> None:
    """Tables are Markdown, as in the docs."""
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
