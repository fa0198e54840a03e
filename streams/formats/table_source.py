"""What every table of events shares: checks before the first event, and rows that fail one by one."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain, compress
from typing import Any

from monitoring.records import Rejected
from streams.events import Event
from streams.layouts import Opened, Parsed, Unusable
from streams.tabular import cells
from streams.tabular.columns import Column
from streams.tabular.headers import TOO_WIDE
from streams.tabular.rows import MAX_COLUMNS, NOT_UTF8, Block, Header, blocks
from streams.tabular.zeroed import Zeroed
from streams.values import read_id, read_time

Values = dict[str, list[Any]]
Build = Callable[[Values], Sequence[Sequence[Event | None]]]
"""Takes the values of some rows by field. Gives lists with one event, or None, for each row."""


class TableSource:
    """`places` gives each field's column. A field that has only a reader is None in every row."""

    def __init__(
        self,
        opened: Opened,
        header: Header,
        places: Mapping[str, int],
        readers: Mapping[str, Callable[[Any], Any]],
        required: Collection[str],
    ) -> None:
        if len(header.cells) > MAX_COLUMNS:
            raise Unusable(TOO_WIDE)
        self._opened, self._header, self._places = opened, header, places
        self._readers, self._required = readers, required
        self._titles = {name: header.cells[place].strip()[:40] or name for name, place in places.items()}
        for name, place in places.items():
            if header.names[place] and header.names.count(header.names[place]) > 1:
                raise Unusable(f"two columns are named `{self._titles[name]}`: remove or rename one")
        self.sample = first_rows(opened, header)
        if sum(reason == NOT_UTF8 for _, reason in self.sample.faults) > 1:
            raise Unusable(NOT_UTF8)
        self._day_first = self._settle_dates()
        # A recording of nothing but faults is one mistake, and gets one message.
        found, _, rejected = self._values(self.sample, self._columns())
        if rejected and not any(found.values()):
            raise Unusable(f"no readable row (line {rejected[0].line}: {rejected[0].reason})")

    def values(self, *only: str) -> Iterator[Values]:
        columns = {name: column for name, column in self._columns().items() if name in only}
        return (self._values(block, columns)[0] for block in self._blocks())

    def read(self, build: Build) -> Iterator[Parsed]:
        columns = self._columns()
        for block in self._blocks():
            found, lines, rejected = self._values(block, columns)
            kinds = build(dict.fromkeys(self._readers, [None] * len(lines)) | found)
            events: list[Any] = [None] * (len(lines) * len(kinds))
            places = [0] * len(events)
            for turn, some in enumerate(kinds):
                events[turn :: len(kinds)], places[turn :: len(kinds)] = some, lines
            skipped = []
            if not all(events):
                places, events = list(compress(places, events)), list(filter(None, events))
                skipped = sorted(set(lines).difference(places))
            yield Parsed(events, places, skipped, rejected)

    def _blocks(self) -> Iterator[Block]:
        with self._opened.from_top() as stream:
            yield from blocks(stream, self._header)

    def _columns(self) -> dict[str, Column]:
        times = cells.TimeColumn(lambda: self._day_first)
        return {
            name: Column(self._readers[name], name in self._required, self._header.separator, times)
            for name in self._places
        }

    def _values(
        self, block: Block, columns: dict[str, Column]
    ) -> tuple[Values, Sequence[int], list[Rejected]]:
        found, lines, faults = {}, block.lines, dict(block.faults)
        if self._cut_off(block):
            faults[lines[-1]] = "the last row is cut off"
        for name, column in columns.items():
            found[name], bad = self._read_column(name, column, block)
            for position, reason in bad.items():
                faults.setdefault(lines[position], f"`{self._titles[name]}` {reason}")
        if faults:
            sound = [line not in faults for line in lines]
            found = {name: list(compress(column, sound)) for name, column in found.items()}
            lines = list(compress(lines, sound))
        return found, lines, [Rejected(self._opened.name, *fault) for fault in sorted(faults.items())]

    def _cut_off(self, block: Block) -> bool:
        """With no line break at its end, a row shows a cut by missing cells or by half a time."""
        width = len(self._header.cells)
        if block.unended < width:
            return block.unended > 0
        if self._places.get("at") != width - 1 or "/" in (last := block.columns[-1][-1]):
            return False
        usual = {len(cell.partition(".")[0]) for cell in self.sample.columns[-1][:-1]}
        return len(usual) == 1 and len(last.partition(".")[0]) < min(*usual, 19) and min(usual) >= 9

    def _read_column(self, name: str, column: Column, block: Block) -> tuple[list[Any], dict[int, str]]:
        """Ids that lost digits stop the table wherever they stand, since their neighbours may have too."""
        written, title = block.columns[self._places[name]], self._titles[name]
        try:
            found, bad = column.read_all(written)
        except Zeroed as error:
            raise Unusable(f"`{title}` {error}") from None
        for position in bad if self._readers[name] is read_id else ():
            if cells.is_rounded(example := written[position].strip()):
                raise Unusable(
                    f"`{title}` holds ids such as {example[:30]} (line {block.lines[position]}), which were"
                    " rounded, as spreadsheets do, and have lost digits: export the ids again, as text"
                    + (self._other_ids(block, len(set(written))) if name == "id" else "")
                )
        return found, bad

    def _other_ids(self, block: Block, distinct: int) -> str:
        for title, column in zip(self._header.names, block.columns, strict=True):
            links = all("/status" in cell for cell in column)
            if title.isidentifier() and links and len(set(column)) >= distinct:
                return f", or tell posts apart by their links with `--columns id={title}`"
        return ""

    def _settle_dates(self) -> bool | None:
        if self._opened.hints.day_first is not None:
            return self._opened.hints.day_first
        places = [place for name, place in self._places.items() if self._readers[name] is read_time]

        def dates(block: Block) -> Iterator[str]:
            return chain.from_iterable(block.columns[place] for place in places)

        if not any(mark in cell[:3] for cell in dates(self.sample) for mark in "/-."):
            return None
        example = None
        with closing(self._blocks()) as rest:  # type: ignore[type-var]
            for block in rest:
                if (order := cells.day_first(dates(block))) is not None:
                    return order
                example = example or next(filter(cells.unordered, dates(block)), None)
        if example:
            raise Unusable(
                f"dates such as {example[:30]!r} may have the day or the month first:"
                " say which with `--day-first` or `--month-first`"
            )
        return None


def first_rows(opened: Opened, header: Header) -> Block:
    with opened.from_top() as stream:
        found = (block for block in blocks(stream, header) if block.lines or block.faults)
        return next(found, Block([], [()] * len(header.cells)))


def places_of(header: Header, titles: Mapping[str, str]) -> dict[str, int]:
    names = [name.strip("_") for name in header.names]
    wanted = {name: title.strip("_") for name, title in titles.items()}
    return {name: names.index(title) for name, title in wanted.items() if title in names}
