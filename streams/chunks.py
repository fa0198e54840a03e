"""A run of lines from one source, and the position that reading them reaches."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import msgspec
from zlib_ng.zlib_ng import crc32

from streams.formats.base import Format
from streams.formats.native import NATIVE


class Position(msgspec.Struct, frozen=True):
    """How far a source was consumed. The digest tells a file that grew from one that was replaced."""

    lines: int
    digest: int

    def after(self, lines: Sequence[bytes]) -> "Position":
        """The digest is the CRC of the lines with their line feeds, and so that of a plain file itself."""
        return Position(self.lines + len(lines), crc32(b"\n".join([*lines, b""]), self.digest))


START = Position(0, 0)

SIMULATED_ROW = b'\r\n"simulated":true'
"""Keeps the mark of simulated data at the top of lines that were reordered. It counts as a blank line."""

_SIMULATED = re.compile(rb'"simulated":\s*true')
_AROUND = b"\xef\xbb\xbf[], \t\r"  # An event may be the first of a file, or of an array.


def opens_as_simulated(lines: Sequence[bytes]) -> bool:
    return any(map(_is_marked, lines[:2]))


def _is_marked(line: bytes) -> bool:
    """Only the event's own field counts: anyone on Bluesky can put one of that name inside a record."""
    if _SIMULATED.search(line):
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return "simulated" in msgspec.json.decode(line.strip(_AROUND), type=dict[str, msgspec.Raw])
    return line == SIMULATED_ROW


@dataclass(frozen=True)
class Chunk:
    source: str  # As shown to the user.
    source_id: str  # The same in every run, wherever it is started from.
    lines: list[bytes]
    format: Format = NATIVE  # Tried first; a line in another format is still read.
    start: Position = START
    progress: int = 0  # Bytes on disk consumed so far, over all sources.
    packed: Sequence[bytes] = ()  # In place of lines: batches that enrich workers made of them.
    consumed: int = 0  # The lines up to this one are in the state already.
    arrived: float | None = None  # By the wall clock, from a live source.

    @property
    def first_line(self) -> int:
        return self.start.lines + 1

    @property
    def marks_simulated(self) -> bool:
        return self.first_line == 1 and opens_as_simulated(self.lines)

    @cached_property
    def end(self) -> Position:
        return self.start.after(self.lines)

    def position(self, line: int) -> Position:
        """The position once `line`, numbered as in the source, is consumed."""
        consumed = line - self.start.lines
        if not 0 <= consumed <= len(self.lines):
            raise ValueError(f"line {line} is not in the chunk that starts at line {self.first_line}")
        return self.end if consumed == len(self.lines) else self.start.after(self.lines[:consumed])

    def place_of(self, line: int) -> tuple[str, int]:
        """Where a user would look for this line."""
        return self.source, line
