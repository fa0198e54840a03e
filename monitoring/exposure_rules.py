"""Why a bot's approach may reach a person. These describe exposure, never fault, mood or character."""

from monitoring.rules import Rule, at_least, at_most
from monitoring.wording import DAY, count, count_under, duration, duration_over, portion, share_under

EXPOSURE_RULES = (
    Rule(
        topic="follows back",
        when=at_least("follow_back_share", 0.5),
        weight=3.0,
        or_median=True,
        fact=lambda f: f"welcomes newcomers, following back {portion(f['follow_back_share'])} of them",
        usual=lambda bound: f"follow back {share_under(bound)}",
    ),
    Rule(
        topic="haste",
        when=at_most("follow_back_delay", 600),
        weight=1.8,
        fact=lambda f: f"may have little time to check, following back in {duration(f['follow_back_delay'])}",
        usual=lambda bound: f"take {duration_over(bound)}",
    ),
    Rule(
        topic="new contacts",
        when=at_least("follows_week", 20),
        weight=2.0,
        fact=lambda f: f"is open to new contacts, following {count(f['follows_week'], 'account')} in a week",
        usual=lambda bound: f"follow {count_under(bound)}",
    ),
    Rule(
        topic="new contacts",
        when=at_least("following", 1_000),
        weight=1.4,
        fact=lambda f: f"follows {count(f['following'], 'account')}, among which a bot is easy to miss",
        usual=lambda bound: f"follow {count_under(bound)}",
    ),
    Rule(
        topic="age",
        when=at_most("age_days", 30),
        weight=1.6,
        fact=lambda f: f"is new here, with an account {duration(f['age_days'] * DAY)} old",
        usual=lambda bound: f"have been here for {duration_over(bound * DAY)}",
    ),
    Rule(
        topic="reposts",
        when=at_least("repost_share", 0.6),
        needs=(at_least("posts_seen", 10),),
        weight=1.2,
        fact=lambda f: f"often passes posts on: {portion(f['repost_share'])} of theirs are reposts",
        usual=lambda bound: f"stay {share_under(bound)}",
    ),
)
