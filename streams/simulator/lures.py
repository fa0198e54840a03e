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
        self._is_active, self._is_reactive = np.zeros((2, cast.accounts), bool)
        self._approaches = self._expected_returns = 0.0

    def follow_back_chances(self, approached: Array) -> Array:
        """Gullibility, scaled so that the paper's rate holds whomever the bots have chosen so far."""
        chances = self.gullibility[approached]
        self._approaches += len(approached)
        self._expected_returns += chances.sum()
        # The extra 3% makes up for follow-backs that come too late or from one who already follows.
        return chances * 1.03 * FOLLOW_BACK_RATE * self._approaches / max(self._expected_returns, 1e-9)

    def unprompted_follows(self, follow_backs: Array, start: float) -> Array:
        """Follows of bots by eager people, in proportion to these follow-backs and no later than them."""
        rng = self._rng
        self._is_reactive[follow_backs["account"]] = True
        at = rng.uniform(
            start, np.repeat(follow_backs["at"], rng.poisson(ACTIVE_PER_REACTIVE, len(follow_backs)))
        )
        follower = self._eager.draw(rng, len(at))
        self._recruit(follower)
        # Those not recruited give way to people who have done it before.
        repeats = ~self._is_active[follower]
        active = np.flatnonzero(self._is_active)
        follower[repeats] = active[Lottery(self.eagerness[active]).draw(rng, int(repeats.sum()))]
        return plan(rng, FOLLOW, at, follower, target=self._noticed.draw(rng, len(at)))

    def _recruit(self, candidates: Array) -> None:
        """Make just enough of them active to hold the paper's ratio. Whoever is both counts as active."""
        new = candidates[~self._is_active[candidates]]
        new = new[np.sort(np.unique(new, return_index=True)[1])]
        active = self._is_active.sum() + np.arange(len(new))
        converted = np.cumsum(self._is_reactive[new]) - self._is_reactive[new]
        reactive = (self._is_reactive & ~self._is_active).sum() - converted
        self._is_active[new[active <= ACTIVE_PER_REACTIVE * reactive]] = True


def _standardised(values: Array) -> Array:
    values = values.astype(float)
    return (values - values.mean()) / (values.std() + 1e-9)


def _chances(logit: Array, eligible: Array, mean: float) -> Array:
    """The logistic of `logit`, shifted until it has the wanted mean over the eligible; 0 for the rest."""
    odds = np.exp(logit) * eligible
    for _ in range(12):
        odds *= mean / (odds / (1 + odds))[eligible].mean()
    return odds / (1 + odds)
