"""A forest's weights, laid out as the compiled steps read them."""

from typing import NamedTuple

import numpy as np

from models.horfbot.weights import Weights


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
    by_token = pool[..., 1:].reshape(members, width, width, -1).swapaxes(2, 3)
    pool[..., 1:] = by_token.reshape(members, width, -1)
    align[..., 0] += 1  # The gate is 1 plus this layer.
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
