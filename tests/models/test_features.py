from functools import cache
from json import dumps, loads
from math import sqrt
from random import Random
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.plain import features as plain_features
from benchmarks.plain.features import History, Tie, jaro
from graphstore.store import GraphStore
from models.features.names import FEATURES
from models.features.table import FeatureTable
from tests.references.network import Network, time_of
from tests.references.reading import rows_of, store_of
from tests.references.sequences import (
    DAY,
    HOUR,
    START,
    TEXTS,
    arrivals,
    batch_of,
    event,
    random_event,
    sequences,
)

PAPER_ORDER = """
    age_days geo_enabled bio_length bio_special_count bio_special_ratio has_avatar handle_length
    handle_special_ratio name_handle_similarity
    post_similarity post_length_mean post_length_variance media_ratio ad_word_ratio url_ratio
    post_rate repost_rate language_count
    topic_count topic_ratio topic_weight entity_count entity_ratio entity_weight sentiment_ratio sentiment
    anger fear joy sadness disgust dominant_trait
    follower_rate following_rate follower_ratio mention_count
"""


@cache
def measured(post_json):
    return plain_features.measure(loads(post_json))


def from_scratch(network, account, now=None):
    def ties(edges):
        first, stands = network.first_followed, network.follows.has_edge
        return [Tie(at, first(a, b), first(b, a), stands(b, a)) for a, b, at in edges]

    history = History(
        profile=network.profile(account),
        posts=[measured(dumps(post)) for post in network.posts[account]],
        times={
            kind: [each["at"] for each in network.own(account, kind) if each["at"] is not None]
            for kind in ("follow", "unfollow", "like")
        },
        followers=ties(network.follows.in_edges(account, data="at")),
        following=ties(network.follows.out_edges(account, data="at")),
    )
    found = plain_features.features(history, now or network.last_seen(account))
    return {name: float(value) for name, value in found.items() if value is not None}


def known(values):
    return {name: value for name, value in zip(FEATURES, values.tolist(), strict=True) if not np.isnan(value)}


def close_to(features):
    return pytest.approx(features, rel=1e-5, abs=1e-6)


def current(store, account):
    return known(FeatureTable(store).current(store.accounts.find([account]))[0])


def test_the_papers_features_come_first_and_in_its_order():
    assert list(FEATURES[:36]) == PAPER_ORDER.split()


@settings(max_examples=60)
@given(sequences(), st.sampled_from([200, 4]), st.data())
def test_incremental_features_equal_the_formulas(events, window, data):
    store, so_far = GraphStore(), []
    table = FeatureTable(store)
    with patch("graphstore.posts.WINDOW", window):
        for batch in data.draw(arrivals(events)):
            table.erase(store.apply(batch_of(batch)).erased)
            so_far += batch
            # Now and then only some accounts are refreshed, and the rest must catch up later.
            rows = dict(list(rows_of(store).items())[:: data.draw(st.sampled_from([1, 1, 3]))])
            network = Network(so_far, window)
            for account, values in zip(rows, table.current(np.array([*rows.values()], int)), strict=True):
                assert known(values) == close_to(from_scratch(network, account))


@pytest.mark.parametrize(
    ("change", "feature", "was", "becomes"),
    [
        pytest.param(event("delete", None, id="p"), "posts_seen", 1, None, id="its post is deleted"),
        pytest.param(event("follow", 9, "c", target="a"), "new_followers_week", 1, 2, id="a new follower"),
        pytest.param(event("unfollow", 9, "b", target="a"), "new_followers_week", 1, None, id="one leaves"),
        pytest.param(event("erase", 9, "b"), "new_followers_week", 1, None, id="one is erased"),
        pytest.param(
            event("follow", 3, "b", target="a"), "followed_back_share", 1, None, id="neither came first"
        ),
    ],
)
def test_an_event_that_is_not_the_accounts_own_refreshes_it(change, feature, was, becomes):
    events = [event("post", 1, "a", id="p"), event("follow", 3, "a", target="b")]
    store = store_of([*events, event("follow", 5, "b", target="a")])
    table, rows = FeatureTable(store), store.accounts.find(["a"])
    assert known(table.current(rows)[0]).get(feature) == was
    store.apply(batch_of([change]))
    assert known(table.current(rows)[0]).get(feature) == becomes


