"""What a reader provides when a file's records are not simply its lines, as in a table or an archive."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from monitoring.records import Rejected
from streams.events import Event


class Salvaged(list[Event]):
    """The events of a line with many records, and why some of those had to be left out."""

    def __init__(self, events: Iterable[Event], reason: str) -> None:
        super().__init__(events)
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Parsed:
    events: list[Event] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # The line of each event.
    skipped: list[int] = field(default_factory=list)  # Lines that are valid, but of no use here.
    rejected: list[Rejected] = field(default_factory=list)

    def add(self, source: str, line: int, events: Sequence[Event]) -> None:
        self.events.extend(events)
        self.lines.extend([line] * len(events))
        if type(events) is Salvaged:
            self.rejected.append(Rejected(source, line, events.reason))
        elif not events:
            self.skipped.append(line)


@dataclass(frozen=True)
class Hints:
    """What the user has said of the files, where they do not say it themselves."""

    columns: str | None = None
    day_first: bool | None = None
    followers_of: str | None = None
    followed_by: str | None = None


@dataclass(frozen=True)
class Opened:
    name: str  # As shown to the user.
    path: Path | None  # A file or a folder; None for a pipe.
    head: bytes  # Up to its first 64 kB, unpacked. Empty for a folder.
    from_top: Callable[[], AbstractContextManager[BinaryIO]]  # Unpacked. One pass at a time, any number.
    hints: Hints


class Unusable(Exception):
    """The file cannot be read right. The message gives the cause and the way out."""


@dataclass(frozen=True, slots=True)
class Layout:
    """`open` gives None for a file of another kind, and raises `Unusable` for a hopeless one of its own.

    Otherwise it gives a function that reads the records in file order, some thousands at a time.
    """

    name: str
    open: Callable[[Opened], Callable[[], Iterator[Parsed]] | None]
