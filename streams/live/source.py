"""What a live source is."""

import threading
from collections.abc import Iterator, Mapping
from typing import Protocol

from msgspec import Struct

from graphstore.errors import LurewatchError

PATIENCE = 0.2
"""A source delivers at least this often, in seconds, even if it has nothing, and even while it reconnects."""

LARGEST_DELIVERY = 4 << 20
"""Bytes, roughly. Each delivery costs a write to disk, so a source gathers what comes within PATIENCE."""


class SourceError(LurewatchError):
    """A fault that retrying will not mend."""


class Delivery(Struct, frozen=True, kw_only=True):
    lines: list[bytes] = []
    """In any format that a recording may have, with no line breaks inside. They are stored as they are."""
    batches: list[bytes] = []
    """In place of lines: batches that enrich workers have packed."""
    origins: list[tuple[int, str]] = []
    """To name rejected lines: the index of each message's first line, and where that message is."""
    positions: dict[str, int] = {}
    """Those that have moved: where to resume once all this is safe. Keys are unique among all sources."""
    backlog: int = 0
    """Messages known to be waiting at the source. While there are some, ticks follow event time alone."""
    gap: str | None = None
    """Says what the source has lost, if it has. It is logged and counted."""


class Source(Protocol):
    name: str
    """Fit to show: it holds no secret."""

    def deliveries(self, positions: Mapping[str, int], stopping: threading.Event) -> Iterator[Delivery]:
        """Everything after `positions`, until `stopping` is set or the source ends.

        A repeat is harmless. Asking for the next delivery means that the last one is safe on disk. That can
        take a long time when the detector is behind, and the source must then hold back, or reconnect.
        """
