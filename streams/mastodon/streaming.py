"""One stream of the streaming API, kept open, by WebSocket or server-sent events."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from functools import partial
from typing import Any

from streams.formats.mastodon import decode, payload_of
from streams.live.connections import TOO_LONG, http_client, messages_of, open_response, open_socket
from streams.live.gathering import Inbox
from streams.live.retrying import (
    FAULTS,
    Dropped,
    Reconnector,
    Refused,
    Timing,
    TooLarge,
    describe,
    is_lasting,
)
from streams.live.source import SourceError
from streams.mastodon.address import MastodonAddress
from streams.mastodon.api import Api
from streams.mastodon.lines import UNREADABLE_LINE, native_lines
from streams.mastodon.recent import MOST_KEPT, RecentPosts
from streams.mastodon.server_events import frames_of
from streams.mastodon.timeline import Timeline, number_of
from streams.values import Malformed

CATCH_UP_TRIES = 8
"""Connections in a row whose catching up may fail before what they missed is given up."""

log = logging.getLogger(__name__)


class Stream:
    def __init__(
        self, address: MastodonAddress, token: str | None, positions: Mapping[str, int], timing: Timing
    ) -> None:
        self._address, self._token, self._timing = address, token, timing
        self._timelines = {event: Timeline(url, positions) for event, url in address.timelines().items()}
        self._reconnector = Reconnector(address.origin, timing)
        self._recent = RecentPosts(address.origin, positions, timing)
        self._recipient: str | None = None
        self._failed_catch_ups = 0

    async def run(self, inbox: Inbox) -> None:
        async with http_client(self._timing) as client:
            api = Api(client, self._address, self._token)
            await asyncio.gather(
                self._reconnector.keep(lambda: self._session(api, inbox)),
                self._recent.recheck(api.get, partial(self._deliver, inbox=inbox)),
            )

    async def _session(self, api: Api, inbox: Inbox) -> None:
        interrupted = self._reconnector.has_connected
        try:
            url = await api.stream_url()
            if self._address.has_notifications and self._recipient is None:
                self._recipient = await api.own_account()
            async with self._open(url, api) as frames, aclosing(frames):
                self._reconnector.connected()
                # Only now that the stream is open, so that nothing falls between the two.
                self._recent.doubt()
                for event, timeline in self._timelines.items():
                    if interrupted or timeline.newest is not None:
                        await self._catch_up(event, timeline, api, inbox)
                self._failed_catch_ups = 0
                await self._read(frames, inbox)
        except Refused as refusal:
            if refusal.status not in (401, 403):
                raise
            problem = "refused the token" if self._token else "needs a token"
            raise SourceError(
                f"{self._address.origin} {problem} (HTTP {refusal.status}). "
                "Set LUREWATCH_MASTODON_TOKEN to a user's token with the scope `read`."
            ) from None

    @asynccontextmanager
    async def _open(self, url: str, api: Api) -> AsyncIterator[AsyncGenerator[Any]]:
        if url.startswith("ws"):
            # Pings find a dead peer. Messages may be rare, so their absence is borne for longer.
            async with open_socket(url, self._timing, api.authorization) as socket:
                yield messages_of(socket, self._timing.quiet)
        else:
            headers = {**api.authorization, "Accept": "text/event-stream"}
            async with open_response(api.client, url, headers) as response:
                yield frames_of(response.aiter_bytes())  # Heartbeats keep the client's timeout at bay.

    async def _catch_up(self, event: str, timeline: Timeline, api: Api, inbox: Inbox) -> None:
        if event == "update" and not self._failed_catch_ups:
            # Not counted as a gap: that raises a critical alert, and nobody could mend this one.
            log.warning(
                "%s: edits and deletes made while the stream was closed are lost,"
                " except those of the newest %d posts.",
                self._address.origin,
                MOST_KEPT,
            )
        try:
            if await timeline.has_overflowed(api.get):
                inbox.report_gap(
                    f"{self._address.origin}: its feed no longer holds all that the stream missed."
                )
            async with aclosing(timeline.missed(api.get)) as items:
                async for item in items:
                    await self._deliver(event, item, inbox)
        except FAULTS as fault:
            self._failed_catch_ups += 1
            if not is_lasting(fault) and self._failed_catch_ups < CATCH_UP_TRIES:
                raise  # To read the stream would move the position past what can still be had.
            inbox.report_gap(
                f"{self._address.origin}: not all that the stream missed could be read ({describe(fault)})."
            )

    async def _read(self, frames: AsyncGenerator[Any], inbox: Inbox) -> None:
        try:
            async for frame in frames:
                await (inbox.put([frame]) if frame is TOO_LONG else self._take(frame, inbox))
        except TooLarge as fault:
            inbox.report_gap(f"{self._address.origin}: {fault}, which is lost.")
            raise

    async def _take(self, message: bytes | dict[str, str], inbox: Inbox) -> None:
        try:
            frame = decode(message) if isinstance(message, bytes) else message
            if not isinstance(frame, dict):
                raise Malformed("not a JSON object")
            payload = payload_of(frame)
        except Malformed:
            await inbox.put([UNREADABLE_LINE])
            return
        if "error" in frame:  # How a WebSocket turns down a subscription.
            status = frame.get("status")
            raise Refused(status) if isinstance(status, int) else Dropped("it sent an error")
        await self._deliver(str(frame.get("event")), payload, inbox)

    async def _deliver(self, event: str, payload: Any, inbox: Inbox) -> None:
        lines = native_lines({"event": event, "payload": payload}, self._recipient)
        timeline, number = self._timelines.get(event), number_of(payload)
        moved = timeline.advance(payload) if timeline else {}
        if number and event == "update" and lines:
            moved |= self._recent.keep(number)
        elif number and event == "delete":
            moved |= self._recent.forget(number)
        await inbox.put(lines, moved)
