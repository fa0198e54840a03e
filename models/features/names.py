"""The features, in column order. docs/reference/features.md defines each."""

import numpy as np

PAPER_GROUPS = {
    "identity": (
        "age_days geo_enabled bio_length bio_special_count bio_special_ratio has_avatar handle_length"
        " handle_special_ratio name_handle_similarity"
    ),
    "text": "post_similarity post_length_mean post_length_variance media_ratio ad_word_ratio url_ratio",
    "interaction": "post_rate repost_rate language_count",
    "intent": (
        "topic_count topic_ratio topic_weight entity_count entity_ratio entity_weight sentiment_ratio"
        " sentiment anger fear joy sadness disgust dominant_trait"
    ),
    "network": "follower_rate following_rate follower_ratio mention_count",
}
STREAM_GROUPS = {
    "counts": (
        "followers following lifetime_posts lifetime_likes listed verified has_url lifetime_post_rate"
        " lifetime_like_rate likes_per_post followers_per_post handle_digits name_length"
    ),
    "following": (
        "follows_hour follows_day follows_week unfollows_hour unfollows_day unfollows_week likes_day"
        " new_followers_week follow_back_share follow_back_delay followed_back_share followers_seen"
        " following_seen mutual_share"
    ),
    "habits": (
        "posts_seen posts_hour post_gap_median post_gap_variation quiet_hours same_second_share repost_share"
        " reply_share repeat_share top_target_share mention_ratio hashtag_ratio emoji_ratio uppercase_share"
        " punctuation_share post_length_variation burst_share session_share post_gap_local_variation"
        " hour_concentration"
    ),
    "style": (
        "capital_start_share closed_end_share hashtag_end_share exclamation_share question_share comma_share"
        " dash_share ellipsis_share quotation_share straight_quotes_share mixed_quotes_share line_break_share"
        " loose_spacing_share style_variation word_length"
    ),
}

GROUPS = {group: tuple(names.split()) for group, names in (PAPER_GROUPS | STREAM_GROUPS).items()}
FEATURES = tuple(name for names in GROUPS.values() for name in names)
COLUMN = {name: column for column, name in enumerate(FEATURES)}

RECORD = np.dtype([(name, np.float32) for name in FEATURES], align=True)
"""A row of features, so that compiled loops can set them by name."""

TRAITS = ("openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism")
"""What `dominant_trait` counts through."""

PROFILE_FEATURES = (
    *GROUPS["identity"],
    *GROUPS["counts"],
    "follower_rate",
    "following_rate",
    "follower_ratio",
)
"""Those that come from a profile. The rest come from what the account was seen to do."""
