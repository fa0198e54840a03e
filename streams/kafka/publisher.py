"""Recordings and live sources, sent to the events topic as batches of native lines."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from graphstore.batch import UNDATED, Kind, TickRole
from graphstore.table import NEVER
from streams.chunks import Chunk
from streams.enrich import enrich
from streams.events import RoleName, Tick, encode
from streams.kafka.dead_letters import LONGEST
from streams.kafka.parcels import marked_simulated
from streams.kafka.sender import Oversized, Sender
from streams.live.frames import guess_format
from streams.live.source import Source
from streams.parsing import parse
from streams.reading.lines import FAULT
from streams.sequencer import LEAP, Sequencer, Step

MESSAGE_BYTES = 256 << 10
"""Well under a broker's default limit of 1 MB, even if the lines do not compress."""

_PACE_SECONDS = 0.1  # A paced feed sends together what falls due within this time.

log = logging.getLogger(__name__)


@dataclass
class Sent:
    events: int = 0
    malformed: int = 0
    messages: int = 0


class Publisher:
    """Batches go to the partitions in turn: the graph does not depend on how they interleave."""

    def __init__(self, sender: Sender, partitions: int, stopping: threading.Event) -> None:
        self._sender, self._partitions, self._stopping = sender, partitions, stopping
        self.sent = Sent()
        self._to_mark = 0  # Messages that must still say that the events are simulated.
        self._ticking = self._exact = False
        self._clock, self._due = NEVER, 0.0

    def send_recordings(self, chunks: Iterable[Chunk], speed: float | None = None) -> None:
        """On one partition, with a tick wherever a replay would have one."""
        sequencer = Sequencer(NEVER, marked=False)
        waiting: list[bytes] = []  # A line for each row that the sequencer holds.
        for chunk in chunks:
            if chunk.marks_simulated:
                self._to_mark = self._partitions
            enriched = enrich(chunk)
            waiting += _native_rows(chunk)
            for step in sequencer.feed(enriched):
                self._send_step(step, waiting, speed)
            if self._stopping.is_set():
                break
        else:
            for step in sequencer.finish():
                self._send_step(step, waiting, speed)
        if self._ticking:  # Stopped early. Left so, the watcher would wait for this feed's ticks for ever.
            self._send([_tick(self._clock, "last")])
        self._sender.confirm()

    def send_live(self, source: Source) -> None:
        """It adds no ticks, since the watcher has its own."""
        for delivery in source.deliveries({}, self._stopping):
            if delivery.gap:
                log.warning("%s", delivery.gap)
            if delivery.lines:
                chunk = Chunk(source.name, source.name, delivery.lines, guess_format(delivery.lines))
                parsed = parse(chunk)
                self.sent.events += len(parsed.events)
                self.sent.malformed += len(parsed.rejected)
                self._send(_native_rows(chunk))
                try:
                    self._sender.confirm()
                except Oversized as error:  # A live source cannot be sent again, so the rest must go on.
                    log.warning("%s", error)

    def _send_step(self, step: Step, waiting: list[bytes], speed: float | None) -> None:
        if self._stopping.is_set():
            return
        rows, lines = step.batch.events, waiting[: len(step.batch)]
        del waiting[: len(rows)]
        kinds, ordered = rows["kind"], self._partitions == 1
        # A plain tick moves the clock, so it stays. The others are replaced by this step's own.
        plain = ordered & (rows["record"] == TickRole.PLAIN)
        for row in np.flatnonzero((kinds == Kind.TICK) & ~plain).tolist():
            lines[row] = b""
        if self._exact and not any(lines):
            return
        opening = [_tick(step.clock, "sent")] if ordered and not self._ticking else []
        for start, stop in self._paced(step, speed) if speed else [(0, len(rows))]:
            self._send(opening + lines[start:stop])
            opening, self._ticking = [], ordered
            self.sent.events += int((kinds[start:stop] < Kind.TICK).sum())
            self.sent.malformed += int((kinds[start:stop] == Kind.REJECTED).sum())
        if ordered and step.tick and not self._stopping.is_set():
            self._send([_tick(step.clock, "last" if step.last else "sent")])
            self._ticking = not step.last
        self._clock, self._exact = step.clock, step.last

    def _paced(self, step: Step, speed: float) -> Iterator[tuple[int, int]]:
        """Runs of rows, each once its time has come."""
        rows = step.batch.events
        dated = (rows["at"] != UNDATED) & (rows["kind"] != Kind.DELETE)
        times = np.where(dated, np.minimum(rows["at"], step.clock), UNDATED)
        clocks = np.maximum.accumulate(np.concatenate([[max(self._clock, UNDATED)], times]))
        gaps = np.diff(clocks)
        # A leap, as from a first date of 1970, is not worth sitting through.
        dues = (self._due or time.monotonic()) + np.cumsum(np.where(gaps <= LEAP, gaps, 0)) / speed
        start = 0
        while start < len(rows):
            if self._stopping.wait(min(dues[start] - time.monotonic(), threading.TIMEOUT_MAX)):
                return
            stop = int(np.searchsorted(dues, time.monotonic() + _PACE_SECONDS, "right"))
            yield start, stop
            start, self._due = stop, float(dues[stop - 1])

    def _send(self, lines: list[bytes]) -> None:
        for message in _messages(lines):
            if self._to_mark and message.startswith(b'{"type":'):
                message, self._to_mark = marked_simulated(message), self._to_mark - 1
            self._sender.send(message, partition=self.sent.messages % self._partitions)
            self.sent.messages += 1


def _tick(clock: float, role: RoleName) -> bytes:
    return encode([Tick(0.0 if clock == NEVER else clock, role)]).rstrip()


def _native_rows(chunk: Chunk) -> list[bytes]:
    """A line for each row of the chunk's batch: native, malformed as it came, or empty if it is of no use."""
    parsed = parse(chunk)
    native = encode(parsed.events).split(b"\n")[:-1]
    if not (parsed.skipped or parsed.rejected):
        return native
    rows = [*zip(parsed.lines, native, strict=True), *((line, b"") for line in parsed.skipped)]
    for bad in parsed.rejected:
        rows.append((bad.line, chunk.lines[bad.line - chunk.first_line].removeprefix(FAULT)[:LONGEST]))
    return [line for _, line in sorted(rows, key=lambda row: row[0])]


def _messages(lines: list[bytes]) -> Iterator[bytes]:
    """A line is never split, so one that is longer than MESSAGE_BYTES makes a longer message."""
    text, start = b"\n".join([*filter(None, lines), b""]), 0
    while start < len(text):
        stop = text.rfind(b"\n", start, start + MESSAGE_BYTES) + 1 or text.index(b"\n", start) + 1
        yield text[start:stop]
        start = stop
