"""How far cached scores are from exact ones, at the last tick of a simulated recording."""

import tempfile
from pathlib import Path

import numpy as np
import typer

from benchmarks.inputs import simulated
from lurewatch.run import open_pipeline
from streams.enrich import enrich
from streams.reading.recordings import Recordings


def main(events: int = 500_000) -> None:
    with tempfile.TemporaryDirectory() as name, open_pipeline(None, None, "cpu") as pipeline:
        recording = Path(name) / "events.jsonl"
        simulated(events, 14, recording)
        for chunk in Recordings([str(recording)], print).chunks({}):
            pipeline.feed(enrich(chunk))
        scorer = pipeline.detector.scorer
        cached = scorer.scores.copy()
        scorer.score_all()
    errors = np.nanpercentile(abs(cached - scorer.scores), [50, 95, 99])
    print("Cached scores are off by {:.3f} at the median, {:.3f} at p95 and {:.3f} at p99".format(*errors))


if __name__ == "__main__":
    typer.run(main)
