import io
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphstore.snapshot import FORMAT_VERSION, NewerFormatError, SnapshotError, Stored, load, save, write
from graphstore.store import GraphStore
from graphstore.times import Times
from models.features.table import FeatureTable
from tests.references.network import Network
from tests.references.reading import content, store_of
from tests.references.sequences import ACCOUNTS, arrivals, batch_of, event, sequences


class State(Stored):
    def __init__(self):
        self.store = GraphStore()
        self.features = FeatureTable(self.store)

    def apply(self, events):
        applied = self.store.apply(batch_of(events))
        self.features.erase(applied.erased)
        return applied.fresh, self.features.current(self.store.accounts.present())


class Numbers(Stored):
    def __init__(self, count=0):
        self.values = np.arange(count)
        self.names = [f"name{count}"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.arrays"


def loaded(state, path):
    load(state, path)
    return state


@settings(max_examples=20)
@given(sequences(rivals=True), st.data())
def test_saving_and_loading_on_the_way_changes_nothing(path, events, data):
    batches = data.draw(arrivals(events))
    pause = data.draw(st.integers(0, len(batches) - 1))
    steady, resumed = State(), State()
    with patch("graphstore.posts.WINDOW", 3):
        for number, batch in enumerate(batches):
            if number == pause:
                save(resumed, path)
                resumed = loaded(State(), path)
            np.testing.assert_equal(resumed.apply(batch), steady.apply(batch))
        assert content(resumed.store) == content(steady.store)


def signed(each):
    """With texts that say whose they are."""
    if each["type"] in ("post", "edit"):
        return each | {"text": f"text of {each['id']}", "urls": [f"https://example.com/{each['id']}"]}
    if each["type"] == "profile":
        return each | {field: f"{field} of {each['account']}" for field in ("handle", "name", "bio", "url")}
    return each


@settings(max_examples=20)
@given(sequences(), st.sampled_from(ACCOUNTS), st.data())
def test_a_snapshot_holds_nothing_of_deleted_posts_or_erased_accounts(path, events, erased, data):
    events = [*map(signed, events), event("erase", 0, erased)]
    save(store_of(*data.draw(arrivals(events))), path)
    written, network = path.read_bytes(), Network(events)
    assert {account for account in ACCOUNTS if account.encode() in written} == network.accounts
    posts = {each["id"] for each in events if each["type"] in ("post", "edit")}
    kept = {post["id"] for window in network.posts.values() for post in window}
    assert {post for post in posts if post.encode() in written} == kept


def test_a_newer_format_is_refused(path):
    with patch("graphstore.snapshot.FORMAT_VERSION", FORMAT_VERSION + 1):
        save(GraphStore(), path)
    with pytest.raises(NewerFormatError, match="Upgrade lurewatch"):
        load(GraphStore(), path)


def write_lone_array(path):
    with path.open("wb") as file:
        np.save(file, np.arange(3))


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda path: path.write_bytes(b""), id="empty"),
        pytest.param(lambda path: path.write_bytes(path.read_bytes()[:-100]), id="cut short"),
        pytest.param(lambda path: path.write_text("not a snapshot"), id="another kind of file"),
        pytest.param(write_lone_array, id="a lone array"),
        pytest.param(lambda path: save(Numbers(), path), id="another kind of state"),
    ],
)
def test_a_damaged_file_is_refused(path, damage):
    save(GraphStore(), path)
    damage(path)
    with pytest.raises(SnapshotError, match=r"state\.arrays is damaged"):
        load(GraphStore(), path)


def test_a_flipped_bit_is_refused_or_harmless(path):
    original = Numbers(3000)
    save(original, path)
    sound = path.read_bytes()
    refused = 0
    for position in [*range(450), *range(len(sound) - 450, len(sound))]:  # Every header is in these.
        damaged = bytearray(sound)
        damaged[position] ^= 1
        path.write_bytes(damaged)
        try:
            np.testing.assert_equal(vars(loaded(Numbers(), path)), vars(original))
        except SnapshotError:
            refused += 1
    assert refused > 450


def test_a_failed_save_leaves_the_last_snapshot(path):
    save(Numbers(3), path)
    with patch("os.fsync", side_effect=OSError("disk full")), pytest.raises(OSError, match="disk full"):
        save(Numbers(5), path)
    assert list(path.parent.iterdir()) == [path]
    assert loaded(Numbers(), path).values.tolist() == [0, 1, 2]


def unsorted_times():
    times = Times()
    times.grow_to(1)
    times.extend(np.zeros(3, int), np.array([2.0, 3.0, 1.0]))
    return times


def newest(times):
    return times.newest(np.zeros(1, int), 3).at.tolist()


@pytest.mark.parametrize("during", [0, 1], ids=["the lists' headers", "their pool"])
def test_a_reader_does_not_tidy_a_list_that_is_half_written(path, during):
    times, writes, reads = unsorted_times(), iter(range(99)), []

    class Interrupted(io.BytesIO):
        def write(self, data):
            if next(writes) == during:
                reads.append(page.submit(newest, times))
                assert not wait(reads, timeout=0.05).done
            return super().write(data)

    with ThreadPoolExecutor(1) as page:
        write(times, file := Interrupted())
    path.write_bytes(file.getvalue())
    assert reads[0].result() == newest(loaded(Times(), path)) == [3, 2, 1]


def test_lists_can_be_read_after_a_full_disk():
    times = unsorted_times()
    with Path("/dev/full").open("wb", 0) as full, pytest.raises(OSError, match="No space") as failure:
        write(times, full)
    assert failure.tb  # While it lives, so does the unfinished dump.
    assert not times._reading.locked()
