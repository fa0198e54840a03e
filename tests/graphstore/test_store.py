from collections import Counter
from itertools import permutations, product
from random import Random
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphstore.relation import Side
from graphstore.store import GraphStore
from tests.references import reading
from tests.references.network import Network
from tests.references.reading import RELATIONS, content, rows_of, standing, store_of
from tests.references.sequences import START, arrivals, batch_of, event, sequences


def shown(post):
    text, urls = (None, []) if "repost_of" in post else (post.get("text"), post.get("urls", []))
    return post["at"], post["id"], text, urls


def assert_same_links(store, relation, graph, limit):
    assert standing(store, relation) == sorted(graph.edges(data="at"))
    for (account, row), side in product(rows_of(store).items(), Side):
        view = graph.reverse(copy=False) if side == Side.IN else graph
        links = sorted(((at, other) for _, other, at in view.out_edges(account, data="at")), reverse=True)
        newest = reading.newest(store, relation, row, side, limit)
        assert getattr(store, relation).accounts["degree"][row, side] == len(links)
        assert [at for at, _ in newest] == [at for at, _ in links[:limit]]
        assert Counter(newest) <= Counter(links)  # Links of one instant may come in any order.


def assert_same(store, network, limit):
    rows = rows_of(store)
    assert rows.keys() == network.accounts
    for account, row in rows.items():
        assert reading.profile(store, row) == network.profile(account)
        assert store.accounts.table["last_seen"][row] == network.last_seen(account)
        assert reading.posts(store, row) == list(map(shown, network.posts[account]))
    for source, target in product(rows, repeat=2):
        (first,) = store.first_followed(np.array([rows[source]]), np.array([rows[target]]))
        assert reading.plain_time(first) == network.first_followed(source, target)
    for relation in RELATIONS:
        assert_same_links(store, relation, getattr(network, relation), limit)


@settings(max_examples=80)
@given(sequences(), st.sampled_from([3, 1, 200]), st.data())
def test_the_store_equals_networkx_however_events_arrive(events, window, data):
    store, so_far = GraphStore(), []
    with patch("graphstore.posts.WINDOW", window):
        for batch in data.draw(arrivals(events)):
            store.apply(batch_of(batch))
            so_far += batch
            # A read sorts and prunes the lists that it meets, so only some batches get one.
            if limit := data.draw(st.sampled_from([0, 0, 1, 2])):
                assert_same(store, Network(so_far, window), limit)
        assert_same(store, Network(events, window), reading.EVERY)


@settings(max_examples=40)
@given(sequences(rivals=True), st.data())
def test_ties_break_the_same_way_however_events_arrive(events, data):
    with patch("graphstore.posts.WINDOW", 3):
        assert content(store_of(*data.draw(arrivals(events)))) == content(store_of(events))


@settings(max_examples=15)
@given(sequences(rivals=True), st.data())
def test_only_an_events_first_arrival_is_fresh(events, data):
    def identity(each):
        return (each["type"], each["id"]) if each["type"] in ("post", "delete") else repr(each)

    store, batches = GraphStore(), data.draw(arrivals(events))
    fresh = [flag for batch in batches for flag in store.apply(batch_of(batch)).fresh]
    identities = [identity(each) for batch in batches for each in batch]
    assert fresh == [identities.index(each) == position for position, each in enumerate(identities)]


def follow(at, target="b", id=None):
    return event("follow", at, "a", target=target, id=id)


def unfollow(at, target=None, id=None):
    return event("unfollow", at, "a", target=target, id=id)


@pytest.mark.parametrize(
    ("events", "followed"),
    [
        pytest.param([follow(1), unfollow(2, "b")], [], id="a late follow does not undo an unfollow"),
        pytest.param([follow(1), unfollow(2, "b"), follow(3)], ["b"], id="following again"),
        pytest.param([follow(1), unfollow(1, "b")], [], id="an unfollow wins a tie"),
        pytest.param([follow(None), unfollow(1, "b")], [], id="an undated follow is the oldest"),
        pytest.param([follow(1, id="r"), unfollow(2, id="r")], [], id="by record id"),
        pytest.param(
            [follow(1, id="r"), follow(2, id="s"), unfollow(3, id="r")], ["b"], id="by a superseded record id"
        ),
        pytest.param(
            [follow(1, id="r"), event("unfollow", 2, "c", id="r")], ["b"], id="by another account's record id"
        ),
        pytest.param(
            [follow(1, "b", "r"), follow(2, "c", "r"), unfollow(3, id="r"), follow(4, "d", "r")],
            ["d"],
            id="by a record id that was used again",
        ),
        pytest.param([follow(2), event("erase", 1, "b")], [], id="an erasure is for good"),
        pytest.param([follow(1, "a")], [], id="oneself"),
    ],
)
def test_follows_in_every_order(events, followed):
    for order in permutations(events):
        store = store_of(*([each] for each in order))
        assert [target for _, target, _ in standing(store, "follows")] == followed


