"""Mastodon: statuses, notifications, the frames of its streaming API, and its admin webhooks."""

from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec

from streams.events import Delete, Event
from streams.formats.base import Foreign, Format, mend, misshapen
from streams.formats.mastodon_entities import AdminAccount, Notification, Toot
from streams.values import Malformed, named, read_id, read_time

T = TypeVar("T")

_WITH_JSON = ("update", "status.update", "notification")
_ACCOUNT_WEBHOOKS = ("account.created", "account.approved", "account.updated")


class _Bare(Toot):
    """A status outside any frame. A notification has much the same fields, and a `type`."""

    type: msgspec.Raw = msgspec.Raw()


class _Frame(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    event: str
    payload: str | None = None
    stream: msgspec.Raw = msgspec.Raw()


_decode_frame = msgspec.json.Decoder(_Frame).decode
# Not strict, since tools turn counts into "12" or 12.0.
_decode_status = msgspec.json.Decoder(_Bare, strict=False).decode


def _convert(message: Any, kind: type[T]) -> T:
    return msgspec.convert(message, kind, strict=False)


def _plain_status(text: bytes | str) -> Toot | None:
    """The quick way, which passes over unused fields. The slow way names the faults."""
    try:
        status = _decode_status(text)
    except (msgspec.DecodeError, UnicodeError):
        return None
    return None if status.type or status.account.acct is None else status


def _plain_frame(line: bytes) -> Sequence[Event] | None:
    """The quick way for the frames that make up a stream."""
    try:
        frame = _decode_frame(line)
    except (msgspec.DecodeError, UnicodeError):
        return None
    if frame.event not in _WITH_JSON:
        return _frame(frame.event, frame.payload, None) if frame.stream or frame.payload else None
    if frame.event == "update" and frame.payload and (status := _plain_status(frame.payload)):
        return status.events()
    return None


def read(line: bytes) -> Sequence[Event]:
    if line.startswith((b'{"stream"', b'{"event"')):
        if (events := _plain_frame(line)) is not None:
            return events
    elif status := _plain_status(line):
        return status.events()
    try:
        message = msgspec.json.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise Foreign from None
    return events_of(message)


def decode(text: bytes) -> Any:
    try:
        return msgspec.json.decode(mend(text))
    except RecursionError:
        raise Malformed("nested too deeply") from None
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise Malformed("not valid JSON") from None


def events_of(message: Any, recipient: str | None = None) -> Sequence[Event]:
    """`recipient` is the account whose notifications these are, if that is known."""
    if not isinstance(message, dict):
        raise Foreign
    try:
        if isinstance(account := message.get("account"), dict) and "acct" in account:
            if "type" in message:
                return _convert(message, Notification).events(recipient)
            return _convert(message, Toot).events()
        if isinstance(event := message.get("event"), str) and "type" not in message:
            if "object" in message:
                return _webhook(event, message)
            payload = message.get("payload")
            if event == "update" and isinstance(payload, str) and (status := _plain_status(payload)):
                return status.events()
            if "payload" in message or "stream" in message:
                return _frame(event, payload_of(message), recipient)
    except msgspec.ValidationError as error:
        raise misshapen(error) from None
    raise Foreign


def payload_of(frame: dict[str, Any]) -> Any:
    """A status or notification comes as a string of JSON. Other payloads need not be JSON at all."""
    payload = frame.get("payload")
    if isinstance(payload, str) and frame.get("event") in _WITH_JSON:
        try:
            return decode(payload.encode())
        except Malformed as error:
            raise Malformed(f"`payload` is {error}") from None
    return payload


def _frame(event: str, payload: Any, recipient: str | None) -> Sequence[Event]:
    if event in ("update", "status.update"):
        return _convert(payload, Toot).events(edited=event == "status.update")
    if event == "notification":
        return _convert(payload, Notification).events(recipient)
    if event == "delete":
        return (Delete(None, named("payload", read_id, payload)),)
    return ()


def _webhook(event: str, message: dict[str, Any]) -> Sequence[Event]:
    if event in ("status.created", "status.updated"):
        return _convert(message["object"], Toot).events(edited=event == "status.updated")
    if event in _ACCOUNT_WEBHOOKS:
        at = named("created_at", read_time, message.get("created_at"))
        return _convert(message["object"], AdminAccount).events(at, changed=event == "account.updated")
    return ()  # A report is private, and is not yet a verdict.


MASTODON = Format("Mastodon", read)
