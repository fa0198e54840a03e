"""WebSockets and HTTP requests that follow no redirect, bound what they read, and raise `Refused`."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager

import httpx
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.frames import CloseCode
from websockets.typing import Subprotocol

from monitoring.pauses import asked_pause
from streams.live.retrying import Refused, Timing, TooLarge
from streams.reading.lines import FAULT

LARGEST_MESSAGE = 4 << 20
TOO_LONG = FAULT + f"longer than {LARGEST_MESSAGE >> 20} MB".encode()
"""Stands in for a larger message, to be counted as rejected."""

_AGENT = "lurewatch"
_MOST_HELD = 16 << 20  # Of an answer, and of a WebSocket message, which is read whole before it is rejected.

_socket_log = logging.getLogger(f"{__name__}.socket")
_socket_log.setLevel(logging.CRITICAL)  # Its debug lines would show tokens and private posts.


class _DirectConnect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        return exc  # A redirect could lead a token anywhere.


@asynccontextmanager
async def open_socket(
    url: str, timing: Timing, headers: Mapping[str, str] | None = None, subprotocol: str | None = None
) -> AsyncIterator[ClientConnection]:
    try:
        socket = await _DirectConnect(
            url,
            additional_headers=headers,
            user_agent_header=_AGENT,
            subprotocols=[Subprotocol(subprotocol)] if subprotocol else None,
            open_timeout=timing.idle,
            ping_interval=timing.ping_every,
            ping_timeout=timing.idle,
            close_timeout=0.2,  # Nothing of ours is in flight, so a dead peer is not worth waiting for.
            max_size=_MOST_HELD,
            logger=_socket_log,
        )
    except InvalidStatus as error:
        answer = error.response
        named = {name.lower(): value for name, value in answer.headers.raw_items()}
        raise _refusal(answer.status_code, named, bytes(answer.body or b"")) from None
    try:
        yield socket
    finally:
        await socket.close()


async def messages_of(socket: ClientConnection, patience: float) -> AsyncGenerator[bytes]:
    while True:
        try:
            async with asyncio.timeout(patience):
                message = await socket.recv(decode=False)
        except ConnectionClosedError as error:
            if error.sent and error.sent.code == CloseCode.MESSAGE_TOO_BIG:
                raise TooLarge("a message", _MOST_HELD) from None
            raise
        yield message if len(message) <= LARGEST_MESSAGE else TOO_LONG


def http_client(timing: Timing) -> httpx.AsyncClient:
    return httpx.AsyncClient(headers={"User-Agent": _AGENT}, timeout=timing.idle, follow_redirects=False)


@asynccontextmanager
async def open_response(
    client: httpx.AsyncClient, url: str, headers: Mapping[str, str] | None = None
) -> AsyncIterator[httpx.Response]:
    async with client.stream("GET", url, headers=headers) as response:
        if response.status_code != httpx.codes.OK:
            raise _refusal(response.status_code, response.headers)
        yield response


async def fetch(client: httpx.AsyncClient, url: str, headers: Mapping[str, str] | None = None) -> bytes:
    body = bytearray()
    async with open_response(client, url, headers) as response:
        async for block in response.aiter_bytes():
            body += block
            if len(body) > _MOST_HELD:
                raise TooLarge("an answer", _MOST_HELD)
    return bytes(body)


def _refusal(status: int, headers: Mapping[str, str], body: bytes = b"") -> Refused:
    return Refused(status, body, asked_pause(status, headers, time.time()))
