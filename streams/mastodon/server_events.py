"""Server-sent events, as the frames that a WebSocket would bring."""

from collections.abc import AsyncGenerator, AsyncIterator

from streams.live.connections import LARGEST_MESSAGE
from streams.live.retrying import Dropped


async def frames_of(blocks: AsyncIterator[bytes]) -> AsyncGenerator[dict[str, str]]:
    """Heartbeats give nothing, and neither does an event that the end of the stream cuts off."""
    event, data, unfinished = b"", bytearray(), b""
    async for block in blocks:
        *lines, unfinished = (unfinished + block).split(b"\n")
        for line in lines:
            field, _, value = line.removesuffix(b"\r").partition(b":")
            if field == b"event":
                event = value.strip()
            elif field == b"data":
                data += value.removeprefix(b" ") + b"\n"
            elif not line.strip():
                if event:
                    payload = data[:-1].decode(errors="replace")
                    yield {"event": event.decode(errors="replace"), "payload": payload}
                event, data = b"", bytearray()
        if len(data) + len(unfinished) > LARGEST_MESSAGE:
            raise Dropped("it sent an event that is too large")
