"""The building blocks of the compiled forest. Each works on sheets, with an account in each lane."""

from typing import Any

import numpy as np
from numba import njit

from models.horfbot.lanes import LANES, every, larger, load, root, store

_TAYLOR = (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0)


@njit(cache=True, nogil=True)
def sheet(rows: int) -> np.ndarray:
    return np.zeros((rows, LANES), np.float32)


@njit(cache=True, nogil=True)
def linear(weights: np.ndarray, x: np.ndarray, out: np.ndarray, least: float) -> None:
    """`weights` is [outputs, 1 + inputs], the bias first. `least` is 0 for a ReLU, and -inf for none."""
    last = len(weights) - 1
    for i in range(0, len(weights), 4):  # Four sums at a time keep a core's multipliers busy.
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        a, b, c, d = every(weights[i, 0]), every(weights[j, 0]), every(weights[k, 0]), every(weights[m, 0])
        for row in range(len(x)):
            value = load(x, row)
            a += value * weights[i, row + 1]
            b += value * weights[j, row + 1]
            c += value * weights[k, row + 1]
            d += value * weights[m, row + 1]
        store(out, i, larger(a, least))
        store(out, j, larger(b, least))
        store(out, k, larger(c, least))
        store(out, m, larger(d, least))


@njit(cache=True, nogil=True)
def normalise_sum(x: np.ndarray, other: np.ndarray, out: np.ndarray) -> None:
    width, total, squares = len(x), every(0), every(0)
    for row in range(width):
        total += load(x, row) + load(other, row)
    mean = total / width
    for row in range(width):
        value = load(x, row) + load(other, row) - mean
        store(out, row, value)
        squares += value * value
    scale = 1 / root(squares / width + 1e-5)
    for row in range(width):
        store(out, row, load(out, row) * scale)


@njit(cache=True, nogil=True)
def attend(projected: np.ndarray, token: int, shares: np.ndarray, out: np.ndarray) -> None:
    """What one token reads from all. `projected` holds each token's query, key and value in turn."""
    width, most, total = len(out), every(-np.inf), every(0)
    for other in range(len(shares)):
        affinity = every(0)
        for row in range(width):
            affinity += load(projected, 3 * token * width + row) * load(
                projected, (3 * other + 1) * width + row
            )
        store(shares, other, affinity)
        most = larger(most, affinity)
    for other in range(len(shares)):
        share = _exp((load(shares, other) - most) / np.sqrt(width))
        store(shares, other, share)
        total += share
    scale = 1 / total
    for row in range(width):
        mixed = every(0)
        for other in range(len(shares)):
            mixed += load(shares, other) * load(projected, (3 * other + 2) * width + row)
        store(out, row, mixed * scale)


@njit(cache=True, nogil=True)
def _exp(x: Any) -> Any:
    """For x <= 0, within 3e-6. The C library would take the lanes one at a time."""
    small, power = larger(x, -20) * (1 / 32), every(1 / 720)
    for factor in _TAYLOR:
        power = power * small + factor
    for _ in range(5):
        power *= power
    return power
