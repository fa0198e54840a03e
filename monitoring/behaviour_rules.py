"""Signs of a bot in what an account was seen to do. docs/reference/features.md defines the features."""

from monitoring.rules import Features, Rule, at_least, at_most
from monitoring.wording import (
    count,
    count_over,
    count_under,
    duration,
    number,
    percent,
    portion,
    rate_under,
    share_over,
    share_under,
)

SOME_POSTS = at_least("posts_seen", 5)
MANY_POSTS = at_least("posts_seen", 10)
REPEATS_ITSELF = at_least("repeat_share", 0.5)


def _posts(features: Features) -> str:
    return f"its last {count(features['posts_seen'], 'post')}"


def _total(features: Features, ratio: str, noun: str) -> str:
    return f"{count(round(features[ratio] * features['posts_seen']), noun)} in {_posts(features)}"


def _clockwork(features: Features) -> str:
    gap = features["post_gap_median"]
    variation = features["post_gap_variation"]
    spread = f"vary by {percent(variation)}" if variation else "never vary"
    return f"posts like clockwork, {duration(gap)} apart, with gaps that {spread}"


def _sleepless(features: Features) -> str:
    hours = features["quiet_hours"]
    rest = f"resting for {count(hours, 'hour')} at most" if hours else "in every hour of the day"
    return f"posts around the clock, {rest}"


def _among_bots(features: Features) -> str:
    bots, neighbours = features["bot_neighbours"], features["neighbours"]
    some = "all" if bots == neighbours else f"{number(bots)} of the"
    return f"{some} {number(neighbours)} accounts around it are likely bots"


def _mass_following(feature: str, threshold: int, span: str, weight: float, abuse: bool = True) -> Rule:
    return Rule(
        topic="following",
        when=at_least(feature, threshold),
        weight=weight,
        abuse=abuse,
        fact=lambda f: f"followed {count(f[feature], 'account')} in {span}",
        usual=lambda bound: f"follow {count_under(bound)}",
    )


FOLLOWING_RULES = (
    _mass_following("follows_hour", 40, "an hour", weight=4.0),
    _mass_following("follows_day", 80, "a day", weight=3.6),
    _mass_following("follows_week", 200, "a week", weight=3.2),
    _mass_following("follows_hour", 10, "an hour", weight=1.6, abuse=False),
    Rule(
        topic="churn",
        when=at_least("unfollows_day", 20),
        needs=(at_least("follows_week", 20),),
        weight=4.0,
        abuse=True,
        fact=lambda f: f"follows and then unfollows: dropped {count(f['unfollows_day'], 'account')} in a day",
        usual=lambda bound: f"drop {count_under(bound)}",
    ),
    Rule(
        topic="unreturned",
        when=at_most("followed_back_share", 0.05),
        needs=(at_least("follows_week", 20),),
        weight=2.0,
        or_median=True,
        fact=lambda f: f"{portion(f['followed_back_share'])} of the accounts it followed first followed back",
        usual=lambda bound: f"are followed back by {share_over(bound) if bound < 1 else 'all'}",
    ),
    Rule(
        topic="neighbours",
        when=at_least("bot_neighbour_share", 0.3),
        needs=(at_least("bot_neighbours", 3), at_least("neighbours", 3)),
        weight=3.0,
        fact=_among_bots,
        usual=None,
    ),
)

TIMING_RULES = (
    Rule(
        topic="schedule",
        when=at_most("post_gap_variation", 0.25),
        # A thread sent in one go has even gaps too.
        needs=(at_least("posts_seen", 8), at_least("post_gap_median", 5)),
        weight=3.6,
        fact=_clockwork,
        usual=lambda bound: f"vary by {share_over(bound)}",
    ),
    Rule(
        topic="schedule",
        when=at_least("same_second_share", 0.5),
        needs=(MANY_POSTS,),
        weight=3.4,
        fact=lambda f: (
            f"sent {portion(f['same_second_share'])} of {_posts(f)} on the same second of the minute"
        ),
        usual=lambda bound: f"send {share_under(bound)} on any one second",
    ),
    Rule(
        topic="sleep",
        when=at_most("quiet_hours", 2),
        needs=(at_least("posts_seen", 24),),
        weight=2.6,
        fact=_sleepless,
        usual=lambda bound: f"rest for {count_over(bound, 'hour')}",
    ),
    Rule(
        topic="volume",
        when=at_least("posts_hour", 20),
        weight=2.6,
        fact=lambda f: f"posted {count(f['posts_hour'], 'time')} in an hour",
        usual=lambda bound: f"send {count_under(bound)}",
    ),
    Rule(
        topic="likes",
        when=at_least("likes_day", 300),
        weight=2.2,
        fact=lambda f: f"liked {count(f['likes_day'], 'post')} in a day",
        usual=lambda bound: f"like {count_under(bound)}",
    ),
)

