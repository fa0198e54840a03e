"""A thread for each destination. It retries with back-off, and sends only while it holds a file lock."""

import fcntl
import logging
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import IO, Protocol, Self

from monitoring.database import Database
from monitoring.errors import MonitoringError
from monitoring.sinks import DeliveryError, SinkReading

log = logging.getLogger(__name__)


class Errand(Protocol):
    """What there is to do for one destination."""

    kind: str
    name: str
    """It goes into logs, so it holds no secret."""
    sent: int
    abandoned: int

    def pending(self) -> int: ...

    def step(self) -> bool:
        """Send something and return True, return False if there is nothing, or raise."""


@dataclass(frozen=True)
class Pace:
    """In seconds."""

    poll: float = 1.0  # Another process's alerts and verdicts wake nobody here.
    first_retry: float = 0.5
    longest_retry: float = 60.0
    drain: float = 30.0
    drain_without_progress: float = 5.0

    def retry(self, failures: int) -> float:
        """
        >>> [Pace().retry(failures) for failures in (1, 2, 3, 10_000)]
        [0.5, 1.0, 2.0, 60.0]
        """
        return min(self.first_retry * 2.0 ** min(failures - 1, 30), self.longest_retry)


class Notifiers:
    """Runs the errands from entry to exit. The exit first waits a bounded time for what is pending."""

    def __init__(self, database: Database, errands: Sequence[Errand], pace: Pace | None = None) -> None:
        self._pace = pace or Pace()
        self._runners = [_Runner(errand, _lock_path(database, errand), self._pace) for errand in errands]

    def __enter__(self) -> Self:
        for runner in self._runners:
            runner.start()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._drain()
        finally:
            for runner in self._runners:
                runner.stop()
        for runner in self._runners:
            runner.join(self._pace.first_retry)
            if runner.unfinished:
                _report_unsent(runner.errand)

    def wake(self) -> None:
        """Say that there may be something new. It never waits, and cuts no back-off short."""
        for runner in self._runners:
            runner.wake()

    def readings(self) -> dict[str, SinkReading]:
        """By kind of sink. The members of a cluster are added up."""
        readings: dict[str, SinkReading] = {}
        for runner in self._runners:
            errand = runner.errand
            others = readings.get(errand.kind, SinkReading(0, 0, 0))
            readings[errand.kind] = SinkReading(
                pending=others.pending + errand.pending(),
                sent=others.sent + errand.sent,
                failures=others.failures + runner.failures,
                abandoned=others.abandoned + errand.abandoned,
            )
        return readings

    def _drain(self) -> None:
        began = time.monotonic()
        for runner in self._runners:
            runner.finish()
        for runner in self._runners:
            while runner.is_alive():
                stalled_at = max(began, runner.progressed_at) + self._pace.drain_without_progress
                left = min(stalled_at, began + self._pace.drain) - time.monotonic()
                if left <= 0:
                    break
                runner.join(left)


class _Runner(threading.Thread):
    def __init__(self, errand: Errand, lock_path: Path | None, pace: Pace) -> None:
        # A daemon, so that a receiver which never answers cannot keep the process alive.
        super().__init__(name=f"notify-{errand.kind}", daemon=True)
        self.errand = errand
        self.failures = 0
        self.progressed_at = 0.0
        self.unfinished = True
        self._lock_path = lock_path
        self._pace = pace
        self._failures_in_a_row = 0
        self._woken = threading.Event()
        self._finishing = threading.Event()
        self._stopping = threading.Event()

    def wake(self) -> None:
        self._woken.set()

    def finish(self) -> None:
        """End once there is nothing to send."""
        self._finishing.set()
        self.wake()

    def stop(self) -> None:
        """End after the try that is under way."""
        self._stopping.set()
        self.finish()

    def run(self) -> None:
        with ExitStack() as stack:
            lock: IO[bytes] | None = None
            while not self._stopping.is_set():
                self._woken.clear()
                last_look = self._finishing.is_set()
                try:
                    if self._lock_path and lock is None:
                        lock = stack.enter_context(self._lock_path.open("ab"))
                    busy = (lock is None or _acquire(lock)) and self._step()
                except Exception as error:  # Whatever a sink raises, the thread must outlive it.
                    self._back_off(error)
                    continue
                if busy:
                    continue
                if last_look:
                    self.unfinished = False
                    return
                self._woken.wait(self._pace.poll)

    def _step(self) -> bool:
        abandoned = self.errand.abandoned
        busy = self.errand.step()
        if busy:
            self.progressed_at = time.monotonic()
            if self._failures_in_a_row and self.errand.abandoned == abandoned:
                log.warning("Sending to %s works again.", self.errand.name)
        self._failures_in_a_row = 0
        return busy

    def _back_off(self, error: Exception) -> None:
        if self._stopping.is_set():
            return
        self.failures += 1
        self._failures_in_a_row += 1
        if self._failures_in_a_row.bit_count() == 1:  # Ever more rarely, in a long outage.
            reason = str(error).rstrip(".") or type(error).__name__
            log.warning("Cannot send to %s, and will try again: %s.", self.errand.name, reason)
        asked = error.retry_after if isinstance(error, DeliveryError) else 0.0
        # An exit cuts our own back-off short, but not the wait that the receiver asked for.
        self._stopping.wait(max(asked, self._pace.first_retry))
        self._finishing.wait(self._pace.retry(self._failures_in_a_row) - max(asked, self._pace.first_retry))


def _lock_path(database: Database, errand: Errand) -> Path | None:
    """One for each destination, so that `serve` can send to one that the pipeline beside it lacks."""
    ((file,),) = database.read("SELECT file FROM pragma_database_list WHERE name = 'main'")
    digest = blake2b(errand.name.encode(), digest_size=4).hexdigest()
    return Path(file).with_name(f"{errand.kind}-{digest}.lock") if file else None


def _acquire(lock: IO[bytes]) -> bool:
    """The holder gets it again at once. The system frees it when the file closes or the process dies."""
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _report_unsent(errand: Errand) -> None:
    with suppress(MonitoringError):  # A database that fails has its own error on the way out.
        if pending := errand.pending():
            log.warning(
                "Stopped with %d still to send to %s. A kept state holds them for the next run.",
                pending,
                errand.name,
            )
