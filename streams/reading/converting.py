"""Recordings as native lines, in the order in which a replay takes them."""

from collections.abc import Iterator

from monitoring.records import Rejected
from streams.events import encode
from streams.parsing import parse
from streams.reading.recordings import Recordings


def native_lines(recordings: Recordings) -> Iterator[tuple[bytes, list[Rejected]]]:
    """Blocks of lines, each with the records that were left out of it. Simulated data keeps its mark."""
    to_mark = recordings.simulated
    for chunk in recordings.chunks({}, split_pages=False):
        parsed = parse(chunk)
        lines = encode(parsed.events)
        rejected = [Rejected(*chunk.place_of(bad.line), bad.reason) for bad in parsed.rejected]
        if to_mark and lines:
            lines, to_mark = lines.replace(b"}\n", b',"simulated":true}\n', 1), False
        yield lines, rejected
