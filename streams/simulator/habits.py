"""How an account behaves and writes, and how much people differ in that.

Row `i` of the habit table is account `i` as a person. Bots and news feeds have a further row for their
program, so camouflage is a split of activity between two rows that the same code plays out.
"""

import numpy as np
from numpy.random import Generator

from streams.simulator.actions import FOLLOW, LIKE, POST, REPLY, REPOST
from streams.simulator.chance import Array, log_uniform, sometimes
from streams.simulator.scenario import DAY, HOUR
from streams.simulator.vocabulary import LANGUAGES, MOODS, TOPICS

SENTENCE_CASE, LOWER_CASE, UPPER_CASE, TITLE_CASE = range(4)

HABIT = np.dtype(
    [
        ("owner", "i4"),
        ("weight", "f4"),  # Activity, relative to the mean person's.
        ("start", "f4"),  # Silent until then.
        ("period", "f4"),  # Seconds between runs of a timer; 0 for one who acts in sessions.
        ("jitter", "f4"),  # How late the timer may run, in seconds.
        ("session", "f4"),  # Mean actions in a session.
        ("gap", "f4"),  # Median seconds between them,
        ("gap_spread", "f4"),  # and the deviation of its logarithm.
        ("bedtime", "f4"),  # Seconds after midnight UTC.
        ("sleep", "f4"),
        ("mix", "f4", 6),  # Shares of posts, replies, quotes, reposts, likes and follows.
        ("sprees", "f4"),  # Share of sessions that are follow sprees.
        ("scheduled", "f4"),  # Share of posts held for the next quarter of an hour.
        ("insiders", "f4"),  # Share of edges that go to the crew,
        ("strangers", "f4"),  # and of the others, the share that go to anyone at all.
        ("returns", "f4"),  # Chance of following a person back.
        ("churn", "f4"),  # Chance of undoing a follow that is not returned.
        ("language", "i1"),
        ("topic", "i1"),
        ("mood", "i1"),
        ("case", "i1"),
        ("focus", "f4"),  # Share of posts on the favourite topic.
        ("ads", "f4"),  # Share of posts that advertise,
        ("headlines", "f4"),  # that read as news,
        ("terse", "f4"),  # and that are two or three words.
        ("sentences", "f4"),  # Mean sentences after the first.
        ("stops", "f4"),  # Chance that a sentence ends in punctuation,
        ("excitement", "f4"),  # and that this is more than a full stop.
        ("emoji", "f4"),  # Means per post.
        ("hashtags", "f4"),
        ("mentions", "f4"),
        ("links", "f4"),  # Shares of posts.
        ("media", "f4"),
        ("site", "i4"),  # The one site that it links to; 0 for many.
        ("pages", "i4"),  # How many pages of that site; 0 for a new one each time.
        ("scripts", "i4"),  # How many texts it rotates; 0 for a new one each time.
        ("mutation", "f4"),  # Share of a script's words that are drawn afresh.
    ],
    align=True,
)

_UTC_OFFSETS = (-8, -7, -6, -5, -5, -5, -3, 0, 0, 1, 1, 2, 3, 5.5, 7, 8, 9, 10)
_USUAL_MIX = np.array([0.24, 0.12, 0.03, 0.14, 0.32, 0.15])
# The share of people given over to one thing, and how far it outweighs the usual mix.
_SPECIALISTS = ((REPOST, 0.09, 12), (REPLY, 0.05, 25), (LIKE, 0.12, 10), (POST, 0.09, 10), (FOLLOW, 0.03, 5))


