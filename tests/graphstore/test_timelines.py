import numpy as np
import pytest

from graphstore.index import KeyIndex
from graphstore.table import Table
from graphstore.timelines import Timelines
from graphstore.times import Times

FIRST, BOTH = np.array([0]), np.array([0, 1])


def over(times):
    """Two empty lists over live rows with these times. A row's number is also its key, which breaks a tie."""
    table, index = Table(at=np.float64(0), live=np.bool_(True)), KeyIndex()
    index.intern(table.append(at=np.array(times, float)).astype(np.uint64) << 40)
    lists = Timelines(table, index)
    lists.grow_to(2)
    return lists, table


def add(lists, owner, values):
    lists.extend(np.full(len(values), owner), np.array(values))


@pytest.mark.parametrize(
    ("times", "refs", "expected"),
    [
        pytest.param([1, 2, 3], [0, 1, 2], [2, 1, 0], id="in order"),
        pytest.param([3, 1, 2], [0, 1, 2], [0, 2, 1], id="late entries"),
        pytest.param([5, 5, 5], [1, 2, 0], [2, 1, 0], id="equal times go by key"),
    ],
)
@pytest.mark.parametrize("read_between", [False, True], ids=["read once", "read after each"])
def test_entries_come_newest_first(times, refs, expected, read_between):
    lists, _ = over(times)
    for ref in refs:
        add(lists, 0, [ref])
        if read_between:
            lists.newest(FIRST, 1)
    assert lists.newest(FIRST, 10).refs.tolist() == expected


def test_before_is_strict_and_each_owner_has_its_own():
    lists, _ = over([1, 2, 3, 4])
    for owner in BOTH:
        add(lists, owner, [0, 1, 2, 3])
    found = lists.newest(BOTH, 2, before=np.array([4.0, 2.0]))
    assert (found.offsets.tolist(), found.at.tolist()) == ([0, 2, 3], [3, 2, 1])


def test_a_read_drops_the_dead_entries_that_it_meets_and_keeps_newer_ones():
    lists, table = over([1, 2, 3, 4, 5])
    add(lists, 0, [0, 1, 2, 3, 4])
    table["live"][[0, 2, 3]] = False
    assert lists.newest(FIRST, 1, before=np.array([5.0])).refs.tolist() == [1]
    assert lists.sizes(FIRST).tolist() == [3]
    assert lists.newest(FIRST, 10).refs.tolist() == [4, 1]


@pytest.mark.parametrize("seed", range(5))
def test_reads_equal_a_plain_sort_while_rows_die_move_and_return(seed):
    generator = np.random.default_rng(seed)
    lists, table = over(np.zeros(60))
    at, live = table["at"], table["live"]
    live[:] = False
    for _ in range(300):
        rows = generator.choice(60, 3, replace=False)
        live[rows], at[rows] = False, generator.integers(30, size=3)
        if generator.random() < 0.4:
            lists.sweep(FIRST)
            live[rows] = True
            add(lists, 0, rows)
        if generator.random() < 0.5:
            before, limit = float(generator.integers(35)), int(generator.integers(6))
            plain = sorted(np.flatnonzero(live & (at < before)), key=lambda row: (-at[row], -row))
            assert lists.newest(FIRST, limit, np.array([before])).refs.tolist() == plain[:limit]


def test_trim_counts_only_live_entries_and_returns_those_cut_off():
    lists, table = over([1, 2, 3, 4, 5])
    add(lists, 0, [3, 0, 2, 1])
    table["live"][3] = False
    assert lists.trim(FIRST, 2).tolist() == [0]
    add(lists, 0, [4])
    assert lists.newest(FIRST, 10).refs.tolist() == [4, 2, 1]


def test_clearing_one_list_leaves_the_other():
    lists, _ = over([1, 2])
    for owner in BOTH:
        add(lists, owner, [0, 1])
    lists.clear(FIRST)
    assert lists.newest(BOTH, 10).offsets.tolist() == [0, 0, 2]


def test_many_lists_survive_a_move_that_frees_the_old_pool_as_it_goes(monkeypatch):
    monkeypatch.setattr("graphstore.memory.BLOCK_BYTES", 4096)
    lists, owners = Times(), np.random.default_rng(0).integers(2000, size=50_000)
    lists.grow_to(2000)
    for block in np.split(np.arange(50_000), 25):
        lists.extend(owners[block], block)
    plain = np.lexsort((-np.arange(50_000), owners))
    np.testing.assert_equal(lists.newest(np.arange(2000), 1000).at, plain)


def test_times_survive_outgrowing_their_pool():
    lists = Times()
    lists.grow_to(2)
    for block in np.split(np.random.default_rng(0).permutation(10_000), 20):
        for owner in BOTH:
            add(lists, owner, block[block % 2 == owner])
        lists.newest(FIRST, 1)
    assert lists.newest(BOTH, 10_000).at.tolist() == [*range(9998, -1, -2), *range(9999, 0, -2)]
    assert lists.newest(BOTH, 2, np.array([4.0, 2.0])).at.tolist() == [2, 0, 1]
