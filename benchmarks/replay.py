"""A replay with scoring on, beside its floor and beside the plain build, in one run."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import typer


def lurewatch_command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "lurewatch", *map(str, arguments)]


def measure(command: list[str]) -> tuple[float, int]:
    """Wall seconds, start-up included, and the peak of the resident bytes of the process and its workers."""
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - began, peak


def parse_only(recording: Path) -> float:
    began = time.perf_counter()
    with recording.open(encoding="utf-8") as lines:
        for line in lines:
            json.loads(line)
    return time.perf_counter() - began


def main(events: int = 1_000_000, plain_events: int = 500_000, seed: int = 11, device: str = "cpu") -> None:
    """The plain build gets a prefix, which flatters it: its ticks slow down as the graph grows."""
    with tempfile.TemporaryDirectory() as name:
        recording, warm_up = Path(name) / "events.jsonl", Path(name) / "warm-up.jsonl"
        for path, size in ((recording, events), (warm_up, 30_000)):
            shape = ("--accounts", size // 30, "--events", size, "--seed", seed)
            subprocess.run(lurewatch_command("simulate", *shape, "--out", path), check=True)
        measure(lurewatch_command("replay", warm_up))  # So that compiling is not timed.
        floor = parse_only(recording)
        seconds, peak = measure(lurewatch_command("replay", recording, "--device", device))
        floor = min(floor, parse_only(recording))

        import torch

        from benchmarks import plain_build
        from models.horfbot.model import Model

        torch.set_num_threads(1)  # It is timed in CPU seconds, so a busy machine cannot count against it.
        plain = plain_events / plain_build.run(recording, plain_events, Model.load().forest)
    rate = events / seconds
    print(f"json.loads   {events / floor:>9,.0f} events/s")
    print(f"lurewatch    {rate:>9,.0f} events/s: 1/{seconds / floor:.1f} of json.loads, {peak / 1e9:.2f} GB")
    print(f"plain build  {plain:>9,.0f} events/s: lurewatch is {rate / plain:.0f} times as fast")


if __name__ == "__main__":
    typer.run(main)
