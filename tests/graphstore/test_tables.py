"""Tables, arenas and indexes, small and large, against plain Python."""

import errno
import os
from unittest.mock import patch

import numpy as np
import psutil
import pytest

from graphstore import lists, memory, snapshot
from graphstore.errors import LurewatchError
from graphstore.index import KeyIndex
from graphstore.ragged import Ragged
from graphstore.table import Arena, Table

MB = 1 << 20


@pytest.fixture(params=[memory.BLOCK_BYTES, 4096], ids=["on the heap", "in regions"])
def either_size(request, monkeypatch):
    monkeypatch.setattr(memory, "BLOCK_BYTES", request.param)


def reloaded(state, new, tmp_path):
    snapshot.save(state, tmp_path / "state.arrays")
    snapshot.load(new, tmp_path / "state.arrays")
    return new


def resident():
    return psutil.Process().memory_info().rss


@pytest.mark.usefixtures("either_size")
def test_a_table_keeps_its_rows_and_blanks_through_growth_cuts_and_restarts(tmp_path):
    def new():
        return Table(given=np.int64(-1), rare=np.zeros(3, np.int32), untouched=np.float32(7))

    generator, table, plain = np.random.default_rng(0), new(), np.empty((0, 2), np.int64)
    for step in range(40):
        added = np.stack([generator.integers(99, size=3000), np.full(3000, step % 7 == 0)], axis=1)
        table.append(given=added[:, 0], rare=added[:, [1, 1, 1]])
        table.grow_to(len(table) + 5)
        plain = np.concatenate([plain, added, [[-1, 0]] * 5])
        if step % 9 == 1:
            stays = generator.random(len(plain)) < 0.7
            table.keep(stays if step % 2 else np.flatnonzero(stays))
            plain = plain[stays]
        elif step % 9 == 5:
            table.shrink_to(len(plain := plain[:-2000]))
        elif step % 9 == 7:
            table = reloaded(table, new(), tmp_path)
        np.testing.assert_equal([table["given"], table["rare"][:, 2]], plain.T)
        assert (table["untouched"] == 7).all()


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize("cold", [False, True], ids=["in memory", "cold"])
def test_an_arena_keeps_its_rows_through_growth_cuts_and_restarts(cold, tmp_path):
    generator, arena, plain = np.random.default_rng(1), Arena(np.uint8, cold=cold), []
    for step in range(12):
        added = [generator.bytes(size) for size in generator.integers(40, size=500)]
        arena.append(Ragged.from_bytes(added))
        plain += added
        arena.blank(np.array([step]))
        plain[step] = bytes(len(plain[step]))
        if step % 4 == 1:
            arena.keep(rows := np.flatnonzero(generator.random(len(plain)) < 0.6))
            plain = [plain[row] for row in rows]
        elif step % 4 == 2:
            arena = reloaded(arena, Arena(np.uint8, cold=cold), tmp_path)
        assert [arena.rows[row].tobytes() for row in range(len(arena.rows))] == plain


@pytest.mark.parametrize("size", [0, 2, 3], ids="of {} rows".format)
@pytest.mark.parametrize("rows", [[1, 3], [False, True, False, True]], ids=["by number", "by mask"])
def test_kept_rows_that_a_table_has_not_grown_to_are_blank(size, rows):
    table = Table(value=np.int64(-1))
    table.append(value=np.arange(size))
    table.keep(np.array(rows))
    assert table["value"].tolist() == [1 if size else -1, -1]


def test_a_large_column_grows_where_it_lies():
    table = Table(value=np.int64(1))
    table.grow_to(MB)
    before = table["value"]
    table.grow_to(4 * MB)
    assert np.shares_memory(before, table["value"])


def test_a_column_of_zeros_takes_no_memory_even_after_a_restart(tmp_path):
    before, table = resident(), Table(value=np.int64(0))
    for size in (10, MB, 16 * MB):
        table.grow_to(size)
    table["value"][-1] = 5
    restored = reloaded(table, Table(value=np.int64(0)), tmp_path)
    assert restored["value"].sum() == 5
    assert resident() - before < 40 * MB


def test_a_cold_arena_takes_no_memory_even_after_a_restart(tmp_path):
    arena, rows = Arena(np.uint8, cold=True), Ragged.from_bytes([b"text" * 256] * 1024)
    before = resident()
    for _ in range(100):
        arena.append(rows)
    restored = reloaded(arena, Arena(np.uint8, cold=True), tmp_path)
    assert restored.rows[100_000].tobytes() == b"text" * 256
    assert resident() - before < 40 * MB


@pytest.mark.parametrize(
    ("call", "code"),
    [
        pytest.param("os.posix_fallocate", errno.ENOSPC, id="full"),
        pytest.param("tempfile.TemporaryFile", errno.EROFS, id="read-only"),
    ],
)
def test_an_unusable_temporary_folder_is_named(call, code):
    with (
        patch(call, side_effect=OSError(code, os.strerror(code))),
        pytest.raises(LurewatchError, match=f"{os.strerror(code)}.*TMPDIR"),
    ):
        Arena(np.uint8, cold=True).append(Ragged.from_bytes([bytes(4 * MB)]))


@pytest.mark.parametrize(
    "step",
    [
        pytest.param(1, id="neighbouring numbers"),
        pytest.param(1 << 32, id="keys with equal low halves"),
        pytest.param(0x9E3779B97F4A7C15, id="scattered keys"),
    ],
)
def test_an_index_numbers_keys_as_a_dict_does(step):
    generator, index, plain = np.random.default_rng(2), KeyIndex(), {}
    for size in (0, 1, 5, 700, 3000, 3000):
        keys, others = generator.integers(5000, size=(2, size)).astype(np.uint64) * np.uint64(step)
        assert index.intern(keys).tolist() == [plain.setdefault(key, len(plain)) for key in keys.tolist()]
        assert index.find(others).tolist() == [plain.get(key, -1) for key in others.tolist()]


def test_lists_that_outgrow_their_headers_are_refused(monkeypatch):
    monkeypatch.setattr(lists, "_LARGEST_POOL", 100)
    held = lists.Lists(np.int32)
    held.grow_to(2)
    held.extend(np.arange(20) % 2, np.arange(20))
    assert len(held.pool) <= 100
    with pytest.raises(LurewatchError, match="more links"):
        held.extend(np.arange(90) % 2, np.arange(90))
