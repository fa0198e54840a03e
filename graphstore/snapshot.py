"""Saving and loading state as named arrays, with a format version and no pickle."""

import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from graphstore.errors import LurewatchError

FORMAT_VERSION = 1

_CHECK_BYTES = 1 << 20
# A damaged zip header can also claim a password (RuntimeError) or an impossible offset (OSError).
_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError, OSError)


class SnapshotError(LurewatchError):
    """A snapshot is damaged."""


class NewerFormatError(LurewatchError):
    """A later release wrote this file."""


class Stored:
    """State whose public attributes are saved: arrays, other `Stored` parts and plain values.

    Their names are therefore part of the format. Private attributes are not saved.
    """

    def dump(self) -> dict[str, np.ndarray]:
        arrays: dict[str, np.ndarray] = {}
        for name, value in self._public().items():
            if isinstance(value, Stored):
                arrays |= {f"{name}.{inner}": array for inner, array in value.dump().items()}
            elif isinstance(value, np.ndarray):
                arrays[name] = value
            else:
                arrays[name] = np.frombuffer(msgspec.msgpack.encode(value), np.uint8)
        return arrays

    def restore(self, arrays: Mapping[str, np.ndarray], prefix: str = "") -> None:
        for name, value in self._public().items():
            if isinstance(value, Stored):
                value.restore(arrays, f"{prefix}{name}.")
            elif isinstance(value, np.ndarray):
                setattr(self, name, arrays[prefix + name])
            else:
                setattr(self, name, msgspec.msgpack.decode(arrays[prefix + name].data))

    def _public(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


def save(state: Stored, path: Path) -> None:
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, format_version=np.array(FORMAT_VERSION), **state.dump())


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write the file whole or not at all, and durably."""
    partial = path.with_suffix(".partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def load(state: Stored, path: Path) -> None:
    """Fill a newly made `state` from the file. Only the arrays that it asks for are read."""
    with path.open("rb") as file:
        try:
            arrays = _Archive(zipfile.ZipFile(file))
            version = int(arrays["format_version"])
            if version > FORMAT_VERSION:
                raise NewerFormatError(
                    f"{path} has format {version}, and this release reads up to {FORMAT_VERSION}."
                    " Upgrade lurewatch."
                )
            state.restore(arrays)
        except _DAMAGE as error:
            raise SnapshotError(f"{path} is damaged ({error})") from error


class _Archive(Mapping[str, np.ndarray]):
    """Unlike `np.load`, it checks an array's checksum before it trusts the shape and type in its header."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def __getitem__(self, name: str) -> np.ndarray:
        with self._archive.open(f"{name}.npy") as member:
            while member.read(_CHECK_BYTES):
                pass
        with self._archive.open(f"{name}.npy") as member:
            return np.lib.format.read_array(member)

    def __iter__(self) -> Iterator[str]:
        return (name.removesuffix(".npy") for name in self._archive.namelist())

    def __len__(self) -> int:
        return len(self._archive.namelist())
