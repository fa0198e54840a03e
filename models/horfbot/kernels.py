"""The forest's three steps for a CPU, compiled, from cached rows to cached rows.

It is `network.py`'s forward pass again, since torch spends most of its time between layers this narrow.
An account's result does not depend on which others are scored with it.
"""

import numpy as np
from numba import njit

from graphstore.store import CHANNELS
from models.horfbot.halves import narrow, widen
from models.horfbot.lanes import LANES, larger, load, or_if_nan, prefetch, smaller, store
from models.horfbot.packing import Encoder, Filter
from models.horfbot.sheets import attend, linear, normalise_sum, sheet

_RELU, _PLAIN = 0.0, -np.inf
_AHEAD, _LINE = 8, 32  # Links, and the cells in a line of the CPU's cache.


@njit(cache=True, nogil=True)
def encode(net: Encoder, x: np.ndarray, rows: np.ndarray, first: np.ndarray, gate: np.ndarray) -> None:
    """From the features `x` of these accounts to their rows of `first` and `gate`."""
    members, count, width, _ = net.embed.shape
    logs, coded, aligning = sheet(x.shape[1]), sheet(len(net.feature)), sheet(net.unselected.shape[1])
    tokens, projected, shares = sheet(count * width), sheet(3 * count * width), sheet(count)
    one, two, wide, zero = sheet(width), sheet(width), sheet(2 * width), sheet(width)
    for start in range(0, len(rows), LANES):
        block = rows[start : start + LANES]
        _code(net.feature, net.ramps, x[start : start + LANES], logs, coded)
        for member in range(members):
            for i in range(count):
                token, columns = tokens[i * width : (i + 1) * width], net.token_starts[i : i + 2]
                linear(net.embed[member, i], coded[columns[0] : columns[1]], token, _PLAIN)
                linear(net.project[member], token, projected[3 * i * width :], _PLAIN)
            for i in range(count):
                token = tokens[i * width : (i + 1) * width]
                attend(projected, i, shares, one)
                linear(net.attended[member], one, two, _PLAIN)
                normalise_sum(token, two, token)
                linear(net.widen[member], token, wide, _RELU)
                linear(net.narrow[member], wide, two, _PLAIN)
                normalise_sum(token, two, token)
            linear(net.pool[member], tokens, one, _RELU)
            normalise_sum(one, zero, one)
            _write(one, first, block, member * width)
            for i in range(len(aligning)):
                store(aligning, i, load(coded, net.unselected[member, i]))
            linear(net.align_embed[member], aligning, one, _RELU)
            linear(net.align[member], one, two, _PLAIN)
            _write(two, gate, block, member * width)


@njit(cache=True, nogil=True)
def spread(net: Filter, cached: np.ndarray, out: np.ndarray, rows: np.ndarray, bags: tuple) -> None:
    """From the accounts' and their neighbours' rows of `cached` to their rows of `out`."""
    room, hidden = _room(net), sheet(cached.shape[1])
    for start in range(0, len(rows), LANES):
        _filter(net, rows, start, bags, cached, room, hidden)
        _write(hidden, out, rows[start : start + LANES], 0)


@njit(cache=True, nogil=True)
def vote(
    net: Filter, classifier: np.ndarray, cached: np.ndarray, gate: np.ndarray, rows: np.ndarray, bags: tuple
) -> np.ndarray:
    """Each member's chance of a bot, [members, accounts]."""
    members, width, _ = net.join.shape
    room, hidden, gates, odds = _room(net), sheet(members * width), sheet(members * width), sheet(1)
    votes = np.empty((members, len(rows)), np.float32)
    for start in range(0, len(rows), LANES):
        block = rows[start : start + LANES]
        _filter(net, rows, start, bags, cached, room, hidden)
        _read(gate, block, gates)
        for i in range(len(hidden)):
            store(hidden, i, load(hidden, i) * load(gates, i))
        for member in range(members):
            linear(classifier[member], hidden[member * width : (member + 1) * width], odds, _PLAIN)
            for lane in range(len(block)):
                votes[member, start + lane] = 1 / (1 + np.exp(-odds[0, lane]))
    return votes


@njit(cache=True, nogil=True)
def _code(feature: np.ndarray, ramps: np.ndarray, x: np.ndarray, logs: np.ndarray, coded: np.ndarray) -> None:
    for lane in range(len(x)):
        for i in range(x.shape[1]):
            value = x[lane, i]
            logs[i, lane] = np.copysign(np.log1p(abs(value)), value) if abs(value) > 0 else value
    for i in range(len(coded)):
        rise = (load(logs, feature[i]) - ramps[i, 0]) * ramps[i, 1]
        store(coded, i, or_if_nan(larger(0, smaller(1, rise)) - ramps[i, 2], 0))


@njit(cache=True, nogil=True)
def _room(net: Filter) -> tuple:
    members, width, _ = net.join.shape
    columns = members * width
    parts = sheet(CHANNELS * width), sheet(CHANNELS * width), sheet(3 * width), sheet(width)
    return np.empty(columns, np.float32), sheet(CHANNELS * columns), sheet(CHANNELS), parts


@njit(cache=True, nogil=True)
def _filter(
    net: Filter, rows: np.ndarray, start: int, bags: tuple, cached: np.ndarray, room: tuple, out: np.ndarray
) -> None:
    (accounts, offsets), (total, sums, counts, (alike, unlike, joined, change)) = bags, room
    block, width, columns = rows[start : start + LANES], len(change), len(total)
    _read(cached, block, out)
    for channel in range(CHANNELS):
        for lane in range(len(block)):
            bag = channel * len(rows) + start + lane
            counts[channel, lane] = offsets[bag + 1] - offsets[bag]
            total[:] = 0
            for link in range(offsets[bag], offsets[bag + 1]):
                other, coming = np.uint32(accounts[link]), accounts[min(link + _AHEAD, len(accounts) - 1)]
                for i in range(0, columns, _LINE):
                    prefetch(cached, coming, i)
                for i in range(columns):
                    total[i] += widen(cached[other, i])
            for i in range(columns):
                sums[np.uint64(channel * columns + i), lane] = total[i]
    for member in range(len(net.join)):
        own = out[member * width : (member + 1) * width]
        for channel in range(CHANNELS):
            present, share = smaller(load(counts, channel), 1), 1 / larger(load(counts, channel), 1)
            for i in range(width):
                itself = load(own, i) * present
                others = load(sums, channel * columns + member * width + i) * share
                store(alike, channel * width + i, itself + others)
                store(unlike, channel * width + i, itself - others)
        for i in range(width):
            store(joined, i, load(own, i))
        linear(net.low[member], alike, joined[width:], _RELU)
        linear(net.high[member], unlike, joined[2 * width :], _RELU)
        linear(net.join[member], joined, change, _PLAIN)
        normalise_sum(own, change, own)


@njit(cache=True, nogil=True)
def _read(cached: np.ndarray, block: np.ndarray, out: np.ndarray) -> None:
    for lane, row in enumerate(block):
        for i in range(len(out)):
            out[i, lane] = widen(cached[np.uint64(row), i])


@njit(cache=True, nogil=True)
def _write(values: np.ndarray, cached: np.ndarray, block: np.ndarray, column: int) -> None:
    for lane, row in enumerate(block):
        for i in range(len(values)):
            cached[np.uint64(row), np.uint64(column + i)] = narrow(values[i, lane], cached)