CONTENT_RULES = (
    Rule(
        topic="repetition",
        when=REPEATS_ITSELF,
        needs=(MANY_POSTS, at_least("reply_share", 0.7)),
        weight=4.0,
        abuse=True,
        fact=lambda f: f"mostly replies, and {portion(f['repeat_share'])} of its texts repeat an earlier one",
        usual=lambda bound: f"repeat {share_under(bound)}",
    ),
    Rule(
        topic="repetition",
        when=REPEATS_ITSELF,
        # A repost mentions its author, which is not an approach to anyone.
        needs=(MANY_POSTS, at_least("mention_ratio", 0.8), at_most("repost_share", 0.2)),
        weight=3.8,
        abuse=True,
        fact=lambda f: (
            f"keeps mentioning people, and {portion(f['repeat_share'])} of its texts repeat an earlier one"
        ),
        usual=lambda bound: f"repeat {share_under(bound)}",
    ),
    Rule(
        topic="repetition",
        when=REPEATS_ITSELF,
        needs=(SOME_POSTS,),
        weight=3.4,
        fact=lambda f: f"{portion(f['repeat_share'])} of its texts repeat an earlier one",
        usual=lambda bound: f"repeat {share_under(bound)}",
    ),
    Rule(
        topic="repetition",
        when=at_least("post_similarity", 0.4),
        needs=(SOME_POSTS,),
        weight=2.6,
        fact=lambda f: f"its posts have {portion(f['post_similarity'])} of their words in common, on average",
        usual=lambda bound: f"have {share_under(bound)}",
    ),
    Rule(
        topic="advertising",
        when=at_least("ad_word_ratio", 1),
        needs=(SOME_POSTS,),
        weight=3.2,
        abuse=True,
        fact=lambda f: f"uses {count(f['ad_word_ratio'], 'advertising word')} a post",
        usual=lambda bound: f"use {rate_under(bound)}",
    ),
    Rule(
        topic="mentions",
        when=at_least("mention_ratio", 2.5),
        needs=(SOME_POSTS,),
        weight=3.0,
        abuse=True,
        fact=lambda f: f"put {_total(f, 'mention_ratio', 'mention')}",
        usual=lambda bound: f"put {rate_under(bound)} in an average post",
    ),
    Rule(
        topic="links",
        when=at_least("url_ratio", 0.8),
        needs=(SOME_POSTS,),
        weight=2.2,
        or_median=True,
        fact=lambda f: f"put {_total(f, 'url_ratio', 'link')}",
        usual=lambda bound: f"put {rate_under(bound)} in an average post",
    ),
    Rule(
        topic="hashtags",
        when=at_least("hashtag_ratio", 4),
        needs=(at_least("posts_seen", 3),),
        weight=1.6,
        fact=lambda f: f"put {_total(f, 'hashtag_ratio', 'hashtag')}",
        usual=lambda bound: f"put {rate_under(bound)} in an average post",
    ),
    Rule(
        topic="reposts",
        when=at_least("repost_share", 0.9),
        needs=(MANY_POSTS,),
        weight=2.4,
        or_median=True,
        fact=lambda f: f"{portion(f['repost_share'])} of {_posts(f)} are reposts",
        usual=lambda bound: f"stay {share_under(bound)}",
    ),
    Rule(
        topic="target",
        when=at_least("top_target_share", 0.7),
        needs=(MANY_POSTS,),
        weight=2.6,
        fact=lambda f: (
            f"aims {portion(f['top_target_share'])} of its reposts, replies and quotes at one account"
        ),
        usual=lambda bound: f"aim {share_under(bound)} at any one",
    ),
)

BEHAVIOUR_RULES = (*FOLLOWING_RULES, *TIMING_RULES, *CONTENT_RULES)
