"""What ten times the events, the accounts or the edges cost a replay."""

from dataclasses import astuple
from functools import cache
from pathlib import Path

import numpy as np
import typer

from benchmarks.inputs import EVENTS_AN_ACCOUNT, SEED, hourly, random_follows, shared, warm_up, world
from benchmarks.measuring import cost_of, lurewatch_command, print_header, print_row

FOLLOWS_AN_ACCOUNT = 10
UNITS = (("wall s", 1), ("CPU s", 1), ("GB", 1e9))


@cache
def replayed(recording: Path) -> np.ndarray:
    return np.array(astuple(cost_of(lurewatch_command("replay", recording, "--device", "cpu"))))


def main(events: int = 100_000, seed: int = SEED) -> None:
    """The smaller recordings have this many simulated events, or twice as many random follows."""
    accounts, follows = events // EVENTS_AN_ACCOUNT, 2 * events
    linked = follows // FOLLOWS_AN_ACCOUNT
    base = shared(world, accounts, events, 14, seed)
    pairs = {
        f"events: {events:,}, of {accounts:,} accounts": (
            base,
            shared(world, accounts, 10 * events, 14, seed),
        ),
        f"accounts: {accounts:,}, with {EVENTS_AN_ACCOUNT} events each": (
            base,
            shared(world, 10 * events // EVENTS_AN_ACCOUNT, 10 * events, 14, seed),
        ),
        f"edges: {follows:,}, among {linked:,} accounts": (
            shared(random_follows, linked, follows),
            shared(random_follows, linked, 10 * follows),
        ),
    }
    warm_up()
    empty = replayed(shared(hourly, 1))
    print("Simulated. The aim is at most 12 times the time and 11 times the memory.")
    print("Both sizes span the same hours, so they share the fixed cost of as many ticks.\n")
    print_header("ten times the", "", "empty run", "before", "after", "ratio", "net of the empty run")
    for name, recordings in pairs.items():
        for (unit, size), least, before, after in zip(UNITS, empty, *map(replayed, recordings), strict=True):
            net = f"{(after - least) / (before - least):.1f}" if before > least else "too small to tell"
            figures = (f"{figure / size:.2f}" for figure in (least, before, after))
            print_row(name, unit, *figures, f"{after / before:.1f}", net)


if __name__ == "__main__":
    typer.run(main)
