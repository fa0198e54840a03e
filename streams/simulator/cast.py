"""Who is what: the hidden truth about every account."""

import numpy as np
from numpy.random import Generator

from streams.simulator.chance import Array, expand
from streams.simulator.scenario import Scenario

KINDS = (
    *("human", "news_feed", "fan_club", "newcomer"),
    *("spammer", "fake_follower", "repost_ring", "follow_farmer", "sleeper"),
)
HUMAN, NEWS_FEED, FAN_CLUB, NEWCOMER, SPAMMER, FAKE_FOLLOWER, REPOST_RING, FOLLOW_FARMER, SLEEPER = range(9)
NO_GROUP = -1


class Cast:
    """Deals accounts at random into bot crews, fan clubs and cohorts of newcomers.

    Crews are the first `crews` groups. Every account that is in no group has the group NO_GROUP.
    """

    def __init__(self, scenario: Scenario, rng: Generator) -> None:
        accounts = self.accounts = scenario.accounts
        bots = max(round(accounts * scenario.bot_share), int(scenario.bot_share > 0))
        humans = accounts - bots
        crews = _group_sizes(rng, bots, 10 if bots >= 50 else 3, int(np.clip(bots // 6, 10, 60)))
        clubs = _group_sizes(rng, round(humans * 0.035) if humans >= 100 else 0, 12, 80)
        cohorts = _group_sizes(rng, round(humans * 0.02), 12, 60)

        self.crews = len(crews)
        self.group_size = np.array(crews + clubs + cohorts, dtype=np.int64)
        self.group_kind = np.array(
            _deal_crew_kinds(rng, len(crews)) + [FAN_CLUB] * len(clubs) + [NEWCOMER] * len(cohorts), np.int64
        )
        self._group_start = np.cumsum(self.group_size) - self.group_size
        self._roster = rng.permutation(accounts)
        grouped = int(self.group_size.sum())
        members = self._roster[:grouped]
        self.bots = self._roster[:bots]
        self.feeds = self._roster[grouped : grouped + round(humans * 0.01)]

        self.group = np.full(accounts, NO_GROUP)
        self.group[members] = expand(self.group_size)[0]
        self.kind = np.full(accounts, HUMAN, np.int8)
        self.kind[members] = self.group_kind[self.group[members]]
        self.kind[self.feeds] = NEWS_FEED
        self.is_bot = self.kind >= SPAMMER

        kind = self.group_kind[: self.crews]
        self.crew_job = np.where(kind == SLEEPER, rng.choice([SPAMMER, REPOST_RING], self.crews), kind)
        self.crew_camouflage = _camouflage(scenario, rng, self.crews)
        self.camouflage = np.zeros(accounts)
        self.camouflage[self.bots] = self.crew_camouflage[self.group[self.bots]]

        # When each account signs up and when it is suspended or erased; most outlast the recording.
        self.joins = np.full(accounts, -np.inf)
        newcomers = self.kind == NEWCOMER
        self.joins[newcomers] = rng.uniform(0.02, 0.85, newcomers.sum()) * scenario.seconds
        leaves = rng.uniform(0.87, 0.97, accounts) * scenario.seconds
        self.leaves = np.where(rng.random(accounts) < 0.006, leaves, np.inf)

    def members(self, groups: Array) -> tuple[Array, Array]:
        """Every member of each group, as (position in `groups`, account)."""
        which, seat = expand(self.group_size[groups])
        return which, self._roster[self._group_start[groups][which] + seat]

    def any_member(self, rng: Generator, groups: Array) -> Array:
        return self._roster[self._group_start[groups] + rng.integers(self.group_size[groups])]

    def is_present(self, account: Array, at: Array) -> Array:
        return (self.joins[account] <= at) & (at <= self.leaves[account])


def _group_sizes(rng: Generator, total: int, smallest: int, largest: int) -> list[int]:
    sizes = []
    while total > 0:
        size = int(rng.integers(smallest, largest + 1))
        if total - size < smallest:
            size = total if total <= largest else max(total - smallest, smallest)
        sizes.append(size)
        total -= size
    return sizes


def _deal_crew_kinds(rng: Generator, crews: int) -> list[int]:
    """Deal from shuffled decks, so that even five crews show every kind."""
    decks = [rng.permutation(np.arange(SPAMMER, SLEEPER + 1)) for _ in range(0, crews, 5)]
    return [int(kind) for deck in decks for kind in deck][:crews]


def _camouflage(scenario: Scenario, rng: Generator, crews: int) -> Array:
    if scenario.camouflage is not None:
        return np.full(crews, float(scenario.camouflage))
    hidden = (rng.permutation(crews) + rng.integers(3)) % 3 == 0
    return np.where(hidden, rng.uniform(0.2, 0.9, crews).round(2), 0.0)
