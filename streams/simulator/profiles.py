"""What accounts say about themselves. Crews vary around people, so that the two overlap."""

import numpy as np
from numpy.random import Generator

from streams.simulator.actions import FOLLOW, LIKE
from streams.simulator.cast import FAKE_FOLLOWER, FOLLOW_FARMER, NEWCOMER, SLEEPER, Cast
from streams.simulator.chance import Array, log_uniform, sometimes
from streams.simulator.names import HANDLE_STYLES, OUTLET_STYLE, PERSONAL_STYLE_SHARES
from streams.simulator.scenario import DAY

COUNTS = ("followers", "following", "posts", "likes")
PROFILE = np.dtype(
    [
        ("created_at", "f8"),
        *((name, "i8") for name in (*COUNTS, "listed")),
        *((name, "?") for name in ("verified", "default_avatar", "geo_enabled", "has_url", "automated")),
        ("advertises", "?"),
        ("bio_sentences", "i1"),
        ("handle_style", "i1"),
    ]
)


def draw_profiles(rng: Generator, cast: Cast, people: Array) -> Array:
    profiles = _personal_profiles(rng, people)
    _dress_crews(rng, cast, profiles)
    _dress_feeds(rng, cast.feeds, profiles)
    newcomers = cast.kind == NEWCOMER
    profiles["created_at"][newcomers] = cast.joins[newcomers] - rng.uniform(30, 900, newcomers.sum())
    for name in (*COUNTS, "verified"):
        profiles[name][newcomers] = 0
    profiles["default_avatar"][newcomers] = rng.random(newcomers.sum()) < 0.4
    profiles["listed"] = rng.poisson(profiles["followers"] ** 0.85 * rng.lognormal(-4, 0.9, cast.accounts))
    return profiles


def _personal_profiles(rng: Generator, people: Array) -> Array:
    count = len(people)
    profiles = np.zeros(count, PROFILE)
    age = sometimes(rng, 0.8, rng.uniform(300, 5_200, count), log_uniform(rng, 5, 1_200, count))
    profiles["created_at"] = -age * DAY
    activity, mix = people["weight"].astype(float), people["mix"].astype(float)
    tenure = age / 2_000
    fame = sometimes(rng, 0.07, rng.lognormal(4, 1.6, count), 1)
    following = rng.lognormal(6.2, 0.95, count) * (activity * tenure * (0.3 + 5 * mix[:, FOLLOW])) ** 0.45
    followers = rng.lognormal(0, 1.15, count) * following**0.97 * activity**0.25 * fame
    profiles["following"], profiles["followers"] = following, np.minimum(followers, 5e7)
    profiles["posts"] = rng.lognormal(1.4, 1.1, count) * age * activity * (mix[:, :LIKE].sum(axis=1) + 0.05)
    profiles["likes"] = rng.lognormal(1.5, 1.4, count) * age * activity * (mix[:, LIKE] + 0.02)
    profiles["verified"] = rng.random(count) < 0.005 + 0.7 * followers / (followers + 60_000)
    profiles["default_avatar"] = rng.random(count) < 0.01 + 2 / (followers + 10)
    profiles["geo_enabled"] = rng.random(count) < 0.42
    profiles["advertises"] = people["ads"] > 0.25
    profiles["has_url"] = rng.random(count) < 0.25 + 0.6 * people["links"]
    profiles["bio_sentences"] = sometimes(rng, 0.85, rng.integers(1, 5, count))
    profiles["handle_style"] = rng.choice(len(HANDLE_STYLES), count, p=PERSONAL_STYLE_SHARES)
    return profiles


def _dress_crews(rng: Generator, cast: Cast, profiles: Array) -> None:
    """Give bots their crew's look. Camouflaged bots, and crews of stolen accounts, keep a person's."""
    crews, job = cast.crews, cast.crew_job
    stolen = rng.random(crews) < np.where(cast.group_kind[:crews] == SLEEPER, 0.4, 0.12)
    bots = cast.bots[~stolen[cast.group[cast.bots]]]
    bots = bots[rng.random(len(bots)) >= cast.camouflage[bots]]
    crew, count = cast.group[bots], len(bots)

    def around(crew_values: Array) -> Array:
        return crew_values[crew] * np.exp(rng.normal(size=count) * rng.uniform(0.15, 1, crews)[crew])

    def with_chance(crew_chances: Array) -> Array:
        return rng.random(count) < crew_chances[crew]

    crew_age = sometimes(rng, 0.5, log_uniform(rng, 2, 400, crews), rng.uniform(400, 4_500, crews))
    sign_up_days = sometimes(rng, 0.55, log_uniform(rng, 0.02, 10, crews), np.minimum(crew_age, 1_200))
    age = crew_age[crew] + rng.random(count) * sign_up_days[crew]
    profiles["created_at"][bots] = -age * DAY

    farms, fakes = job == FOLLOW_FARMER, job == FAKE_FOLLOWER
    following = np.where(
        farms | fakes, log_uniform(rng, 120, 4_000, crews), log_uniform(rng, 3, 1_500, crews)
    )
    ratio = np.where(farms, log_uniform(rng, 0.2, 1.1, crews), log_uniform(rng, 0.04, 2, crews))
    ratio = np.where(fakes, log_uniform(rng, 0.004, 0.15, crews), ratio)
    daily_posts = np.where(fakes, log_uniform(rng, 0.005, 1, crews), log_uniform(rng, 0.2, 50, crews))
    profiles["following"][bots] = around(following)
    profiles["followers"][bots] = around(ratio) * profiles["following"][bots]
    profiles["posts"][bots] = around(daily_posts) * age**0.9
    profiles["likes"][bots] = around(log_uniform(rng, 0.003, 2, crews)) * profiles["posts"][bots]
    profiles["verified"][bots] = with_chance(sometimes(rng, 0.04, rng.random(crews)))
    profiles["default_avatar"][bots] = with_chance(rng.beta(0.25, 0.9, crews))
    profiles["geo_enabled"][bots] = with_chance(rng.beta(0.4, 2, crews))
    profiles["has_url"][bots] = with_chance(rng.beta(0.4, 0.8, crews))
    profiles["advertises"][bots] = with_chance(rng.beta(0.3, 0.7, crews))
    profiles["bio_sentences"][bots] *= with_chance(rng.beta(0.8, 0.45, crews))
    uniform = with_chance(rng.beta(1, 0.5, crews))
    profiles["handle_style"][bots[uniform]] = rng.integers(len(HANDLE_STYLES), size=crews)[crew[uniform]]


def _dress_feeds(rng: Generator, feeds: Array, profiles: Array) -> None:
    count = len(feeds)
    age = rng.uniform(500, 5_500, count)
    profiles["created_at"][feeds] = -age * DAY
    profiles["followers"][feeds] = rng.lognormal(9.5, 1.5, count)
    profiles["following"][feeds] = rng.lognormal(4.5, 1.4, count)
    profiles["posts"][feeds] = rng.lognormal(2.5, 0.8, count) * age
    profiles["likes"][feeds] = rng.lognormal(4, 2, count)
    profiles["verified"][feeds] = rng.random(count) < 0.4
    profiles["automated"][feeds] = rng.random(count) < 0.8
    profiles["has_url"][feeds] = True
    profiles["default_avatar"][feeds] = profiles["advertises"][feeds] = False
    profiles["handle_style"][feeds] = OUTLET_STYLE