def test_random_events_reach_every_feature():
    store = store_of([random_event(seed) for seed in range(150)])
    values = FeatureTable(store).current(store.accounts.present())
    assert [name for name, column in zip(FEATURES, values.T, strict=True) if np.isnan(column).all()] == []


def test_an_account_past_every_limit():
    random = Random(0)
    moments = iter(random.sample(range(8 * DAY), 6000))
    events = [event("post", next(moments), "a", id=f"p{n}", text=random.choice(TEXTS)) for n in range(260)]
    events += [event("like", next(moments), "a", target="b", post="liked") for _ in range(4100)]
    events += [event("follow", next(moments), "a", target=f"u{n}") for n in range(260)]
    events += [event("follow", next(moments), f"u{n}", target="a") for n in range(100, 360)]
    events = random.sample(events, len(events))
    store = store_of(*(events[start : start + 500] for start in range(0, len(events), 500)))
    assert current(store, "a") == close_to(from_scratch(Network(events), "a"))


def test_only_the_newest_2000_follows_count():
    store = store_of([event("follow", at, "a", target="b") for at in range(2500)])
    assert current(store, "a")["follows_week"] == 2000


@settings(max_examples=30)
@given(sequences(), st.sampled_from([HOUR, DAY, 4 * DAY, 8 * DAY]))
def test_before_equals_the_formulas_on_the_earlier_events(events, seconds):
    moment = START + seconds
    first_profiles = {each["account"]: each for each in events[::-1] if each["type"] == "profile"}
    events = [each for each in events if each["type"] != "profile" or each is first_profiles[each["account"]]]
    earlier = [each for each in events if time_of(each) < moment]
    followed = {(each["account"], each["target"]) for each in earlier if each["type"] == "follow"}
    posted = {each["id"] for each in earlier if each["type"] in ("post", "edit")}

    def only_adds(each):
        if each["type"] == "follow":
            return (each["account"], each["target"]) not in followed
        return each["type"] == "like" or (each["type"] == "post" and each["id"] not in posted)

    store = store_of(earlier, [each for each in events if time_of(each) >= moment and only_adds(each)])
    network = Network(earlier)
    accounts = sorted(network.accounts)
    rebuilt = FeatureTable(store).before(store.accounts.find(accounts), np.full(len(accounts), moment))
    for account, values in zip(accounts, rebuilt, strict=True):
        assert known(values) == close_to(from_scratch(network, account, moment))


@pytest.mark.parametrize("order", [pytest.param(1, id="in order"), pytest.param(-1, id="newest first")])
@pytest.mark.parametrize(
    ("day", "expected"),
    [
        pytest.param(3, (None, None), id="nothing is known before the first profile"),
        pytest.param(4, (4, 2), id="a profile of the same instant counts"),
        pytest.param(6, (4, 2), id="a week's first reading stands for it"),
        pytest.param(12, (11, 2), id="the next week has its own"),
        pytest.param(400, (32, 2), id="an old reading lasts"),
    ],
)
def test_before_reads_a_profiles_counts_as_they_were(order, day, expected):
    events = [event("profile", at * DAY, "a", following=at, bio="hi") for at in (4, 5, 11, 13, 18, 25, 32)]
    store = store_of(*([each] for each in events[::order]))
    (values,) = FeatureTable(store).before(store.accounts.find(["a"]), np.array([START + day * float(DAY)]))
    assert (known(values).get("following"), known(values).get("bio_length")) == expected


@pytest.mark.parametrize(
    ("account", "expected"),
    [
        pytest.param("a", (1, 2, 0.5), id="one of two follows back"),
        pytest.param("c", (1, 0, None), id="following nobody is a real zero"),
        pytest.param("d", (0, 1, 0), id="a follow that was undone is not mutual"),
        pytest.param("loner", (None, None, None), id="unknown without any follow"),
    ],
)
def test_follows_without_a_time_are_seen(account, expected):
    events = [
        event("follow", None, source, target=target) for source, target in ("ab", "ba", "ac", "de", "ed")
    ]
    found = current(
        store_of(events, [event("unfollow", 1, "e", target="d"), event("profile", 0, "loner")]), account
    )
    assert tuple(map(found.get, ("followers_seen", "following_seen", "mutual_share"))) == expected


