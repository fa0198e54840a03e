"""Enriched batches as bytes, for the way from an enrich worker to the detector."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, Self

import msgspec
import numpy as np
from numpy.typing import DTypeLike

from graphstore.batch import (
    EVENT,
    FACTS,
    LABELS,
    NO_KEY,
    POST,
    STATUSES,
    UNDATED,
    Batch,
    Kind,
    PostBody,
    ProfileTexts,
    TickRole,
    key_of,
)
from graphstore.errors import LurewatchError
from graphstore.ragged import Ragged
from monitoring.records import Rejected
from streams.values import EARLIEST, LATEST

VERSION = 1
"""Raise it when a column of the batch changes its layout or its meaning."""

_RAGGED = {"bodies": np.uint8, "words": np.uint32, "links": np.uint64, "mentions": np.uint64}
_read_body = msgspec.msgpack.Decoder(PostBody).decode


class BadPacking(LurewatchError):
    """The bytes are not a batch that this version could have packed."""


class _Columns(msgspec.Struct):
    version: int
    lines: Annotated[int, msgspec.Meta(ge=0, le=2**31)]
    events: bytes
    names: list[str]
    posts: bytes
    ragged: dict[str, tuple[bytes, bytes]]
    facts: bytes
    texts: list[ProfileTexts]
    rejected: list[tuple[int, str]]


@dataclass(frozen=True)
class Piece:
    """A batch made of so many lines, which are numbered from 1."""

    batch: Batch
    rejected: list[Rejected]
    lines: int

    def to_bytes(self) -> bytes:
        batch = self.batch
        ragged: dict[str, Ragged] = {name: getattr(batch, name) for name in _RAGGED}
        columns = _Columns(
            VERSION,
            self.lines,
            batch.events.tobytes(),
            list(batch.names.values()),
            batch.posts.tobytes(),
            {name: (rows.values.tobytes(), rows.offsets.tobytes()) for name, rows in ragged.items()},
            batch.facts.tobytes(),
            batch.texts,
            [(bad.line, bad.reason) for bad in self.rejected],
        )
        return msgspec.msgpack.encode(columns)

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        """The compiled loops check no bounds, so everything that they rely on is checked here."""
        try:
            columns = msgspec.msgpack.decode(packed, type=_Columns)
            _require(columns.version == VERSION, f"it has version {columns.version}, not {VERSION}")
            _require(columns.ragged.keys() == _RAGGED.keys(), "its columns are not a batch's")
            batch = Batch(
                events=_array(columns.events, EVENT),
                names={key_of(name): name for name in columns.names},
                posts=_array(columns.posts, POST),
                facts=_array(columns.facts, np.float64).reshape(-1, len(FACTS)),
                texts=columns.texts,
                **{
                    name: Ragged(_array(values, _RAGGED[name]), _array(offsets, np.int64))
                    for name, (values, offsets) in columns.ragged.items()
                },
            )
            _check_events(batch, columns.lines)
            _check_posts(batch)
            _check_facts(batch)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise BadPacking(str(error)) from error
        _require(all(1 <= line <= columns.lines for line, _ in columns.rejected), "a rejected line is astray")
        return cls(batch, [Rejected("", *bad) for bad in columns.rejected], columns.lines)

    def after(self, lines: int) -> "Piece":
        """Without its first lines, and numbered from 1 again."""
        batch = self.batch.cut(int((self.batch.events["line"] <= lines).sum()), len(self.batch))
        return Piece(batch, [bad for bad in self.rejected if bad.line > lines], self.lines).shifted(-lines)

    def shifted(self, lines: int) -> "Piece":
        events = self.batch.events.copy()
        events["line"] += lines
        rejected = [Rejected(bad.source, bad.line + lines, bad.reason) for bad in self.rejected]
        return Piece(replace(self.batch, events=events), rejected, self.lines + lines)


def unpack(packed: Sequence[bytes]) -> tuple[Batch, list[Rejected]]:
    """One batch of them all, with its lines numbered from 1 as the delivery's `origins` count them."""
    pieces: list[Piece] = []
    for each in packed:
        pieces.append(Piece.from_bytes(each).shifted(pieces[-1].lines if pieces else 0))
    return Batch.join([piece.batch for piece in pieces]), [bad for piece in pieces for bad in piece.rejected]


def _array(content: bytes, dtype: DTypeLike) -> np.ndarray:
    """Writable and aligned, or the compiled loops would be compiled again for it."""
    return np.frombuffer(content, dtype).copy()


def _require(holds: bool | np.bool_, fault: str) -> None:
    if not holds:
        raise BadPacking(fault)


def _check_events(batch: Batch, lines: int) -> None:
    events = batch.events
    kind, at, detail = events["kind"], events["at"], events["detail"]
    _require((kind < len(Kind)).all(), "an event is of no known kind")
    _require(
        (np.diff(events["line"], prepend=1, append=max(lines, 1)) >= 0).all(), "its lines are out of order"
    )
    _require(((events["line"] >= 1) & (events["line"] <= lines)).all(), "an event's line is astray")
    may_be_undated = (kind == Kind.FOLLOW) | (kind == Kind.DELETE) | (kind > Kind.TICK)
    _require(((at >= EARLIEST) & (at <= LATEST) | may_be_undated & (at == UNDATED)).all(), "a time is astray")
    _require((events["record"][kind == Kind.TICK] < len(TickRole)).all(), "a tick has no known role")

    of_post, of_facts = kind <= Kind.EDIT, (kind >= Kind.PROFILE) & (kind <= Kind.LABEL)
    rows = np.where(of_post, len(batch.posts), len(batch.facts))
    in_range = np.where(of_post | of_facts, (detail >= 0) & (detail < rows), detail == -1)
    _require(in_range.all(), "an event points outside its batch")

    has_account = (kind < Kind.TICK) & (kind != Kind.DELETE)
    _require(((events["account"] != NO_KEY) == has_account).all(), "an event lacks its account")
    _require((events["record"][kind <= Kind.DELETE] != NO_KEY).all(), "a post lacks its id")
    accounts = [events["account"][has_account], events["target"][events["target"] != NO_KEY]]
    keys = np.concatenate([*accounts, batch.mentions.values])
    _require(batch.names.keys() >= set(keys.tolist()), "an account has no name")


def _check_posts(batch: Batch) -> None:
    for name in _RAGGED:
        rows: Ragged = getattr(batch, name)
        offsets = rows.offsets
        whole = len(offsets) == len(batch.posts) + 1 and offsets[0] == 0 and offsets[-1] == len(rows.values)
        _require(whole and (offsets[1:] >= offsets[:-1]).all(), f"its {name} do not match its posts")
    _require(not np.isinf(batch.posts["signals"]).any(), "a signal is infinite")
    bodies = batch.bodies.values.tobytes()
    for start, stop in pairwise(batch.bodies.offsets.tolist()):
        _read_body(bodies[start:stop])


def _check_facts(batch: Batch) -> None:
    _require(len(batch.texts) == len(batch.facts), "its texts do not match its profiles")
    _require(not np.isinf(batch.facts).any(), "a fact is infinite")
    for kind, name, choices in ((Kind.STATUS, "status", STATUSES), (Kind.LABEL, "label", LABELS)):
        column = batch.facts[:, FACTS.index(name)]
        stated = column[batch.events["detail"][batch.events["kind"] == kind]]
        _require(not np.isnan(stated).any(), f"a {name} is missing")
        _require((np.isnan(column) | np.isin(column, range(len(choices)))).all(), f"a {name} is unknown")
