"""Look at the top of a recording to tell its format, or why it has none."""

from contextlib import suppress
from itertools import chain

from streams import formats
from streams.chunks import Chunk
from streams.formats.base import Format
from streams.layouts import Unusable
from streams.parsing import parse
from streams.reading.inputs import File, Input
from streams.reading.lines import Damaged, read_blocks, read_lines
from streams.values import Malformed

PROBE_LINES = 100_000
PROBE_BYTES = 64 << 20
HEAD = 64 << 10


def head_of(source: Input) -> bytes:
    """A pipe that has begun with a record is not waited for."""
    head = b""
    with source.from_top() as stream, suppress(Damaged):
        for block in read_blocks(stream):
            head += block
            if len(head) >= HEAD or (not isinstance(source, File) and _holds_a_record(head)):
                break
    return head[:HEAD]


def _holds_a_record(head: bytes) -> bool:
    return bool(parse(Chunk("", "", head.split(b"\n")[:-1])).events)


def detect(source: Input) -> tuple[Format, int]:
    """The format of the first record that gives events, and their number."""
    found, skipped, fault, size = None, 0, "", 0
    with source.from_top() as stream:
        for number, line in enumerate(chain.from_iterable(read_lines(stream)), 1):
            if line.strip():
                try:
                    found, events = formats.read_any(line, found)
                    if events:
                        return found, len(events)
                    skipped += 1
                except Malformed as error:
                    fault = fault or f" (line {number}: {error})"
            size += len(line)
            if number >= PROBE_LINES or size >= PROBE_BYTES:
                if found:
                    return found, 0
                raise Unusable(f"no readable record in its first {number:,} lines{fault}")
    raise without_events(skipped, fault)


def without_events(skipped: int, fault: str) -> Unusable:
    if skipped:
        return Unusable(
            f"it gives no events: its valid records ({skipped:,}) are of kinds that lurewatch has no use"
            f" for, such as notices, counts or reports{fault}. Give a file of posts, follows or profiles"
        )
    return Unusable(f"no readable record{fault}" if fault else "it is empty")
