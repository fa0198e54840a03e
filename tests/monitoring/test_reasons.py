import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.features.names import FEATURES
from monitoring import wording
from monitoring.exposure_rules import EXPOSURE_RULES
from monitoring.reasons import BOT_RULES, CITED_FEATURES, PRIOR_CAVEAT, explain_approach, explain_suspect
from monitoring.records import Approach, Norm, Suspect
from monitoring.rules import find

NOTHING = "no single habit stands out; 2 of the model's 3 members take it for a bot"


def reasons(features, norms=None, votes=(0.9, 0.8, 0.2), neighbours=0, bot_neighbours=0):
    suspect = Suspect("a", None, 0.9, list(votes), features, False, neighbours, bot_neighbours)
    return explain_suspect(suspect, norms or {}).reasons


@pytest.mark.parametrize(
    ("features", "norm", "expected"),
    [
        pytest.param(
            {"follows_hour": 412},
            Norm(1, 1, 5),
            "followed 412 accounts in an hour; 9 in 10 follow fewer than 6",
            id="follow burst",
        ),
        pytest.param({"follows_hour": 412}, None, "followed 412 accounts in an hour", id="no norm"),
        pytest.param({"follows_hour": 9}, Norm(1, 1, 5), NOTHING, id="under the floor"),
        pytest.param({"follows_hour": 412}, Norm(1, 50, 400), NOTHING, id="usual on this network"),
        pytest.param(
            {"unfollows_day": 90, "follows_week": 95},
            Norm(0, 0, 0),
            "follows and then unfollows: dropped 90 accounts in a day; 9 in 10 drop none",
            id="churn",
        ),
        pytest.param({"unfollows_day": 90}, None, NOTHING, id="a clear-out is not churn"),
        pytest.param(
            {"followed_back_share": 0, "follows_week": 50},
            Norm(0, 0.3, 0.8),
            "none of the accounts it followed first followed back;"
            " half or more are followed back by at least 30%",
            id="nobody follows back, against the median",
        ),
        pytest.param(
            {"followed_back_share": 0, "follows_week": 50},
            Norm(0, 0, 0),
            NOTHING,
            id="the source shows no follow-backs",
        ),
        pytest.param(
            {"post_gap_variation": 0.03, "post_gap_median": 900, "posts_seen": 30},
            Norm(0.75, 1, 2),
            "posts like clockwork, 15 minutes apart, with gaps that vary by 3%; 9 in 10 vary by at least 75%",
            id="clockwork",
        ),
        pytest.param(
            {"quiet_hours": 1, "posts_seen": 90},
            Norm(6, 9, 15),
            "posts around the clock, resting for 1 hour at most; 9 in 10 rest for at least 6 hours",
            id="no sleep",
        ),
        pytest.param(
            {"url_ratio": 1, "posts_seen": 40},
            Norm(0, 0.1, 0.5),
            "put 40 links in its last 40 posts; 9 in 10 put at most 0.5 in an average post",
            id="links",
        ),
        pytest.param({"url_ratio": 1, "posts_seen": 1}, None, NOTHING, id="one link is no habit"),
        pytest.param(
            {"ad_word_ratio": 1, "posts_seen": 9},
            Norm(0, 0, 0),
            "uses 1 advertising word a post; 9 in 10 use none",
            id="advertising",
        ),
        pytest.param(
            {"repost_share": 1, "posts_seen": 200},
            Norm(0, 0.2, 0.6),
            "all of its last 200 posts are reposts; 9 in 10 stay under 61%",
            id="only reposts",
        ),
        pytest.param(
            {"likes_per_post": 0.0001, "lifetime_posts": 10_000, "lifetime_likes": 1},
            Norm(0.01, 0.6, 4),
            "has sent 10,000 posts but given only 1 like; 9 in 10 give at least 1 like for every 100 posts",
            id="posts and never likes",
        ),
        pytest.param(
            {"followers": 0, "lifetime_posts": 900},
            Norm(31, 300, 2_000),
            "has no followers after 900 posts; 9 in 10 have at least 31 followers",
            id="nobody listens",
        ),
        pytest.param(
            {"age_days": 1},
            Norm(100, 900, 3_000),
            "is 1 day old; 9 in 10 have been here for at least 3 months",
            id="brand new",
        ),
    ],
)
def test_one_habit(features, norm, expected):
    assert reasons(features, {next(iter(features)): norm} if norm else {}) == [expected]


