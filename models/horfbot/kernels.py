"""The forest's three steps for a CPU, compiled, from cached rows to cached rows.

It is `network.py`'s forward pass again, since torch spends most of its time between layers this narrow.
An account's result does not depend on which others are scored with it.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from graphstore.store import CHANNELS
from models.horfbot.halves import narrow, widen
from models.horfbot.lanes import LANES, larger, load, or_if_nan, prefetch, smaller, store
from models.horfbot.sheets import attend, linear, normalise_sum, sheet
from models.horfbot.weights import Weights

_RELU, _PLAIN = 0.0, -np.inf
_AHEAD, _LINE = 8, 32  # Links, and the cells in a line of the CPU's cache.


class Encoder(NamedTuple):
    """Each layer is [members, outputs, 1 + inputs], as `linear` takes a member's."""

    feature: np.ndarray
    ramps: np.ndarray  # [columns, 3]: start, slope and centre.
    token_starts: np.ndarray
    embed: np.ndarray  # [members, tokens, ...], padded.
    project: np.ndarray
    attended: np.ndarray
    widen: np.ndarray
    narrow: np.ndarray
    pool: np.ndarray
    unselected: np.ndarray  # The columns that each member's aligning network reads, padded.
    align_embed: np.ndarray
    align: np.ndarray


class Filter(NamedTuple):
    low: np.ndarray
    high: np.ndarray
    join: np.ndarray


def layer(weights: Weights, name: str) -> np.ndarray:
    return np.concatenate([weights[f"{name}.bias"], weights[f"{name}.weight"]], axis=2)


def encoder_of(weights: Weights) -> Encoder:
    members, width = weights.shape.members, weights.shape.width
    sizes, selected = weights["token_sizes"], weights["selected"]
    starts = np.append(0, sizes.cumsum())
    embed = np.zeros((members, len(sizes), width, 1 + sizes.max()), np.float32)
    embed[..., 0] = weights["token_bias"][..., 0].swapaxes(1, 2)
    for token, part in enumerate(np.split(weights["embedding"] * selected[:, None], starts[1:-1], axis=2)):
        embed[:, token, :, 1 : 1 + sizes[token]] = part
    unselected = selected.argsort(1, kind="stable")[:, : (~selected).sum(1).max()]
    align_embed = np.take_along_axis(weights["align_embedding"] * ~selected[:, None], unselected[:, None], 2)
    pool, align = layer(weights, "pool"), layer(weights, "align")
    pool[..., 1:] = (
        pool[..., 1:].reshape(members, width, width, -1).swapaxes(2, 3).reshape(members, width, -1)
    )
    align[..., 0] += 1
    parts = (
        weights["ramps.feature"],
        np.column_stack([weights[f"ramps.{name}"] for name in ("start", "slope", "centre")]),
        *(starts, embed),
        *(layer(weights, f"transformer.{name}") for name in ("project", "attended", "widen", "narrow")),
        *(pool, unselected, np.pad(align_embed, [(0, 0), (0, 0), (1, 0)]), align),
    )
    return Encoder(*(np.array(part, order="C") for part in parts))


def filter_of(weights: Weights, number: int) -> Filter:
    return Filter(*(layer(weights, f"layers.{number}.{name}") for name in Filter._fields))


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
                token = tokens[i * width : (i + 1) * width]
                linear(
                    net.embed[member, i], coded[net.token_starts[i] : net.token_starts[i + 1]], token, _PLAIN
                )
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
def spread(net: Filter, rows: np.ndarray, bags: tuple, cached: np.ndarray, out: np.ndarray) -> None:
    """From the accounts' and their neighbours' rows of `cached` to their rows of `out`."""
    room, hidden = _room(net), sheet(cached.shape[1])
    for start in range(0, len(rows), LANES):
        _filter(net, rows, start, bags, cached, room, hidden)
        _write(hidden, out, rows[start : start + LANES], 0)


@njit(cache=True, nogil=True)
def vote(
    net: Filter, classifier: np.ndarray, rows: np.ndarray, bags: tuple, cached: np.ndarray, gate: np.ndarray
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
                itself, others = (
                    load(own, i) * present,
                    load(sums, channel * columns + member * width + i) * share,
                )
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
