"""Peak memory against the size of a made-up recording, which is written to the temporary folder."""

import json
import tempfile
import time
from pathlib import Path

import typer

from benchmarks.inputs import warm_up
from benchmarks.measuring import cost_of, lurewatch_command

ACCOUNTS, LINE_BYTES, START, SECONDS = 500, 50_000, 1_560_000_000, 86_400


def write_tweets(path: Path, size: int) -> int:
    """X v1.1 tweets over one day, padded with a field that lurewatch ignores."""
    tweets, padding = size // LINE_BYTES, b',"padding":"' + b"x" * (LINE_BYTES - 250) + b'"}\n'
    with path.open("wb") as out:
        for number in range(tweets):
            at = time.strftime("%a %b %d %H:%M:%S +0000 %Y", time.gmtime(START + SECONDS * number // tweets))
            user = {"id_str": str(number % ACCOUNTS + 1), "followers_count": 10, "friends_count": 20}
            tweet = {"created_at": at, "id_str": str(number + 1), "text": f"Note {number}", "user": user}
            out.write(json.dumps(tweet).encode()[:-1] + padding)
    return tweets


def write_unsorted(path: Path, size: int) -> int:
    """Native posts in no order. Their text counts, so all of it goes through the merge."""
    posts, line = size // 2000, b'{"type":"post","at":%d,"account":"a","id":"%d","text":"%s"}\n'
    with path.open("wb") as out:
        out.writelines(line % (START + n * 7919 % posts, n, b"x" * 1940) for n in range(posts))
    return posts


def main(gigabytes: float = 10) -> None:
    size = int(gigabytes * 1e9)
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "recording.jsonl"
        for command, write, whole in (
            ("convert", write_unsorted, size // 10),
            ("replay", write_tweets, size),
        ):
            for part in (whole // 10, whole):
                posts = write(path, part)
                found = f"{path.stat().st_size / 1e9:.1f} GB, {posts:,} posts"
                cost = cost_of(lurewatch_command(command, path))
                print(f"{command}: {found}: {cost.peak / 1e6:,.0f} MB, {cost.cpu_seconds:.0f} CPU s")


if __name__ == "__main__":
    typer.run(main)