def draw_people(rng: Generator, community: Array) -> Array:
    """Draw a habit for each person. Those of one community tend to share a topic, time zone and language."""
    count = len(community)
    habits = np.zeros(count, HABIT)
    habits["owner"] = np.arange(count)

    def shared(choices: int) -> Array:
        local = rng.integers(choices, size=community.max(initial=0) + 1)[community]
        return sometimes(rng, 0.65, local, rng.integers(choices, size=count))

    habits["topic"] = shared(len(TOPICS))
    habits["language"] = sometimes(rng, 0.14, 1 + shared(len(LANGUAGES) - 1))
    zone = np.array(_UTC_OFFSETS)[shared(len(_UTC_OFFSETS))]
    habits["bedtime"] = (rng.normal(23.7, 1.6, count) - zone) * HOUR % DAY
    _draw_rhythm(rng, habits)
    _draw_choices(rng, habits)
    _draw_style(rng, habits)
    _open_businesses(rng, habits)
    return habits


def _draw_rhythm(rng: Generator, habits: Array) -> None:
    count = len(habits)
    habits["weight"] = np.minimum(rng.lognormal(-0.7, 1.2, count), 25)
    habits["sleep"] = rng.uniform(5, 12, count) * HOUR
    habits["session"] = 1 + rng.lognormal(0.2, 0.7, count) * habits["weight"] ** 0.3
    habits["gap"] = log_uniform(rng, 20, 300, count)
    habits["gap_spread"] = rng.uniform(0.7, 1.5, count)
    habits["scheduled"] = sometimes(rng, 0.05, rng.uniform(0.2, 0.8, count))


def _draw_choices(rng: Generator, habits: Array) -> None:
    count = len(habits)
    mix = rng.gamma(_USUAL_MIX * 7, size=(count, 6)) + 1e-4
    for action, share, factor in _SPECIALISTS:
        mix[rng.random(count) < share, action] *= factor
    habits["mix"] = mix / mix.sum(axis=1, keepdims=True)
    habits["sprees"] = 0.03 * habits["mix"][:, FOLLOW]
    habits["strangers"] = rng.beta(1, 7, count)
    habits["returns"] = rng.beta(1.3, 3, count)
    habits["churn"] = rng.beta(0.6, 9, count)


def _draw_style(rng: Generator, habits: Array) -> None:
    count = len(habits)
    habits["mood"] = rng.integers(len(MOODS), size=count)
    habits["case"] = rng.choice(4, count, p=[0.67, 0.3, 0.015, 0.015])
    habits["focus"] = rng.beta(2, 2, count)
    habits["ads"] = rng.beta(0.3, 14, count)
    habits["terse"] = rng.beta(0.8, 4, count)
    habits["sentences"] = rng.lognormal(-0.5, 0.9, count)
    habits["stops"] = rng.beta(1.2, 0.6, count)
    habits["excitement"] = rng.beta(0.8, 2.2, count)
    habits["emoji"] = sometimes(rng, 0.6, log_uniform(rng, 0.05, 3, count))
    habits["hashtags"] = sometimes(rng, 0.5, log_uniform(rng, 0.04, 3, count))
    habits["mentions"] = log_uniform(rng, 0.02, 0.7, count)
    habits["links"] = sometimes(rng, 0.1, rng.uniform(0.6, 1, count), rng.beta(0.8, 3, count))
    habits["headlines"] = habits["links"] * rng.beta(1, 2, count)
    habits["media"] = rng.beta(0.8, 3.2, count)


def _open_businesses(rng: Generator, habits: Array) -> None:
    """Shops and freelancers advertise, link to their own site and repeat themselves, much as spammers do."""
    shops = np.flatnonzero(rng.random(len(habits)) < 0.04)
    count = len(shops)
    habits["ads"][shops] = rng.uniform(0.25, 0.8, count)
    habits["links"][shops] = rng.uniform(0.3, 0.9, count)
    habits["site"][shops] = rng.integers(1, 2**31, count)
    habits["pages"][shops] = sometimes(rng, 0.5, rng.integers(3, 40, count))
    habits["scripts"][shops] = sometimes(rng, 0.3, rng.integers(15, 80, count))
    habits["mutation"][shops] = 0.4
    habits["scheduled"][shops] = sometimes(rng, 0.5, rng.uniform(0.2, 0.9, count))
    habits["mix"][shops] *= 0.6
    habits["mix"][shops, POST] += 0.4