@pytest.mark.parametrize(
    ("bots", "neighbours", "expected"),
    [
        pytest.param(12, 30, "12 of the 30 accounts around it are likely bots", id="many"),
        pytest.param(3, 3, "all 3 accounts around it are likely bots", id="all"),
        pytest.param(2, 2, NOTHING, id="too few to tell"),
        pytest.param(5, 100, NOTHING, id="a small share"),
    ],
)
def test_neighbourhood(bots, neighbours, expected):
    assert reasons({}, neighbours=neighbours, bot_neighbours=bots) == [expected]


@pytest.mark.parametrize(
    ("votes", "ending"),
    [
        pytest.param([0.9, 0.9], "all of the model's 2 members take it for a bot", id="all"),
        pytest.param([0.9, 0.1], "1 of the model's 2 members takes it for a bot", id="one"),
        pytest.param([0.4, 0.4], "none of the model's 2 members takes it for a bot", id="none"),
        pytest.param([0.9], "the score comes from many small signs together", id="no forest"),
    ],
)
def test_without_a_finding_the_vote_is_given(votes, ending):
    assert reasons({}, votes=votes) == [f"no single habit stands out; {ending}"]


def test_weak_signs_are_not_offered_as_the_explanation():
    assert reasons({"bio_length": 0, "has_avatar": 0}) == [NOTHING, "has the default avatar", "has no bio"]


def test_the_four_strongest_topics_are_given_once_each():
    features = {"follows_hour": 400, "follows_day": 400, "follows_week": 400, "has_avatar": 0, "age_days": 3}
    features |= {"posts_seen": 50, "repeat_share": 0.9, "post_similarity": 0.9, "posts_hour": 50}
    assert reasons(features) == [
        "followed 400 accounts in an hour",
        "90% of its texts repeat an earlier one",
        "posted 50 times in an hour",
        "is 3 days old",
    ]


@pytest.mark.parametrize(
    ("bots", "learned", "features", "expected"),
    [
        pytest.param(["b"], True, {}, ["followed by 1 likely bot"], id="one bot"),
        pytest.param(["b", "c", "b"], False, {}, ["followed by 2 likely bots", PRIOR_CAVEAT], id="the prior"),
        pytest.param(
            ["b"],
            True,
            {"follow_back_share": 0.8, "sadness": 1},
            ["followed by 1 likely bot", "welcomes newcomers, following back 80% of them"],
            id="follows back",
        ),
    ],
)
def test_an_approach(bots, learned, features, expected):
    assert explain_approach(Approach("a", None, 0.8, features, bots, learned), {}).reasons == expected


def test_cited_features_exist():
    assert set(CITED_FEATURES) <= set(FEATURES)


def test_the_manual_lists_every_cited_feature():
    manual = (Path(__file__).parents[2] / "docs/reference/alerts.md").read_text()
    assert [name for name in CITED_FEATURES if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("rule", [*BOT_RULES, *EXPOSURE_RULES], ids=lambda rule: rule.when.feature)
@pytest.mark.parametrize("extreme", [False, True], ids=["at the threshold", "extreme"])
def test_every_rule_reads_well_from_only_the_features_it_names(rule, extreme):
    when = rule.when
    features = {limit.feature: limit.threshold for limit in (*rule.needs, when)}
    if extreme:
        features[when.feature] = max(when.threshold, 1) if when.upwards else 0
    assert len(find([rule], features, {})) == 1
    for bound in (0, 0.004, 0.5, 1, 1.5, 5_000):
        for finding in find([rule], features, {when.feature: Norm(bound, bound, bound)}):
            reason = finding.reason(features)
            assert not re.search(r"(fewer than [01]|at least (0|no)|only no|at most 0)(?![\d.,])", reason)
            assert not re.search(r"(?<![\d.,])1 \w+s\b", reason)


def stated(phrase):
    return float(re.sub(r"[^\d.]", "", phrase) or 0)


@given(st.floats(1e-6, 1e7))
def test_what_is_said_of_a_percentile_is_true_of_it(bound):
    slack = 1 + 1e-12
    assert int(bound) < stated(wording.count_under(bound)) or bound < 1
    assert bound <= stated(wording.rate_under(bound)) * slack
    assert bound * 100 < stated(wording.share_under(bound))
    assert 0 < stated(wording.share_over(bound)) <= bound * 100 * slack
