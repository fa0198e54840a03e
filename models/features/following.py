"""Features of how an account follows, unfollows and likes."""

import numpy as np

from graphstore.batch import UNDATED
from graphstore.relation import Side
from graphstore.store import ACTIONS_KEPT, GraphStore
from graphstore.timelines import ALWAYS_LIVE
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
        offsets, at, _ = times.newest(rows, ALWAYS_LIVE, ACTIONS_KEPT, before)
        features |= {f"{name}_{unit}": busiest(offsets, at, since, span) for unit, span in spans.items()}

    for side, name in ((Side.IN, "follow_back_share"), (Side.OUT, "followed_back_share")):
        offsets, at, links = store.follows.newest(rows, side, LINKS_READ, before)
        owner, (source, target) = owners(offsets), store.follows.links["ends"][links].T
        made_at, returned_at = store.follows.links["first_at"][links], store.first_followed(target, source)
        first = (made_at != UNDATED) & (returned_at > made_at)
        returned = first & (returned_at < before[owner])
        features[name] = ratio(count_where(offsets, returned), count_where(offsets, first))
        if side == Side.IN:
            features["follow_back_delay"] = summarise(offsets, returned_at - made_at, returned)[0]
            dated = at != UNDATED
            recent = count_where(offsets, dated & (at > since[owner]))
            features["new_followers_week"] = np.where(count_where(offsets, dated) > 0, recent, np.nan)
    return features
