"""What every format provides, and what their readers share."""

import codecs
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import msgspec

from streams.events import Event
from streams.values import Malformed

_ESCAPE = re.compile(
    rb"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<lone>\\ud[89a-f][0-9a-f]{2})|\\.", re.IGNORECASE
)

decode_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class Foreign(Exception):
    """The line is not in this reader's format."""


@dataclass(frozen=True, slots=True)
class Format:
    """`read` gives the events of one line, or none if it is valid but of no use here.

    It raises `Malformed` for a faulty line of its own format, and `Foreign` for any other line.
    `read_all` is a short cut for lines that each give one event. It raises if one does not.
    """

    name: str
    read: Callable[[bytes], Sequence[Event]]
    skips_unknown: bool = False  # Whether any JSON object may be a kind of message that is new to us.
    read_all: Callable[[list[bytes]], list[Event]] | None = None


def untyped_fields(line: bytes) -> set[str]:
    """The names by which a line may be told. None count in bad JSON, or beside a native event's `type`."""
    try:
        fields = decode_fields(line)
    except (msgspec.DecodeError, ValueError):
        return set()
    return set() if "type" in fields else set(fields)


def misshapen(error: msgspec.ValidationError) -> Malformed:
    """Reword a schema error. These name a field and a type, never a value."""
    problem, _, path = str(error).partition(" - at `$.")
    problem = problem[0].lower() + problem[1:]
    return Malformed(f"`{path}: {problem}" if path else problem)


def mend(line: bytes) -> bytes:
    """Drop the byte-order mark of a joined file, and replace half an emoji left by a careless cut."""
    line = line.removeprefix(codecs.BOM_UTF8)
    if b"\\ud" in line or b"\\uD" in line:
        return _ESCAPE.sub(lambda escape: rb"\ufffd" if escape["lone"] else escape[0], line)
    return line
