"""Every command on a small, a usual and a ten-times input, each beside its floor.

Inputs are simulated: a recording of 30 events an account over two weeks, and a labelled set of 10 events an
account. Times are wall-clock and include start-up, on both sides. A server is timed until it is ready.
"""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.inputs import EVENTS_AN_ACCOUNT, SEED, data_set, shared, usual_world, warm_up
from benchmarks.measuring import cost_of, lurewatch, lurewatch_command, print_header, print_row
from benchmarks.speed import floors
from benchmarks.speed.broker import NO_BROKER, own_broker
from benchmarks.speed.floors import NUMBA, PYTHON, SKLEARN, TORCH, Floor
from streams.keeping.state import StateFolder
from tests.harness.broker import Broker

SIZES = {"small": 2_000, "usual": 20_000, "tenfold": 200_000}
READY = "The console is at"
VERDICTS = 30  # Of each label.


@dataclass
class Bench:
    """Its commands run in its folder, and each may use what the earlier ones left there."""

    folder: Path
    events: int

    def time(self, line: str, floor: Floor, **how: object) -> None:
        least = floors.cost(floor).seconds  # First, since the command may replace what it reads.
        ours = cost_of(lurewatch_command(*line.split()), folder=self.folder, out=self.folder / "out", **how)
        cells = f"{ours.seconds:.2f}", f"{ours.cpu_seconds:.2f}", f"{ours.peak / 1e6:,.0f}"
        print_row(f"`{line}`", *cells, floor.name, f"{least:.2f}", f"{ours.seconds / least:.1f}")

    @property
    def size(self) -> str:
        return f"--accounts {self.events // EVENTS_AN_ACCOUNT} --events {self.events} --seed {SEED}"

    @property
    def recording(self) -> Path:
        return self.folder / "events.jsonl"

    @property
    def state(self) -> StateFolder:
        return StateFolder(self.folder / "run")

    def checkpoint(self) -> Floor:
        return floors.read(self.state.checkpoints()[0])


def recordings(bench: Bench) -> None:
    rewrite, replay = floors.rewrite(usual_world(bench.events)), NUMBA.then(floors.loads(bench.recording))
    bench.time("--help", PYTHON)
    bench.time(f"simulate {bench.size} --bot-share 0.15 --out events.jsonl --truth truth.jsonl", rewrite)
    bench.time("simulate --into events.jsonl --attack repost_ring --out planted.jsonl", rewrite)
    bench.time("convert events.jsonl", rewrite)
    bench.time(f"demo {bench.size} --port 0", replay, until=READY)
    bench.time("replay events.jsonl --state run --truth truth.jsonl", replay)


def kafka(bench: Bench, broker: Broker | None) -> None:
    if not broker:
        print_row("`publish` and `watch`", f"skipped: {NO_BROKER}")
        return
    url, replay = broker.url(broker.new_topic(1)), NUMBA.then(floors.loads(bench.recording))
    bench.time(f"publish events.jsonl --to {url}", floors.produce(bench.recording, broker.address))
    bench.time(f"watch {url} --state live --stop-at-end --no-serve", replay)


def states(bench: Bench) -> None:
    truth = [json.loads(line) for line in (bench.folder / "truth.jsonl").read_text().splitlines()]
    kept = [row for row in truth if not row["erased"]]
    bots, humans = ([row for row in kept if row["label"] == label][:VERDICTS] for label in ("bot", "human"))
    at = json.loads(bench.recording.read_bytes().rsplit(b"\n", 2)[1])["at"]
    verdicts = (
        {"type": "label", "at": at, "account": r["account"], "label": r["label"]} for r in bots + humans
    )
    (bench.folder / "verdicts.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in verdicts))

    bench.time("replay verdicts.jsonl --state run", NUMBA.then(bench.checkpoint()))
    bench.time("serve --state run --port 0", NUMBA.then(bench.checkpoint()), until=READY)
    for what in ("accounts", "features --format csv", "targets", "follows", "follows --format graphml"):
        bench.time(f"export {what} --state run", bench.checkpoint())
    alerts, copy = floors.query(bench.state.database), floors.copy(bench.state.path)
    for what in ("alerts", "campaigns", "rejected"):
        bench.time(f"export {what} --state run", alerts)
    bench.time("study --state run --per-class 50 --out study.html", SKLEARN.then(bench.checkpoint()))
    bench.time("backup --state run --out copy", copy)
    bench.time(f"erase {bots[0]['account']} --state copy", NUMBA.then(copy))
    bench.time("diff run copy", alerts, statuses=(0, 1))
    for line in ("add ada", "list", "remove ada"):
        bench.time(f"user {line} --state run", alerts)


def models(bench: Bench) -> None:
    labelled, profiles = bench.folder / "labelled", bench.folder / "profiles"
    labelled.symlink_to(shared(data_set, bench.events // 10, bench.events, SEED))
    profiles.mkdir()
    shutil.copy(labelled / "accounts.csv", profiles)
    bench.time("score labelled", NUMBA.then(floors.rows(labelled)))
    bench.time("train labelled --steps 20 --out model", TORCH.then(floors.rows(labelled)))
    bench.time("train --state run --steps 20 --out further", TORCH.then(bench.checkpoint()))
    bench.time("evaluate profiles --models horfbot,sgbot --runs 1", TORCH.then(floors.rows(profiles)))
    for line in ("shadow model", "status", "promote", "rollback"):
        bench.time(f"model {line} --state run", floors.query(bench.state.database))


def main(sizes: str = ",".join(SIZES)) -> None:
    warm_up()
    lurewatch("score", shared(data_set, 200, 2000, SEED))  # It has compiled loops of its own.
    print(__doc__.partition("\n\n")[2])
    with own_broker() as broker:
        for size in sizes.split(","):
            print(f"\n### {size}: {SIZES[size]:,} events\n")
            print_header("command", "s", "CPU s", "MB", "floor", "its s", "times the floor")
            with TemporaryDirectory() as folder:
                bench = Bench(Path(folder), SIZES[size])
                recordings(bench)
                kafka(bench, broker)
                states(bench)
                models(bench)


if __name__ == "__main__":
    typer.run(main)
