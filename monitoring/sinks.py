"""Where alerts can be sent."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct


class Notice(Struct, frozen=True):
    id: str
    """The alert's id, which is the same in every run and at every try."""
    body: bytes
    """The alert as JSON, with the fields of `export alerts`."""


class Sink(Protocol):
    name: str
    """Under this name the outbox remembers what the sink has been sent."""

    def deliver(self, notices: Sequence[Notice], *, maybe_sent: bool) -> None:
        """Return once all are accepted, within some seconds, or raise `Exception` to be called again.

        `maybe_sent` says that an earlier try, perhaps by a process that died, may have delivered some.
        """
