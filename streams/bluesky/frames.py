"""The little that the connection needs to know of a frame. The rest is read later, off its thread."""

from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import field

from streams.bluesky.cursor import SECOND
from streams.values import Malformed, read_time

_Position = Annotated[int, msgspec.Meta(ge=0, lt=2**62)]


class _Account(msgspec.Struct, gc=False):
    active: bool = True


class Envelope(msgspec.Struct, gc=False):
    """A v1 message, a v2 frame, or its payload."""

    schema: str = field(default="", name="$type")
    payload: "Envelope | None" = None
    did: str = ""
    time_us: _Position = 0
    time: str = ""
    seq: _Position = 0
    account: _Account | None = None
    name: str = ""  # Of an `#info`.
    error: str = ""


_decode = msgspec.json.Decoder(Envelope).decode


def envelope_of(frame: bytes) -> Envelope:
    """Garbage gives an empty one."""
    try:
        outer = _decode(frame)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return Envelope()
    envelope = outer.payload or outer
    if envelope.time:
        with suppress(Malformed):
            envelope.time_us = round(read_time(envelope.time) * SECOND)
    return envelope
