"""The state folder: the lock, the checkpoints and the database."""

import fcntl
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from graphstore import snapshot
from graphstore.errors import LurewatchError
from graphstore.snapshot import SnapshotError, Stored

CHECKPOINTS_KEPT = 2
_PREFIX = "checkpoint-"

State = TypeVar("State", bound=Stored)
log = logging.getLogger(__name__)


class StateError(LurewatchError):
    """A state folder is missing, in use or damaged."""


class StateFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.database = path / "cases.sqlite"
        self.log = path / "log"
        self.model = path / "model"  # A copy of the one that made the cached layers and the alerts.

    @classmethod
    def existing(cls, path: Path) -> "StateFolder":
        folder = cls(path)
        if not folder.database.is_file():
            raise StateError(f"{path} holds no run. Make one with `lurewatch replay FILE --state {path}`.")
        return folder

    @classmethod
    def made(cls, path: Path) -> "StateFolder":
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        return cls(path)

    @contextmanager
    def locked(self, *, standby: bool = False) -> Iterator[None]:
        """Held by the one pipeline on this state. It waits out a `serve` or `erase` that is writing."""
        with self._lock("pipeline.lock", wait=standby) as alone:
            if not alone:
                raise StateError(
                    f"Another lurewatch is running on {self.path}. Stop it, use another --state,"
                    " or watch with --standby."
                )
            with self.writing(wait=True):
                yield

    @contextmanager
    def writing(self, *, wait: bool = False) -> Iterator[bool]:
        """The right to apply the journal and to write checkpoints, if nobody else has it."""
        with self._lock("writing.lock", wait) as granted:
            for unfinished in self.path.glob(f"{_PREFIX}*.partial") if granted else ():
                unfinished.unlink()
            yield granted

    @contextmanager
    def _lock(self, name: str, wait: bool) -> Iterator[bool]:
        """The system frees it if the process dies."""
        with (self.path / name).open("w") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                granted = True
            except BlockingIOError:
                granted = False
            yield granted

    def newest(self) -> Path | None:
        return next(iter(self.checkpoints()), None)

    def checkpoints(self) -> list[Path]:
        """Newest first."""
        return sorted(self.path.glob(f"{_PREFIX}{'[0-9]' * 12}.npz"), reverse=True)

    def load(self, make: Callable[[], State]) -> State:
        """The newest checkpoint that is whole, or a new state if there never was one."""
        paths = self.checkpoints()
        for path in paths:
            state = make()
            try:
                snapshot.load(state, path)
            except FileNotFoundError:  # A running pipeline has just replaced it.
                return self.load(make)
            except SnapshotError as error:
                log.warning("%s; trying the checkpoint before it", error)
            else:
                return state
        if paths:
            raise StateError(f"No checkpoint in {self.path} can be read. Replay into a new --state.")
        return make()

    def save(self, state: Stored, tick: int, keep: int = CHECKPOINTS_KEPT) -> int:
        """Write a checkpoint, then drop the old ones. Returns the tick of the oldest that is left."""
        path = self.path / f"{_PREFIX}{tick:012}.npz"
        snapshot.save(state, path)
        # Any later one is damaged, or the run would have resumed from it.
        kept = [other for other in self.checkpoints() if other <= path][:keep]
        for other in set(self.checkpoints()) - set(kept):
            other.unlink()
        return int(kept[-1].stem.removeprefix(_PREFIX))
