"""How far cached scores are from exact ones during a simulated recording, and whom they catch how soon."""

import numpy as np
import typer

from benchmarks.inputs import EVENTS_AN_ACCOUNT, SEED
from benchmarks.measuring import print_header, print_row
from lurewatch.run import open_pipeline
from models.features.rolling import HOUR
from models.features.table import FeatureTable
from models.horfbot.model import Model
from models.horfbot.scorer import Scorer
from streams.chunks import Chunk
from streams.detecting.detector import Detector
from streams.enrich import enrich
from streams.simulator import Scenario, Simulation

_LOOKS, _LINES_AT_ONCE = 5, 20_000


def compare(detector: Detector) -> None:
    """With a scorer of its own, so that looking changes nothing."""
    exact = Scorer.of(Model.load(), detector.store, FeatureTable(detector.store), "cpu", "float32")
    exact.score_all()
    cached = detector.scorer.scores
    errors = np.nanpercentile(abs(cached - exact.scores), [50, 95, 99])
    withheld = np.count_nonzero(np.isnan(cached) & ~np.isnan(exact.scores))
    print_row(detector.ticks, *(f"{error:.3f}" for error in errors), withheld)


def report_alerts(detector: Detector, truth: list[dict]) -> None:
    accounts, findings = detector.store.accounts, detector.findings
    for label in ("bot", "human"):
        rows = accounts.find([row["account"] for row in truth if row["label"] == label and row["active"]])
        rows = rows[rows >= 0]
        alerted = rows[findings["bot_alert"][rows]]
        waits = (findings["alerted_at"][alerted] - accounts.table["first_seen"][alerted]) / HOUR
        wait = f", a median of {np.median(waits):.1f} h after their first event" if len(waits) else ""
        print(f"Of {len(rows):,} active {label}s, {len(alerted):,} alert{wait}")


def main(events: int = 500_000, seed: int = SEED) -> None:
    simulation = Simulation(Scenario(events // EVENTS_AN_ACCOUNT, events, seed, 14))
    lines = b"".join(simulation.lines()).splitlines()
    print(f"Simulated: {events:,} events, seed {seed}")
    print_header("tick", "median error", "p95", "p99", "withheld")
    with open_pipeline(None, None, "cpu") as pipeline:
        for part in np.array_split(np.arange(len(lines)), _LOOKS):
            for start in range(part[0], part[-1] + 1, _LINES_AT_ONCE):
                some = lines[start : min(start + _LINES_AT_ONCE, part[-1] + 1)]
                pipeline.feed(enrich(Chunk("", "", some)))
            compare(pipeline.detector)
        pipeline.finish()
        report_alerts(pipeline.detector, list(simulation.truth()))


if __name__ == "__main__":
    typer.run(main)
