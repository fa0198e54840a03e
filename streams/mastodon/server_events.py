"""The frames of a live stream of server-sent events."""

from collections.abc import AsyncGenerator, AsyncIterator

from streams.formats.mastodon_sse import ServerEvents
from streams.live.connections import LARGEST_MESSAGE, TOO_LONG

_LONGEST_LINE = len(b"data: \r") + LARGEST_MESSAGE + 1


async def frames_of(blocks: AsyncIterator[bytes]) -> AsyncGenerator[dict[str, str] | bytes]:
    """An event that the end of the stream cuts off gives nothing, and one too large gives `TOO_LONG`."""
    events, unfinished, passing_over = ServerEvents(), bytearray(), False
    async for block in blocks:
        unfinished += block
        if b"\n" in block:
            *lines, unfinished = unfinished.split(b"\n")
            for line in lines:
                if passing_over:
                    passing_over = bool(line.strip())
                elif frame := events.take(bytes(line)):
                    yield frame
                elif len(events.data) > LARGEST_MESSAGE + 1:  # It ends in a line feed.
                    events, passing_over = ServerEvents(), True
                    yield TOO_LONG
        del unfinished[_LONGEST_LINE:]  # What is left is still too long.
