"""Where large arrays live: in regions with room to grow, whose pages cost nothing until they are written."""

import math
import mmap
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import DTypeLike

from graphstore.errors import LurewatchError

BLOCK_BYTES = 1 << 21
"""Work on a whole array goes by pieces of this size. Anything smaller is left to the heap."""

_MOST_SPARE = 1 << 30  # Linux refuses a single mapping that is larger than its memory.


class _Region(mmap.mmap):
    """Zeros, until written."""


class _ColdRegion(_Region):
    """Backed by a temporary file with no name, which goes when the process does."""


def zeros(shape: tuple[int, ...], dtype: DTypeLike, *, cold: bool = False) -> np.ndarray:
    """An array that `room_of` can lengthen. A large cold one is on disk, and resident only until `let_go`."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < BLOCK_BYTES:
        return np.zeros(shape, dtype)
    region: _Region
    if cold:
        region = _cold_region(size + size // 2)
    else:
        spare = max(size, min(31 * size, _MOST_SPARE)) // BLOCK_BYTES * BLOCK_BYTES
        region = _Region(-1, size - size % -BLOCK_BYTES + spare, mmap.MAP_PRIVATE)
        with suppress(OSError):  # A kernel may be built without them.
            region.madvise(mmap.MADV_HUGEPAGE)
    return np.ndarray(shape, dtype, region)


def room_of(array: np.ndarray) -> np.ndarray:
    """An array from `zeros`, or its first rows, with as many rows as its region has room for."""
    if (region := _region_of(array)) is None:
        return array
    return np.ndarray((len(region) // array[:1].nbytes, *array.shape[1:]), array.dtype, region)


def is_cold(array: np.ndarray) -> bool:
    return isinstance(_region_of(array), _ColdRegion)


def let_go(array: np.ndarray) -> None:
    """Leave a cold array's pages to the disk's cache. They come back when they are read."""
    if isinstance(region := _region_of(array), _ColdRegion):
        region.madvise(mmap.MADV_DONTNEED)


def give_back(first_rows: np.ndarray) -> None:
    """Free the pages under the start of an array. It must not be read again."""
    if (region := _region_of(first_rows)) is not None:
        region.madvise(mmap.MADV_DONTNEED, 0, first_rows.nbytes // BLOCK_BYTES * BLOCK_BYTES)


def blocks(array: np.ndarray) -> Iterator[slice]:
    step = max(BLOCK_BYTES // max(array[:1].nbytes, 1), 1)
    return (slice(start, min(start + step, len(array))) for start in range(0, len(array), step))


def is_zero(array: np.ndarray) -> bool:
    return not np.count_nonzero(np.ascontiguousarray(array).reshape(-1).view(np.uint8))


def gathered(pieces: Iterable[np.ndarray], source: np.ndarray, rows: int, *, cold: bool) -> np.ndarray:
    """Pieces of `source` end to end, in a new array of at least so many rows. Zeros are left unwritten."""
    array, end = zeros((rows, *source.shape[1:]), source.dtype, cold=cold), 0
    for piece in pieces:
        end += len(piece)
        if not is_zero(piece):
            array[end - len(piece) : end] = piece
        let_go(source)
        let_go(array)
    return room_of(array)


def _cold_region(size: int) -> _ColdRegion:
    try:
        with tempfile.TemporaryFile() as file:
            # Claimed now, since a full disk would kill the process at a later write to the mapping.
            os.posix_fallocate(file.fileno(), 0, size)
            return _ColdRegion(file.fileno(), 0)
    except OSError as error:
        raise LurewatchError(
            f"Cannot keep the text of posts in {tempfile.tempdir or 'a temporary folder'}: {error.strerror}."
            " Free some space, or set TMPDIR. With --state, the same command resumes."
        ) from error


def _region_of(array: np.ndarray) -> _Region | None:
    base = array.base
    while isinstance(base, np.ndarray):
        base = base.base
    return base if isinstance(base, _Region) and array.size else None
