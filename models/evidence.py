"""When enough is known of an account to say anything about it."""

from typing import Annotated

import msgspec
import numpy as np

from models.features.names import COLUMN, PROFILE_FEATURES

LEAST_POSTS = 5
LEAST_ACTIONS = 10
_ACTIONS = [COLUMN[name] for name in ("posts_seen", "follows_week", "unfollows_week", "likes_day")]
_COUNTS = [COLUMN[name] for name in ("followers", "following")]
_FOLLOWS = [COLUMN[name] for name in ("followers_seen", "following_seen")]
_PROFILE = [COLUMN[name] for name in PROFILE_FEATURES]
_LEAST_SHARE = 0.2  # Of a model's humans. Fewer would have little say in its threshold.

_Least = Annotated[int, msgspec.Meta(ge=1)] | None


class LesserEvidence(msgspec.Struct, frozen=True, omit_defaults=True):
    """What else is enough for one model, because its threshold was set on such accounts."""

    posts: _Least = None
    follows: _Least = None  # Standing ones, in either direction, with or without times.
    profile_features: _Least = None

    @classmethod
    def usual_among(cls, humans: np.ndarray) -> "LesserEvidence | None":
        """Of each kind that many of them rest on: as much as three quarters of those have, or ten."""
        least = {}
        for kind, amounts in _amounts(humans[~enough_evidence(humans)]).items():
            if np.count_nonzero(amounts) > _LEAST_SHARE * len(humans):
                least[kind] = min(int(np.quantile(amounts[amounts > 0], 0.25)), LEAST_ACTIONS)
        return cls(**least) if least else None


def has_counts(x: np.ndarray) -> np.ndarray:
    return ~np.isnan(x[:, _COUNTS]).any(axis=1)


def has_history(x: np.ndarray) -> np.ndarray:
    return (x[:, COLUMN["posts_seen"]] >= LEAST_POSTS) | (np.fmax(x[:, _ACTIONS], 0).sum(1) >= LEAST_ACTIONS)


def enough_evidence(x: np.ndarray, lesser: LesserEvidence | None = None) -> np.ndarray:
    """A profile with its counts, or some history. A few follows and no profile give no score."""
    enough = has_counts(x) | has_history(x)
    if lesser:
        for kind, amounts in _amounts(x).items():
            enough |= amounts >= (getattr(lesser, kind) or np.inf)
    return enough


def _amounts(x: np.ndarray) -> dict[str, np.ndarray]:
    return {
        "posts": np.fmax(x[:, COLUMN["posts_seen"]], 0),
        "follows": np.fmax(x[:, _FOLLOWS], 0).sum(1),
        "profile_features": (~np.isnan(x[:, _PROFILE])).sum(1),
    }
