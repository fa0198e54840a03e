import numpy as np
import pytest

from graphstore.timelines import ALWAYS_LIVE, Timelines

FIRST, BOTH = np.array([0]), np.array([0, 1])


def add(lists, owner, times, refs):
    """The reference also serves as the key that breaks a tie."""
    refs = np.array(refs)
    lists.extend(np.full(len(refs), owner), np.array(times, float), refs.astype(np.uint64) << 40, refs)


@pytest.fixture
def lists():
    lists = Timelines()
    lists.grow_to(2)
    return lists


@pytest.mark.parametrize(
    ("times", "refs", "expected"),
    [
        pytest.param([1, 2, 3], [0, 1, 2], [2, 1, 0], id="in order"),
        pytest.param([3, 1, 2], [0, 1, 2], [0, 2, 1], id="late entries"),
        pytest.param([5, 5, 5], [1, 2, 0], [2, 1, 0], id="equal times go by key"),
        pytest.param([1, 2, 1], [0, 1, 0], [1, 0], id="a repeat is read once"),
    ],
)
@pytest.mark.parametrize("read_between", [False, True], ids=["read once", "read after each"])
def test_entries_come_newest_first(lists, times, refs, expected, read_between):
    for at, ref in zip(times, refs, strict=True):
        add(lists, 0, [at], [ref])
        if read_between:
            lists.newest(FIRST, ALWAYS_LIVE, 1)
    assert lists.newest(FIRST, ALWAYS_LIVE, 10).refs.tolist() == expected


def test_before_is_strict_and_each_owner_has_its_own(lists):
    for owner in BOTH:
        add(lists, owner, [1, 2, 3, 4], [0, 1, 2, 3])
    found = lists.newest(BOTH, ALWAYS_LIVE, 2, before=np.array([4.0, 2.0]))
    assert (found.offsets.tolist(), found.at.tolist()) == ([0, 2, 3], [3, 2, 1])


def test_a_read_drops_the_dead_entries_that_it_meets_and_keeps_newer_ones(lists):
    add(lists, 0, [1, 2, 3, 4, 5], [0, 1, 2, 3, 4])
    live_at = np.array([np.nan, 2, np.nan, 9, 5])
    assert lists.newest(FIRST, live_at, 1, before=np.array([5.0])).refs.tolist() == [1]
    assert lists.sizes(FIRST).tolist() == [3]
    assert lists.newest(FIRST, live_at, 10).refs.tolist() == [4, 1]


def test_trim_counts_only_live_entries_and_returns_those_cut_off(lists):
    add(lists, 0, [4, 1, 3, 2], [3, 0, 2, 1])
    live_at = np.array([1, 2, 3, np.nan, 5])
    assert lists.trim(FIRST, live_at, 2).tolist() == [0]
    add(lists, 0, [5], [4])
    assert lists.newest(FIRST, live_at, 10).refs.tolist() == [4, 2, 1]


def test_clearing_one_list_leaves_the_other(lists):
    for owner in BOTH:
        add(lists, owner, [1, 2], [0, 1])
    lists.clear(FIRST)
    assert lists.newest(BOTH, ALWAYS_LIVE, 10).offsets.tolist() == [0, 0, 2]


def test_lists_survive_outgrowing_their_pool(lists):
    times = np.random.default_rng(0).permutation(10_000)
    for block in np.split(times, 20):
        for owner in BOTH:
            add(lists, owner, block[block % 2 == owner], block[block % 2 == owner])
    found = lists.newest(BOTH, ALWAYS_LIVE, 10_000)
    assert found.refs.tolist() == [*range(9998, -1, -2), *range(9999, 0, -2)]
