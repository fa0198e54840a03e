"""One-off happenings, all planned at the outset: starter packs, viral posts and departures."""

import numpy as np
from numpy.random import Generator

from streams.simulator.actions import (
    ERASE,
    FOLLOW,
    LIKE,
    POST,
    REPLY,
    REPOST,
    SUSPEND,
    in_time_order,
    join,
    plan,
)
from streams.simulator.cast import FAN_CLUB, NEWCOMER
from streams.simulator.chance import Array, expand
from streams.simulator.scenario import HOUR, MINUTE
from streams.simulator.world import World


def plan_occasions(world: World, rng: Generator) -> Array:
    """Their actions in time order: fewer than one an account."""
    parts = [_starter_packs(world, rng), _viral_posts(world, rng), _fan_friendships(world, rng)]
    return in_time_order(join([*parts, _departures(world, rng)]))


def _starter_packs(world: World, rng: Generator) -> Array:
    """Each newcomer follows most of its cohort's pack within a minute of signing up."""
    cast = world.cast
    cohorts = np.flatnonzero(cast.group_kind == NEWCOMER)
    largest = int(np.clip(world.actions_per_weight * 2, 6, 35))
    packs = world.stars(rng, len(cohorts) * largest).reshape(-1, largest)
    cohort, newcomer = cast.members(cohorts)
    who, seat = expand(rng.integers(largest // 2, largest + 1, len(cohorts))[cohort])
    kept = rng.random(len(who)) < 0.9
    who, seat = who[kept], seat[kept]
    at = cast.joins[newcomer[who]] + rng.uniform(0, MINUTE, len(who))
    return plan(rng, FOLLOW, at, newcomer[who], target=packs[cohort[who], seat])


def _viral_posts(world: World, rng: Generator) -> Array:
    """A few posts draw a crowd of strangers, half of it within the hour."""
    scenario = world.scenario
    count = max(1, int(np.log10(scenario.accounts)) - 1)
    author = world.stars(rng, count)
    posts = plan(rng, POST, rng.uniform(0.1, 0.8, count) * scenario.seconds, author)
    crowd = int(min(0.4 * scenario.accounts, 0.02 * scenario.events))
    post = rng.integers(count, size=crowd)
    return join(
        [
            posts,
            plan(
                rng,
                rng.choice([REPOST, LIKE, REPLY], crowd, p=[0.45, 0.45, 0.1]),
                posts["at"][post] + 5 + rng.lognormal(np.log(HOUR), 1.3, crowd),
                world.anyone(rng, crowd),
                post=posts["id"][post],
                target=author[post],
            ),
        ]
    )


def _fan_friendships(world: World, rng: Generator) -> Array:
    """Fans follow each other, so a dense group is not always a crew."""
    cast = world.cast
    fans = np.flatnonzero(cast.kind == FAN_CLUB)
    fan = np.repeat(fans, rng.poisson(min(0.12 * world.actions_per_weight, 8), len(fans)))
    at = rng.uniform(0, world.scenario.seconds, len(fan))
    return plan(rng, FOLLOW, at, fan, target=cast.any_member(rng, cast.group[fan]))


def _departures(world: World, rng: Generator) -> Array:
    """Suspensions and erasures. They strike every kind alike, or they would be labels."""
    leaving = np.flatnonzero(np.isfinite(world.cast.leaves))
    type_ = np.where(rng.random(len(leaving)) < 0.3, ERASE, SUSPEND)
    return plan(rng, type_, world.cast.leaves[leaving], leaving)
