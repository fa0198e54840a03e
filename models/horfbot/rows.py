"""A tensor with a row for each account, which grows and shrinks with the store."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from graphstore.errors import LurewatchError

_MOVED_AT_ONCE = 4096


class DeviceMemoryError(LurewatchError):
    """The device is too small, even for the smallest batch."""


@contextmanager
def needing_room(purpose: str) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise DeviceMemoryError(
            f"The GPU has no memory left {purpose}. Run again with --device cpu, a lower cap on accounts or"
            " a larger GPU. With --state, the run resumes from its last checkpoint."
        ) from error


class Rows:
    def __init__(self, blank: Tensor) -> None:
        """`blank` is [columns], and sets the type and the device."""
        self._blank = blank
        self._room = self.values = blank.new_empty((0, len(blank)))

    def grow_to(self, size: int) -> None:
        """If it fails, the rows are as they were."""
        old = len(self.values)
        if size <= old:
            return
        if size > len(self._room):
            room = self._allocate(size)
            room[:old] = self.values
            self._room = room
        self.values = self._room[:size]
        self.values[old:] = self._blank

    def erase(self, index: Tensor) -> None:
        self.values[index] = self._blank

    def keep(self, index: Tensor) -> None:
        """Takes ascending rows, so none is overwritten before it moves. The room stays, to fill again."""
        for start in range(0, len(index), _MOVED_AT_ONCE):
            moved = self.values.index_select(0, index[start : start + _MOVED_AT_ONCE])
            self.values[start : start + len(moved)] = moved
        self.values = self._room[: len(index)]

    def clear(self) -> None:
        self.values = self._room[:0]

    def fill(self, array: np.ndarray) -> None:
        with needing_room(f"for the checkpoint's {len(array):,} accounts"):  # Or it would pass for damaged.
            room = self._blank.new_empty(array.shape)
        self._room = self.values = room.copy_(torch.from_numpy(array))

    def _allocate(self, size: int) -> Tensor:
        with needing_room(f"for {size:,} accounts"):
            try:
                return self._blank.new_empty((size + size // 2, len(self._blank)))
            except torch.OutOfMemoryError:
                return self._blank.new_empty((size + size // 32, len(self._blank)))
