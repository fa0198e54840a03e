"""Lines to events. It imports nothing heavy, so that `convert` starts at once."""

from contextlib import suppress

import msgspec

from monitoring.records import Rejected
from streams.chunks import SIMULATED_ROW, Chunk
from streams.events import Event
from streams.formats import read_any
from streams.formats.base import Foreign, Format
from streams.layouts import Parsed, Salvaged
from streams.limits import SURELY_WITHIN, check_sizes
from streams.values import Malformed

_AT_ONCE = 256  # Lines. One that is out of the ordinary sends these the slow way.


def parse(chunk: Chunk) -> Parsed:
    """Every line that is not blank gives events, or is skipped, or is rejected."""
    parsed = Parsed()
    for start in range(0, len(chunk.lines), _AT_ONCE):
        lines, first = chunk.lines[start : start + _AT_ONCE], chunk.first_line + start
        if events := _all_at_once(lines, chunk.format):
            parsed.events.extend(events)
            parsed.lines.extend(range(first, first + len(lines)))
        else:
            _one_by_one(lines, first, chunk, parsed)
    return parsed


def _all_at_once(lines: list[bytes], expected: Format) -> list[Event] | None:
    if expected.read_all:
        with suppress(msgspec.DecodeError, ValueError, RecursionError):
            events = expected.read_all(lines)
            if max(map(len, lines)) > SURELY_WITHIN:
                check_sizes(events)
            return events
    return None


def _one_by_one(lines: list[bytes], first: int, chunk: Chunk, parsed: Parsed) -> None:
    read, add_event, add_line = chunk.format.read, parsed.events.append, parsed.lines.append
    for number, line in enumerate(lines, first):
        if not line:
            continue
        try:
            try:
                events = read(line)
            except (Foreign, RecursionError):
                if not line.strip(b" \t\r\xef\xbb\xbf") or line == SIMULATED_ROW:
                    continue
                _, events = read_any(line, chunk.format)
            if len(line) > SURELY_WITHIN:
                check_sizes(events)
        except Malformed as error:
            parsed.rejected.append(Rejected(chunk.source, number, str(error)))
            continue
        if not events:
            parsed.skipped.append(number)
        elif type(events) is Salvaged:
            parsed.add(chunk.source, number, events)
        else:
            for event in events:  # As `add` does, without the call.
                add_event(event)
                add_line(number)
