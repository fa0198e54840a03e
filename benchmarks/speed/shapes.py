"""Replays of recordings of every shape, each beside a bare `json.loads` of the same lines."""

from collections.abc import Callable
from pathlib import Path

import typer

from benchmarks.inputs import SEED, crowd, hourly, shared, usual_world, warm_up, x_repeated
from benchmarks.measuring import cost_of, cpu_seconds, load_lines, lurewatch_command, print_header, print_row
from benchmarks.needs import NO_DATA, has_data

TICKS = 1000


def shapes(scale: float, seed: int) -> dict[str, Callable[[], Path]]:
    small, usual, million = (round(size * scale) for size in (50_000, 500_000, 1_000_000))
    small = max(small, 300)  # The simulator's fewest accounts.
    return {
        "one event": lambda: shared(hourly, 1),
        "hourly": lambda: shared(hourly, TICKS + 1),
        "small": lambda: usual_world(small, seed),
        "usual": lambda: usual_world(usual, seed),
        "tenfold": lambda: usual_world(10 * usual, seed),
        "dense": lambda: usual_world(usual, seed, days=0.1),
        "sparse": lambda: usual_world(small, seed, days=365),
        "x": lambda: shared(x_repeated, usual),
        "followers": lambda: shared(crowd, million, "follow"),
        "reposts": lambda: shared(crowd, million, "repost"),
    }


def main(
    only: str = ",".join(shapes(1, SEED)), scale: float = 1, seed: int = SEED, device: str = "cpu"
) -> None:
    """`hourly` has one event in each of 1,001 hours. --scale multiplies the sizes of the later shapes."""
    warm_up()
    seconds = {}
    print_header("shape", "lines", "json.loads, s", "replay, s", "ratio", "CPU s", "GB")
    for shape in only.split(","):
        if shape == "x" and not has_data():
            print_row(shape, f"skipped: {NO_DATA}")
            continue
        recording = shapes(scale, seed)[shape]()
        with recording.open("rb") as file:
            lines = sum(1 for _ in file)
        floor = cpu_seconds(load_lines, recording)
        cost = cost_of(lurewatch_command("replay", recording, "--device", device))
        seconds[shape] = cost.seconds
        ratio = f"1/{cost.seconds / floor:,.1f}" if floor >= 0.01 else ""
        times = f"{floor:.2f}", f"{cost.seconds:.1f}", ratio
        print_row(shape, f"{lines:,}", *times, f"{cost.cpu_seconds:.1f}", f"{cost.peak / 1e9:.2f}")
    if {"hourly", "one event"} <= seconds.keys():
        print(f"\nA tick of one event: {1000 * (seconds['hourly'] - seconds['one event']) / TICKS:.1f} ms")


if __name__ == "__main__":
    typer.run(main)
