from functools import cache

import numpy as np
import pytest

from benchmarks.planted import families as shapes
from benchmarks.planted.families import DAY, START, World
from graphstore.store import GraphStore
from models.features.names import FEATURES
from models.kinship import confirmed_and_cleared, find_associates
from models.kinship.rings import find_rings
from models.kinship.verdicts import Verdicts

SHAPES = [
    shapes.follow_each_other,
    shapes.same_follows,
    shapes.same_sites,
    shapes.template,
    shapes.same_bio,
    shapes.same_handles,
    shapes.created_together,
    shapes.same_habits,
    shapes.farmers,
    shapes.own_subdomains,
]


@cache
def planted():
    world = World(seed=11, accounts=2000, events=40_000)
    for shape in SHAPES:
        world.plant(shape)
    for bot, other, shares_words in (("bot", "partner", True), ("lure", "friend", False)):
        for one, two in ((bot, other), (other, bot)):
            world.add("follow", one, target=two)
            for _ in range(3):
                world.add("like", one, target=two, post=world.word())
            world.add("post", one, text="zorvik plandu quessor mibble" if shares_words else world.word())
    world.added.append({"type": "erase", "at": START + 17 * DAY, "account": world.families["same_bio"][-1]})
    return world, *world.load()


def search(confirmed, cleared=()):
    _, store, x = planted()
    found = find_associates(store, x, store.accounts.find(confirmed), store.accounts.find(cleared))
    return {store.accounts.name(kin.row): kin for kin in found}


def family(name):
    return planted()[0].families[name]


@pytest.mark.parametrize(
    ("shape", "reason"),
    [
        pytest.param("follow_each_other", "close-knit group", id="members follow each other"),
        pytest.param("same_follows", "little-known accounts", id="the same obscure follows"),
        pytest.param("same_sites", "uncommon sites", id="the same link domains"),
        pytest.param("own_subdomains", "uncommon sites", id="one domain under many names"),
        pytest.param("template", "rare", id="one text template"),
        pytest.param("same_bio", "bio", id="the same bio wording"),
        pytest.param("same_handles", "handle", id="one handle pattern"),
        pytest.param("created_together", "signed up", id="created together"),
        pytest.param("same_habits", "habits", id="only like counts and habits"),
        pytest.param("farmers", "little-known accounts", id="farmers, and not their victims"),
    ],
)
def test_five_verdicts_find_most_of_a_family(shape, reason):
    members = family(shape)
    found = search(members[:5])
    right = found.keys() & set(members[5:])
    assert len(right) > 0.6 * (len(members) - 5)
    assert len(right) >= 0.9 * len(found)
    assert any(reason in each for name in right for each in found[name].reasons)


def test_mixed_verdicts_find_each_family():
    world, names = planted()[0], ("follow_each_other", "same_sites", "template", "same_handles")
    unrelated = [crew[0] for crew in world.groups("spammer", "fake_follower", "repost_ring")]
    found = search(unrelated + [family(name)[place] for place in range(5) for name in names])
    for name in names:
        assert len(found.keys() & set(family(name))) > len(family(name)) / 2


def test_unrelated_accounts_raise_nobody():
    world = planted()[0]
    bots = set().union(*world.families.values())
    people = [person for person in world.people if person not in bots]
    assert not any(search(people[start : start + 5]) for start in range(0, 40, 5))
    assert not search([members[0] for members in world.families.values()])


@pytest.mark.parametrize(
    ("outsiders_links", "is_ring"),
    [
        pytest.param(0, True, id="a ring that only its members link to"),
        pytest.param(6, False, id="the busiest accounts, which everyone links to"),
    ],
)
def test_a_close_knit_group_is_a_ring_only_if_others_do_not_favour_it_too(outsiders_links, is_ring):
    world = World(seed=1, accounts=10, events=20)
    world.lines = []
    busy, others = [f"busy{number}" for number in range(40)], [f"other{number}" for number in range(1000)]
    shapes.like_each_other(world, busy)
    for other in others:
        for target in world.pick(busy, outsiders_links) + world.pick(others, 2):
            world.add("like", other, target=target, post=world.word())
    store, _ = world.load()
    rings = find_rings(store, Verdicts.of(store, store.accounts.find(busy[:5]), np.arange(0)))
    assert [len(ring.kin) > 30 for ring in rings] == [True] * is_ring


def test_verdicts_of_both_kinds_come_newest_first_and_before_the_allowed():
    world = World(seed=1, accounts=10, events=20)
    world.lines = []
    for hour, account in enumerate(["allowed", "bot1", "human1", "bot2", "human2"]):
        world.add("label", account, START + 3600 * hour, label="human" if "human" in account else "bot")
    store, _ = world.load()
    found = confirmed_and_cleared(store, store.accounts.find(["allowed"]))
    assert [list(map(store.accounts.name, rows)) for rows in found] == [
        ["bot2", "bot1"],
        ["human2", "human1", "allowed"],
    ]


@pytest.mark.parametrize(
    ("bot", "raised"),
    [
        pytest.param("bot", {"partner"}, id="close ties and rare words"),
        pytest.param("lure", set(), id="close ties alone"),
    ],
)
def test_one_verdict_raises_only_a_close_partner(bot, raised):
    assert search([bot]).keys() == raised


@pytest.mark.parametrize("shape", ["follow_each_other", "same_sites"])
def test_human_verdicts_weaken_a_family_and_then_end_it(shape):
    members = family(shape)
    none, one, four = (search(members[:5], members[5 : 5 + count]) for count in (0, 1, 4))
    assert members[5] not in one
    assert max(kin.strength for kin in one.values()) < max(kin.strength for kin in none.values())
    assert not four


def test_results_are_ranked_repeatable_and_change_nothing():
    _, store, x = planted()
    before, rows = x.copy(), store.accounts.find(family("same_bio")[-6:])  # The last is erased.
    found = find_associates(store, x, rows, rows[:0])
    assert found == find_associates(store, x, np.tile(rows, 2), rows[:0])
    assert [kin.strength for kin in found] == sorted((kin.strength for kin in found), reverse=True)
    assert found
    assert all(0 < kin.strength <= 1 and 1 <= len(kin.reasons) <= 3 and kin.row not in rows for kin in found)
    np.testing.assert_array_equal(x, before)


def test_the_feature_table_may_lack_the_newest_accounts():
    _, store, x = planted()
    rows = store.accounts.find(family("same_sites")[:5])
    assert find_associates(store, x[:100], rows, rows[:0])


def test_an_empty_store_has_no_associates():
    nobody = np.empty(0, np.int64)
    assert find_associates(GraphStore(), np.empty((0, len(FEATURES))), nobody, nobody) == []


@pytest.mark.parametrize("confirmed", [1, 3, 5, 6])
def test_accounts_of_which_nothing_is_known_are_no_family(confirmed):
    world = World(seed=1, accounts=10, events=20)
    world.lines = []
    for number in range(5):
        world.add("follow", f"reader{number}", target="star")
    store, x = world.load()
    assert find_associates(store, x, np.arange(confirmed), np.arange(0)) == []
