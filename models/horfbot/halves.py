"""Float16 for compiled loops, which numba lacks. An array of them is passed as uint16."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

_BIAS = np.float32(2.0**112)  # Between the exponents of the two types.
_LARGEST = np.float32(65504)


def for_kernels(array: np.ndarray) -> np.ndarray:
    return array.view(np.uint16) if array.dtype == np.float16 else array


def widen(cell: Any) -> Any:
    """A finite cell of a `for_kernels` array, as a float32."""
    raise NotImplementedError("for compiled code only")


def narrow(value: Any, array: np.ndarray) -> Any:
    """A float32 as a cell of this array. One too large for it becomes its largest."""
    raise NotImplementedError("for compiled code only")


@overload(widen)
def _widen(cell):  # type: ignore[no-untyped-def]  # numba wants the same signature twice.
    if cell != types.uint16:
        return lambda cell: cell
    return lambda cell: np.uint32(np.int16(cell) << 13 & 0x8FFFFFFF).view(np.float32) * _BIAS


@overload(narrow)
def _narrow(value, array):  # type: ignore[no-untyped-def]
    if array.dtype != types.uint16:
        return lambda value, array: value

    def rounded(value, array):  # type: ignore[no-untyped-def]
        bits = np.float32(min(abs(value), _LARGEST) / _BIAS).view(np.uint32)
        return np.uint16(bits + 0x1000 >> 13 | (value < 0) << 15)

    return rounded
