"""The habits of programs: each bot crew's, drawn from wide ranges, and each news feed's."""

import numpy as np
from numpy.random import Generator

from streams.simulator.cast import FAKE_FOLLOWER, FOLLOW_FARMER, REPOST_RING, SLEEPER, SPAMMER, Cast
from streams.simulator.chance import Array, log_uniform, sometimes
from streams.simulator.habits import SENTENCE_CASE, TITLE_CASE, draw_people
from streams.simulator.scenario import HOUR, MINUTE, Scenario

# Per job: activity relative to other bots, the usual mix of actions outside waves, and the share on a timer.
_JOBS = {
    SPAMMER: (1.0, (0.62, 0.2, 0.02, 0.03, 0.04, 0.09), 0.45),
    FAKE_FOLLOWER: (0.85, (0.03, 0.003, 0.002, 0.025, 0.08, 0.86), 0.2),
    REPOST_RING: (1.1, (0.1, 0.03, 0.04, 0.45, 0.25, 0.13), 0.3),
    FOLLOW_FARMER: (2.0, (0.06, 0.005, 0.005, 0.03, 0.06, 0.84), 0.0),
}
_ROUND_PERIODS = np.array([1, 2, 5, 10, 15, 20, 30, 60, 90, 120, 180, 240, 360, 480, 720, 1440]) * MINUTE
# Even at full camouflage a bot does some of its job.
MOST_HUMAN_SHARE = 0.7


def draw_crews(rng: Generator, scenario: Scenario, cast: Cast) -> Array:
    """One habit for each crew. It starts as a person's, so that whatever is not set below overlaps theirs."""
    count, job, camouflage = cast.crews, cast.crew_job, cast.crew_camouflage
    crews = draw_people(rng, np.arange(count))
    for kind, (activity, mix, timer_share) in _JOBS.items():
        which = job == kind
        size = int(which.sum())
        crews["weight"][which] = activity * log_uniform(rng, 0.9, 3.2, size)
        crews["mix"][which] = rng.dirichlet(np.array(mix) * 9, size)
        crews["period"][which] = rng.random(size) < timer_share  # Marks it for `set_timers`.

    sleeps = rng.random(count) < 0.35 + 0.65 * camouflage
    crews["sleep"] = np.where(sleeps, rng.uniform(4, 14, count) * HOUR, 0)
    crews["session"] = sometimes(rng, 0.6, log_uniform(rng, 3, 25, count), 1)
    crews["gap"] = log_uniform(rng, 2, 120, count) * (1 + 3 * camouflage)
    crews["gap_spread"] = np.maximum(log_uniform(rng, 0.02, 1, count), camouflage)
    crews["jitter"] = np.maximum(sometimes(rng, 0.55, log_uniform(rng, 0.003, 0.7, count)), camouflage)
    crews["sprees"] = crews["scheduled"] = 0
    crews["insiders"] = sometimes(rng, 0.8, rng.uniform(0.1, 0.7, count)) * (1 - camouflage)
    crews["strangers"] = rng.uniform(0.2, 1, count)
    crews["returns"] = sometimes(rng, 0.6, rng.uniform(0.3, 1, count))
    crews["churn"] = sometimes(rng, 0.3, rng.uniform(0, 0.15, count))
    sleepers = cast.group_kind[:count] == SLEEPER
    crews["start"] = np.where(sleepers, rng.uniform(0.25, 0.7, count) * scenario.seconds, 0)

    _write_copy(rng, crews, job == SPAMMER)
    farmers = np.flatnonzero(job == FOLLOW_FARMER)
    crews["session"][farmers] = log_uniform(rng, 25, 300, len(farmers))
    crews["gap"][farmers] = log_uniform(rng, 3, 70, len(farmers))
    crews["insiders"][farmers] *= 0.15
    crews["strangers"][farmers] = rng.uniform(0.7, 1, len(farmers))
    crews["returns"][farmers] = rng.uniform(0.7, 1, len(farmers))
    crews["churn"][farmers] = rng.uniform(0.4, 1, len(farmers))
    return crews


def _write_copy(rng: Generator, crews: Array, spams: Array) -> None:
    """Spammers nearly always advertise from scripts; other crews sometimes do."""
    count = len(crews)

    def for_most_spammers(share: float, others: float, values: Array, otherwise: Array | int) -> Array:
        return np.where(rng.random(count) < np.where(spams, share, others), values, otherwise)

    crews["ads"] = for_most_spammers(0.8, 0.25, rng.uniform(0.4, 1, count), crews["ads"])
    crews["links"] = for_most_spammers(0.85, 0.25, rng.uniform(0.55, 1, count), crews["links"])
    crews["hashtags"] = for_most_spammers(0.45, 0.25, rng.uniform(1, 5, count), crews["hashtags"])
    crews["mentions"] = for_most_spammers(0.45, 0.05, rng.uniform(0.7, 3, count), crews["mentions"] / 3)
    crews["scripts"] = for_most_spammers(0.85, 0.45, log_uniform(rng, 1, 40, count), 0)
    crews["site"] = for_most_spammers(0.85, 0.3, rng.integers(1, 2**31, count), 0)
    crews["pages"] = sometimes(rng, 0.65, log_uniform(rng, 1, 30, count))
    crews["mutation"] = sometimes(rng, 0.75, rng.uniform(0.05, 0.5, count))
    crews["focus"] = rng.uniform(0.5, 1, count)
    crews["terse"] *= ~spams


def draw_feeds(rng: Generator, count: int) -> Array:
    """News feeds post a fresh headline and link, around the clock and mostly on a timer."""
    feeds = draw_people(rng, np.arange(count))
    feeds["weight"] = log_uniform(rng, 1.5, 7, count)
    feeds["mix"] = rng.dirichlet([60, 0.2, 0.3, 1, 0.2, 0.4], count)
    feeds["period"] = rng.random(count) < 0.7
    feeds["jitter"] = sometimes(rng, 0.6, log_uniform(rng, 0.01, 0.6, count))
    feeds["sleep"] = sometimes(rng, 0.3, feeds["sleep"])
    feeds["case"] = rng.choice([SENTENCE_CASE, TITLE_CASE], count)
    feeds["links"] = rng.uniform(0.85, 1, count)
    feeds["site"] = rng.integers(1, 2**31, count)
    feeds["headlines"] = feeds["session"] = 1
    for field in ("ads", "terse", "scripts", "pages", "sprees", "excitement"):
        feeds[field] = 0
    for field in ("emoji", "mentions", "sentences", "returns"):
        feeds[field] *= 0.15
    return feeds


def set_timers(habits: Array, actions: Array, seconds: float) -> None:
    """Give each habit marked for a timer the round period that spends about its `actions`.

    Until now its `jitter` was a share of that period.
    """
    timed = np.flatnonzero(habits["period"])
    awake = 1 - habits["sleep"][timed] / (24 * HOUR)
    exact = (seconds - habits["start"][timed]) * awake / actions[timed]
    nearest = _ROUND_PERIODS[np.abs(np.log(exact[:, None] / _ROUND_PERIODS)).argmin(axis=1)]
    period = np.where(np.abs(np.log(exact / nearest)) < 0.4, nearest, exact)
    habits["period"][timed] = period
    habits["jitter"][timed] = habits["jitter"][timed] * period + np.minimum(0.9, period)
