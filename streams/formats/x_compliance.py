"""X's notices that a post or an account is gone, from batch jobs and from the compliance streams."""

from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec
from msgspec import UNSET, UnsetType

from streams.events import Delete, Erase, Event, Status, StatusName
from streams.formats.base import Foreign, Format
from streams.formats.x_common import LAST_SERIAL_POST_ID, AnyId, identity, time_in_id
from streams.values import named, read_time

_SERIAL_POSTS_ENDED = datetime(2010, 11, 6, tzinfo=UTC).timestamp()
_STATUSES: dict[str, StatusName] = {
    "user_suspend": "suspended",
    "user_delete": "deactivated",  # Its owner has 30 days to undo it.
    "user_protect": "deactivated",
    "user_unsuspend": "active",
    "user_undelete": "active",
    "user_unprotect": "active",
}


class _Subject(msgspec.Struct, gc=False):
    id: AnyId
    author_id: str | None = None


class _Notice(msgspec.Struct, gc=False):
    event_at: str | None = None
    tweet: _Subject | None = None
    user: _Subject | None = None


class _Streamed(msgspec.Struct, gc=False):
    data: dict[str, _Notice]


class _Result(msgspec.Struct, gc=False):
    id: AnyId
    action: str
    created_at: str
    type: UnsetType = UNSET  # A line that has one is a native event.
    redacted_at: str | None = None
    reason: str | None = None


_decode_streamed = msgspec.json.Decoder(_Streamed).decode
_decode_result = msgspec.json.Decoder(_Result).decode


def streamed(line: bytes) -> Sequence[Event]:
    events: list[Event] = []
    for kind, notice in _decode_streamed(line).data.items():
        if kind in ("delete", "drop") and notice.tweet:
            at = named("event_at", read_time, notice.event_at) if notice.event_at else None
            events.append(Delete(at, identity("tweet.id", notice.tweet.id), notice.tweet.author_id or None))
        elif kind in _STATUSES and notice.user:
            at = named("event_at", read_time, notice.event_at)
            events.append(Status(at, identity("user.id", notice.user.id), _STATUSES[kind]))
    return events


def _batch_result(line: bytes) -> Sequence[Event]:
    """The line does not say what its id names. Where id and date do not settle it, nobody is erased."""
    try:
        result = _decode_result(line)
    except (msgspec.DecodeError, ValueError):
        raise Foreign from None
    if result.action != "delete" or result.reason == "scrub_geo":
        return ()
    id, created = identity("id", result.id), named("created_at", read_time, result.created_at)
    removed = named("redacted_at", read_time, result.redacted_at) if result.redacted_at else None
    if created % 1 and time_in_id(id) == created:  # Accounts are dated to the second.
        return (Delete(removed, id),)
    at = removed or created
    hidden = Status(at, id, "suspended" if result.reason == "suspended" else "deactivated")
    if created > _SERIAL_POSTS_ENDED and id.isdecimal() and len(id) < 20 and int(id) < LAST_SERIAL_POST_ID:
        return (Erase(at, id) if result.reason == "deleted" else hidden,)
    return Delete(removed, id), hidden


X_COMPLIANCE = Format("X batch compliance", _batch_result)
