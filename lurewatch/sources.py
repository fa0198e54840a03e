"""Wiring: from a URL to a live source."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from streams.live.source import Source, SourceError

if TYPE_CHECKING:
    from streams.enrich import Enriched


@dataclass(frozen=True)
class Feed:
    source: Source
    on_rejected: Callable[["Enriched"], None] = lambda enriched: None


def is_kafka(url: str) -> bool:
    return urlsplit(url).scheme == "kafka"


@contextmanager
def open_feed(url: str, *, packed: bool, stop_at_end: bool) -> Iterator[Feed]:
    raise SourceError(f"{url} is not a source.")


def run_enrich_worker(url: str, stop_at_end: bool) -> None:
    raise SourceError(f"{url} is not a source.")
