"""Jetstream, in both protocols, as a live source."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import aclosing
from dataclasses import dataclass

from streams.bluesky.address import JetstreamAddress
from streams.bluesky.cursor import REWIND, SECOND, Cursor
from streams.bluesky.frames import Envelope, envelope_of
from streams.bluesky.profiles import fetch_profiles
from streams.bluesky.shortlist import Shortlist, Wanted
from streams.live.connections import TOO_LONG, messages_of, open_socket
from streams.live.gathering import Inbox, gather
from streams.live.retrying import Dropped, Reconnector, Refused, Timing, TooLarge
from streams.live.source import Delivery

_V2_SUBPROTOCOL = "xrpc.v1.json"
_SAME_MOMENT = 60 * SECOND


@dataclass
class Jetstream:
    name: str
    address: JetstreamAddress
    profiles_url: str | None
    wanted: Wanted | None
    timing: Timing

    def deliveries(self, positions: Mapping[str, int], stopping: threading.Event) -> Iterator[Delivery]:
        cursor = Cursor(self.address, positions)
        inbox, shortlist = Inbox(cursor.backlog), Shortlist(self.wanted)
        jobs = [_Subscription(self, cursor, inbox, shortlist).run()]
        if self.profiles_url:
            jobs.append(fetch_profiles(self.profiles_url, shortlist, cursor, inbox, self.timing))
        yield from gather(inbox, jobs, stopping)


class _Subscription:
    def __init__(self, source: Jetstream, cursor: Cursor, inbox: Inbox, shortlist: Shortlist) -> None:
        self._source, self._cursor, self._inbox, self._shortlist = source, cursor, inbox, shortlist
        self._reconnector = Reconnector(source.name, source.timing)
        self._awaiting_first_event = True
        self._in_gap = False

    async def run(self) -> None:
        await self._reconnector.keep(self._session)

    async def _session(self) -> None:
        address, timing, cursor = self._source.address, self._source.timing, self._cursor.parameter
        subprotocol = _V2_SUBPROTOCOL if address.is_v2 else None
        self._awaiting_first_event = True
        try:
            async with (
                open_socket(address.url(cursor), timing, subprotocol=subprotocol) as socket,
                aclosing(messages_of(socket, timing.idle)) as frames,
            ):
                self._reconnector.connected()
                async for frame in frames:
                    await self._take(frame)
        except TooLarge as fault:
            self._report_gap(f"is read on from a little later, since {fault}")
            self._cursor.leap()
            raise
        except Refused as refusal:
            if cursor is None or b"CursorTooOld" not in refusal.body:
                raise
            self._give_up_cursor()
            raise Dropped("the cursor is too old") from None

    async def _take(self, frame: bytes) -> None:
        if frame is TOO_LONG:
            await self._inbox.put([frame])
            return
        envelope = envelope_of(frame)
        if envelope.schema == "error":
            self._note_error(envelope.error)
            raise Dropped(f"it sent the error {envelope.error[:80]!r}")
        if envelope.name == "OutdatedCursor":
            self._report_gap("no longer has the events after our cursor (OutdatedCursor)")
            return
        if envelope.time_us:
            self._note_event(envelope)
        # In JSON a line break is only white space. Garbage goes on too, to be counted as rejected.
        line = frame.strip().replace(b"\n", b" ").replace(b"\r", b" ")
        await self._inbox.put([line], self._cursor.positions if envelope.time_us else None)

    def _note_error(self, error: str) -> None:
        if error == "CursorTooOld":
            self._give_up_cursor()
        elif error == "ConsumerTooSlow":
            self._inbox.report_gap(
                f"{self._source.name} hung up as we fell behind (ConsumerTooSlow). Resuming from the cursor."
            )

    def _note_event(self, event: Envelope) -> None:
        if self._awaiting_first_event and self._cursor.time_us and not self._in_gap:
            self._check_resumed(event)
        self._awaiting_first_event = self._in_gap = False
        self._cursor.advance(event.time_us, event.seq if self._source.address.is_v2 else 0)
        if event.account and not event.account.active:
            self._shortlist.leave_out(event.did)
        elif self._source.profiles_url:
            self._shortlist.saw(event.did)

    def _check_resumed(self, first: Envelope) -> None:
        """Either cursor asks for the last event again, so a first event from another time betrays a jump."""
        jump = first.time_us - self._cursor.time_us
        if self._cursor.seq and abs(jump) > _SAME_MOMENT:
            self._cursor.fall_back()
            raise Dropped("its sequence numbers have changed")
        if jump > REWIND:
            self._report_gap(f"resumed {jump / SECOND:,.0f} s after our cursor; events in between are lost")

    def _give_up_cursor(self) -> None:
        self._report_gap("no longer has the events after our cursor (CursorTooOld)")
        self._cursor.fall_back()

    def _report_gap(self, what_it_did: str) -> None:
        if not self._in_gap:  # One loss can show in several ways before events flow again.
            self._inbox.report_gap(f"{self._source.name} {what_it_did}.")
        self._in_gap = True
