"""How long commands take to start, each beside its floor."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.inputs import SEED, world
from benchmarks.measuring import cost_of


def main(rounds: int = 3, environment: Path = Path(sys.prefix)) -> None:
    """Each figure is the best of the rounds, in which the command and its floor take turns."""
    python, lurewatch = (environment.absolute() / "bin" / name for name in ("python", "lurewatch"))
    cases = [("--help", "pass", 10, rounds * 5), ("replay 100.jsonl", "import torch", 2, rounds)]
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")
        world(50, 100, 14, SEED, folder / "100.jsonl")
        first = cost_of([lurewatch, "replay", "100.jsonl"], folder=folder)
        print(f"The first replay, which compiles its inner loops, took {first.seconds:.1f} s.")
        for arguments, floor, aim, times in cases:
            pair = [lurewatch, *arguments.split()], [python, "-c", floor]
            taken = [[cost_of(command, folder=folder) for command in pair] for _ in range(times)]
            print(f"lurewatch {arguments}, beside python -c '{floor}' (aim: {aim} times)")
            for clock, field in (("wall", "seconds"), ("CPU", "cpu_seconds")):
                ours, least = (min(getattr(turn[side], field) for turn in taken) for side in (0, 1))
                print(f"  {clock:<4} {ours:6.3f} s {least:6.3f} s {ours / least:5.2f} times")


if __name__ == "__main__":
    typer.run(main)
