"""Join sources into one log in time order: each is streamed where it can be, and sorted where not."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import compress
from math import inf
from typing import NamedTuple, TypeVar

from xxhash import xxh3_64_hexdigest

from streams.chunks import SIMULATED_ROW, START, Chunk, Position
from streams.layouts import Parsed
from streams.reading.finding import blamed_on
from streams.reading.inputs import File, Pipe
from streams.reading.ordering import JITTER, last_time
from streams.reading.resuming import is_consumed, runs
from streams.reading.sorting import Sorter
from streams.reading.sources import Lines, Source
from streams.reading.spans import ALWAYS, Span
from streams.reading.timed_rows import FIRST, ROWS, RowChunk, Rows, rows_of

T = TypeVar("T")


class Request(NamedTuple):
    positions: Mapping[str, Position]
    read_size: int
    split_pages: bool  # Into rows, so that the detector can act and resume between a page's posts.


@dataclass
class _Pile:
    sorter: Sorter
    sources: list[Source] = field(default_factory=list)

    def add(self, source: Source, records: Iterator[Parsed]) -> None:
        self.sources.append(source)
        self.sorter.add(rows_of(_blaming(source.name, records), source.name))


@dataclass
class Merger:
    request: Callable[[], Request]  # Asked as late as can be, so that sorting need not wait for it.
    span: Span
    finished: int = 0  # Bytes.
    stopped_at: int | None = None  # The line at which the last file ran into the times of another.
    any_in_span: bool = False
    earliest: float = inf
    latest: float = -inf

    def files(self, sources: list[Source]) -> Iterator[Chunk]:
        """A file that is in order is streamed until it runs into the times of another. All else is sorted."""
        ordered: list[Lines] = []
        with ExitStack() as stack:
            stack.enter_context(blamed_on("the sort's temporary file, in TMPDIR"))
            pile = _Pile(stack.enter_context(closing(Sorter())))
            for source in sources:
                with blamed_on(source.name):
                    if isinstance(source, Lines) and source.in_order:
                        ordered.append(source)
                        continue
                pile.add(source, source.records())
            ordered.sort(key=lambda source: source.first)
            starts = [source.first for source in ordered[1:]]
            for source, next_start in zip(ordered, [*starts, inf], strict=False):
                if pile.sources and pile.sorter.last <= source.first:
                    yield from self._sorted(pile)
                    pile = _Pile(stack.enter_context(closing(Sorter())))
                yield from self.streamed(source, min(next_start, pile.sorter.first) + JITTER)
                if self.stopped_at is not None:
                    pile.add(source, source.records(self.stopped_at))
            if pile.sources:
                yield from self._sorted(pile)

    def streamed(self, source: Source, limit: float = inf) -> Iterator[Chunk]:
        self.stopped_at = None
        positions, read_size, split_pages = self.request()
        raw = isinstance(source, Lines) and self.span == ALWAYS and not (split_pages and source.paged)

        def from_top() -> Iterator[list[bytes]]:
            if not isinstance(source, Lines):
                return self._chosen(rows_of(source.records(), source.name), simulated=False)
            reads = self._before(limit, source)
            if raw:
                return reads
            return self._chosen(rows_of(source.parsed(reads), source.name), source.simulated)

        # A layout may read a pipe more than once, so that one keeps its past.
        pipe = source.input if isinstance(source.input, Pipe) and isinstance(source, Lines) else None
        kind, expected = (Chunk, source.format) if raw and isinstance(source, Lines) else (RowChunk, ROWS)
        position = positions.get(source.id, START)
        if raw and limit == inf and isinstance(source.input, File):
            with blamed_on(source.name):
                if is_consumed(source.input, position):
                    self.finished += source.size or 0
                    return
        found = runs(from_top, position, read_size, pipe)
        for start, lines in _blaming(source.name, found):
            consumed = source.input.consumed if source.input else 0
            yield kind(source.name, source.id, lines, expected, start, self.finished + consumed)
        if self.stopped_at is None:
            self.finished += source.size or 0

    def _before(self, limit: float, source: Lines) -> Iterator[list[bytes]]:
        """Reads have a fixed size, so the place at which this stops depends on the files alone."""
        done, self.stopped_at = 0, None
        for lines in source.reads():
            if limit < inf and last_time(lines, source.format) > limit and not source.has_ticks:
                self.stopped_at = done
                return
            done += len(lines)
            yield lines

    def _sorted(self, pile: _Pile) -> Iterator[Chunk]:
        sorter, piled = pile.sorter, pile.sources
        name = piled[0].name if len(piled) == 1 else f"{len(piled)} merged files"
        id = "sorted " + xxh3_64_hexdigest(ascii(min(source.id for source in piled)).encode())
        size, simulated = sum(source.size or 0 for source in piled), any(source.simulated for source in piled)

        def from_top() -> Iterator[list[bytes]]:
            return self._chosen(sorter.sorted(), simulated)

        positions, read_size, _ = self.request()
        for start, lines in runs(from_top, positions.get(id, START), read_size, None):
            progress = size * min(start.lines + len(lines), sorter.rows) // max(sorter.rows, 1)
            yield RowChunk(name, id, lines, ROWS, start, self.finished + progress)
        self.finished += size
        sorter.close()

    def _chosen(self, batches: Iterable[Rows], simulated: bool) -> Iterator[list[bytes]]:
        if simulated:
            yield [SIMULATED_ROW]
        start, end = self.span.start, self.span.end
        for rows in batches:
            if self.span == ALWAYS:
                yield rows.lines
                continue
            if not self.any_in_span and (times := [at for at in rows.times if at != FIRST]):
                self.earliest, self.latest = min(self.earliest, *times), max(self.latest, *times)
                self.any_in_span = any(start <= at < end for at in times)
            yield list(compress(rows.lines, [start <= at < end or at == FIRST for at in rows.times]))


def _blaming(name: str, items: Iterator[T]) -> Iterator[T]:
    with blamed_on(name):
        yield from items
