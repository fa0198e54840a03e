"""Records taken apart into rows of one line each, which can be sorted and chosen by their times."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from operator import attrgetter, itemgetter

import msgspec

from monitoring.records import Rejected
from streams.chunks import SIMULATED_ROW, Chunk
from streams.events import Delete, Event
from streams.formats import native
from streams.formats.base import Foreign, Format
from streams.layouts import Parsed
from streams.limits import SURELY_WITHIN, within_limits
from streams.reading.lines import FAULT
from streams.values import Malformed

FIRST = -inf
"""When a row with no time is due."""

_SKIPPED = FAULT
_pack, _unpack = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(Event).decode


class Rows(msgspec.Struct, array_like=True, gc=False):
    """When each is due, and its event in MessagePack or a stand-in for one."""

    times: list[float]
    lines: list[bytes]

    def __len__(self) -> int:
        return len(self.times)

    def extend(self, more: "Rows") -> None:
        self.times += more.times
        self.lines += more.lines

    def cut(self, start: int, stop: int) -> "Rows":
        return Rows(self.times[start:stop], self.lines[start:stop])

    def by_time(self) -> "Rows":
        """A stable sort."""
        if (times := sorted(self.times)) == self.times:
            return self
        order = sorted(range(len(times)), key=self.times.__getitem__)
        return Rows(times, list(map(self.lines.__getitem__, order)))


def rows_of(batches: Iterable[Parsed], source: str) -> Iterator[Rows]:
    """Deletes are stamped early or not at all, so they wait for the event before them, as faults do."""
    previous = FIRST
    for parsed in batches:
        events, lines = _in_line_order(parsed, source)
        if not _all_keep_their_time(events) or None in (times := list(map(attrgetter("at"), events))):
            times = []
            for event in events:
                if event is None:
                    times.append(previous)
                elif type(event) is Delete:
                    times.append(previous if event.at is None else max(previous, event.at))
                elif event.at is None:
                    times.append(FIRST)
                else:
                    times.append(previous := event.at)
        elif times:
            previous = times[-1]
        yield Rows(times, lines)


def _all_keep_their_time(events: Sequence[Event | None]) -> bool:
    return {Delete, type(None)}.isdisjoint(map(type, events))


def _in_line_order(parsed: Parsed, source: str) -> tuple[Sequence[Event | None], list[bytes]]:
    """The line of each row, beside its event if it has one."""
    lines = list(map(_pack, parsed.events))
    if max(map(len, lines), default=0) > SURELY_WITHIN:
        kept = within_limits(parsed, source)
        if kept is not parsed:
            return _in_line_order(kept, source)
    if not (parsed.skipped or parsed.rejected):
        return parsed.events, lines
    placed: list[tuple[int, Event | None, bytes]] = [*zip(parsed.lines, parsed.events, lines, strict=True)]
    placed += [(number, None, _SKIPPED) for number in parsed.skipped]
    placed += [(bad.line, None, _stand_in(bad)) for bad in parsed.rejected]
    placed.sort(key=itemgetter(0))
    return [row[1] for row in placed], [row[2] for row in placed]


def _stand_in(bad: Rejected) -> bytes:
    text = f"{bad.source}\t{bad.line}\t{bad.reason.expandtabs(1)}".replace("\n", " ")
    return FAULT + text.encode(errors="backslashreplace")


def _rejected(stand_in: bytes) -> Rejected:
    source, line, reason = stand_in.removeprefix(FAULT).decode().rsplit("\t", 2)
    return Rejected(source, int(line), reason)


def _read_all(lines: list[bytes]) -> list[Event]:
    """Their times were checked when they were first read."""
    return list(map(_unpack, lines))


def _read(line: bytes) -> Sequence[Event]:
    if line == _SKIPPED:
        return ()
    if line == SIMULATED_ROW:
        raise Foreign
    if line.startswith(FAULT):
        raise Malformed(_rejected(line).reason)
    try:
        return _read_all([line])
    except msgspec.ValidationError:  # The native reader mends it, or names the fault.
        return native.read(msgspec.json.encode(msgspec.msgpack.decode(line)))


ROWS = Format("rows", _read, read_all=_read_all)


@dataclass(frozen=True)
class RowChunk(Chunk):
    @property
    def marks_simulated(self) -> bool:
        """Text is not escaped in a row, so a post could spell the mark."""
        return self.first_line == 1 and self.lines[:1] == [SIMULATED_ROW]

    def place_of(self, line: int) -> tuple[str, int]:
        row = self.lines[line - self.first_line]
        if row == _SKIPPED or not row.startswith(FAULT):
            return self.source, line
        bad = _rejected(row)
        return bad.source, bad.line
