"""When to try a server again, and when to give up."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import httpx
import msgspec
from websockets.exceptions import WebSocketException

from streams.live.source import SourceError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    first_pause: float = 1.0
    longest_pause: float = 60.0
    healthy_after: float = 30.0  # A connection that lasted so long resets the pauses.
    ping_every: float = 20.0
    idle: float = 60.0  # For an answer, or for anything on a stream that is never quiet.
    quiet: float = 600.0  # For a message on a stream that may have nothing to say.
    between_requests: float = 1.0


class Dropped(Exception):
    """The connection is of no more use, but another may be."""

    def __init__(self, reason: str, *, lasting: bool = False) -> None:
        super().__init__(reason)
        self.lasting = lasting


class TooLarge(Dropped):
    """More than can be held. Asking for the same again would bring the same."""

    def __init__(self, what: str, limit: int) -> None:
        super().__init__(f"it sent {what} of over {limit >> 20} MB", lasting=True)


class Refused(Dropped):
    """An HTTP status other than the one hoped for."""

    def __init__(self, status: int, body: bytes = b"", asked_pause: float = 0.0) -> None:
        super().__init__(f"it answered HTTP {status}", lasting=status < 500 and status not in (408, 429))
        self.status, self.body, self.asked_pause = status, body, asked_pause


FAULTS: tuple[type[Exception], ...] = (Dropped, OSError, EOFError, WebSocketException, httpx.HTTPError)
UNREADABLE: tuple[type[Exception], ...] = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def is_lasting(fault: Exception) -> bool:
    return isinstance(fault, Dropped) and fault.lasting


def describe(fault: Exception) -> str:
    silent = isinstance(fault, TimeoutError | httpx.TimeoutException)
    return "it has gone silent" if silent else str(fault) or type(fault).__name__


class Backoff:
    def __init__(self, timing: Timing) -> None:
        self._timing, self._ceiling = timing, timing.first_pause

    def reset(self) -> None:
        self._ceiling = self._timing.first_pause

    def pause_after(self, fault: Exception) -> float:
        """Jitter keeps a server's clients from all coming back at once."""
        pause = random.uniform(self._ceiling / 2, self._ceiling)
        self._ceiling = min(2 * self._ceiling, self._timing.longest_pause)
        return max(pause, fault.asked_pause) if isinstance(fault, Refused) else pause


class Reconnector:
    def __init__(self, name: str, timing: Timing) -> None:
        self._name, self._timing = name, timing
        self._connected_at: float | None = None
        self.has_connected = False

    def connected(self) -> None:
        self._connected_at, self.has_connected = time.monotonic(), True

    async def keep(self, session: Callable[[], Awaitable[None]]) -> None:
        """Run `session` again whenever it ends. It calls `connected` once the server has accepted it."""
        backoff = Backoff(self._timing)
        while True:
            self._connected_at = None
            try:
                await session()
                raise Dropped("it closed the connection")
            except FAULTS as fault:
                # A URL that never worked is wrong. One that did is more likely in the middle of an upgrade.
                if is_lasting(fault) and not self.has_connected:
                    raise SourceError(f"Cannot read {self._name}: {fault}. Check the URL.") from None
                if self._was_healthy():
                    backoff.reset()
                pause = backoff.pause_after(fault)
                log.warning("%s: %s. Trying again in %.1f s.", self._name, describe(fault), pause)
            await asyncio.sleep(pause)

    def _was_healthy(self) -> bool:
        since = self._connected_at
        return since is not None and time.monotonic() - since >= self._timing.healthy_after
