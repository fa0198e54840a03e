import pytest

from monitoring.database import Database
from monitoring.errors import MonitoringError
from monitoring.journal import Journal


@pytest.fixture
def journal(database):
    return Journal(database)


def append(journal, *lines):
    journal.append(lines, [[] for _ in lines])


def test_lines_apply_once_and_in_order(journal):
    append(journal, b"z", b"a")
    append(journal, b"z")
    assert [journal.take(1), journal.take(2)] == [[b"z", b"a", b"z"], []]


def test_after_a_crash_lines_apply_at_the_same_ticks_and_new_ones_after(journal, path):
    append(journal, b"first")
    journal.take(2)
    append(journal, b"second")
    journal.take(4)
    append(journal, b"new")
    with Database(path) as reopened:
        taken = [Journal(reopened).take(tick) for tick in range(1, 7)]
    assert taken == [[], [b"first"], [], [b"second"], [b"new"], []]


def test_taking_nothing_new_needs_no_write_lock(journal, database, path):
    append(journal, b"old")
    journal.take(1)
    with Database(path, busy_seconds=0) as other, database.transaction():
        assert [Journal(other).take(1), Journal(other).take(2)] == [[b"old"], []]


@pytest.mark.parametrize(
    ("stamp", "after_tick", "expected"),
    [
        pytest.param(None, 9, True, id="not yet stamped"),
        pytest.param(5, 4, True, id="stamped after the checkpoint"),
        pytest.param(5, 5, False, id="held by the checkpoint"),
    ],
)
def test_pending(journal, stamp, after_tick, expected):
    append(journal, b"line")
    if stamp is not None:
        journal.take(stamp)
    assert journal.pending(after_tick) is expected


def test_pruning_keeps_later_and_unstamped_lines(journal, database):
    for tick in (1, 2):
        journal.append([b"%d" % tick], [[f"a{tick}"]])
        journal.take(tick)
    append(journal, b"new")
    journal.prune(1)
    assert [journal.take(tick) for tick in (1, 2, 3)] == [[], [b"2"], [b"new"]]
    assert database.read("SELECT account FROM journal_accounts") == [("a2",)]


def test_erasure_removes_the_lines_that_name_an_account(journal):
    journal.append([b"a follows b", b"c posts", b"erase b"], [["a", "b", "b"], ["c"], []])
    journal.erase(["b"])
    assert journal.take(1) == [b"c posts", b"erase b"]


def test_every_line_needs_its_accounts(journal):
    with pytest.raises(MonitoringError, match="2 journal lines"):
        journal.append([b"a", b"b"], [["a"]])
