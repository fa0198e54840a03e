"""`lurewatch train` on a large simulated data set, from reading its files to writing the model."""

import csv
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.inputs import data_set, shared
from benchmarks.measuring import lurewatch_command, measure


def filled_rows(table: Path, column: str) -> int:
    with table.open() as file:
        return sum(bool(row[column]) for row in csv.DictReader(file))


def main(accounts: int = 1_120_000, seed: int = 302, steps: int | None = None) -> None:
    """Each account has 5 events. About a tenth never act in so few, and have no profile."""
    folder = shared(data_set, accounts, 5 * accounts, seed)
    posts, follows = (filled_rows(folder / name, "account") for name in ("posts.csv", "follows.csv"))
    profiles = filled_rows(folder / "accounts.csv", "observed_at")
    size = sum(path.stat().st_size for path in folder.iterdir())
    print(f"{profiles:,} profiles, {posts:,} posts and {follows:,} follows, in {size / 1e9:.2f} GB of files")
    with TemporaryDirectory() as out:
        limit = ("--steps", steps) if steps else ()
        seconds, peak = measure(lurewatch_command("train", folder, "--out", Path(out) / "model", *limit))
    print(f"Trained in {seconds:.0f} s and {peak / 1e9:.2f} GB (aim: 8 GB)")


if __name__ == "__main__":
    typer.run(main)
