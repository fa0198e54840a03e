"""Mastodon files that need more than a line: server-sent events, and a named account's notifications."""

import codecs
import re
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedReader
from itertools import chain
from typing import Any, cast

from monitoring.records import Rejected
from streams.formats.base import Foreign
from streams.formats.mastodon import decode, events_of
from streams.formats.mastodon_sse import ServerEvents
from streams.layouts import Layout, Opened, Parsed
from streams.reading.lines import FAULT, MAX_LINE, TOO_LONG, read_lines
from streams.values import Malformed

_RECORDS_AT_ONCE, _BYTES_AT_ONCE = 2_000, 4 << 20
_EVENT_LINE = re.compile(rb"(?:^|[\r\n])event: ?[a-z_.]+[ \t]*[\r\n]+data:")
_HAS_ACCOUNT = re.compile(rb'"account\\?"\s*:\s*\{[^{}]*"acct\\?"\s*:')
_NAMELESS = FAULT + b"`data` has no `event` line"

_Record = tuple[int, bytes | dict[str, str]]  # Its line, and JSON, a frame or the stand-in for a fault.


def _open(opened: Opened) -> Callable[[], Iterator[Parsed]] | None:
    head = opened.head.removeprefix(codecs.BOM_UTF8).lstrip()
    if head.startswith((b":", b"event:", b"data:", b"HTTP/")):
        if _EVENT_LINE.search(head) or head.startswith(b":thump"):
            return partial(_read, opened, _frames)
    elif opened.hints.followers_of and head.startswith((b"{", b"[")) and _HAS_ACCOUNT.search(head):
        return partial(_read, opened, _json_records)
    return None


def _json_records(lines: Iterator[bytes]) -> Iterator[_Record]:
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def _frames(lines: Iterator[bytes]) -> Iterator[_Record]:
    events, first, spoilt = ServerEvents(), 0, False
    for number, line in enumerate(chain(lines, [b""]), 1):
        if line.startswith(b"event:") and first:  # The blank line before it was lost.
            if not spoilt:
                yield first, events.take(b"") or _NAMELESS
            events, first, spoilt = ServerEvents(), 0, False
        if not first and line.startswith((b"event:", b"data:", FAULT)):
            first = number
        if not line.strip():
            frame = events.take(b"")
            if first and not spoilt:
                yield first, frame or _NAMELESS
            first, spoilt = 0, False
        elif spoilt:
            continue
        elif line.startswith(FAULT) or len(events.data) + len(line) > MAX_LINE:
            spoilt = True
            yield first or number, line if line.startswith(FAULT) else TOO_LONG
        else:
            events.take(line)


def _read(opened: Opened, records: Callable[[Iterator[bytes]], Iterator[_Record]]) -> Iterator[Parsed]:
    parsed, size = Parsed(), 0
    with opened.from_top() as stream:
        lines = chain.from_iterable(read_lines(cast(BufferedReader, stream)))
        for count, (line, record) in enumerate(records(lines), 1):
            try:
                parsed.add(opened.name, line, events_of(_message(record), opened.hints.followers_of))
            except (Malformed, Foreign, RecursionError) as error:
                reason = str(error) if isinstance(error, Malformed) else "not a message from Mastodon"
                parsed.rejected.append(Rejected(opened.name, line, reason))
            size += len(record["payload"] if isinstance(record, dict) else record)
            if count % _RECORDS_AT_ONCE == 0 or size > _BYTES_AT_ONCE:
                yield parsed
                parsed, size = Parsed(), 0
    yield parsed


def _message(record: bytes | dict[str, str]) -> Any:
    if isinstance(record, dict):
        return record
    if record.startswith(FAULT):
        raise Malformed(record.removeprefix(FAULT).decode())
    return decode(record)


MASTODON_FILES = Layout("Mastodon", _open)
