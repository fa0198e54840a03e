"""Kills runs with SIGKILL at random moments, and compares where they end with an undisturbed run."""

import multiprocessing
import os
import random
import signal
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
import typer

from benchmarks.measuring import print_header, print_row
from benchmarks.speed.broker import NO_BROKER, own_broker
from lurewatch import cli
from lurewatch.exports import EXPORTS
from streams.keeping.state import StateFolder
from tests.harness.broker import free_ports

_POLL = 0.001
_PATIENCE = 300.0
_COMPARED = ("alerts", "features", "follows")
# Each run is a process of its own, forked from one that has already paid for the imports.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["lurewatch.run", "lurewatch.serving", "river.linear_model"])


def _run(arguments: list[str], log: Path) -> None:
    with log.open("a") as out, redirect_stdout(out), redirect_stderr(out):
        cli.main(arguments)


def start(arguments: list[str], log: Path) -> Any:
    process = _PROCESSES.Process(target=_run, args=(arguments, log))
    process.start()
    return process


def complete(arguments: list[str], log: Path) -> None:
    process = start(arguments, log)
    process.join()
    if process.exitcode:
        raise RuntimeError(f"lurewatch {arguments[0]} failed:\n{log.read_text()[-2000:]}")


def results(state: Path, names: tuple[str, ...] = _COMPARED) -> dict[str, list[str]]:
    return {what: sorted(map(repr, EXPORTS[what](StateFolder(state))[1])) for what in names}


@dataclass
class Ordeal:
    """Runs one command to its end, killing it over and over on the way."""

    command: list[str]
    state: Path
    chance: random.Random
    kills: int = 0
    inside_checkpoint: int = 0
    meanwhile: Callable[[], None] = lambda: time.sleep(_POLL)
    acknowledged: dict[str, str] = field(default_factory=dict)

    def endure(self, kills: int) -> None:
        """It stops killing early if a run reaches the end."""
        log, arguments = self.state.with_suffix(".log"), [*self.command, "--state", str(self.state)]
        for _ in range(kills):
            process, moment = start([*arguments, "--checkpoint-every", "2"], log), self.chance.random()
            saved = StateFolder(self.state).newest()
            if moment < 0.1:  # While it starts.
                self._until(process, lambda: False, self.chance.uniform(0, 1.5))
            else:
                self._until(process, lambda saved=saved: StateFolder(self.state).newest() != saved)  # type: ignore[misc]
                self._until(process, lambda: False, self.chance.uniform(0, 0.3))
                if moment < 0.5:
                    self._until(process, self._writing, 2.0)
            if not process.is_alive():
                break
            os.kill(process.pid, signal.SIGKILL)
            process.join()
            self.kills, self.inside_checkpoint = self.kills + 1, self.inside_checkpoint + self._writing()
        complete([argument for argument in arguments if argument != "--serve"], log)

    def _writing(self) -> bool:
        return any(self.state.glob("checkpoint-*.partial"))

    def _until(self, process: Any, happened: Callable[[], bool], seconds: float = _PATIENCE) -> None:
        deadline = time.monotonic() + seconds
        while process.is_alive() and not happened() and time.monotonic() < deadline:
            self.meanwhile()


def give_verdicts(ordeal: Ordeal, accounts: list[str]) -> None:
    """Have it serve, and keep a moderator busy on it."""
    (port,) = free_ports(1)
    ordeal.command += ["--serve", "--port", str(port)]
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=5)

    def judge() -> None:
        account, label = accounts.pop(), ordeal.chance.choice(["bot", "human"])
        reply = None
        with suppress(httpx.TransportError):
            reply = client.post("/api/v1/verdicts", json={"account": account, "label": label})
        if reply is not None and reply.is_success:
            ordeal.acknowledged[account] = label
        else:
            accounts.insert(0, account)
        time.sleep(0.05)

    ordeal.meanwhile = lambda: judge() if accounts else time.sleep(_POLL)


def campaign(folder: Path, kills: int, events: int, seed: int, kafka: str | None) -> list[dict[str, Any]]:
    """One row for each way of running. Verdicts change alerts, so then only the graph is compared."""
    recording, log = folder / "events.jsonl.gz", folder / "setup.log"
    size = ["--accounts", str(events // 30), "--events", str(events), "--seed", str(seed)]
    complete(["simulate", *size, "--bot-share", "0.15", "--out", str(recording)], log)
    complete(["replay", str(recording), "--state", str(folder / "undisturbed")], log)
    expected, commands = results(folder / "undisturbed"), {"replay": ["replay", str(recording)]}
    if kafka:
        complete(["publish", str(recording), "--to", kafka], log)
        commands["kafka"] = ["watch", kafka, "--stop-at-end", "--no-serve"]
    commands["replay with verdicts"] = ["replay", str(recording)]
    rows = []
    for number, (name, command) in enumerate(commands.items()):
        ordeal = Ordeal(command, folder / f"state{number}", random.Random(seed + number))
        if judging := "verdicts" in name:
            known = EXPORTS["accounts"](StateFolder(folder / "undisturbed"))[1]
            give_verdicts(ordeal, [row["account"] for row in known])
        ordeal.endure(-(-kills // len(commands)))
        compared = _COMPARED[1:] if judging else _COMPARED
        labels = {row["account"]: row["label"] for row in EXPORTS["accounts"](StateFolder(ordeal.state))[1]}
        rows.append(
            {
                "run": name,
                "kills": ordeal.kills,
                "inside a checkpoint": ordeal.inside_checkpoint,
                "alerts": len(expected["alerts"]),
                "differing": [
                    what for what, found in results(ordeal.state, compared).items() if found != expected[what]
                ],
                "verdicts": len(ordeal.acknowledged),
                "lost": sum(labels[account] != label for account, label in ordeal.acknowledged.items()),
            }
        )
    return rows


def main(kills: int = 102, events: int = 45_000, seed: int = 1) -> None:
    with tempfile.TemporaryDirectory() as name, own_broker() as broker:
        rows = campaign(Path(name), kills, events, seed, broker and broker.url(broker.new_topic()))
    print_header(*rows[0])
    for row in rows:
        print_row(*row.values())
    if not broker:
        print_row("kafka", f"skipped: {NO_BROKER}")
    raise typer.Exit(any(row["differing"] or row["lost"] for row in rows))


if __name__ == "__main__":
    typer.run(main)
