"""docs/reference/features.md in plain Python, from scratch for one account, by the paper's equations."""

import cmath
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from statistics import fmean, median, pvariance
from typing import Any, NamedTuple

from graphstore.batch import SIGNALS, Style
from models.text import analyse

HOUR, DAY, WEEK = 3600, 86_400, 604_800
UNDATED, NEVER = -math.inf, math.inf
ACTIONS_READ, LINKS_READ = 2000, 200
TRAITS = ("openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism")

Features = dict[str, float | None]


@dataclass(frozen=True)
class Post:
    event: Mapping[str, Any]
    language: str | None
    signals: dict[str, float]  # Only those that are known.
    words: frozenset[int]
    style: frozenset[str]
    word_length: float


class Tie(NamedTuple):
    """A standing follow."""

    at: float
    first_at: float
    returned_at: float  # When the other account first followed in return, or NEVER.
    mutual: bool  # Whether it does now.


@dataclass(frozen=True)
class History:
    profile: Mapping[str, Any]
    posts: Sequence[Post]
    times: Mapping[str, Sequence[float]]  # Of its dated follows, unfollows and likes, by event type.
    followers: Sequence[Tie]
    following: Sequence[Tie]


def measure(event: Mapping[str, Any]) -> Post:
    tag = event.get("lang", "und").lower().split("-")[0]
    language = None if tag == "und" else tag
    found = analyse([event.get("text")], [language])
    measured = zip(SIGNALS, found.signals[0].tolist(), strict=True)
    signals = {name: value for name, value in measured if not math.isnan(value)}
    signals |= {name: len(event[name]) for name in ("urls", "hashtags", "mentions") if name in event}
    if "media" in event:
        signals["media"] = event["media"]
    style = frozenset(mark.name.lower() for mark in Style(int(found.style[0])))
    words = frozenset(found.words[0].tolist())
    return Post(event, language, signals, words, style, int(found.word_tenths[0]) / 10)


def features(history: History, now: float) -> Features:
    """A feature that is unknown is None or left out."""
    found = _identity(history.profile) | _counts(history.profile, now) | _following(history, now)
    if posts := history.posts:
        found |= _content(posts) | _wording(posts) | _habits(posts, now) | _rhythm(posts) | _style(posts)
    return found


