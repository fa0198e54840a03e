"""Saving and loading state as named arrays, with checksums, a format version and no pickle.

A file holds the arrays' bytes, then a MessagePack list of them, then that list's length and checksum.
Arrays are written from where they lie and read to where they will stay, so neither needs a second copy.
"""

import math
import os
import struct
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from graphstore import memory
from graphstore.errors import LurewatchError

FORMAT_VERSION = 1

Dump = Generator[tuple[str, np.ndarray], None, None]

_FOOTER = struct.Struct("<QQ")
_READERS = 4
_DAMAGE = (KeyError, ValueError, msgspec.DecodeError)


class _Array(msgspec.Struct, array_like=True):
    dtype: str
    shape: tuple[int, ...]
    cold: bool
    blocks: list[tuple[int, int] | None]  # Each one's place and checksum. One of all zeros is left out.


class _Contents(msgspec.Struct):
    version: int
    arrays: msgspec.Raw  # A later format may describe them otherwise.


class SnapshotError(LurewatchError):
    """A snapshot is damaged."""


class NewerFormatError(LurewatchError):
    """A later release wrote this file."""


class Stored:
    """State whose public attributes are saved: arrays, other `Stored` parts and plain values.

    Their names are therefore part of the format. Private attributes are not saved.
    """

    def dump(self) -> Dump:
        """Each array holds still only until the next is asked for."""
        for name, value in self._public().items():
            if isinstance(value, Stored):
                yield from ((f"{name}.{inner}", array) for inner, array in value.dump())
            elif isinstance(value, np.ndarray):
                yield name, value
            else:
                yield name, np.frombuffer(msgspec.msgpack.encode(value), np.uint8)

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
        write(state, file)


def write(state: Stored, file: BinaryIO) -> None:
    """Other threads may read the state meanwhile."""
    with closing(state.dump()) as dump:  # A part holds a lock while it is dumped, even if the disk fills.
        arrays = {name: _write_array(array, file) for name, array in dump}
    contents = msgspec.msgpack.encode(_Contents(FORMAT_VERSION, msgspec.Raw(msgspec.msgpack.encode(arrays))))
    file.write(contents + _FOOTER.pack(len(contents), xxh3_64_intdigest(contents)))


def _write_array(array: np.ndarray, file: BinaryIO) -> _Array:
    entry = _Array(array.dtype.str, array.shape, memory.is_cold(array), [])
    for block in _bytes_of(np.ascontiguousarray(array)):
        if not block[0] and memory.is_zero(block):
            entry.blocks.append(None)
        else:
            entry.blocks.append((file.tell(), xxh3_64_intdigest(block.data)))
            file.write(block.data)
        memory.let_go(array)
    return entry


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write the file whole or not at all, and durably."""
    unfinished = path.with_suffix(".partial")
    try:
        with unfinished.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def load(state: Stored, path: Path) -> None:
    """Fill a newly made `state` from the file. Only the arrays that it asks for are read."""
    with _opened(path) as archive:
        state.restore(archive)


def sizes(path: Path) -> dict[str, int]:
    """The bytes that each array takes in the file, to within a block."""
    with _opened(path) as archive:
        return {name: archive.size_of(name) for name in archive}


@contextmanager
def _opened(path: Path) -> Iterator["_Archive"]:
    with path.open("rb") as file, ThreadPoolExecutor(_READERS, "load") as readers:
        try:
            contents = _contents_of(file.fileno())
            if contents.version > FORMAT_VERSION:
                raise NewerFormatError(
                    f"{path} has format {contents.version}, and this release reads up to {FORMAT_VERSION}."
                    " Upgrade lurewatch."
                )
            arrays = msgspec.msgpack.decode(contents.arrays, type=dict[str, _Array])
            yield _Archive(file.fileno(), arrays, readers)
        except _DAMAGE as error:
            raise SnapshotError(f"{path} is damaged ({error})") from error


def _contents_of(file: int) -> _Contents:
    end = os.fstat(file).st_size - _FOOTER.size
    if end < 0:
        raise ValueError("it is cut short")
    length, checksum = _FOOTER.unpack(os.pread(file, _FOOTER.size, end))
    if length > end:
        raise ValueError("it is cut short, or another kind of file")
    _read(file, contents := np.empty(length, np.uint8), (end - length, checksum))
    return msgspec.msgpack.decode(contents.tobytes(), type=_Contents)


def _bytes_of(array: np.ndarray) -> list[np.ndarray]:
    flat = array.reshape(-1).view(np.uint8)
    return [flat[block] for block in memory.blocks(flat)]


def _read(file: int, block: np.ndarray, written: tuple[int, int] | None) -> None:
    if written:
        try:
            os.preadv(file, [block.data], written[0])
        except OSError as error:  # A bad sector is damage too.
            raise ValueError(error.strerror) from error
        if xxh3_64_intdigest(block.data) != written[1]:
            raise ValueError("a checksum is wrong")
        memory.let_go(block)


class _Archive(Mapping[str, np.ndarray]):
    def __init__(self, file: int, arrays: dict[str, _Array], readers: Executor) -> None:
        self._file, self._arrays, self._readers = file, arrays, readers

    def __getitem__(self, name: str) -> np.ndarray:
        entry = self._arrays[name]
        array = memory.zeros(entry.shape, entry.dtype, cold=entry.cold)
        each = self._readers.map if len(entry.blocks) > 1 else map
        list(each(partial(_read, self._file), _bytes_of(array), entry.blocks))
        return array

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def size_of(self, name: str) -> int:
        entry = self._arrays[name]
        whole = math.prod(entry.shape) * np.dtype(entry.dtype).itemsize
        return whole * sum(map(bool, entry.blocks)) // max(len(entry.blocks), 1)
