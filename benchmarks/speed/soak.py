"""A long replay under a cap on accounts: do memory and disk level off?"""

import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from statistics import fmean

import typer

from benchmarks.measuring import lurewatch_command, resident_bytes
from streams.simulator import Scenario, Simulation
from streams.simulator.scenario import DAY, EPOCH

DAY_ACCOUNTS, DAY_EVENTS = 10_000, 300_000
WORLDS = 3
_LINES_AT_ONCE = 20_000
_SAMPLE_SECONDS = 1.0
_DATE, _FRESH = b"\x01", b"\x02"  # JSON holds neither byte.


def template(seed: int) -> list[bytes]:
    """A busy day in pieces, with marks for its date and for the part of each id that changes daily.

    One account in 16 keeps its id, so that some windows fill up while the crowd is replaced.
    """
    day = b"".join(Simulation(Scenario(DAY_ACCOUNTS, DAY_EVENTS, seed, days=0.25)).lines())
    day = day.replace(b'"at":"' + _date(0), b'"at":"' + _DATE)
    day = re.sub(rb'"(?=u[1-9a-f][0-9a-f]{11}"|[0-9a-f]{16}")', b'"' + _FRESH, day)
    lines = day.splitlines(keepends=True)
    return [b"".join(lines[start : start + _LINES_AT_ONCE]) for start in range(0, len(lines), _LINES_AT_ONCE)]


def churning(seed: int) -> Iterator[bytes]:
    templates = [template(seed + world) for world in range(WORLDS)]
    for day in count():
        for piece in templates[day % WORLDS]:
            yield piece.replace(_DATE, _date(day)).replace(_FRESH, b"%04x" % day)


def _date(day: int) -> bytes:
    return datetime.fromtimestamp(EPOCH + day * DAY, UTC).date().isoformat().encode()


@dataclass
class Tenth:
    """Samples in megabytes."""

    memory: list[float] = field(default_factory=list)
    disk: list[float] = field(default_factory=list)

    def sample(self, process: subprocess.Popen, state: Path) -> None:
        with suppress(FileNotFoundError):
            self.disk.append(sum(path.stat().st_size for path in state.rglob("*")) / 1e6)
        if resident := resident_bytes(process.pid):
            self.memory.append(resident / 1e6)

    def __str__(self) -> str:
        return " ".join(f"{fmean(each):>11,.0f} {max(each):>11,.0f}" for each in (self.memory, self.disk))


def watch(process: subprocess.Popen, state: Path, tenths: list[Tenth], ended: threading.Event) -> None:
    while not ended.wait(_SAMPLE_SECONDS):
        tenths[-1].sample(process, state)


def feed(process: subprocess.Popen, state: Path, events: int, seed: int) -> list[Tenth]:
    """The pipe holds little, so the events sent are a fair measure of the events applied."""
    tenths, ended, sent, began = [Tenth()], threading.Event(), 0, time.monotonic()
    threading.Thread(target=watch, args=(process, state, tenths, ended), daemon=True).start()
    print("     events  seconds memory mean     peak MB   disk mean     peak MB", flush=True)
    for piece in churning(seed):
        process.stdin.write(piece)
        sent += piece.count(b"\n")
        if 10 * sent >= len(tenths) * events:
            tenths[-1].sample(process, state)
            print(f"{sent:>11,} {time.monotonic() - began:>8,.0f} {tenths[-1]}", flush=True)
            if sent >= events:
                break
            tenths.append(Tenth())
    ended.set()
    return tenths


def main(
    events: int = 50_000_000, max_accounts: int = 50_000, retention_days: float = 30, seed: int = 1
) -> None:
    """Each simulated day brings 300,000 events and some 9,400 new accounts."""
    with tempfile.TemporaryDirectory() as folder:
        state = Path(folder) / "state"
        bounds = "--max-accounts", max_accounts, "--retention-days", retention_days
        command = lurewatch_command("replay", "-", "--state", state, "--json", *bounds)
        with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
            tenths = feed(process, state, events, seed)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
    halfway, last = tenths[(len(tenths) - 1) // 2], tenths[-1]
    for name, before, after in (("memory", halfway.memory, last.memory), ("disk", halfway.disk, last.disk)):
        mean, peak = fmean(after) / fmean(before) - 1, max(after) / max(before) - 1
        print(f"{name} from the fifth tenth to the last: mean {mean:+.1%}, peak {peak:+.1%}")


if __name__ == "__main__":
    typer.run(main)