def jaro(first: str, second: str) -> float:
    """Equation 3. As in Jaro's own program, half an odd number of transpositions is rounded down."""
    reach = max(max(len(first), len(second)) // 2 - 1, 0)
    taken: list[int] = []
    for i, character in enumerate(first):
        for j in range(max(i - reach, 0), min(i + reach + 1, len(second))):
            if second[j] == character and j not in taken:
                taken.append(j)
                break
    if not (matches := len(taken)):
        return 0.0
    transposed = sum(second[j] != second[k] for j, k in zip(taken, sorted(taken), strict=True)) // 2
    return (matches / len(first) + matches / len(second) + (matches - transposed) / matches) / 3


def _over(part: float | None, whole: float | None, at_least: float = 0) -> float | None:
    if part is None or whole is None or max(whole, at_least) == 0:
        return None
    return part / max(whole, at_least)


def _special(text: str) -> int:
    return sum(not (character.isalnum() or character.isspace()) for character in text)


def _identity(profile: Mapping[str, Any]) -> Features:
    found: Features = {name: profile.get(name) for name in ("geo_enabled", "verified")}
    if "default_avatar" in profile:
        found["has_avatar"] = not profile["default_avatar"]
    if "url" in profile:
        found["has_url"] = profile["url"] != ""
    if (bio := profile.get("bio")) is not None:
        found["bio_length"], found["bio_special_count"] = len(bio), _special(bio)
        found["bio_special_ratio"] = _over(_special(bio), len(bio), 1)
    if (name := profile.get("name")) is not None:
        found["name_length"] = len(name)
    if handle := profile.get("handle"):
        user, _, host = handle.rpartition("@")
        handle = user if user and "." in host else handle.removesuffix(".bsky.social")
        found["handle_length"], found["handle_digits"] = len(handle), sum(map(str.isdecimal, handle))
        found["handle_special_ratio"] = _special(handle) / len(handle)
        found["name_handle_similarity"] = None if name is None else jaro(name, handle)
    return found


def _counts(profile: Mapping[str, Any], now: float) -> Features:
    age = max(now - profile["created_at"], 0) / DAY if "created_at" in profile else None
    followers, following, posts, likes = map(profile.get, ("followers", "following", "posts", "likes"))
    return {
        "age_days": age,
        "followers": followers,
        "following": following,
        "lifetime_posts": posts,
        "lifetime_likes": likes,
        "listed": profile.get("listed"),
        "follower_rate": _over(followers, age, 1),
        "following_rate": _over(following, age, 1),
        "follower_ratio": _over(followers, following, 1),
        "lifetime_post_rate": _over(posts, age, 1),
        "lifetime_like_rate": _over(likes, age, 1),
        "likes_per_post": _over(likes, posts, 1),
        "followers_per_post": _over(followers, posts, 1),
    }


def _content(posts: Sequence[Post]) -> Features:
    known = {name: [post.signals[name] for post in posts if name in post.signals] for name in SIGNALS}
    total = {name: sum(values) for name, values in known.items() if values}
    mean = {name: fmean(values) for name, values in known.items() if values}
    positive = sum(value for value in known["sentiment"] if value > 0)
    negative = -sum(value for value in known["sentiment"] if value < 0)
    traits = [total.get(trait, 0) for trait in TRAITS]
    spread = math.sqrt(pvariance(known["length"])) if len(known["length"]) >= 2 else None
    return {
        "post_length_variation": _over(spread, mean.get("length")),
        "post_length_mean": mean.get("length"),
        "post_length_variance": pvariance(known["length"]) if known["length"] else None,
        "media_ratio": _over(total.get("media"), len(posts)),
        "url_ratio": _over(total.get("urls"), len(posts)),
        "mention_ratio": _over(total.get("mentions"), len(posts)),
        "hashtag_ratio": _over(total.get("hashtags"), len(posts)),
        "mention_count": total.get("mentions"),
        "ad_word_ratio": mean.get("ad_words"),
        "emoji_ratio": mean.get("emoji"),
        "language_count": len({post.language for post in posts} - {None}) or None,
        "topic_count": total.get("topics"),
        "topic_ratio": mean.get("topics"),
        "topic_weight": _over(total.get("topic_weight"), total.get("topics")),
        "entity_count": total.get("entities"),
        "entity_ratio": mean.get("entities"),
        "entity_weight": _over(total.get("entity_weight"), total.get("entities")),
        "sentiment_ratio": _over(positive, negative, 0.1) if known["sentiment"] else None,
        "dominant_trait": traits.index(max(traits)) if any(traits) else None,
        **{name: mean.get(name) for name in ("sentiment", "anger", "fear", "joy", "sadness", "disgust")},
        **{name: mean.get(name) for name in ("uppercase_share", "punctuation_share")},
    }


def _wording(posts: Sequence[Post]) -> Features:
    written = [post.words for post in posts if "text" in post.event]
    cosines = [len(a & b) / math.sqrt(len(a) * len(b)) if a and b else 0 for a, b in combinations(written, 2)]
    worded = [words for words in written if words]
    return {
        "post_similarity": fmean(cosines) if cosines else None,  # (5) and (6)
        "repeat_share": 1 - len(set(worded)) / len(worded) if len(worded) >= 2 else None,
    }


def _habits(posts: Sequence[Post], now: float) -> Features:
    times, count = sorted(post.event["at"] for post in posts), len(posts)
    days = max((now - times[0]) / DAY, 1)
    reposts = sum("repost_of" in post.event for post in posts)
    gaps = [later - earlier for earlier, later in pairwise(times)]
    seconds = Counter(int(at % 60) for at in times)
    hours = {int(at % DAY // HOUR) for at in times}
    quiet = max(min((other - hour - 1) % 24 for other in hours) for hour in hours)
    targets = Counter(post.event["target"] for post in posts if "target" in post.event)
    return {
        "posts_seen": count,
        "post_rate": count / days,
        "repost_rate": reposts / days,
        "repost_share": reposts / count,
        "reply_share": sum("reply_to" in post.event for post in posts) / count,
        "posts_hour": _most_within(times, HOUR),
        "post_gap_median": median(gaps) if count >= 3 else None,
        "post_gap_variation": _over(math.sqrt(pvariance(gaps)), fmean(gaps)) if count >= 5 else None,
        "quiet_hours": quiet if count >= 10 and times[-1] - times[0] >= DAY else None,
        "same_second_share": max(seconds.values()) / count if count >= 5 and set(seconds) != {0} else None,
        "top_target_share": max(targets.values()) / targets.total() if targets.total() >= 3 else None,
    }


def _rhythm(posts: Sequence[Post]) -> Features:
    times = sorted(post.event["at"] for post in posts)
    if len(times) < 5:
        return {}
    gaps = [later - earlier for earlier, later in pairwise(times)]
    changes = [0 if a == b else 3 * ((a - b) / (a + b)) ** 2 for a, b in pairwise(gaps)]
    hands = [cmath.rect(1, at % DAY // HOUR / 24 * math.tau) for at in times]
    return {
        "burst_share": fmean(gap <= 5 for gap in gaps) if any(int(at % 60) for at in times) else None,
        "session_share": fmean(5 < gap <= 600 for gap in gaps),
        "post_gap_local_variation": fmean(changes),
        "hour_concentration": abs(sum(hands)) / len(hands),
    }


def _style(posts: Sequence[Post]) -> Features:
    own = [post for post in posts if post.word_length and "repost_of" not in post.event]
    if not own:
        return {}
    marks = [mark.name.lower() for mark in Style]
    shares = {f"{mark}_share": fmean(mark in post.style for post in own) for mark in marks}
    curly = shares.pop("curly_quotes_share")
    differences = [len(a.style ^ b.style) for a, b in combinations(own, 2)]
    return shares | {
        "mixed_quotes_share": min(curly, shares["straight_quotes_share"]),
        "style_variation": fmean(differences) if differences else None,
        "word_length": fmean(post.word_length for post in own),
    }


def _most_within(times: Sequence[float], span: float) -> int:
    """`times` is sorted."""
    return max((bisect_left(times, start + span) - i for i, start in enumerate(times)), default=0)


def _following(history: History, now: float) -> Features:
    found: Features = {}
    spans = {"hour": HOUR, "day": DAY, "week": WEEK}
    for action, units in (("follow", tuple(spans)), ("unfollow", tuple(spans)), ("like", ("day",))):
        if times := history.times.get(action):
            week = [at for at in sorted(times)[-ACTIONS_READ:] if at > now - WEEK]
            found |= {f"{action}s_{unit}": _most_within(week, spans[unit]) for unit in units}

    followers, following = (sorted(ties)[-LINKS_READ:] for ties in (history.followers, history.following))
    if followers or following:
        found["followers_seen"], found["following_seen"] = len(history.followers), len(history.following)
    found["mutual_share"] = _over(sum(tie.mutual for tie in following), len(following))
    if dated := [tie.at for tie in followers if tie.at != UNDATED]:
        found["new_followers_week"] = sum(at > now - WEEK for at in dated)
    found["follow_back_share"], found["follow_back_delay"] = _returned(followers)
    found["followed_back_share"], _ = _returned(following)
    return found


def _returned(ties: Sequence[Tie]) -> tuple[float | None, float | None]:
    """Of the follows that came first, the share returned and the median delay."""
    first = [tie for tie in ties if UNDATED < tie.first_at < tie.returned_at]
    delays = [tie.returned_at - tie.first_at for tie in first if tie.returned_at != NEVER]
    return _over(len(delays), len(first)), median(delays) if delays else None
