"""The state folder: the lock, the checkpoints and the database."""

import fcntl
import logging
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from graphstore import snapshot
from graphstore.errors import LurewatchError
from graphstore.snapshot import SnapshotError, Stored
from streams.keeping import DATABASE
from streams.policy import Policy
from streams.retention import Retention

_PREFIX = "checkpoint-"

State = TypeVar("State", bound=Stored)
log = logging.getLogger(__name__)


class StateError(LurewatchError):
    """A state folder is missing, in use or damaged."""


class StateFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.database = path / DATABASE
        self._met_damage = False
        self.retention = path / "retention.json"
        self.policy_file = path / "policy.json"
        self.log = path / "log"
        self.models = path / "models"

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

    def pruning(self, *, wait: bool) -> AbstractContextManager[bool]:
        """The right to remove files. A backup holds it, so that nothing goes while it copies."""
        return self._lock("pruning.lock", wait)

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

    def policy(self) -> Policy:
        """The one that it last ran with."""
        try:
            return msgspec.json.decode(self.policy_file.read_bytes(), type=Policy)
        except FileNotFoundError:
            return Policy()
        except msgspec.DecodeError as error:
            raise StateError(
                f"{self.policy_file} is damaged ({error}). Remove it, and give the --config file again."
            ) from error

    def keep_policy(self, policy: Policy) -> None:
        with snapshot.replacing(self.policy_file) as file:
            file.write(msgspec.json.encode(policy))

    def model_copy(self, key: str) -> Path:
        """A key begins with a name from the model's card, which may hold anything, and ends in digests."""
        return self.models / re.sub(r"[^A-Za-z0-9.-]", "_", key)[-100:]

    def spare_models(self, needed: Iterable[str]) -> set[Path]:
        return set(self.models.glob("*/")) - set(map(self.model_copy, needed))

    def newest(self) -> Path | None:
        return next(iter(self.checkpoints()), None)

    def checkpoints(self) -> list[Path]:
        """Newest first, and a spare after its original."""
        paths = self.path.glob(f"{_PREFIX}{'[0-9]' * 12}*.arrays")
        return sorted(paths, key=lambda path: (-_tick_of(path), len(path.name)))

    def saved_at(self) -> float | None:
        with suppress(FileNotFoundError):
            return max((path.stat().st_mtime for path in self.checkpoints()), default=None)
        return None

    def is_settled(self) -> bool:
        """Is there just one checkpoint and its spare, with no sign of damage?"""
        paths = self.checkpoints()
        if len(paths) != 2 or _tick_of(paths[0]) != _tick_of(paths[1]) or self._met_damage:
            return False
        # A change of shadow takes no tick, so it can rewrite a checkpoint and leave the spare behind.
        return paths[0].stat().st_mtime_ns <= paths[1].stat().st_mtime_ns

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
                self._met_damage = True
            except LurewatchError:
                if path.exists():
                    raise
                return self.load(make)  # Its model has left with it.
            else:
                return state
        if paths:
            raise StateError(f"No checkpoint in {self.path} can be read. Replay into a new --state.")
        return make()

    @contextmanager
    def saving(self, tick: int, *, spare: bool) -> Iterator[BinaryIO]:
        """A checkpoint that is to be the only one gets a spare, to fall back on if it is damaged."""
        path = self.path / f"{_PREFIX}{tick:012}.arrays"
        with snapshot.replacing(path) as file:
            yield file
        if spare:
            with (
                path.open("rb") as original,
                snapshot.replacing(path.with_stem(f"{path.stem}-spare")) as copy,
            ):
                shutil.copyfileobj(original, copy, 1 << 22)
        self._met_damage = False

    def prune(self, tick: int, generations: int) -> int:
        """Keep this tick's checkpoint and so many in all. Returns the tick of the oldest that is left."""
        paths = self.checkpoints()
        # Any later one is damaged, or the run would have resumed from it.
        kept = sorted({_tick_of(path) for path in paths if _tick_of(path) <= tick})[-generations:]
        for path in paths:
            if _tick_of(path) not in kept:
                path.unlink()
        return kept[0]


def retention_of(folder: StateFolder | None) -> Retention:
    """A state remembers it, or a `serve` that was not told of a raised cap would evict accounts."""
    if not (folder and folder.retention.exists()):
        return Retention()
    try:
        return msgspec.json.decode(folder.retention.read_bytes(), type=Retention)
    except msgspec.DecodeError as error:
        raise StateError(
            f"{folder.retention} is damaged ({error}). Remove it, and give its settings again."
        ) from error


def _tick_of(checkpoint: Path) -> int:
    return int(checkpoint.name.removeprefix(_PREFIX)[:12])
