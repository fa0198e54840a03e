"""Planned events, as the rows of one array."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from streams.simulator.chance import Array

# Accounts choose among the first six, in this order in a habit's `mix`. The rest are consequences.
POST, REPLY, QUOTE, REPOST, LIKE, FOLLOW = range(6)
UNFOLLOW, UNLIKE, BLOCK, EDIT, DELETE, PROFILE, SUSPEND, ERASE = range(6, 14)

NOBODY = -1
MAX_MENTIONS = 3

ACTION = np.dtype(
    [
        ("at", "f8"),
        ("id", "i8"),  # Of the post, follow or like that this makes or undoes.
        ("post", "i8"),  # The post that this answers, shares or likes.
        ("script", "i8"),  # Posts with one non-zero script have nearly the same text.
        ("account", "i4"),
        ("habit", "i4"),  # The row of the habit table that acts.
        ("target", "i4"),
        ("mentions", "i4", MAX_MENTIONS),
        ("type", "i8"),
    ]
)
# NumPy copies records field by field, and opaque bytes many times faster.
_OPAQUE = np.dtype((np.void, ACTION.itemsize))


def plan(rng: Generator, type_: ArrayLike, at: Array, account: Array, **fields: ArrayLike) -> Array:
    """Make actions with fresh random ids. Unless told otherwise, the account's personal habit acts."""
    actions = np.zeros(len(at), ACTION)
    actions["type"], actions["at"] = type_, at
    actions["account"] = actions["habit"] = account
    actions["target"] = actions["mentions"] = NOBODY
    actions["id"] = rng.integers(2**60, 2**63, len(at))
    for name, values in fields.items():
        actions[name] = values
    return actions


def join(parts: Iterable[Array]) -> Array:
    return np.concatenate([part.view(_OPAQUE) for part in parts]).view(ACTION)


def select(actions: Array, which: Array) -> Array:
    """Copy the actions picked by a mask or by indices."""
    return actions.view(_OPAQUE)[which].view(ACTION)


def in_time_order(actions: Array) -> Array:
    return select(actions, np.argsort(actions["at"], kind="stable"))