def test_a_liked_post_is_not_mistaken_for_the_account_with_the_same_id():
    store = store_of([event("like", 1, "a", target="7"), event("like", 2, "a", target="b", post="7")])
    assert standing(store, "interactions") == [("a", "7", START + 1), ("a", "b", START + 2)]


def test_nobody_edits_anothers_post():
    store = store_of(
        [event("post", 1, "a", id="p", text="mine"), event("edit", 2, "b", id="p", text="theirs")]
    )
    assert reading.posts(store, rows_of(store)["a"]) == [(START + 1, "p", "mine", [])]
    assert reading.posts(store, rows_of(store)["b"]) == []


def test_a_window_holds_the_newest_200_of_700_posts():
    events = [event("post", n // 2, "a", id=f"p{n}", text=f"word{n}", mentions=["b"]) for n in range(700)]
    events += [event("delete", None, id=f"p{n}") for n in (3, 650, 699)]
    events += [event("edit", 1000, "a", id="p0", text="back again")]
    Random(0).shuffle(events)
    store = store_of(*(events[start : start + 50] for start in range(0, len(events), 50)))
    assert_same(store, Network(events), reading.EVERY)
    assert len(reading.posts(store, rows_of(store)["a"])) == 198
    assert len(store.posts.content) <= 2 * 198  # Evicted posts give their room back.


def test_neighbours_come_in_four_channels():
    links = [("follow", "a", "b"), ("follow", "c", "a"), ("like", "a", "d"), ("like", "e", "a")]
    store = store_of([event(kind, 1, source, target=target) for kind, source, target in links])
    bags = store.neighbours(store.accounts.find(["a", "b"]), 64)
    names = ["".join(map(store.accounts.name, bags[bag])) for bag in range(len(bags))]
    assert names == ["b", "", "c", "a", "d", "", "e", ""]


def test_a_hub_with_200_000_followers_arriving_in_random_order():
    order = np.random.default_rng(0).permutation(200_000)
    follows = batch_of([event("follow", n, f"fan{n}", target="hub") for n in order.tolist()])
    store = GraphStore()

    def newest_fans():
        return reading.newest(store, "follows", *store.accounts.find(["hub"]), Side.IN, 64)

    for start in range(0, len(order), 25_000):
        store.apply(follows.cut(start, start + 25_000))
        expected = np.sort(order[: start + 25_000])[:-65:-1]
        assert newest_fans() == [(START + n, f"fan{n}") for n in expected]

    store.apply(
        batch_of([event("unfollow", 10**6, f"fan{n}", target="hub") for n in range(199_000, 200_000)])
    )
    assert newest_fans() == [(START + n, f"fan{n}") for n in range(198_999, 198_935, -1)]
    assert store.follows.accounts["degree"][store.accounts.find(["hub"])].tolist() == [[0, 199_000]]

    store.apply(batch_of([event("erase", 10**6, "hub")]))
    assert len(store.follows.standing()) == 0
    assert not store.follows.accounts["degree"].any()


@pytest.mark.parametrize("size", [1, 7, 200], ids="{} events at a time".format)
def test_a_look_back_lists_links_by_when_they_were_first_made_even_if_they_have_ended(size):
    generator = np.random.default_rng(size)
    kinds = generator.choice(["follow", "follow", "unfollow"], 200).tolist()
    targets, times = generator.integers(120, size=200).tolist(), generator.permutation(200).tolist()
    events = [event(kind, at, "a", target=f"t{n}") for kind, at, n in zip(kinds, times, targets, strict=True)]
    store = reading.store_of(*(events[start : start + size] for start in range(0, 200, size)))
    follows = [each for each in events if each["type"] == "follow"]
    first = {each["target"]: each["at"] for each in sorted(follows, key=lambda each: -each["at"])}
    row = store.accounts.find(["a"])
    assert len(store.follows.history(row)) == len(first)
    for moment in sorted(first.values())[::9]:
        _, at, links = store.follows.made_before(row, Side.OUT, 200, np.array([moment], float))
        names = map(store.accounts.name, store.follows.links["ends"][links, Side.IN])
        plain = sorted(((when, target) for target, when in first.items() if when < moment), reverse=True)
        assert list(zip(at.tolist(), names, strict=True)) == plain
