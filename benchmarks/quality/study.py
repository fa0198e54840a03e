"""`lurewatch study` on a simulated run. Its `moment` row is the floor: what the time of contact tells."""

from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.inputs import shared, world
from benchmarks.measuring import cost_of, lurewatch, lurewatch_command


def main(accounts: int = 6000, events: int = 200_000, days: float = 20, seed: int = 3) -> None:
    with TemporaryDirectory() as folder:
        state, tables = Path(folder) / "state", Path(folder) / "tables.txt"
        lurewatch("replay", shared(world, accounts, events, days, seed), "--state", state)
        cost = cost_of(lurewatch_command("study", "--state", state, "--jobs", 1), out=tables)
        print(tables.read_text())
    print(f"The study took {cost.cpu_seconds:.0f} CPU seconds.")


if __name__ == "__main__":
    typer.run(main)
