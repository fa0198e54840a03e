"""Receives Mastodon's admin webhooks: one signed POST a connection."""

import asyncio
import hmac
import io
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPException, parse_headers

from streams.formats.mastodon import decode
from streams.live.gathering import Inbox
from streams.live.source import SourceError
from streams.mastodon.lines import UNREADABLE_LINE, native_lines
from streams.values import Malformed

LARGEST_BODY = 1 << 20

_MOST_CONNECTIONS = 128


@dataclass(frozen=True)
class WebhookDoor:
    host: str
    port: int
    secret: str = field(repr=False)


class Webhooks:
    def __init__(self, door: WebhookDoor, inbox: Inbox, patience: float) -> None:
        self._door, self._inbox, self._patience = door, inbox, patience
        self._connections = 0

    async def run(self) -> None:
        host, port = self._door.host, self._door.port
        try:
            server = await asyncio.start_server(self._serve, host, port)
        except OSError as error:
            raise SourceError(f"Cannot listen for webhooks on {host}:{port}: {error.strerror}.") from None
        try:
            await asyncio.Future()
        finally:
            server.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Whatever goes unanswered, as when the run stops, Mastodon sends again."""
        self._connections += 1
        # Before Python 3.12, a handler that ends by cancellation is logged as a crash.
        with suppress(OSError, EOFError, asyncio.CancelledError):
            crowded = self._connections > _MOST_CONNECTIONS
            status = HTTPStatus.SERVICE_UNAVAILABLE if crowded else await self._answer(reader)
            head = f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Length: 0\r\nConnection: close"
            writer.write(f"{head}\r\n\r\n".encode())
            writer.write_eof()
            # Closing on an unread body would reset the connection before the answer is read.
            async with asyncio.timeout(min(self._patience, 1.0)):
                while await reader.read(1 << 16):
                    pass
        self._connections -= 1
        writer.close()

    async def _answer(self, reader: asyncio.StreamReader) -> HTTPStatus:
        async with asyncio.timeout(self._patience):
            try:
                request_line, _, fields = (await reader.readuntil(b"\r\n\r\n")).partition(b"\r\n")
                headers = parse_headers(io.BytesIO(fields))
            except (asyncio.LimitOverrunError, HTTPException):
                return HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE
            if not request_line.startswith(b"POST "):
                return HTTPStatus.METHOD_NOT_ALLOWED
            length = str(headers.get("Content-Length", "")).strip()
            if not length.isdecimal():
                return HTTPStatus.LENGTH_REQUIRED
            if len(length) > 12 or int(length) > LARGEST_BODY:
                return HTTPStatus.REQUEST_ENTITY_TOO_LARGE
            body = await reader.readexactly(int(length))
        if not self._is_signed(body, str(headers.get("X-Hub-Signature", ""))):
            return HTTPStatus.UNAUTHORIZED
        try:
            lines = native_lines(decode(body))
        except Malformed:
            lines = [UNREADABLE_LINE]
        await self._inbox.put_safely(lines)
        return HTTPStatus.BAD_REQUEST if lines == [UNREADABLE_LINE] else HTTPStatus.OK

    def _is_signed(self, body: bytes, signature: str) -> bool:
        expected = "sha256=" + hmac.new(self._door.secret.encode(), body, "sha256").hexdigest()
        return hmac.compare_digest(expected.encode(), signature.strip().encode(errors="replace"))
