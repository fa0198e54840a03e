"""Accuracy and speed of the text signals."""

import bz2
import json
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import numpy as np
import typer

from benchmarks.inputs import usual_world
from benchmarks.measuring import cpu_seconds
from benchmarks.needs import data
from graphstore.batch import SIGNALS
from lurewatch import run
from lurewatch.commands.recordings import open_recordings
from models.text import TextSignals, analyse
from models.text.goemotions import auc_by_feeling, read_split
from models.text.weights import FEELINGS

BATCH = 1000
ROUNDS = 7


def microseconds_a_post(texts: list[str], languages: list[str]) -> float:
    """Median CPU time over several passes."""
    passes = []
    for _ in range(ROUNDS):
        started = time.process_time()
        for first in range(0, len(texts), BATCH):
            analyse(texts[first : first + BATCH], languages[first : first + BATCH])
        passes.append(time.process_time() - started)
    return float(np.median(passes)) / len(texts) * 1e6


def report_goemotions(folder: Path) -> None:
    texts, labels = read_split(folder, "test")
    languages = ["en"] * len(texts)
    scores = analyse(texts, languages).signals[:, [SIGNALS.index(name) for name in FEELINGS]]
    print(f"GoEmotions test: {len(texts):,} comments, {microseconds_a_post(texts, languages):.1f} µs a post")
    for name, auc, positives in zip(
        FEELINGS, auc_by_feeling(labels, scores), (labels == 1).sum(0), strict=True
    ):
        print(f"  {name:<10} AUC {auc:.3f}  ({positives:,} positives)")


def report_tweets(folder: Path) -> None:
    texts, languages = [], []
    for path in sorted(folder.glob("*.json.bz2")):
        with bz2.open(path) as lines:
            tweets = [tweet for line in lines if line.strip() and "text" in (tweet := json.loads(line))]
        texts += [tweet["text"] for tweet in tweets]
        languages += [tweet["lang"] for tweet in tweets]
    print(f"X sample stream: {len(texts):,} posts, {microseconds_a_post(texts, languages):.1f} µs a post")
    taken = ~np.isnan(analyse(texts, [None] * len(texts)).signals[:, SIGNALS.index("sentiment")])
    english, other = np.isin(languages, ["en"]), ~np.isin(languages, ["en", "und"])
    print(f"  tags hidden, taken as English: {taken[english].mean():.1%} of {english.sum():,} English posts")
    print(f"  tags hidden, taken as English: {taken[other].mean():.1%} of {other.sum():,} other posts")


def replay_seconds(files: list[str]) -> tuple[float, float]:
    """CPU seconds of the text signals and of the whole replay, which enriches in this process."""
    spent = []

    def timed(texts: list[str | None], languages: list[str | None]) -> TextSignals:
        began = time.thread_time()
        result = analyse(texts, languages)
        spent.append(time.thread_time() - began)
        return result

    started = time.process_time()
    with (
        patch("streams.enrich.analyse", timed),
        ThreadPoolExecutor(1) as workers,
        run.open_pipeline(None, None, "cpu") as pipeline,
    ):
        run.play(pipeline, open_recordings(files), workers)
    assert spent, "the replay measured no text"
    return sum(spent), time.process_time() - started


def report_replay(name: str, files: list[Path]) -> None:
    """In a new process, whose first replay also pays for loading the kernels and word lists."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        for which in ("first", "second"):
            text, whole = process.submit(replay_seconds, list(map(str, files))).result()
            print(f"{name}, {which} replay: text takes {text:.2f} of {whole:.2f} CPU s, {text / whole:.1%}")


def main(events: int = 200_000) -> None:
    print(f"First call: {cpu_seconds(analyse, ['warm up'], ['en']):.2f} s")
    report_goemotions(data("text/goemotions"))
    report_tweets(tweets := data("streams/x-v1-stream"))
    report_replay("X sample stream", sorted(tweets.glob("*.json.bz2")))
    report_replay(f"{events:,} simulated events", [usual_world(events)])


if __name__ == "__main__":
    typer.run(main)
