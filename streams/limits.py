"""How large the parts of an event may be, in any format. docs/reference/limits.md lists every limit."""

from collections.abc import Iterable

import msgspec

from monitoring.records import Rejected
from streams.events import Event
from streams.layouts import Parsed
from streams.values import Malformed

MAX_ID = 2_048
MAX_TEXT = 250_000
MAX_HTML = 4 * MAX_TEXT
MAX_ITEMS = 2_000
MAX_REQUEST_LINES = 100_000
SURELY_WITHIN = min(MAX_ID, MAX_ITEMS)
"""A record of no more bytes than this can break no limit."""

_IDS = frozenset(("account", "id", "target", "post", "repost_of", "quote_of", "reply_to", "mentions"))
_pack = msgspec.msgpack.Encoder().encode


def check_sizes(events: Iterable[Event]) -> None:
    """Raises `Malformed`, which names the field and its limit."""
    for event in events:
        if len(_pack(event)) > SURELY_WITHIN:
            for field in event.__struct_fields__:
                _check(field, getattr(event, field))


def within_limits(parsed: Parsed, source: str) -> Parsed:
    """Each record with an event that is too large becomes a rejection."""
    faults: dict[int, Rejected] = {}
    for event, line in zip(parsed.events, parsed.lines, strict=True):
        try:
            check_sizes([event])
        except Malformed as error:
            faults.setdefault(line, Rejected(source, line, str(error)))
    if not faults:
        return parsed
    return Parsed(
        [event for event, line in zip(parsed.events, parsed.lines, strict=True) if line not in faults],
        [line for line in parsed.lines if line not in faults],
        parsed.skipped,
        [*parsed.rejected, *faults.values()],
    )


def _check(field: str, value: object) -> None:
    longest = MAX_ID if field in _IDS else MAX_TEXT
    if isinstance(value, str) and len(value) > longest:
        raise Malformed(f"`{field}` is longer than {longest:,} characters")
    if isinstance(value, list):
        if len(value) > MAX_ITEMS:
            raise Malformed(f"`{field}` has more than {MAX_ITEMS:,} items")
        if any(len(item) > longest for item in value):
            raise Malformed(f"`{field}` has an item longer than {longest:,} characters")
