"""One recording, checked: either lines in some format, or records that a layout reads."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from monitoring.records import Rejected
from streams import formats
from streams.chunks import Chunk, Position, opens_as_simulated
from streams.layouts import Hints, Opened, Parsed, Unusable
from streams.limits import within_limits
from streams.parsing import parse
from streams.reading.inputs import File, Input, Pipe
from streams.reading.lines import Unpacked, read_lines
from streams.reading.ordering import ascends, spread_lines, times_in
from streams.reading.probing import HEAD, detect, head_of, without_events
from streams.reading.timed_rows import FIRST

_SAMPLED_BYTES, _SAMPLED_LINES, _FEWEST_LINES = 512 << 10, 512, 4
_EVENTS_OF_A_POST = 3  # Its author's profile, itself, and an edit.
_TICK = re.compile(rb'"type"\s*:\s*"tick"', re.IGNORECASE)


class Lines:
    def __init__(self, source: Input, head: bytes) -> None:
        self.input, self._head = source, head
        self.name, self.id, self.size = source.name, source.id, source.size
        self.format, self._events_at_top = detect(source)
        self.simulated = opens_as_simulated(head.split(b"\n", 2))

    def reads(self) -> Iterator[list[bytes]]:
        with self.input.from_top() as stream:
            yield from read_lines(stream)

    def records(self, after: int = 0) -> Iterator[Parsed]:
        """Those past the line `after`, at which a read ended."""
        return self.parsed(self.reads(), after)

    def parsed(self, reads: Iterator[list[bytes]], after: int = 0) -> Iterator[Parsed]:
        done = 0
        for lines in reads:
            if done >= after:
                yield parse(Chunk(self.name, self.id, lines, self.format, Position(done, 0)))
            done += len(lines)

    @property
    def paged(self) -> bool:
        """Whether a line holds many posts, between which the detector may have to act."""
        sampled = map(len, self._sample) if isinstance(self.input, File) else ()
        return max([self._events_at_top, *sampled]) > _EVENTS_OF_A_POST

    @property
    def plain(self) -> bool:
        """Whether its lines can be passed on as they are, with no parsing."""
        return not self.paged and ascends([*chain(*self._sample)])

    @cached_property
    def first(self) -> float:
        return min(chain(*self._sample), default=FIRST)

    @cached_property
    def in_order(self) -> bool:
        return ascends([*chain(*self._sample)]) or self.has_ticks

    @cached_property
    def has_ticks(self) -> bool:
        """It takes a whole pass, so it is asked only of a file that would otherwise be sorted."""
        if self.format is not formats.native.NATIVE:
            return False
        with File(self.name).from_top() as stream:  # Its own, since another pass may be under way.
            return any(_TICK.search(b"\n".join(lines)) for lines in read_lines(stream))

    @cached_property
    def _sample(self) -> list[list[float]]:
        """The times in some lines: from the top, and all through a file that is not compressed."""
        top: list[bytes] = []
        size = 0
        for lines in self.reads():
            top, size = top + lines, size + sum(map(len, lines)) + len(lines)
            if size >= _SAMPLED_BYTES and len(top) >= _FEWEST_LINES:
                break
        with self.input.from_top() as stream:
            plain = stream.read(len(self._head)) == self._head
        later = spread_lines(Path(self.name), size) if plain else []
        sample = chain(top[:: len(top) // _SAMPLED_LINES + 1], later)
        return [times_in([line], self.format) for line in sample]


class Records:
    simulated = False

    def __init__(self, name: str, source: Input | None, hints: Hints, head: bytes = b"") -> None:
        self.input, self.name = source, name
        self.id, self.size = (source.id, source.size) if source else (str(Path(name).resolve()), 0)
        self._unpacked: Unpacked | None = None
        opened = Opened(name, None if isinstance(source, Pipe) else Path(name), head, self._from_top, hints)
        self.read: Callable[[], Iterator[Parsed]] | None = next(
            filter(None, (layout.open(opened) for layout in formats.LAYOUTS)), None
        )

    def records(self) -> Iterator[Parsed]:
        """Their sizes are not checked yet."""
        yield from self.read() if self.read else ()
        if self._unpacked and self._unpacked.damage:
            yield Parsed(rejected=[Rejected(self.name, self._unpacked.lines + 1, self._unpacked.damage)])

    def checked(self) -> "Records":
        skipped, fault = 0, ""
        for unchecked in self.records():
            parsed = within_limits(unchecked, self.name)
            if parsed.events:
                return self
            skipped += len(parsed.skipped)
            fault = fault or next((f" (line {bad.line}: {bad.reason})" for bad in parsed.rejected), "")
        raise without_events(skipped, fault or " (it has no rows)" * (not skipped))

    @contextmanager
    def _from_top(self) -> Iterator[BinaryIO]:
        if self.input is None:
            raise IsADirectoryError(self.name)
        with self.input.from_top() as stream:
            self._unpacked = Unpacked(stream)
            yield io.BufferedReader(self._unpacked, HEAD)


Source = Lines | Records


def open_source(source: Input, hints: Hints) -> Source:
    head = head_of(source)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Unusable(
            "it is UTF-16 text, as PowerShell's `>` and Excel's \"Unicode Text\" write; save it as UTF-8"
        )
    records = Records(source.name, source, hints, head)
    return records.checked() if records.read else Lines(source, head)
