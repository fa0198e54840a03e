"""Wiring: from a URL to a live source."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from lurewatch.settings import Settings
from monitoring.sinks import Sink
from streams.live.source import Source

if TYPE_CHECKING:
    from streams.enrich import Enriched


@dataclass(frozen=True)
class Feed:
    source: Source
    on_rejected: Callable[["Enriched"], None] = lambda enriched: None
    sinks: list[Sink] = field(default_factory=list)


def is_kafka(url: str) -> bool:
    return url.lower().startswith("kafka://")


def is_live(url: str) -> bool:
    return url.lower().startswith(("kafka://", "ws://", "wss://", "http://", "https://"))


@contextmanager
def open_feed(
    url: str,
    settings: Settings,
    *,
    packed: bool = False,
    stop_at_end: bool = False,
    wanted: Callable[[int], list[str]] | None = None,
) -> Iterator[Feed]:
    """`wanted` names up to so many accounts whose profiles the detector would most like to have."""
    if is_kafka(url):
        from lurewatch.kafka import open_kafka

        with open_kafka(url, settings, packed=packed, stop_at_end=stop_at_end) as feed:
            yield feed
    else:
        from lurewatch.networks import open_network

        yield Feed(open_network(url, settings, wanted))
