"""From a live source into the log, with a tick every two seconds."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from streams.events import Tick, encode
from streams.live.log import Log
from streams.live.recorder import append_lines
from streams.live.source import PATIENCE, Delivery, Source
from streams.sequencer import FEED_PATIENCE

TICK_SECONDS = 2.0
MOST_UNREAD_BYTES = 256 << 20
"""With this much of the log unread, the source is held back."""

_KEEPING_UP = 16  # Unread frames.

log = logging.getLogger(__name__)


class Intake:
    """It runs in a thread of its own, so a slow tick never keeps a socket waiting."""

    def __init__(self, source: Source, frames: Log, recording: BinaryIO | None = None) -> None:
        self._source, self._frames, self._recording = source, frames, recording
        self.stopping = threading.Event()
        self._failure: Exception | None = None
        self.backlog = self.gaps = 0

    @property
    def unread_bytes(self) -> int:
        return self._frames.unread_bytes

    @property
    def behind(self) -> bool:
        return self._frames.unread_frames > _KEEPING_UP

    @contextmanager
    def running(self) -> Iterator[None]:
        """The log is closed when the source ends. If the source failed, that is raised on leaving."""
        thread = threading.Thread(target=self._run, name="intake", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self.stopping.set()
            thread.join(20 * PATIENCE)
        if self._failure:
            raise self._failure

    def _run(self) -> None:
        try:
            self._copy()
        except Exception as error:
            self._failure = error
        finally:
            self._frames.close()

    def _copy(self) -> None:
        frames = self._frames
        # An earlier run may have died with events that no tick followed.
        tick_due = time.monotonic() + TICK_SECONDS if frames.last else math.inf
        # One more tick, for a feed that brings its own and has died without its last.
        reminder_due = math.inf
        for delivery in self._source.deliveries(frames.positions, self.stopping):
            self.backlog = delivery.backlog
            if delivery.gap:
                log.warning("%s", delivery.gap)
                self.gaps += 1
            if delivery.lines or delivery.batches or delivery.positions:
                self._append(delivery)
            if delivery.lines or delivery.batches:
                tick_due = min(tick_due, time.monotonic() + TICK_SECONDS - PATIENCE)
            # Behind, frequent ticks would only slow the catching up. Event time still brings its own.
            if time.monotonic() >= min(tick_due, reminder_due) and not (self.backlog or self.behind):
                self._tick()
                reminder_due = time.monotonic() + FEED_PATIENCE + 1 if tick_due < math.inf else math.inf
                tick_due = math.inf
            while frames.unread_bytes > MOST_UNREAD_BYTES and not self.stopping.wait(PATIENCE):
                pass
        if self.stopping.is_set() and tick_due < math.inf and not self.backlog:
            self._tick()

    def _tick(self) -> None:
        self._append(Delivery(lines=encode([Tick(time.time(), role="live")]).splitlines()))

    def _append(self, delivery: Delivery) -> None:
        if self._recording and delivery.lines:
            append_lines(self._recording, delivery.lines)
        self._frames.append(self._source.name, time.time(), delivery)
