"""A consistent copy of a state, made while a pipeline may be writing it."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from graphstore.snapshot import replacing
from streams.keeping.state import StateError, StateFolder


def back_up(source: StateFolder, out: Path) -> None:
    """The copy is what a crash at this moment would leave, and `out` is no state until it is whole.

    The order matters: the database must not be behind the checkpoint, nor the log behind the database.
    """
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise StateError(f"{out} is not empty. A backup never overwrites, so name a new folder.")
    if out.resolve().is_relative_to(source.path.resolve()):
        raise StateError(f"{out} is inside the state. Name a folder outside it.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".backup-", dir=out if out.exists() else out.parent) as scratch:
        copy = StateFolder.made(Path(scratch) / "state")
        with source.pruning(wait=True):
            for checkpoint in source.checkpoints():
                _copy(checkpoint, copy.path)
            try:
                with (
                    closing(sqlite3.connect(source.database)) as held,
                    closing(sqlite3.connect(copy.database)) as made,
                ):
                    held.backup(made)
            except sqlite3.Error as error:
                raise StateError(f"Cannot copy {source.database}: {error}") from error
            settings = source.retention.name, source.policy_file.name
            for pattern in (*settings, f"{source.models.name}/*/*"):
                for path in sorted(source.path.glob(pattern)):
                    _copy(path, copy.path / path.parent.relative_to(source.path))
            for frame in _frames(source.log):
                _copy(frame, copy.log)
        if out.exists():
            _move_into(out, copy)
        else:
            copy.path.replace(out)


def _move_into(out: Path, copy: StateFolder) -> None:
    """A mounted volume or a link cannot be replaced. The database makes a folder a state, so it goes last."""
    for path in sorted(copy.path.iterdir(), key=copy.database.__eq__):
        path.chmod(0o700 if path.is_dir() else 0o600)  # The folder may be open to others.
        path.replace(out / path.name)


def _frames(log: Path) -> list[Path]:
    """A listing can miss a new frame and show a later one. A second has all up to the last of the first."""
    last = max(log.glob("*.frame"), default=None)
    return sorted(frame for frame in log.glob("*.frame") if last and frame <= last)


def _copy(path: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with path.open("rb") as original, replacing(folder / path.name) as copy:
        shutil.copyfileobj(original, copy)