def test_before_counts_the_older_part_of_a_long_list_of_followers():
    store = store_of([event("follow", at or None, f"u{at}", target="a") for at in range(450)])
    moments = [1, 199, 200, 201, 449, 500]
    rebuilt = FeatureTable(store).before(store.accounts.find(["a"] * 6), START + np.array(moments, float))
    assert [known(values)["followers_seen"] for values in rebuilt] == [1, 199, 200, 201, 449, 450]


def test_style_and_rhythm_worked_by_hand():
    store = store_of(
        [
            event("post", 1, "a", id="1", text="It's here!"),
            event("post", 1, "a", id="2", text="it’s here #now"),
            event("post", 61, "a", id="3", text="Whose words, though?", repost_of="9"),
            event("post", 121, "a", id="4", text="😀 https://example.com/?a,b"),
            event("post", 12 * HOUR + 61, "a", id="5"),
        ]
    )
    expected = {
        "exclamation_share": 0.5,  # Only the first two are in its own words.
        "question_share": 0,
        "mixed_quotes_share": 0.5,
        "style_variation": 6,  # Capital, closed, exclamation and straight, against curly and hashtag.
        "word_length": 3.5,
        "burst_share": 0.25,
        "session_share": 0.5,
        "post_gap_local_variation": 1 + 0 + (43_080 / 43_200) ** 2,
        "hour_concentration": (4 - 1) / 5,
    }
    found = current(store, "a")
    assert {name: found.get(name) for name in expected} == close_to(expected)


@pytest.mark.parametrize(
    ("first", "second", "similarity"),
    [("martha", "marhta", 17 / 18), ("dixon", "dicksonx", 23 / 30), ("abc", "xyz", 0), ("", "abc", 0)],
)
def test_the_reference_jaro_gives_textbook_values(first, second, similarity):
    assert jaro(first, second) == pytest.approx(similarity)


def test_an_example_worked_by_hand():
    profile = {"handle": "marhta", "name": "martha", "bio": "Tea & cake!", "created_at": START - 96 * DAY}
    counts = {"followers": 50, "following": 200, "posts": 1000, "default_avatar": False}
    store = store_of(
        [
            event("profile", 0, "a", **profile, **counts),
            event("post", 0, "a", id="1", lang="en", text="apple banana", media=2),
            event("post", 600, "a", id="2", lang="en", text="the apple cherry", urls=["https://example.com"]),
            event("post", 900, "a", id="gone", lang="de", text="Apfel"),
            event("post", 2 * DAY, "a", id="3", lang="en", text="banana apple", mentions=["b", "c"]),
            event("post", 4 * DAY, "a", id="4", lang="fr", text="pomme", repost_of="9", target="b"),
            event("delete", None, id="gone"),
            event("follow", 100, "b", target="a"),
            event("follow", 200, "c", target="a"),
            event("follow", 160, "a", target="b"),
            event("follow", 2 * HOUR, "a", target="d"),
        ]
    )
    expected = {
        "age_days": 100,
        "bio_length": 11,
        "bio_special_count": 2,
        "bio_special_ratio": 2 / 11,
        "has_avatar": 1,
        "handle_length": 6,
        "name_handle_similarity": 17 / 18,
        "post_similarity": (1 / sqrt(4) + 1 + 1 / sqrt(4)) / 6,
        "post_length_mean": 11.25,  # Of 12, 16, 12 and 5.
        "post_length_variance": 15.6875,
        "media_ratio": 0.5,
        "url_ratio": 0.25,
        "post_rate": 1,
        "repost_rate": 0.25,
        "language_count": 2,
        "follower_rate": 0.5,
        "following_rate": 2,
        "follower_ratio": 0.25,
        "mention_count": 2,
        "lifetime_post_rate": 10,
        "follows_hour": 1,
        "follows_day": 2,
        "new_followers_week": 2,
        "follow_back_share": 0.5,
        "follow_back_delay": 60,
        "followed_back_share": 0,
        "posts_hour": 2,
        "post_gap_median": 172_200,
        "repeat_share": 0.25,
    }
    found = current(store, "a")
    assert {name: found.get(name) for name in expected} == close_to(expected)
    assert not found.keys() & {"geo_enabled", "likes_day", "post_gap_variation", "top_target_share"}
