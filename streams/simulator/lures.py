"""Who falls for bots, at the rates of the socialbot-targets paper.

Its 98 bots followed 6,963 users. Of them 1,248 followed back (reactive), and 1,659 others followed a bot
unprompted (active). It found both to follow, link and show media more, and the reactive to post most.
"""

import numpy as np
from numpy.random import Generator

from streams.simulator.actions import FOLLOW, plan
from streams.simulator.chance import Array, Lottery
from streams.simulator.world import World

FOLLOW_BACK_RATE = 1_248 / 6_963
ACTIVE_PER_REACTIVE = 1_659 / 1_248


class Lures:
    """`gullibility` is the chance of following a bot back; `eagerness` the relative rate of going first."""

    def __init__(self, world: World, rng: Generator) -> None:
        self._world, self._rng = world, rng
        cast, profiles = world.cast, world.profiles
        people = world.habits[: cast.accounts]
        following, followers = (
            _standardised(np.log(profiles[name] / world.age_days + 0.01))
            for name in ("following", "followers")
        )
        posting = _standardised(np.log(people["weight"] * people["mix"][:, :4].sum(axis=1) + 0.01))
        links, media = _standardised(people["links"]), _standardised(people["media"])
        # Part of it no feature shows, so that no model can be perfect.
        shared = 0.85 * following + 0.2 * followers + rng.normal(0, 0.7, cast.accounts)
        reactive = shared + 0.3 * links + 0.3 * media + 0.7 * posting + rng.normal(0, 0.7, cast.accounts)
        active = shared + 0.3 * following + 0.7 * links + 0.6 * media + rng.normal(0, 0.7, cast.accounts)

        person = ~cast.is_bot
        person[cast.feeds] = False
        self.gullibility = _chances(1.3 * reactive, person, FOLLOW_BACK_RATE)
        self.eagerness = _chances(1.3 * active, person, 0.08)
        self._eager = Lottery(self.eagerness)
        self._noticed = Lottery(cast.is_bot * np.sqrt(world.appeal))
        self._approaches = self._expected_returns = 0.0

    def follow_back_chances(self, approached: Array) -> Array:
        """Gullibility, scaled so that the paper's rate holds whomever the bots have chosen so far."""
        chances = self.gullibility[approached]
        self._approaches += len(approached)
        self._expected_returns += chances.sum()
        # The extra makes up for follow-backs that come too late or from one who already follows.
        return chances * 1.1 * FOLLOW_BACK_RATE * self._approaches / max(self._expected_returns, 1e-9)

    def unprompted_follows(self, reactive_at: Array, start: float) -> Array:
        """Follows of bots by eager people, in proportion to the follow-backs planned for these times."""
        rng = self._rng
        at = np.repeat(reactive_at, rng.poisson(ACTIVE_PER_REACTIVE, len(reactive_at)))
        at = rng.uniform(start, at)
        count = len(at)
        return plan(rng, FOLLOW, at, self._eager.draw(rng, count), target=self._noticed.draw(rng, count))


def _standardised(values: Array) -> Array:
    values = values.astype(float)
    return (values - values.mean()) / (values.std() + 1e-9)


def _chances(logit: Array, eligible: Array, mean: float) -> Array:
    """The logistic of `logit`, shifted until it has the wanted mean over the eligible; 0 for the rest."""
    odds = np.exp(logit) * eligible
    for _ in range(12):
        odds *= mean / (odds / (1 + odds))[eligible].mean()
    return odds / (1 + odds)
