"""The simulator, start-up included, beside a bare `json.dumps` of as many events."""

import json
import sys

import typer

from benchmarks.inputs import SEED, usual_world
from benchmarks.measuring import cost_of, cpu_seconds, print_header, print_row

SCRIPT = """
from streams.simulator import Scenario, Simulation
for lines in Simulation(Scenario({}, {}, {})).lines(): pass
"""


def main(accounts: int = 1_000_000) -> None:
    """The larger world has 10 events an account."""
    sample = list(map(json.loads, usual_world(30_000).read_bytes().splitlines()))
    each = cpu_seconds(list, map(json.dumps, sample)) / len(sample)
    print_header("accounts", "events", "CPU s", "json.dumps, at its rate on 30,000", "peak MB")
    for people, events in ((1_000, 30_000), (accounts, 10 * accounts)):
        cost = cost_of([sys.executable, "-c", SCRIPT.format(people, events, SEED)])
        times = f"{cost.cpu_seconds:.1f}", f"{each * events:.1f}"
        print_row(f"{people:,}", f"{events:,}", *times, f"{cost.peak / 1e6:,.0f}")


if __name__ == "__main__":
    typer.run(main)
