"""When checkpoints are written, and in what order.

1. The tick's alerts are committed (the pipeline does that), so the database is never behind a checkpoint.
2. The detector's arrays are written to an unfinished file, as far as the system's cache. Only this holds up
   the stream.
3. In the background, the file is synced and renamed into place.
4. Older checkpoints are removed, then the journal lines and log frames that every remaining one holds,
   and the copies of models that none of them needs.

A crash between any two leaves a state that resumes to the same end.

When a checkpoint falls due and no tick has come since the last, it is written with a spare and replaces all
others. Otherwise deleted bytes would stay in the older one for as long as the stream is silent.
"""

import logging
import shutil
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from graphstore import snapshot
from graphstore.batch import Kind
from graphstore.snapshot import SnapshotError, Stored
from monitoring.database import Database
from monitoring.errors import MonitoringError
from monitoring.journal import Journal
from monitoring.model_changes import ModelChanges
from streams.detecting.lineup import Lineup
from streams.detecting.standing import Standing
from streams.keeping.state import StateFolder
from streams.live.frames import LOG
from streams.live.log import Log

CHECKPOINT_SECONDS = 30.0
SCRUB_SECONDS = 12 * 3600.0
_SHARE_OF_TIME = 0.05  # At most, unless the user sets the interval.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Storage:
    database: Database
    folder: StateFolder | None = None  # With none, nothing is kept.
    checkpoint_every: int | None = None  # Ticks.


class _Models(Stored):
    """The part of a checkpoint that names its models."""

    def __init__(self) -> None:
        self.lineup = Lineup()


class Checkpointer:
    def __init__(self, standing: Standing, storage: Storage, folder: StateFolder) -> None:
        self._standing, self._storage, self._folder = standing, storage, folder
        self._journal = Journal(storage.database)
        self._writer, self._writing = ThreadPoolExecutor(1, "checkpoint"), Future[None]()
        self._writing.set_result(None)
        self._due_at, self._scrub_at = (
            time.monotonic() + wait for wait in (CHECKPOINT_SECONDS, SCRUB_SECONDS)
        )
        self._frames_needed = {standing.ticks: self._next_frame()}  # By tick: the first frame that it lacks.
        self._log: Log | None = None
        self._settled_removals = 0  # As of the last silence.
        self.saved_tick = standing.ticks
        self._saved_revision = standing.lineup.revision
        self.saved_at = folder.saved_at()

    @property
    def unsaved(self) -> bool:
        return self._standing.ticks > self.saved_tick or self._models_changed

    @property
    def _models_changed(self) -> bool:
        return self._standing.lineup.revision != self._saved_revision

    def open_log(self) -> Log:
        self._log = Log(self._folder.log)
        return self._log

    def is_due(self) -> bool:
        """A failure of the last write is raised here."""
        if self._writing.done():
            self._writing.result()
            if self._models_changed:  # `model status` reads the checkpoint, and someone is waiting to see.
                return True
        if every := self._storage.checkpoint_every:
            return self._standing.ticks >= self.saved_tick + every
        if not self._writing.done() or time.monotonic() < self._due_at:
            return False
        return self.unsaved or (self.saved_at is not None and not self._folder.is_settled())

    def save_in_background(self) -> None:
        self.wait()
        began, alone = time.monotonic(), not self.unsaved
        self._note()
        with ExitStack() as unfinished:
            file = unfinished.enter_context(self._folder.saving(self.saved_tick, spare=alone))
            snapshot.write(self._standing, file)
            self._writing = self._writer.submit(
                self._finish, unfinished.pop_all(), self.saved_tick, began, alone, self._removals()
            )

    def save_alone(self, changed: bool) -> None:
        """Leave no older checkpoint, and so no byte of what has been deleted or erased since."""
        self.wait()
        if changed or not self._folder.is_settled() or self._journal.pending(-1):
            self._note()
            with self._folder.saving(self.saved_tick, spare=True) as file:
                snapshot.write(self._standing, file)
            self.saved_at = time.time()
            with self._folder.pruning(wait=True):
                self._prune(self.saved_tick, generations=1)
        if self._removals():
            self._storage.database.scrub()

    def wait(self) -> None:
        self._writing.result()

    def rest(self) -> None:
        """The lock on the state must not be let go while a write is under way, whatever comes of that."""
        self._writer.shutdown()

    def _note(self) -> None:
        self.saved_tick, self._saved_revision = self._standing.ticks, self._standing.lineup.revision
        self._frames_needed[self.saved_tick] = self._next_frame()

    def _next_frame(self) -> int:
        return self._standing.positions.get(LOG, [0, 0])[1]

    def _finish(self, unfinished: ExitStack, tick: int, began: float, alone: bool, removals: int) -> None:
        unfinished.close()
        self.saved_at = time.time()
        with self._folder.pruning(wait=False) as granted:
            if granted:
                self._prune(tick, generations=1 if alone else 2)
        if alone and granted and removals > self._settled_removals:
            self._settled_removals, self._scrub_at = removals, 0.0
        if removals and time.monotonic() >= self._scrub_at:
            self._scrub_beside_readers()
        self._due_at = time.monotonic() + max(CHECKPOINT_SECONDS, (time.monotonic() - began) / _SHARE_OF_TIME)

    def _prune(self, tick: int, generations: int) -> None:
        oldest = self._folder.prune(tick, generations)
        self._journal.prune(oldest)
        self._frames_needed = {kept: frame for kept, frame in self._frames_needed.items() if kept >= oldest}
        if self._folder.log.exists():
            (self._log or Log(self._folder.log)).prune(self._frames_needed.get(oldest, 0))
        self._prune_models()

    def _prune_models(self) -> None:
        """A resume needs the models of its checkpoint, and those of every change after it."""
        changes = ModelChanges(self._storage.database)
        latest = changes.latest()
        if not latest or not self._folder.spare_models(latest.models):
            return
        needed = latest.models
        for path in self._folder.checkpoints():
            with suppress(SnapshotError):
                snapshot.load(saved := _Models(), path)
                needed.update(saved.lineup.models, *(c.models for c in changes.after(saved.lineup.position)))
        for copy in self._folder.spare_models(needed):
            shutil.rmtree(copy)

    def _removals(self) -> int:
        """Those that can leave bytes in the database. It holds posts only while they are in the journal."""
        accepted = self._standing.tally.accepted
        return int(accepted[Kind.ERASE] + accepted[Kind.DELETE] * self._standing.journalled)

    def _scrub_beside_readers(self) -> None:
        """A reader, such as a backup, can keep a scrub from ending. That must not stop the stream."""
        try:
            self._storage.database.scrub()
        except MonitoringError as error:
            log.warning("A scrub is put off until the next checkpoint: %s", error)
        else:
            self._scrub_at = time.monotonic() + SCRUB_SECONDS
