"""The detect stage: steps go into the detector, and their effects into the database and checkpoints."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec

from graphstore.batch import Kind
from graphstore.table import NEVER
from monitoring.cases import Cases
from monitoring.journal import Journal
from monitoring.model_changes import RULES, Change, ModelChanges
from monitoring.readings import TickReport
from monitoring.records import Rejected
from monitoring.rejections import Rejections
from streams.chunks import Chunk, Position
from streams.detecting.detector import Detector
from streams.detecting.effects import Effects
from streams.detecting.readings import read
from streams.enrich import Enriched, enrich
from streams.journalled import journal_steps
from streams.keeping.checkpointing import Checkpointer, Storage
from streams.keeping.state import StateError
from streams.live.log import Log
from streams.policy import Policy, Rules
from streams.sequencer import Sequencer, Step

QUIET_SECONDS = 5.0
"""After this long without a step from the log, a warm-up goes on without waiting for ticks."""

_USUAL = Policy()


class BrokenPipeline(StateError):
    """An earlier tick failed."""


class Pipeline:
    """At each tick, in this order: events, scores and alerts, one database commit, a checkpoint.

    The database is thus never behind a checkpoint. After a crash it is ahead, and the resumed run
    writes the same rows again, which changes nothing. Lines of the journal get ticks of their own
    between those of the log, and keep them on a resume. Changes of model or policy keep their place too.
    """

    def __init__(
        self, make_detector: Callable[[], Detector], storage: Storage, policy: Policy = _USUAL
    ) -> None:
        self.policy = policy  # For its budgets and for reports. The detector has its rules from the journal.
        self.storage, self._make_detector = storage, make_detector
        self.detector = storage.folder.load(make_detector) if storage.folder else make_detector()
        self.resumed_from = self.detector.tally.events
        self.cases, self._journal = Cases(storage.database), Journal(storage.database)
        self._changes, self._stepped_at = ModelChanges(storage.database), math.inf
        self.rejections = Rejections(storage.database)
        self._sequencer = Sequencer(self.detector.log_clock, self.detector.marked, self.detector.unticked)
        self._checkpointer = Checkpointer(self.detector, storage, storage.folder) if storage.folder else None
        self._reached: dict[str, tuple[Chunk, int]] = {}
        self._working = threading.RLock()  # The journal is also applied from another thread.
        self._between_ticks, self._broken = True, False
        self.readings = read(self.detector)
        self.before_step: Callable[[Step], None] = lambda _: None
        self.after_tick: Callable[[TickReport], None] = lambda report: None

    @property
    def positions(self) -> dict[str, Position]:
        return {source: Position(*position) for source, position in self.detector.positions.items()}

    @property
    def unsaved(self) -> bool:
        return self._checkpointer is not None and self._checkpointer.unsaved

    @property
    def checkpointed_at(self) -> float | None:
        return self._checkpointer.saved_at if self._checkpointer else None

    @property
    def keeps_journal(self) -> bool:
        """Whether any lines remain, as they do until every checkpoint holds them."""
        return self._journal.pending(-1)

    def warm_up(self) -> None:
        """Run a spare detector, so that the first live tick does not wait for the compiled loops to load."""
        from streams.simulator import Scenario, Simulation

        lines = b"".join(Simulation(Scenario(100, 3000, seed=0, bot_share=0.3)).lines()).splitlines()
        detector, sequencer = self._make_detector(), Sequencer(NEVER, marked=True)
        for step in (*sequencer.feed(enrich(Chunk("", "", lines))), *sequencer.finish()):
            detector.clock = step.clock
            detector.apply(step.batch, Effects())
        detector.tick(Effects(), exact=False)

    def open_log(self) -> Log:
        """The log of a live run. Frames leave it once every kept checkpoint holds them."""
        if not self._checkpointer:
            raise StateError("A live run needs a state folder.")
        return self._checkpointer.open_log()

    def feed(self, enriched: Enriched) -> None:
        if enriched.chunk.marks_simulated:
            self.detector.simulated = True
        for step in self._sequencer.feed(enriched):
            self._take(step)

    def catch_up(self, *, log_ended: bool = False) -> None:
        """Apply what the journal holds, without waiting for the log's next tick."""
        with self._work():
            if not self._between_ticks:
                return
            self._take_journalled()
            detector, lineup = self.detector, self.detector.lineup
            # A run that crashed can leave lines and changes stamped for ticks that will now never come.
            if log_ended and (
                self._journal.pending(detector.ticks) or self._changes.after(lineup.position, 1)
            ):
                self._journal.unstamp(detector.ticks)
                self._changes.unstamp(detector.ticks)
                self._take_journalled()
            self._stepped_at = min(self._stepped_at, time.monotonic())
            if log_ended or time.monotonic() - self._stepped_at > QUIET_SECONDS:
                self._warm_without_ticks(to_the_end=log_ended)
            self._save_if_due()

    def finish(self) -> None:
        """End with every score exact, and with no deleted byte left in the state."""
        for step in self._sequencer.finish():
            if (step.batch.events["kind"] != Kind.TICK).any() or not self.detector.exact:
                self._take(step)
        self.catch_up(log_ended=True)
        self.close()

    def close(self) -> None:
        """Keep what the last tick reached, and nothing older."""
        with self._work():
            if self._checkpointer:
                self._settle_positions(list(self._reached))
                self._checkpointer.save_alone(changed=self.unsaved or not self._between_ticks)

    def wait_for_checkpoint(self) -> None:
        if self._checkpointer:
            self._checkpointer.wait()

    def rest(self) -> None:
        if self._checkpointer:
            self._checkpointer.rest()

    @contextmanager
    def _work(self) -> Iterator[None]:
        """A failure can leave a tick half done, and no thread may then build on it or save it."""
        with self._working:
            if self._broken:
                raise BrokenPipeline("The detector stopped in the middle of a tick. Run it again to resume.")
            try:
                yield
            except BaseException:
                self._broken = True
                raise

    def _take(self, step: Step) -> None:
        self.before_step(step)
        with self._work():
            self._stepped_at = time.monotonic()
            self.catch_up()
            began, detector, effects = time.perf_counter(), self.detector, Effects()
            self._apply(step, effects)
            detector.log_clock, detector.marked, detector.unticked = step.clock, step.marked, step.unticked
            if step.tick:
                detector.tick(effects, exact=step.last)
            self._note_positions(step)
            self._record(effects, step.rejected)
            self._between_ticks, self._stepped_at = step.tick, time.monotonic()
            if step.tick:
                waited = None if step.arrived is None else time.time() - step.arrived
                raised = len(effects.alerts) + len(effects.campaigns)
                self.after_tick(TickReport(time.perf_counter() - began, waited, raised))
                if not step.last:
                    self._save_if_due()

    def _take_journalled(self) -> None:
        detector = self.detector
        while True:
            if change := self._changes.take(detector.lineup.position, detector.ticks):
                self._take_change(change)
            elif lines := self._journal.take(detector.ticks + 1):
                self._take_journal(lines)
            else:
                return

    def _take_change(self, change: Change) -> None:
        detector, anew = self.detector, False
        if change.action == RULES:
            detector.change_rules(msgspec.json.decode(self._changes.rules_of(change), type=Rules))
            detector.lineup.position, anew = change.position, len(detector.store.accounts) > 0
        else:
            detector.change_models(change)
        if anew or detector.lineup.handover_due:
            detector.tick(effects := Effects(), exact=detector.exact, judged=anew, anew=anew)
            self._record(effects, [])

    def _warm_without_ticks(self, *, to_the_end: bool) -> None:
        """Each step goes through the journal, so that a resumed run takes it at the same place."""
        lineup = self.detector.lineup
        while (lineup.warming or lineup.handing_over) and not self._changes.after(lineup.position, 1):
            self._changes.append_warming()
            self._take_journalled()
            if not to_the_end:
                return

    def _take_journal(self, lines: list[bytes]) -> None:
        effects, erasures = Effects(), self.detector.tally.rows[Kind.ERASE]
        for step in journal_steps(lines, self.detector.clock):
            self._apply(step, effects)
        self.detector.tick(effects, exact=False, judged=bool(effects.labels or effects.erased))
        self.detector.journalled = True
        effects.labels = {}  # They settled their cases when they were given, and may be undone by now.
        self._record(effects, [])
        # A repeated erasure changes nothing, but its own line names the account.
        if self.detector.tally.rows[Kind.ERASE] > erasures:
            self.close()

    def _apply(self, step: Step, effects: Effects) -> None:
        self.detector.clock = max(self.detector.clock, step.clock)
        self.detector.tally.redated += step.redated
        self.detector.apply(step.batch, effects)

    def _note_positions(self, step: Step) -> None:
        """A position costs a pass over its chunk, so the current source's waits until it is needed."""
        self._reached |= step.reached
        self._settle_positions([source for source in self._reached if source not in step.reached])

    def _settle_positions(self, sources: list[str]) -> None:
        for source in sources:
            chunk, line = self._reached.pop(source)
            position = chunk.position(line)
            self.detector.positions[source] = [position.lines, position.digest]

    def _record(self, effects: Effects, rejected: list[Rejected]) -> None:
        with self.storage.database.transaction():
            self.rejections.add(rejected)
            effects.write(self.cases, self.detector.now, self.detector.model_version)
            self._journal.erase(effects.erased)
        self.readings = read(self.detector)

    def _save_if_due(self) -> None:
        if self._checkpointer and self._checkpointer.is_due():
            self._settle_positions(list(self._reached))
            self._checkpointer.save_in_background()
