"""The features that a moderator is shown, in plain words and beside the population's.

A feature that is not listed here is never shown. That keeps inferred mood and personality off every page.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from monitoring.records import Norm
from monitoring.wording import DAY, duration, number, percent


class Measure(NamedTuple):
    label: str
    say: Callable[[float], str] = number


def _days(value: float) -> str:
    return duration(value * DAY)


def _yes_or_no(value: float) -> str:
    return "yes" if value else "no"


MEASURES = {
    "follows_hour": Measure("Most follows in an hour"),
    "follows_day": Measure("Most follows in a day"),
    "follows_week": Measure("Follows in a week"),
    "unfollows_day": Measure("Most unfollows in a day"),
    "followed_back_share": Measure("Follows that were returned", percent),
    "follow_back_share": Measure("New followers followed back", percent),
    "follow_back_delay": Measure("Time to follow back", duration),
    "posts_seen": Measure("Posts seen"),
    "posts_hour": Measure("Most posts in an hour"),
    "post_gap_variation": Measure("Variation in gaps between posts", percent),
    "same_second_share": Measure("Posts on one second of the minute", percent),
    "quiet_hours": Measure("Hours of daily rest"),
    "repeat_share": Measure("Posts that repeat another", percent),
    "post_similarity": Measure("Likeness between posts", percent),
    "repost_share": Measure("Reposts among posts", percent),
    "top_target_share": Measure("Attention given to one account", percent),
    "ad_word_ratio": Measure("Advertising words per post"),
    "url_ratio": Measure("Links per post"),
    "mention_ratio": Measure("Mentions per post"),
    "hashtag_ratio": Measure("Hashtags per post"),
    "likes_day": Measure("Most likes in a day"),
    "age_days": Measure("Age", _days),
    "followers": Measure("Followers"),
    "following": Measure("Following"),
    "follower_ratio": Measure("Followers per account followed"),
    "followers_per_post": Measure("Followers per post"),
    "lifetime_posts": Measure("Lifetime posts"),
    "lifetime_post_rate": Measure("Lifetime posts a day"),
    "lifetime_likes": Measure("Lifetime likes"),
    "likes_per_post": Measure("Likes given per post"),
    "has_avatar": Measure("Has an avatar", _yes_or_no),
    "bio_length": Measure("Length of bio"),
    "handle_digits": Measure("Digits in handle"),
}


class Scale(NamedTuple):
    """Places along a bar, in percent."""

    low: float
    median: float
    high: float
    value: float


class Comparison(NamedTuple):
    label: str
    then: str | None
    now: str | None
    usual: tuple[str, str, str] | None
    """The 10th percentile, the median and the 90th."""
    scale: Scale | None
    beyond: bool
    cited: bool


def compare(
    now: Mapping[str, float], then: Mapping[str, float], norms: Mapping[str, Norm], cited: Mapping[str, Norm]
) -> list[Comparison]:
    """A row for each known measure: first those that the reasons cite, then other unusual ones.

    A cited measure is drawn as the reason quoted it: its value then, against the norm of that time.
    """
    rows = []
    for name, (label, say) in MEASURES.items():
        value = then.get(name) if name in cited and name in then else now.get(name, then.get(name))
        if value is None:
            continue
        norm = cited.get(name) or norms.get(name)
        rows.append(
            Comparison(
                label,
                then=say(then[name]) if name in then else None,
                now=say(now[name]) if name in now else None,
                usual=(say(norm.low), say(norm.median), say(norm.high)) if norm else None,
                scale=_scale(value, norm) if norm else None,
                beyond=norm is not None and not norm.low <= value <= norm.high,
                cited=name in cited,
            )
        )
    return sorted(rows, key=lambda row: (not row.cited, not row.beyond))


def _scale(value: float, norm: Norm) -> Scale:
    """Square roots, so that a value fifty times the norm leaves the norm wide enough to see."""
    roots = [max(point, 0) ** 0.5 for point in (norm.low, norm.median, norm.high, value)]
    end = max(roots) or 1
    return Scale(*(round(4 + 92 * root / end, 1) for root in roots))
