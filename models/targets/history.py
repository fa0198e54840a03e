"""What the paper could not see: how a person has met earlier approaches, and who is approaching now.

Everything is read from before each moment. Follows that have since ended count too: bots drop those who
ignore them, so the follows that still stand would overstate how often people follow back.
"""

from typing import NamedTuple

import numpy as np

from graphstore.batch import UNDATED
from graphstore.relation import Side
from graphstore.store import GraphStore
from models.features.rolling import DAY, WEEK, count_where, owners, ratio

_LINKS_READ, _ACTIONS_READ = 100, 50
_USUAL_RETURN, _USUAL_WEIGHT = 0.2, 2.0  # A few approaches say little, so rates start from these.
_LONGEST_IDLE = 90 * DAY


class _Follows(NamedTuple):
    """The follows that each account made, or got."""

    offsets: np.ndarray
    at: np.ndarray
    links: np.ndarray
    other: np.ndarray  # The account at the other end.
    moment: np.ndarray
    first: np.ndarray  # It was not itself a follow-back.
    returned: np.ndarray

    @classmethod
    def before(cls, store: GraphStore, rows: np.ndarray, side: Side, moments: np.ndarray) -> "_Follows":
        offsets, at, links = store.follows.made_before(rows, side, _LINKS_READ, moments)
        ends, moment = store.follows.links["ends"].take(links, axis=0), moments[owners(offsets)]
        returned_at = store.first_followed(ends[:, Side.IN], ends[:, Side.OUT])
        first = (at != UNDATED) & (returned_at > at)
        return cls(offsets, at, links, ends[:, 1 - side], moment, first, first & (returned_at < moment))

    def how_many(self, chosen: np.ndarray) -> np.ndarray:
        return count_where(self.offsets, chosen)

    def return_odds(self, among: np.ndarray | bool = True) -> np.ndarray:
        returned, tried = self.how_many(self.returned & among), self.how_many(self.first & among)
        usual = _USUAL_WEIGHT * _USUAL_RETURN
        return (returned + usual) / (tried - returned + _USUAL_WEIGHT - usual)


def person_history(
    store: GraphStore, person: np.ndarray, moments: np.ndarray, is_bot: np.ndarray, trapped_at: np.ndarray
) -> dict[str, np.ndarray]:
    """`is_bot` and `trapped_at`, when an account first followed a known bot, are for every account."""
    got, made = (_Follows.before(store, person, side, moments) for side in (Side.IN, Side.OUT))
    friend = ~is_bot[made.other]
    friends_trapped = made.how_many(friend & (trapped_at[made.other] < made.moment))
    undone = store.follows.closed_at(made.links)
    return {
        "approaches": got.how_many(got.first),
        "follow_backs": got.how_many(got.returned),
        "follow_back_odds": got.return_odds(),
        "recent_follow_back_odds": got.return_odds(got.at > got.moment - 4 * WEEK),
        "bot_follow_back_odds": got.return_odds(is_bot[got.other]),
        "bots_followed_first": made.how_many(made.first & ~friend),
        "followed_first": made.how_many(made.first),
        "churn": ratio(made.how_many((undone > made.at) & (undone < made.moment)), np.diff(made.offsets)),
        "friends_trapped": friends_trapped,
        "friends_trapped_share": ratio(friends_trapped, made.how_many(friend)),
    }


def approach_history(
    store: GraphStore, person: np.ndarray, bot: np.ndarray, moments: np.ndarray
) -> dict[str, np.ndarray]:
    """What is particular to one approach: whether the person is around, and how the bot has fared."""
    friends, tried = (_Follows.before(store, rows, Side.OUT, moments) for rows in (person, bot))
    got, admirers = (_Follows.before(store, rows, Side.IN, moments) for rows in (person, bot))
    vouching = store.first_followed(friends.other, bot[owners(friends.offsets)]) < friends.moment
    return {
        **_presence(store, person, moments),
        "approaches_day": got.how_many(got.first & (got.at > got.moment - DAY)),
        "friends_following_bot": friends.how_many(vouching),
        "bot_success_odds": tried.return_odds(),
        "bot_approaches_day": tried.how_many(tried.first & (tried.at > tried.moment - DAY)),
        "bot_admirers": admirers.how_many(admirers.first),
    }


def _presence(store: GraphStore, rows: np.ndarray, moments: np.ndarray) -> dict[str, np.ndarray]:
    actions = [
        store.follow_times.newest(rows, _ACTIONS_READ, moments),
        store.like_times.newest(rows, _ACTIONS_READ, moments),
        store.posts.windows.newest(rows, _ACTIONS_READ, moments),
    ]
    owner = np.concatenate([owners(each.offsets) for each in actions])
    ago, idle = moments[owner] - np.concatenate([each.at for each in actions]), np.full(len(rows), np.inf)
    np.minimum.at(idle, owner, ago)
    return {
        "idle_minutes": np.minimum(idle, _LONGEST_IDLE) / 60,
        "actions_day": np.bincount(owner, ago < DAY, len(rows)),
        "actions_week": np.bincount(owner, ago < WEEK, len(rows)),
    }
