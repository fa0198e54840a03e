"""Features of how an account follows, unfollows and likes."""

import numpy as np
from numba import njit

from graphstore.batch import UNDATED
from graphstore.relation import Relation, Side
from graphstore.store import ACTIONS_KEPT, GraphStore
from models.features.rolling import DAY, HOUR, WEEK, busiest, count_where, owners, ratio, summarise

LINKS_READ = 200


def following_features(
    store: GraphStore, rows: np.ndarray, now: np.ndarray, before: np.ndarray
) -> dict[str, np.ndarray]:
    since = now - WEEK
    features: dict[str, np.ndarray] = {}
    for name, times, spans in (
        ("follows", store.follow_times, {"hour": HOUR, "day": DAY, "week": WEEK}),
        ("unfollows", store.unfollow_times, {"hour": HOUR, "day": DAY, "week": WEEK}),
        ("likes", store.like_times, {"day": DAY}),
    ):
        offsets, at, _ = times.newest(rows, ACTIONS_KEPT, before)
        features |= {f"{name}_{unit}": busiest(offsets, at, since, span) for unit, span in spans.items()}

    seen = {}
    for side, name in ((Side.IN, "follow_back_share"), (Side.OUT, "followed_back_share")):
        offsets, at, links = store.follows.newest(rows, side, LINKS_READ, before)
        owner, (source, target) = owners(offsets), store.follows.links["ends"][links].T
        made_at, returned_at = store.follows.made_at(links), store.first_followed(target, source)
        first = (made_at != UNDATED) & (returned_at > made_at)
        returned = first & (returned_at < before[owner])
        features[name] = ratio(count_where(offsets, returned), count_where(offsets, first))
        seen[side] = _standing(store.follows, rows, side, before, np.diff(offsets))
        if side == Side.IN:
            features["follow_back_delay"] = summarise(offsets, returned_at - made_at, returned)[0]
            dated = at != UNDATED
            recent = count_where(offsets, dated & (at > since[owner]))
            features["new_followers_week"] = np.where(count_where(offsets, dated) > 0, recent, np.nan)
        else:
            mutual = returned_at < before[owner]
            mutual[mutual] = store.is_following(target[mutual], source[mutual])
            features["mutual_share"] = ratio(count_where(offsets, mutual), np.diff(offsets))

    in_graph = seen[Side.IN] + seen[Side.OUT] > 0
    features["followers_seen"] = np.where(in_graph, seen[Side.IN], np.nan)
    features["following_seen"] = np.where(in_graph, seen[Side.OUT], np.nan)
    return features


def _standing(
    follows: Relation, rows: np.ndarray, side: Side, before: np.ndarray, read: np.ndarray
) -> np.ndarray:
    """Standing follows older than `before`. A long list is read in full only for the past, and only once."""
    degree = follows.accounts["degree"][rows, side]
    count = np.where(read < LINKS_READ, read, degree)
    if len(past := np.flatnonzero((read == LINKS_READ) & (before < np.inf))):
        accounts, lists = np.unique(rows[past], return_inverse=True)
        offsets, at, _ = follows.newest(accounts, side, int(degree[past].max()))
        count[past] = _count_older(offsets, at, lists, before[past])
    return count


@njit(cache=True, nogil=True)
def _count_older(offsets: np.ndarray, at: np.ndarray, lists: np.ndarray, before: np.ndarray) -> np.ndarray:
    counts = np.empty(len(lists), np.int64)
    for i, own in enumerate(lists):
        counts[i] = np.searchsorted(at[offsets[own] : offsets[own + 1]][::-1], before[i])
    return counts
