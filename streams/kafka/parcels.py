"""A message on the enriched topic: a packed batch, and the raw messages that it was made of."""

from typing import Annotated, Self

import msgspec

from streams.live.packing import BadPacking

_PREFIX = b"lurewatch parcel 1\n"

Natural = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class Parcel(msgspec.Struct, frozen=True, kw_only=True):
    topic_id: Annotated[str, msgspec.Meta(max_length=32)]
    partition: Natural
    end: Natural  # The offset after the last that it covers.
    offsets: list[Natural]
    line_counts: list[Natural]  # Beside `offsets`.
    batch: bytes
    simulated: bool = False
    gap: str | None = None

    def to_bytes(self) -> bytes:
        return _PREFIX + msgspec.msgpack.encode(self)

    @classmethod
    def from_bytes(cls, message: bytes) -> Self:
        if not message.startswith(_PREFIX):
            raise BadPacking("it is not from an enrich worker of this version")
        try:
            parcel = msgspec.msgpack.decode(memoryview(message)[len(_PREFIX) :], type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise BadPacking(str(error)) from error
        if len(parcel.offsets) != len(parcel.line_counts):
            raise BadPacking("its offsets and its lines do not match")
        return parcel


def marked_simulated(lines: bytes) -> bytes:
    """
    >>> marked_simulated(b'{"type":"tick"}')
    b'{"simulated":true,"type":"tick"}'
    """
    return b'{"simulated":true,' + lines[1:]
