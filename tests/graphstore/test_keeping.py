"""What the store holds after a compaction, and how it carries on."""

from math import inf

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphstore import snapshot
from graphstore.forgetting import Horizon, Horizons, Renumbering
from graphstore.relation import Side
from graphstore.store import ACTIONS_KEPT, GraphStore
from models.features.names import COLUMN
from models.features.table import FeatureTable
from tests.references import reading
from tests.references.network import Network
from tests.references.sequences import ACCOUNTS, DAY, START, batch_of, event, sequences

ENDLESS = Horizon(-inf, 0, 10**9)
NOTHING = Horizon(inf, 0, 0)


def compact(store, evicted=(), content=ENDLESS, traces=ENDLESS):
    names = store.accounts.names
    stays = np.array([name is not None and name not in evicted for name in names], bool)
    store.keep(Renumbering(stays), Horizons(content, traces))


def post_ids(store, account):
    return [id for _, id, *_ in reading.posts(store, reading.rows_of(store)[account])]


def follows(store):
    return [link[:2] for link in reading.standing(store, "follows")]


def assert_holds(store, network, accounts):
    rows = reading.rows_of(store)
    assert set(rows) == accounts
    for account, row in rows.items():
        assert reading.profile(store, row) == network.profile(account)
        assert post_ids(store, account) == [post["id"] for post in network.posts[account]]
    for relation in reading.RELATIONS:
        links = sorted(getattr(network, relation).subgraph(accounts).edges(data="at"))
        assert reading.standing(store, relation) == links
        for account, row in rows.items():
            for side in Side:
                own = sorted((link[2], link[1 - side]) for link in links if link[side] == account)
                assert sorted(reading.newest(store, relation, row, side)) == own
                assert getattr(store, relation).accounts["degree"][row, side] == len(own)


@settings(max_examples=25, deadline=None)
@given(sequences(), st.sets(st.sampled_from(ACCOUNTS), max_size=3), st.sampled_from([ENDLESS, NOTHING]))
def test_it_equals_the_reference_among_the_accounts_kept(events, evicted, traces):
    store, network = reading.store_of(events), Network(events)
    compact(store, evicted, traces=traces)
    assert_holds(store, network, network.accounts - evicted)


@settings(max_examples=25, deadline=None)
@given(sequences(), st.sampled_from(ACCOUNTS))
def test_the_accounts_kept_carry_on_as_if_nothing_had_happened(events, evicted):
    early = events[::2]
    late = [each for each in events[1::2] if evicted not in repr(each)]
    store, network = reading.store_of(early), Network(early + late)
    compact(store, {evicted})
    store.apply(batch_of(late + early))
    assert_holds(store, network, network.accounts - {evicted})


def test_an_erasure_and_a_verdict_outlive_their_rows_and_a_restart(tmp_path):
    store = reading.store_of(
        [
            event("erase", 0, "gone"),
            event("label", 5, "judged", label="human"),
            event("profile", 0, "judged", bio="old"),
        ]
    )
    for at in (1, 2):
        compact(store, {"judged", "other"}, NOTHING, NOTHING)
        assert len(store.accounts) == 0
        snapshot.save(store, tmp_path / "store.arrays")
        snapshot.load(store := GraphStore(), tmp_path / "store.arrays")
        returning = [
            event("post", at, "gone", id="p", text="back"),
            event("follow", at, "other", target="gone"),
            event("label", at, "judged", label="bot"),
        ]
        store.apply(batch_of(returning))
        rows = reading.rows_of(store)
        assert set(rows) == {"judged", "other"}
        assert "gone" not in store.accounts.names
        assert reading.profile(store, rows["judged"]) == {"label": "human"}
        assert not follows(store)
        assert not len(store.posts.content)


@pytest.mark.parametrize(
    ("traces", "remembered"),
    [
        pytest.param(Horizon(START, 0, 100), True, id="within the horizon"),
        pytest.param(Horizon(START + 2 * DAY, 0, 100), False, id="too old"),
        pytest.param(Horizon(START + 2 * DAY, 100, 100), True, id="old, but under the floor"),
        pytest.param(Horizon(START, 0, 1), False, id="recent, but pushed out by newer ones"),
    ],
)
def test_repeats_and_late_events_are_known_within_the_horizon(traces, remembered):
    def endings(name):
        return [
            event("delete", None, id=f"post-{name}"),
            event("unfollow", 9, "a", target=name),
            event("unfollow", 9, "a", id=f"record-{name}"),
        ]

    store = GraphStore()
    for day, name in ((1, "b"), (3, "z")):
        store.advance(START + day * DAY)
        store.apply(batch_of(endings(name)))
    compact(store, traces=traces)
    late = [
        event("post", 1, "a", id="post-b"),
        event("follow", 1, "a", target="b"),
        event("follow", 1, "a", target="c", id="record-b"),
    ]
    store.apply(batch_of(late))
    assert post_ids(store, "a") == ([] if remembered else ["post-b"])
    assert follows(store) == ([] if remembered else [("a", "b"), ("a", "c")])
    assert store.apply(batch_of(endings("b"))).fresh.tolist() == [not remembered] * 3


@pytest.mark.parametrize(
    ("content", "left"),
    [
        pytest.param(Horizon(START + 6, 0, 100), 4, id="by age"),
        pytest.param(Horizon(START + 99, 7, 100), 7, id="down to the floor"),
        pytest.param(Horizon(START, 0, 2), 2, id="by count"),
    ],
)
def test_old_posts_and_likes_expire_and_follows_do_not(content, left):
    posts = [event("post", at, "a", id=f"p{at}", text="Good morning") for at in range(10)]
    likes = [event("like", at, "a", post=f"q{at}", target="b") for at in range(10)]
    store = reading.store_of([event("follow", 0, "a", target="b", id="r"), *posts, *likes])
    features, row = FeatureTable(store), store.accounts.find(["a"])
    features.current(row)
    compact(store, content=content, traces=NOTHING)
    assert post_ids(store, "a") == [f"p{at}" for at in range(9, 9 - left, -1)]
    assert len(store.posts.ids) == len(store.posts.content) == len(store.interactions.links) == left
    assert features.current(row)[0, [COLUMN["posts_seen"], COLUMN["likes_day"]]].tolist() == [left, left]
    assert follows(store) == [("a", "b")]
    store.apply(batch_of([event("unfollow", 1, "a", id="r")]))
    assert not follows(store)


def test_one_account_keeps_only_its_newest_interactions():
    likes = [event("like", at, "a", post=f"q{at}", target="b") for at in range(ACTIONS_KEPT + 5)]
    store = reading.store_of(likes)
    compact(store)
    assert [at - START for *_, at in reading.standing(store, "interactions")] == list(range(5, len(likes)))


def test_losing_its_targets_does_not_make_an_account_seem_fixated():
    targets = ["friend"] * 3 + [f"stranger{i}" for i in range(7)]
    replies = [event("post", at, "a", id=f"p{at}", reply_to="q", target=to) for at, to in enumerate(targets)]
    store = reading.store_of(replies)
    for _ in range(2):
        compact(store, targets[3:])
    x = FeatureTable(store).current(store.accounts.find(["a"]))
    assert x[0, COLUMN["top_target_share"]] == pytest.approx(0.3)
    store.apply(batch_of([event("delete", 99, id=reply["id"]) for reply in replies]))
    assert not reading.standing(store, "interactions")
