"""From Mastodon's messages to native lines. Nothing else leaves the source, so nothing private is stored."""

from typing import Any

from streams.events import encode
from streams.formats.base import Foreign
from streams.formats.mastodon import events_of
from streams.values import Malformed

UNREADABLE_LINE = b"an unreadable message from Mastodon"
"""Stands in for one, to be counted as rejected. The message itself could be private."""


def native_lines(message: Any, recipient: str | None = None) -> list[bytes]:
    try:
        return encode(events_of(message, recipient)).splitlines()
    except Foreign:
        return []
    except (Malformed, RecursionError):
        return [UNREADABLE_LINE]
