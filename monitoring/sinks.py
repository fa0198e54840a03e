"""Where alerts can be sent."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from monitoring.errors import MonitoringError


class Notice(Struct, frozen=True):
    id: str
    """The alert's id, which is the same in every run and at every try."""
    body: bytes
    """The alert as JSON, with the fields of `export alerts`."""


class DeliveryError(MonitoringError):
    """A try failed. The next one waits at least `retry_after` seconds."""

    def __init__(self, message: str, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class UnwantedError(DeliveryError):
    """The receiver objects to these notices. After a few tries they are passed over."""


class SinkReading(Struct, frozen=True):
    """The counts are this process's own."""

    pending: int
    sent: int
    failures: int
    """Tries that failed."""
    abandoned: int = 0
    """Alerts passed over because the receiver kept refusing them."""


class Sink(Protocol):
    name: str
    """Under this name the outbox remembers what the sink has been sent."""

    def deliver(self, notices: Sequence[Notice], *, maybe_sent: bool) -> None:
        """Return once all are accepted, within some seconds, or raise `Exception` to be called again.

        `maybe_sent` says that an earlier try, perhaps by a process that died, may have delivered some.
        """
