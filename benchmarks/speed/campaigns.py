"""The campaign stage beside the Coordination Network Toolkit, on the same simulated posts.

Both sides start from parsed posts in memory, and are timed in processor seconds, children included.
"""

import io
import sqlite3
import tempfile
import time
from bisect import bisect_left, bisect_right
from collections import defaultdict
from contextlib import closing, redirect_stdout
from importlib.util import find_spec
from pathlib import Path

import typer

from benchmarks.inputs import crowd, shared, usual_world
from benchmarks.measuring import children_cpu_seconds
from benchmarks.planted.stage import Stage, recorded
from models.campaigns.actions import Signal
from models.campaigns.bursts import FLANK
from streams.chunks import Chunk
from streams.enrich import to_batch
from streams.events import Post
from streams.links import link_keys
from streams.parsing import parse
from streams.simulator import Scenario, Simulation

WINDOW = 60
POPULAR = 5
"""Other posts on a subject within three hours, from which a coincidence on it may be discounted."""

Pairs = set[tuple[str, str]]


def simulated_posts(count: int) -> list[Post]:
    posts: list[Post] = []
    for block in Simulation(Scenario(accounts=count // 15, events=count * 5 // 2, seed=1)).lines():
        events = parse(Chunk("world", "world", block.splitlines())).events
        posts += [event for event in events if isinstance(event, Post)]
        if len(posts) >= count:
            break
    return posts[:count]


def processor_seconds() -> float:
    return time.process_time() + children_cpu_seconds()


def toolkit(posts: list[Post]) -> tuple[dict[Signal, Pairs], float]:
    """Loading into SQLite, and both networks. A post without links brings none to the co-link join."""
    from coordination_network_toolkit import compute_networks, preprocess

    rows = [
        (
            post.id,
            post.account,
            post.account,
            post.repost_of,
            post.reply_to,
            post.text,
            post.at,
            post.urls or [],
        )
        for post in posts
    ]
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        path, began = str(Path(folder) / "posts.sqlite"), processor_seconds()
        preprocess.preprocess_data(path, rows)
        compute_networks.compute_co_retweet_parallel(path, WINDOW, n_threads=1, min_edge_weight=2)
        compute_networks.compute_co_link_network(path, WINDOW, n_threads=1, min_edge_weight=2)
        seconds = processor_seconds() - began
        with closing(sqlite3.connect(path)) as database:
            return {
                signal: set(database.execute(f"select user_1, user_2 from {table} where user_1 != user_2"))
                for signal, table in (
                    (Signal.CO_REPOST, "co_retweet_network"),
                    (Signal.SAME_LINK, "co_link_network"),
                )
            }, seconds


def lurewatch(posts: list[Post]) -> tuple[dict[Signal, Pairs], float, float]:
    """Times the link keys, the stage and listing the pairs; then those with enrichment and the store."""
    Stage().play([to_batch(posts[:20_000])])  # Loads the compiled kernels.
    began, stage = processor_seconds(), Stage()
    stage.play([to_batch(posts[start : start + 20_000]) for start in range(0, len(posts), 20_000)])
    played = processor_seconds()
    pairs = {signal: stage.repeated_pairs(signal) for signal in (Signal.CO_REPOST, Signal.SAME_LINK)}
    listed = processor_seconds()
    for post in posts:
        if post.urls:
            link_keys(post)
    return pairs, stage.seconds + processor_seconds() - played, listed - began


def unexplained(pairs: Pairs, posts: list[Post], signal: Signal) -> int:
    """How many of these pairs coincide twice on subjects that were not popular at the time."""
    everyone: dict[str, list[float]] = defaultdict(list)
    own: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for post in posts:
        for subject in filter(None, [post.repost_of] if signal == Signal.CO_REPOST else post.urls or []):
            everyone[subject].append(post.at)
            own[post.account][subject].append(post.at)

    def is_quiet(subject: str, at: float) -> bool:
        times = everyone[subject]
        return bisect_right(times, at + FLANK) - bisect_left(times, at - FLANK) - 2 < POPULAR

    def quiet_coincidences(first: str, second: str) -> int:
        return sum(
            is_quiet(subject, at) and any(abs(at - other) <= WINDOW for other in own[second][subject])
            for subject in own[first].keys() & own[second].keys()
            for at in own[first][subject]
        )

    return sum(quiet_coincidences(*pair) > 1 for pair in pairs)


def compare(posts: list[Post], ours: dict[Signal, Pairs], our_seconds: float) -> None:
    theirs, their_seconds = toolkit(posts)
    print(f"{len(posts):,} posts; ordered pairs that coincide twice or more within {WINDOW} s")
    for signal, pairs in theirs.items():
        lacking = pairs - ours[signal]
        missed = unexplained(lacking, posts, signal)
        print(
            f"{signal.name.lower()}: toolkit {len(pairs):,}, found {len(pairs) - len(lacking):,},"
            f" discounted as popular {len(lacking) - missed:,}, missed {missed:,};"
            f" lurewatch alone {len(ours[signal] - pairs):,}"
        )
    print(f"toolkit {their_seconds:.1f} s: the stage takes {our_seconds / their_seconds:.2f} of that")


def report_stage(name: str, recording: Path) -> None:
    stage, batch = Stage(), recorded(recording)
    stage.play([batch])
    each = 1e6 * stage.seconds / len(batch)
    print(f"{name}, {len(batch):,} events: {stage.seconds:.1f} s, {each:.1f} µs each")


def main(posts: int = 1_000_000) -> None:
    found = simulated_posts(posts)
    pairs, seconds, with_shared = lurewatch(found)
    print(f"stage {seconds:.1f} s; with text analysis and the store, which others share, {with_shared:.1f} s")
    if find_spec("coordination_network_toolkit"):
        compare(found, pairs, seconds)
    else:
        print("toolkit: skipped: install the `benchmark` extra")
    for events in (posts * 15 // 100, posts):
        report_stage("The stage in a simulated fortnight", usual_world(events))
    report_stage("The stage with one post that all repost", shared(crowd, posts, "repost"))


if __name__ == "__main__":
    typer.run(main)
