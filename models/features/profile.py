"""Features that come from an account's profile."""

import re

import numpy as np
from rapidfuzz.distance import Jaro

from graphstore.accounts import Accounts
from graphstore.batch import FACTS, TEXTS
from models.features.rolling import DAY, kernel

WORDING_FEATURES = (
    "bio_length",
    "bio_special_count",
    "bio_special_ratio",
    "handle_length",
    "handle_special_ratio",
    "handle_digits",
    "name_length",
    "name_handle_similarity",
    "has_url",
)

_FACTS = np.dtype([(name, np.float64) for name in FACTS], align=True)
_SPECIAL = re.compile(r"[^\w\s]|_")
_HOST = re.compile(r"(?<=.)(\.bsky\.social|@[\w-]+(\.[\w-]+)+)$")  # The user did not choose this part.
_DIGIT = re.compile(r"\d")


def wording_features(accounts: Accounts, rows: np.ndarray) -> np.ndarray:
    """WORDING_FEATURES, which change only with the profile."""
    texts, width = accounts.texts, len(TEXTS)
    described = [_describe(*texts[row * width : (row + 1) * width]) for row in rows.tolist()]
    return np.array(described, np.float32).reshape(len(rows), len(WORDING_FEATURES))


def _describe(handle: str | None, name: str | None, bio: str | None, url: str | None) -> tuple[float, ...]:
    handle = handle and _HOST.sub("", handle)
    of_bio = of_handle = (np.nan, np.nan, np.nan)
    if bio is not None:
        special = len(_SPECIAL.findall(bio))
        of_bio = (len(bio), special, special / max(len(bio), 1))
    if handle:
        of_handle = (len(handle), len(_SPECIAL.findall(handle)) / len(handle), len(_DIGIT.findall(handle)))
    return (
        *of_bio,
        *of_handle,
        np.nan if name is None else len(name),
        Jaro.similarity(name, handle) if handle and name is not None else np.nan,
        np.nan if url is None else bool(url),
    )


def count_features(facts: np.ndarray, now: np.ndarray, out: np.ndarray) -> None:
    """Those that come from the profile's numbers, [accounts, FACTS], and from its age at `now`."""
    _count(facts.view(_FACTS).reshape(-1), now, out)


@kernel
def _count(facts: np.ndarray, now: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        known, own = facts[i], out[i]
        days = np.maximum((np.fmax(now[i], known.counted_at) - known.created_at) / DAY, 1)
        posts = np.maximum(known.posts, 1)
        own.age_days = np.maximum(now[i] - known.created_at, 0) / DAY
        own.geo_enabled, own.has_avatar, own.verified = (
            known.geo_enabled,
            1 - known.default_avatar,
            known.verified,
        )
        own.followers, own.following, own.listed = known.followers, known.following, known.listed
        own.follower_rate, own.following_rate = known.followers / days, known.following / days
        own.follower_ratio = known.followers / np.maximum(known.following, 1)
        own.lifetime_posts, own.lifetime_likes = known.posts, known.likes
        own.lifetime_post_rate, own.lifetime_like_rate = known.posts / days, known.likes / days
        own.likes_per_post, own.followers_per_post = known.likes / posts, known.followers / posts
