"""Finds the earlier post that a reply, quote, repost or like is about."""

import numpy as np
from numpy.random import Generator

from streams.simulator.actions import ACTION, in_time_order, join, select
from streams.simulator.chance import Array
from streams.simulator.scenario import DAY, HOUR
from streams.simulator.world import World

_READING_TIME = 3.0
_STALE_AFTER = 4 * DAY
_CARRIED_POSTS = 20_000


class Timeline:
    """Holds each account's latest post, and the posts of the span being planned and shortly before."""

    def __init__(self, world: World, rng: Generator) -> None:
        self._world, self._rng = world, rng
        self._latest_id = np.zeros(world.cast.accounts, np.int64)
        self._latest_at = np.full(world.cast.accounts, -np.inf)
        self._recent = np.zeros(0, ACTION)

    def attach(self, reactions: Array, new_posts: Array) -> Array:
        """Point each reaction at its target's latest post, or else at a popular recent one, or drop it."""
        posts = in_time_order(join([self._recent, new_posts]))
        if len(posts) == 0:
            return reactions[:0]
        # Each reaction can have seen this many of the posts.
        seen = np.searchsorted(posts["at"], reactions["at"] - _READING_TIME)
        post, posted_at = self._latest_of_target(reactions["target"], posts, seen)
        age = reactions["at"] - posted_at
        found = (age >= _READING_TIME) & (age < _STALE_AFTER)
        browsed = self._browse(posts, seen)
        reactions["post"] = np.where(found, post, posts["id"][browsed])
        reactions["target"] = np.where(found, reactions["target"], posts["account"][browsed])

        authors, last = np.unique(posts["account"][::-1], return_index=True)
        self._latest_id[authors], self._latest_at[authors] = posts["id"][::-1][last], posts["at"][::-1][last]
        self._recent = posts[-min(_CARRIED_POSTS, self._world.cast.accounts) :].copy()
        return select(reactions, found | (seen > 0))

    def _latest_of_target(self, target: Array, posts: Array, seen: Array) -> tuple[Array, Array]:
        count = len(posts)
        keys = np.sort(posts["account"].astype(np.int64) * count + np.arange(count))
        position = np.searchsorted(keys, target.astype(np.int64) * count + seen) - 1
        author, index = np.divmod(keys[position], count)
        in_span = (position >= 0) & (author == target)
        return (
            np.where(in_span, posts["id"][index], self._latest_id[target]),
            np.where(in_span, posts["at"][index], self._latest_at[target]),
        )

    def _browse(self, posts: Array, seen: Array) -> Array:
        """Scroll back a few hours' worth of posts, stopping at each in proportion to its author's appeal."""
        edges = np.concatenate([[0.0], np.cumsum(self._world.appeal[posts["account"]])])
        span = max(posts["at"][-1] - posts["at"][0], HOUR)
        reach = edges[-1] * max(3 * HOUR / span, 10 / len(posts))
        depth = self._rng.exponential(reach, len(seen)) % np.maximum(edges[seen], 1e-9)
        return np.clip(np.searchsorted(edges, edges[seen] - depth) - 1, 0, np.maximum(seen - 1, 0))
