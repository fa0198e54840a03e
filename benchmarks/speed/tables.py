"""Each kind of table beside `csv.DictReader`, in memory."""

import csv
import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from random import Random

import typer

from benchmarks.measuring import cpu_seconds
from benchmarks.needs import data
from streams.formats import LAYOUTS
from streams.layouts import Hints, Opened

ROUNDS = 5
ISO, AMERICAN, X_V1 = "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %H:%M", "%a %b %d %H:%M:%S +0000 %Y"

Cell = Callable[[int], object]
_random = Random(0)


def any_id(_: int) -> int:
    return _random.getrandbits(60)


def dates(spelling: str) -> Cell:
    return lambda row: datetime.fromtimestamp(1.7e9 + 37 * row, UTC).strftime(spelling)


def written(columns: dict[str, Cell], size: float) -> bytes:
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(columns)
    row = 0
    while out.tell() < size:
        writer.writerow([cell(row) for cell in columns.values()])
        row += 1
    return out.getvalue().encode()


def repeated(sample: Path, fresh: dict[str, Cell]) -> dict[str, Cell]:
    """A sample's rows over and over, with new values in the `fresh` columns."""
    rows = list(csv.DictReader(io.StringIO(sample.read_text())))

    def cell(name: str, row: int) -> str:
        return rows[row % len(rows)][name]

    return {name: partial(cell, name) for name in rows[0]} | fresh


def tables(streams: Path) -> Iterator[tuple[str, dict[str, Cell]]]:
    twarc = {"id": any_id, "author_id": any_id, "created_at": dates(ISO), "author.created_at": dates(ISO)}
    yield "twarc-csv", repeated(streams / "x-v2/dfw_bro.csv", twarc)
    operations = {
        "tweetid": any_id,
        "tweet_time": dates("%Y-%m-%d %H:%M"),
        "urls": "[http://a.test/{}]".format,
    }
    yield "information operations", repeated(streams / "x-io-csv/ira_tweets_2_rows.csv", operations)
    for name, spelling in (("ISO times", ISO), ("Unix times", "%s"), ("month/day/year", AMERICAN)):
        yield f"follows, {name}", {"source": any_id, "target": any_id, "time": dates(spelling)}
    text = "Post number {}, which is about as long as most posts on a social network are".format
    for name, spelling in (("ISO times", ISO), ("X v1.1 times", X_V1)):
        yield f"posts, {name}", {"id": any_id, "user": any_id, "at": dates(spelling), "text": text}
    counts: dict[str, Cell] = {"followers_count": int, "friends_count": int}
    yield "accounts", {"id": any_id, "handle": "u{}".format, "created_at": dates(ISO), **counts}
    yield "labels", {"user_id": any_id, "is_bot": lambda row: row % 2}


def bare(content: bytes) -> Iterable[object]:
    return csv.DictReader(io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""))


def ours(content: bytes) -> Iterable[object]:
    opened = Opened("table", None, content[: 64 << 10], partial(io.BytesIO, content), Hints())
    return next(filter(None, (layout.open(opened) for layout in LAYOUTS)))()


def exhaust(read: Callable[[bytes], Iterable[object]], content: bytes) -> None:
    deque(read(content), 0)


def main(megabytes: float = 6) -> None:
    for kind, columns in tables(data("streams")):
        table = written(columns, megabytes * 2**20)
        rounds = [[cpu_seconds(exhaust, read, table) for read in (bare, ours)] for _ in range(ROUNDS)]
        theirs, own = map(min, zip(*rounds, strict=True))
        print(f"{kind:28} {len(table) / own / 1e6:5.0f} MB/s {theirs / own:5.2f} of DictReader's rate")


if __name__ == "__main__":
    typer.run(main)
