"""Runs the campaign stage alone, as the detector would, for the benchmarks and the tests."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from graphstore.batch import Batch
from graphstore.store import GraphStore
from models.campaigns.actions import Signal
from monitoring.records import Campaign
from streams.detecting.campaigning import Campaigning
from streams.enrich import enrich
from streams.reading.recordings import Recordings

NO_SCORES = np.empty(0, np.float32)


class Stage:
    """It is given no bot scores, so whatever it finds is what HORFBot could have missed."""

    def __init__(self) -> None:
        self.store = GraphStore()
        self.campaigning = Campaigning(self.store)
        self.clock = 0.0
        self.seconds = 0.0  # Of processor time, in the stage alone.
        self.reports: list[Campaign] = []
        self.dissolved: list[str] = []

    def step(self, batch: Batch, *, last: bool = False, scores: np.ndarray = NO_SCORES) -> None:
        applied = self.store.apply(batch)
        self.clock = float(batch.events["at"].max(initial=self.clock))
        began = time.process_time()
        self.campaigning.observe(batch, applied)
        changed, dissolved = self.campaigning.tick(self.clock, scores, 0.5, last)
        self.seconds += time.process_time() - began
        self.reports += changed
        self.dissolved += dissolved

    def play(self, batches: Sequence[Batch], every: float = 3600) -> list[Campaign]:
        for batch in batches:
            for part in between_ticks(batch, every):
                self.step(part)
        self.step(batches[-1].cut(0, 0), last=True)
        return self.campaigning.current()

    def repeated_pairs(self, signal: Signal) -> set[tuple[str, str]]:
        """Ordered pairs in which the first account acted twice or more in waves that the second was in."""
        log, names = self.campaigning.waves.actions, self.store.accounts.names
        rows = np.flatnonzero((log["wave"] >= 0) & (log["signal"] == signal))
        if not len(rows):
            return set()
        acted = sparse.csr_array((np.ones(len(rows)), (log["account"][rows], log["wave"][rows])))
        common = (acted @ acted.sign().T).tocoo()
        repeated = (common.data > 1) & (common.row != common.col)
        pairs = zip(common.row[repeated].tolist(), common.col[repeated].tolist(), strict=True)
        return {(str(names[first]), str(names[second])) for first, second in pairs}


def between_ticks(batch: Batch, every: float) -> Iterator[Batch]:
    """Cut every so many seconds of event time, and every 20,000 events."""
    period = np.maximum.accumulate(batch.events["at"]) // every
    cuts = sorted({*(np.flatnonzero(np.diff(period)) + 1).tolist(), *range(0, len(batch), 20_000)})
    return map(batch.cut, cuts, [*cuts[1:], len(batch)])


def recorded(path: Path) -> Batch:
    chunks = Recordings([str(path)], lambda path, reason: None).chunks({})
    return Batch.join([enrich(chunk).batch for chunk in chunks])
