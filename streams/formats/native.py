"""lurewatch's own JSON Lines."""

import json
import math
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Any, get_args

import msgspec

from streams.events import Event, LabelName, Profile, RoleName, StatusName, Unfollow
from streams.formats.base import Foreign, Format, mend
from streams.values import (
    EARLIEST,
    LATEST,
    Malformed,
    named,
    read_choice,
    read_count,
    read_flag,
    read_id,
    read_text,
    read_time,
)

_decode = msgspec.json.Decoder(Event).decode


def read(line: bytes) -> Sequence[Event]:
    try:
        return read_all([line])
    except (msgspec.DecodeError, ValueError):
        return (_read_leniently(line),)


def read_all(lines: list[bytes]) -> list[Event]:
    events: list[Any] = list(map(_decode, lines))
    for event in events:
        at, kind = event.at, type(event)
        if type(at) is datetime and EARLIEST <= (seconds := at.timestamp()) < LATEST:
            event.at = seconds  # As `_seconds` gives it, without the call.
        else:
            event.at = _seconds(at)
        if kind is Profile:
            event.created_at, event.counted_at = _seconds(event.created_at), _seconds(event.counted_at)
        elif kind is Unfollow:
            _check_unfollow(event)
    return events


def _seconds(moment: Any) -> float | None:
    if moment is None:
        return None
    decoded_as_number = type(moment) is float
    seconds = moment if decoded_as_number else moment.timestamp()
    if not EARLIEST <= seconds < LATEST:
        raise ValueError  # The lenient path names the cause.
    return round(seconds * 1e6) / 1e6 if decoded_as_number else seconds


def _check_unfollow(event: Unfollow) -> None:
    if event.target is None and event.id is None:
        raise Malformed("an unfollow needs a `target`, or the `id` of the follow")


def _read_list(read_item: Callable[[object], str], value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    try:
        return [read_item(item) for item in items if item not in (None, "")]
    except Malformed as error:
        raise Malformed(f"has an item that {error}") from None


_TEXT_FIELDS = ("text", "lang", "handle", "name", "bio", "url")
FIELD_READERS: dict[str, Callable[[object], Any]] = {
    **dict.fromkeys(("at", "created_at", "counted_at"), read_time),
    **dict.fromkeys(("account", "id", "target", "post", "repost_of", "quote_of", "reply_to"), read_id),
    **dict.fromkeys(_TEXT_FIELDS, read_text),
    **dict.fromkeys(("media", "followers", "following", "posts", "likes", "listed"), read_count),
    **dict.fromkeys(("verified", "default_avatar", "geo_enabled", "automated"), read_flag),
    **dict.fromkeys(("urls", "hashtags"), partial(_read_list, read_text)),
    "mentions": partial(_read_list, read_id),
    "status": partial(read_choice, get_args(StatusName)),
    "role": partial(read_choice, get_args(RoleName)),
    "label": partial(read_choice, get_args(LabelName)),
}
_TYPES = {kind.__name__.lower(): kind for kind in get_args(Event)}
_FIELDS = {name: msgspec.structs.fields(kind) for name, kind in _TYPES.items()}
_MAY_BE_UNDATED = ("follow", "delete")


def _read_leniently(line: bytes) -> Event:
    try:
        record = json.loads(mend(line).decode())  # Unlike msgspec, it takes the NaN that Python writes.
    except ValueError:
        raise Foreign from None
    if not isinstance(record, dict) or "type" not in record:
        raise Foreign
    kind = named("type", partial(read_choice, _TYPES), record["type"])
    fields: dict[str, Any] = {}
    for field in _FIELDS[kind]:
        name, value = field.name, record.get(field.name)
        needed = field.required and not (name == "at" and kind in _MAY_BE_UNDATED)
        if needed and value is None:
            raise Malformed(f"`{name}` is missing from this {kind}")
        absent = not needed and _stands_for_nothing(name, value)
        fields[name] = None if absent else named(name, FIELD_READERS[name], value)
    event: Event = _TYPES[kind](**fields)
    if isinstance(event, Unfollow):
        _check_unfollow(event)
    return event


def _stands_for_nothing(field: str, value: object) -> bool:
    if isinstance(value, float):
        return math.isnan(value) and field != "at"
    return value is None or (value == "" and field not in _TEXT_FIELDS)


NATIVE = Format("native", read, read_all=read_all)
