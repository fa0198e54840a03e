"""Features of how an account follows, unfollows and likes."""

import numpy as np

from graphstore.batch import UNDATED
from graphstore.relation import Relation, Side
from graphstore.store import ACTIONS_KEPT, GraphStore
from models.features.rolling import DAY, HOUR, WEEK, busiest, kernel, median, share

LINKS_READ = 200


def following_features(
    store: GraphStore, rows: np.ndarray, now: np.ndarray, before: np.ndarray, out: np.ndarray
) -> None:
    kinds = store.follow_times, store.unfollow_times, store.like_times
    made, undone, liked = (times.newest(rows, ACTIONS_KEPT, before)[:2] for times in kinds)
    _rates(made, undone, liked, now, out)
    follows, sides = store.follows, []
    for side in Side:
        offsets, at, links = follows.newest(rows, side, LINKS_READ, before)
        source, target = follows.links["ends"].take(links, axis=0).T
        back = store.follow_rows(target, source)
        seen = _standing(follows, rows, side, before, offsets[1:] - offsets[:-1])
        sides.append((offsets, at, follows.made_at(links), follows.made_at(back), back, seen))
    _returns(sides[Side.OUT], sides[Side.IN], follows.links["live"], now, before, out)


@kernel
def _rates(follows: tuple, unfollows: tuple, likes: tuple, now: np.ndarray, out: np.ndarray) -> None:
    """Each kind of action comes as offsets and times."""
    for i in range(len(out)):
        own, since = out[i], now[i] - WEEK
        at = follows[1][follows[0][i] : follows[0][i + 1]]
        own.follows_hour, own.follows_day = busiest(at, since, HOUR), busiest(at, since, DAY)
        own.follows_week = busiest(at, since, WEEK)
        at = unfollows[1][unfollows[0][i] : unfollows[0][i + 1]]
        own.unfollows_hour, own.unfollows_day = busiest(at, since, HOUR), busiest(at, since, DAY)
        own.unfollows_week = busiest(at, since, WEEK)
        own.likes_day = busiest(likes[1][likes[0][i] : likes[0][i + 1]], since, DAY)


@kernel
def _returns(
    made: tuple, got: tuple, live: np.ndarray, now: np.ndarray, before: np.ndarray, out: np.ndarray
) -> None:
    delays, zeros = np.empty(LINKS_READ), np.zeros(LINKS_READ, np.int64)
    for i in range(len(out)):
        own, mutual, dated, recent = out[i], 0, 0, 0
        offsets, _, made_at, returned_at, back, following = made
        own.followed_back_share = _returned(
            made_at, returned_at, offsets[i], offsets[i + 1], before[i], delays
        )[0]
        for j in range(offsets[i], offsets[i + 1]):
            mutual += returned_at[j] < before[i] and live[back[j]]
        own.mutual_share = share(mutual, offsets[i + 1] - offsets[i], 1)

        offsets, at, made_at, returned_at, _, followers = got
        own.follow_back_share, count = _returned(
            made_at, returned_at, offsets[i], offsets[i + 1], before[i], delays
        )
        own.follow_back_delay = median(delays[:count], zeros)
        for j in range(offsets[i], offsets[i + 1]):
            dated += at[j] != UNDATED
            recent += at[j] != UNDATED and at[j] > now[i] - WEEK
        own.new_followers_week = recent if dated else np.nan
        in_graph = followers[i] + following[i] > 0
        own.followers_seen = followers[i] if in_graph else np.nan
        own.following_seen = following[i] if in_graph else np.nan


@kernel
def _returned(
    made_at: np.ndarray, returned_at: np.ndarray, start: int, stop: int, before: float, delays: np.ndarray
) -> tuple[float, int]:
    """Of the follows that came first, the share and the number returned. It fills in their delays."""
    first = returned = 0
    for j in range(start, stop):
        if made_at[j] != UNDATED and returned_at[j] > made_at[j]:
            delays[returned] = returned_at[j] - made_at[j]
            first += 1
            returned += returned_at[j] < before
    return share(returned, first, 1), returned


def _standing(
    follows: Relation, rows: np.ndarray, side: Side, before: np.ndarray, read: np.ndarray
) -> np.ndarray:
    """Standing follows older than `before`. A long list is read in full only for the past, and only once."""
    if read.max(initial=0) < LINKS_READ:
        return read
    degree = follows.accounts["degree"][rows, side]
    count = np.where(read < LINKS_READ, read, degree)
    if len(past := np.flatnonzero((read == LINKS_READ) & (before < np.inf))):
        accounts, lists = np.unique(rows[past], return_inverse=True)
        offsets, at, _ = follows.newest(accounts, side, int(degree[past].max()))
        count[past] = _count_older(offsets, at, lists, before[past])
    return count


@kernel
def _count_older(offsets: np.ndarray, at: np.ndarray, lists: np.ndarray, before: np.ndarray) -> np.ndarray:
    counts = np.empty(len(lists), np.int64)
    for i, own in enumerate(lists):
        counts[i] = np.searchsorted(at[offsets[own] : offsets[own + 1]][::-1], before[i])
    return counts
