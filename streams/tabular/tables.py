"""CSV files that must be right from top to bottom, as those of a data set."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from xopen import xopen

from graphstore.errors import LurewatchError
from streams.tabular import cells
from streams.tabular.columns import Column
from streams.tabular.headers import HEAD_BYTES, TOO_WIDE, candidates, top_lines
from streams.tabular.rows import MAX_COLUMNS, NOT_UTF8, Block, Header, blocks
from streams.tabular.zeroed import Zeroed


class UnreadableTable(LurewatchError):
    def __init__(self, path: Path, reason: str, line: int | None = None) -> None:
        super().__init__(f"Cannot read {path}{f', line {line}' if line else ''}: {reason}")


class Table:
    """Reads the columns named in `readers`, wherever they stand. `errors` is as for `open`.

    A `sparse` column must be there, as a `required` one must, but its cells may be empty.
    `recognise` places, from the header's names, the optional columns that go by another name.
    """

    def __init__(
        self,
        path: Path,
        readers: Mapping[str, Callable[[Any], Any]],
        required: Collection[str],
        errors: str = "strict",
        sparse: Collection[str] = (),
        recognise: Callable[[list[str]], Mapping[str, int]] = lambda _: {},
    ) -> None:
        self.path, self._errors = path, errors
        self._header = self._find_header((*required, *sparse))
        names = self._header.names
        if twice := [name for name in readers if names.count(name) > 1]:
            raise UnreadableTable(path, f"two columns are named `{twice[0]}`", self._header.line)
        others = {name: place for name, place in recognise(names).items() if names[place] not in readers}
        places = others | {name: place for place, name in enumerate(names)}
        self._places = {name: places[name] for name in readers if name in places}
        self._columns = {
            name: Column(
                readers[name],
                name in required,
                self._header.separator,
                cells.TimeColumn(partial(self._day_first, place)),
            )
            for name, place in self._places.items()
        }

    def rows(self, only: Collection[str] | None = None) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each row's line number and values. An empty cell is left out."""
        names = [name for name in self._places if only is None or name in only]
        for block in self._blocks():
            columns, faults = [], block.faults
            for name in names:
                column = block.columns[self._places[name]]
                try:
                    found, bad = self._columns[name].read_all(column)
                except Zeroed as error:
                    raise UnreadableTable(self.path, f"`{name}` {error}") from None
                columns.append(found)
                for position, reason in list(bad.items())[:1]:
                    shown = f" (found {column[position][:40]!r})" if column[position] else ""
                    faults.append((block.lines[position], f"`{name}` {reason}{shown}"))
            if faults:
                line, reason = min(faults, key=lambda fault: fault[0])
                raise UnreadableTable(self.path, reason, line)
            for line, *row in zip(block.lines, *columns, strict=True):
                yield line, {name: value for name, value in zip(names, row, strict=True) if value is not None}

    def _day_first(self, place: int) -> bool | None:
        return cells.day_first(cell for block in self._blocks() for cell in block.columns[place])

    def _blocks(self) -> Iterator[Block]:
        with self._opened() as stream:
            yield from blocks(stream, self._header, self._errors)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with xopen(self.path, "rb", threads=0) as stream:
                yield stream
        except Exception as error:  # Each decompressor has error classes of its own.
            raise UnreadableTable(self.path, str(error)) from error

    def _find_header(self, needed: Collection[str]) -> Header:
        with self._opened() as stream:
            head = stream.read(HEAD_BYTES)
        for header in candidates(top_lines(head)):
            if set(header.names) >= set(needed):
                if len(header.cells) > MAX_COLUMNS:
                    raise UnreadableTable(self.path, TOO_WIDE)
                return header
        if b"\0" in head:
            raise UnreadableTable(self.path, NOT_UTF8)
        listed = ", ".join(f"`{name}`" for name in needed)
        raise UnreadableTable(self.path, f"found no header row with the columns {listed}")
