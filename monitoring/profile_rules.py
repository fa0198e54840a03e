"""Signs of a bot in a profile alone, which is nearly all that a sampled stream shows of an account."""

from monitoring.rules import Features, Rule, at_least, at_most
from monitoring.wording import (
    DAY,
    count,
    count_over,
    count_under,
    duration,
    duration_over,
    number,
    rate_under,
    rounded_down,
)

KNOWN_FOLLOWERS = at_least("followers", 0)


def _only(value: float, noun: str) -> str:
    return f"only {count(value, noun)}" if value else count(value, noun)


def _per_hundred(ratio: float, noun: str) -> str:
    return f"at least {count(rounded_down(ratio * 100), noun)} for every 100"


def _unheard(features: Features) -> str:
    return f"has {_only(features['followers'], 'follower')} after {count(features['lifetime_posts'], 'post')}"


PROFILE_RULES = (
    Rule(
        topic="volume",
        when=at_least("lifetime_post_rate", 50),
        needs=(at_least("lifetime_posts", 100),),
        weight=2.4,
        fact=lambda f: (
            f"has averaged {count(f['lifetime_post_rate'], 'post')} a day,"
            f" {number(f['lifetime_posts'])} in all"
        ),
        usual=lambda bound: f"average {rate_under(bound)} a day",
    ),
    Rule(
        topic="likes",
        when=at_most("likes_per_post", 0.02),
        needs=(at_least("lifetime_posts", 500), at_least("lifetime_likes", 0)),
        weight=2.0,
        or_median=True,
        fact=lambda f: (
            f"has sent {count(f['lifetime_posts'], 'post')} but given {_only(f['lifetime_likes'], 'like')}"
        ),
        usual=lambda bound: f"give {_per_hundred(bound, 'like')} posts",
    ),
    Rule(
        topic="audience",
        when=at_most("follower_ratio", 0.1),
        needs=(at_least("following", 100), KNOWN_FOLLOWERS),
        weight=2.0,
        fact=lambda f: (
            f"follows {count(f['following'], 'account')} but has {_only(f['followers'], 'follower')}"
        ),
        usual=lambda bound: f"have {_per_hundred(bound, 'follower')} that they follow",
    ),
    Rule(
        topic="audience",
        when=at_most("followers", 10),
        needs=(at_least("lifetime_posts", 200),),
        weight=1.8,
        fact=_unheard,
        usual=lambda bound: f"have {count_over(bound, 'follower')}",
    ),
    Rule(
        topic="audience",
        when=at_most("followers_per_post", 0.002),
        needs=(at_least("lifetime_posts", 2_000), KNOWN_FOLLOWERS),
        weight=1.5,
        fact=_unheard,
        usual=lambda bound: f"have {_per_hundred(bound, 'follower')} posts",
    ),
    Rule(
        topic="age",
        when=at_most("age_days", 14),
        weight=1.4,
        fact=lambda f: f"is {duration(f['age_days'] * DAY)} old",
        usual=lambda bound: f"have been here for {duration_over(bound * DAY)}",
    ),
    Rule(
        topic="volume",
        when=at_most("lifetime_posts", 10),
        needs=(at_least("age_days", 60),),
        weight=1.2,
        fact=lambda f: f"has sent {_only(f['lifetime_posts'], 'post')} in {duration(f['age_days'] * DAY)}",
        usual=lambda bound: f"have sent {count_over(bound, 'post')}",
    ),
    Rule(
        topic="avatar",
        when=at_most("has_avatar", 0),
        weight=0.9,
        or_median=True,
        fact=lambda _: "has the default avatar",
        usual=lambda _: "have a picture of their own",
    ),
    Rule(
        topic="handle",
        when=at_least("handle_digits", 6),
        weight=0.7,
        fact=lambda f: f"has {count(f['handle_digits'], 'digit')} in its handle",
        usual=lambda bound: f"have {count_under(bound)}",
    ),
    Rule(
        topic="likes",
        when=at_most("lifetime_likes", 0),
        needs=(at_least("age_days", 30),),
        weight=0.8,
        or_median=True,
        fact=lambda f: f"has given no likes in {duration(f['age_days'] * DAY)}",
        usual=lambda bound: f"have given {count_over(bound, 'like')}",
    ),
    Rule(
        topic="bio",
        when=at_most("bio_length", 0),
        weight=0.5,
        or_median=True,
        fact=lambda _: "has no bio",
        usual=lambda _: "have one",
    ),
)
