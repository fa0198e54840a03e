"""Readers beside twarc-csv and beside their bare parsers."""

import csv
import json
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import typer
from xopen import xopen

from benchmarks.inputs import shared, world
from benchmarks.measuring import cost_of, cpu_seconds, lurewatch_command
from benchmarks.needs import data
from streams.parsing import parse
from streams.reading.recordings import Recordings

ROUNDS = 3


def write_pages(sample: Path, posts: int, out: Path) -> None:
    """Repeat the sample's pages, each time with other leading digits in the ids of their posts."""
    pages = []
    for line in sample.read_text(encoding="utf-8").splitlines():
        page = json.loads(line)
        ids = "|".join(tweet["id"] for tweet in page["data"] + page["includes"]["tweets"])
        pages.append((re.split(rf'"(?=(?:{ids})")\d{{5}}', line), len(page["data"])))
    with out.open("w", encoding="utf-8") as file:
        for number in range(sys.maxsize):
            pieces, count = pages[number % len(pages)]
            print(f'"{10_000 + number}'.join(pieces), file=file)
            if (posts := posts - count) <= 0:
                return


def report_convert(streams: Path, posts: int, twarc: Path | None, scratch: Path) -> None:
    pages, out, table = scratch / "pages.jsonl", scratch / "out", scratch / "out.csv"
    write_pages(streams / "x-v2/2sets.jsonl", posts, pages)
    ours = cost_of(lurewatch_command("convert", pages), out=out).cpu_seconds
    with out.open("rb") as events:
        ids = {json.loads(line)["id"] for line in events if line.startswith(b'{"type":"post"')}
    print(f"convert: {len(ids):,} distinct posts from {pages.stat().st_size >> 20} MB in {ours:.1f} CPU s")
    if twarc:
        command = [twarc.absolute(), "--bearer-token", "unused", "csv", "--hide-progress", pages, table]
        theirs = cost_of(command, folder=scratch).cpu_seconds  # It leaves a log in its folder.
        with table.open(encoding="utf-8", newline="") as rows:
            written = sum(1 for _ in csv.DictReader(rows))
        print(f"twarc-csv: {written:,} rows in {theirs:.1f} CPU s, {theirs / ours:.1f} times as long")
    else:
        print("twarc-csv: skipped: give --twarc")


def bare_lines(path: Path) -> None:
    with path.open("rb") as lines:
        for line in lines:
            if line.strip():
                json.loads(line)


def bare_table(path: Path) -> None:
    with path.open(encoding="utf-8-sig", newline="") as rows:
        for _ in csv.DictReader(rows):
            pass


def bare_script(path: Path) -> None:
    json.loads(path.read_bytes().partition(b"=")[2])


def read(path: Path) -> int:
    """From the file's name to its events, with telling its format and putting them in order."""
    chunks = Recordings([str(path)], lambda path, reason: None).chunks({})
    return sum(len(parse(chunk).events) for chunk in chunks)


def repeated(body: bytes, size: int, head: bytes = b"") -> bytes:
    return head + (body.rstrip(b"\r\n") + b"\n") * max(1, size // len(body))


def lines_of(path: Path, size: int) -> bytes:
    with xopen(path, "rb") as file:
        return repeated(b"".join(file.readlines(size)), size)


def rows_of(path: Path, size: int) -> bytes:
    with xopen(path, "rb") as file:
        head = file.readline()
        return repeated(file.read(), size, head)


def samples(
    streams: Path, scratch: Path, size: int
) -> Iterator[tuple[str, str, bytes, Callable[[Path], None]]]:
    yield "native (simulated)", "native.jsonl", shared(world, 2000, 60_000, 14, 1).read_bytes(), bare_lines
    for name, pattern in LINES.items():
        yield name, "lines.jsonl", lines_of(min(streams.glob(pattern)), size), bare_lines
    statuses = json.loads((streams / "mastodon/public_timeline_2025.json").read_bytes())
    yield (
        "Mastodon statuses",
        "lines.jsonl",
        repeated("\n".join(map(json.dumps, statuses)).encode(), size),
        bare_lines,
    )
    for name, pattern in TABLES.items():
        yield name, "table.csv", rows_of(min(streams.glob(pattern)), size), bare_table
    follows = "".join(f"{n % 9973},{n % 7919 + 10_000},{1_600_000_000 + n}\n" for n in range(size // 60))
    yield (
        "table of follows (made up)",
        "table.csv",
        b"follower,followed,time\n" + follows.encode(),
        bare_table,
    )
    archive = streams / "x-archive/data"
    (scratch / "account.js").write_bytes((archive / "account.js").read_bytes())
    head, _, body = (archive / "tweets.js").read_bytes().partition(b"[")
    body = body.rstrip().removesuffix(b"]")
    yield "X archive", "tweets.js", head + b"[" + b",".join([body] * (size // len(body))) + b"]", bare_script


LINES = {
    "X v1.1": "x-v1-stream/*.json*",
    "X v2 pages": "x-v2/2sets.jsonl",
    "X v2 flattened": "x-v2/flat.jsonl",
    "X v2 users": "x-v2/users.jsonl",
    "X batch compliance": "x-v2/tweets_compliance.jsonl",
    "Jetstream v1": "jetstream/expected_v1.jsonl",
    "Jetstream v2": "jetstream/v2_frames.jsonl",
    "Mastodon frames": "mastodon/docs_websocket.jsonl",
}
TABLES = {"twarc-csv": "x-v2/dfw_bro.csv", "information operations": "x-io-csv/ira_tweets_2_rows.csv"}


def fastest(work: Callable[[Path], object], path: Path) -> float:
    return min(cpu_seconds(work, path) for _ in range(ROUNDS))


def report_readers(streams: Path, scratch: Path, size: int, only: str) -> None:
    print(f"{'':<28}{'events':>9}{'bare MB/s':>11}{'reader MB/s':>13}{'ratio':>7}")
    for name, file_name, content, bare in samples(streams, scratch, size):
        if re.search(only, name):
            path, megabytes = scratch / file_name, len(content) / 1e6
            path.write_bytes(content)
            events, theirs, ours = read(path), fastest(bare, path), fastest(read, path)
            rates = f"{megabytes / theirs:>11.0f}{megabytes / ours:>13.0f}"
            print(f"{name:<28}{events:>9,}{rates}{theirs / ours:>7.2f}", flush=True)


def main(
    twarc: Annotated[Path | None, typer.Option(help="The twarc2 of an environment with twarc-csv.")] = None,
    posts: Annotated[int, typer.Option(help="For `convert`; 0 leaves it out.")] = 100_000,
    megabytes: Annotated[float, typer.Option(help="What each sample is repeated to.")] = 12,
    only: Annotated[str, typer.Option(help="A pattern for the names of the readers to time.")] = "",
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if posts:
            report_convert(data("streams"), posts, twarc, Path(scratch))
        report_readers(data("streams"), Path(scratch), int(megabytes * 2**20), only)


if __name__ == "__main__":
    typer.run(main)
