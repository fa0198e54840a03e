"""The detect stage: steps go into the detector, and their effects into the database and checkpoints."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphstore.batch import Kind
from graphstore.relation import Side
from graphstore.table import NEVER
from monitoring.cases import Cases
from monitoring.database import Database
from monitoring.journal import Journal
from monitoring.metrics import Metrics, Readings
from monitoring.records import Rejected
from monitoring.rejections import Rejections
from streams.chunks import Chunk, Position
from streams.detector import Detector, Effects
from streams.enrich import Enriched, enrich
from streams.sequencer import Sequencer, Step
from streams.state import CHECKPOINTS_KEPT, StateFolder

CHECKPOINT_SECONDS = 30.0
_CHECKPOINT_SHARE = 0.05  # Of the run's time, at most, unless the user sets the interval.
_SIMULATED = re.compile(rb'"simulated":\s*true')


@dataclass(frozen=True)
class Storage:
    database: Database
    folder: StateFolder | None = None  # With none, nothing is kept.
    checkpoint_every: int | None = None  # Ticks.


class Pipeline:
    """At each tick, in this order: events, journal, scores and alerts, one database commit, a checkpoint.

    The database is thus never behind a checkpoint. After a crash it is ahead, and the resumed run
    writes the same rows again, which changes nothing.
    """

    def __init__(self, make_detector: Callable[[], Detector], storage: Storage) -> None:
        self._storage = storage
        self.detector = storage.folder.load(make_detector) if storage.folder else make_detector()
        self.resumed_from = self.detector.tally.events
        self.cases, self._journal = Cases(storage.database), Journal(storage.database)
        self.rejections = Rejections(storage.database)
        self._sequencer = Sequencer(self.detector.clock, self.detector.marked)
        self._saved_tick, self._save_after = self.detector.ticks, time.monotonic() + CHECKPOINT_SECONDS
        self._reached: dict[str, tuple[Chunk, int]] = {}
        self._readings = self._read()
        self.metrics = Metrics(lambda: self._readings)
        self.before_step: Callable[[Step], None] = lambda _: None

    @property
    def positions(self) -> dict[str, Position]:
        return {source: Position(*position) for source, position in self.detector.positions.items()}

    def feed(self, enriched: Enriched) -> None:
        chunk = enriched.chunk
        if chunk.first_line == 1 and chunk.lines and _SIMULATED.search(chunk.lines[0]):
            self.detector.simulated = True
        for step in self._sequencer.feed(enriched):
            self._take(step)

    def finish(self) -> None:
        """End with every score exact, and with no deleted byte left in the state."""
        for step in self._sequencer.finish():
            if len(step.batch) or not self.detector.exact or self._journal.pending(self.detector.ticks):
                self._take(step)
        self.detector.classify_targets()
        self.close()

    def close(self) -> None:
        """Keep what the last tick reached, and nothing older."""
        folder = self._storage.folder
        if folder and (self.detector.ticks > self._saved_tick or len(folder.checkpoints()) != 1):
            self._save(folder, keep=1)
            if self.detector.tally.accepted[Kind.ERASE]:
                self._storage.database.scrub()

    def _take(self, step: Step) -> None:
        self.before_step(step)
        began, detector, effects = time.perf_counter(), self.detector, Effects()
        detector.clock = step.clock
        detector.tally.redated += step.redated
        detector.apply(step.batch, effects)
        if step.tick:
            if lines := self._journal.take(detector.ticks + 1):
                detector.apply(enrich(Chunk("journal", "journal", lines)).batch, effects)
            detector.tick(effects, exact=step.last)
        self._record(effects, step)
        self.detector.marked = step.marked
        self._note_positions(step)
        self._readings = self._read()
        if step.tick:
            self.metrics.observe_tick(time.perf_counter() - began)
            if (folder := self._storage.folder) and not step.last and self._checkpoint_is_due():
                self._save(folder, CHECKPOINTS_KEPT)

    def _note_positions(self, step: Step) -> None:
        """A position costs a pass over its chunk, so the current source's waits until it is needed."""
        self._reached |= step.reached
        self._settle_positions([source for source in self._reached if source not in step.reached])

    def _settle_positions(self, sources: list[str]) -> None:
        for source in sources:
            chunk, line = self._reached.pop(source)
            position = chunk.position(line)
            self.detector.positions[source] = [position.lines, position.digest]

    def _record(self, effects: Effects, step: Step) -> None:
        cases, database = self.cases, self._storage.database
        with database.transaction():
            self.rejections.add([Rejected(bad.source, bad.line, bad.reason) for bad in step.rejected])
            cases.add(effects.alerts)
            for kind, scores in effects.scores.items():
                cases.rescore(kind, scores)
            cases.settle(effects.labels)
            cases.show(account for account, active in effects.active.items() if active)
            cases.hide(account for account, active in effects.active.items() if not active)
            cases.erase(effects.erased)
            self._journal.erase(effects.erased)

    def _checkpoint_is_due(self) -> bool:
        if every := self._storage.checkpoint_every:
            return self.detector.ticks >= self._saved_tick + every
        return time.monotonic() >= self._save_after

    def _save(self, folder: StateFolder, keep: int) -> None:
        began = time.monotonic()
        self._settle_positions(list(self._reached))
        self.detector.classify_targets()
        self._journal.prune(folder.save(self.detector, self.detector.ticks, keep))
        took = time.monotonic() - began
        self._saved_tick = self.detector.ticks
        self._save_after = time.monotonic() + max(CHECKPOINT_SECONDS, took / _CHECKPOINT_SHARE)

    def _read(self) -> Readings:
        detector = self.detector
        tally, store = detector.tally, detector.store
        return Readings(
            events={kind.name.lower(): int(tally.rows[kind]) for kind in Kind if kind < Kind.TICK},
            duplicates=tally.duplicates,
            skipped=int(tally.rows[Kind.SKIPPED]),
            rejected=int(tally.rows[Kind.REJECTED]),
            accounts=len(store.accounts) - int(np.count_nonzero(store.accounts.table["erased"])),
            follows=int(store.follows.accounts["degree"][:, Side.OUT].sum()),
            scored_accounts=int(np.count_nonzero(~np.isnan(detector.findings["bot_score"]))),
            alerts=self.cases.raised_counts(),
            open_cases=self.cases.open_counts(),
            clock=None if detector.clock == NEVER else detector.clock,
            ticks=detector.ticks,
            simulated=detector.simulated,
        )
