from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from graphstore.batch import Kind, TickRole
from graphstore.ragged import Ragged
from graphstore.store import GraphStore
from streams.chunks import Chunk
from streams.enrich import enrich
from streams.live import packing
from streams.live.packing import BadPacking, Piece, unpack
from tests.harness.events import event, follow, label, lines_of, post, profile

LINES = lines_of(
    [
        post(0, "a", "Free coins", mentions=["b"], urls=["https://example.com/x"]),
        b"{not json",
        follow(None, "a", "c"),
        b"",
        profile(2, "b", handle="bee"),
        label(3, "b", "bot"),
        event("tick", 4, role="last"),
        post(5, "c"),
    ]
)


def piece_of(lines):
    enriched = enrich(Chunk("", "", lines))
    return Piece(enriched.batch, enriched.rejected, len(lines))


@pytest.mark.parametrize("cut", range(len(LINES) + 1))
def test_pieces_unpack_to_the_batch_of_all_their_lines(cut):
    whole = piece_of(LINES)
    batch, rejected = unpack([piece_of(LINES[:cut]).to_bytes(), piece_of(LINES[cut:]).to_bytes()])
    assert batch.events.tolist() == whole.batch.events.tolist()
    assert (batch.names, batch.texts, rejected) == (whole.batch.names, whole.batch.texts, whole.rejected)
    np.testing.assert_array_equal(batch.posts["signals"], whole.batch.posts["signals"])
    np.testing.assert_array_equal(batch.facts, whole.batch.facts)
    for name in ("bodies", "words", "links", "mentions"):
        assert getattr(batch, name).values.tolist() == getattr(whole.batch, name).values.tolist()
    assert batch.events["record"][batch.events["kind"] == Kind.TICK].tolist() == [TickRole.LAST]


@pytest.mark.parametrize(
    ("column", "value"),
    [("kind", 16), ("detail", 2), ("detail", -1), ("line", 0), ("at", np.nan), ("account", 0), ("target", 5)],
)
def test_an_event_that_no_worker_could_write_is_refused(column, value):
    piece = piece_of(LINES)
    piece.batch.events[column][0] = value
    with pytest.raises(BadPacking):
        unpack([piece.to_bytes()])


@pytest.mark.parametrize("offsets", [[], [0, 0], [0, 9, 0], [0, -1, 0], [0, 0, 9]])
def test_offsets_outside_their_values_are_refused(offsets):
    piece = piece_of(LINES)
    words = Ragged(np.empty(0, np.uint32), np.array(offsets, np.int64))
    with pytest.raises(BadPacking, match="words"):
        unpack([replace(piece, batch=replace(piece.batch, words=words)).to_bytes()])


def test_another_version_is_refused(monkeypatch):
    packed = piece_of(LINES).to_bytes()
    monkeypatch.setattr(packing, "VERSION", packing.VERSION + 1)
    with pytest.raises(BadPacking, match="version"):
        unpack([packed])


def test_a_damaged_piece_is_refused_or_safe_to_apply():
    packed = piece_of(LINES).to_bytes()
    for place in range(0, len(packed), 3):
        damaged = packed[:place] + bytes([packed[place] ^ 0xC1]) + packed[place + 1 :]
        with suppress(BadPacking), np.errstate(all="ignore"):
            GraphStore().apply(unpack([damaged])[0])
