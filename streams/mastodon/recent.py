"""No timeline lists edits or deletes, so after an interruption the newest posts are fetched again."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import Any
from zlib import crc32

from streams.live.retrying import FAULTS, Backoff, Dropped, Refused, Timing, describe, is_lasting
from streams.mastodon.timeline import Get, number_of

MOST_KEPT = 500  # Every frame of the log holds their ids.

_AT_ONCE = 20  # Mastodon's limit.

Deliver = Callable[[str, Any], Awaitable[None]]
"""Takes an event and its payload, as the stream would have sent them."""

log = logging.getLogger(__name__)


class RecentPosts:
    """Each id is a position of the source, so that a restart forgets none."""

    def __init__(self, origin: str, positions: Mapping[str, int], timing: Timing) -> None:
        self._origin, self._timing = origin, timing
        server = crc32(origin.encode())  # Another server would know none of these ids.
        keys = (f"{server:x}/{place}" for place in range(MOST_KEPT))
        self._ids = {key: positions.get(key, 0) for key in keys}
        self._doubted: set[int] = set()

    def keep(self, number: int) -> dict[str, int]:
        """In place of the oldest. Returns the position that has moved, as `forget` does."""
        if number in self._ids.values():
            return {}
        moved = {min(self._ids, key=self._ids.__getitem__): number}
        self._ids |= moved
        return moved

    def forget(self, number: int) -> dict[str, int]:
        moved = {key: 0 for key, kept in self._ids.items() if kept == number}
        self._ids |= moved
        self._doubted.discard(number)
        return moved

    def doubt(self) -> None:
        """Call it once the stream is open again, and before newer posts take their places."""
        self._doubted.update(filter(None, self._ids.values()))

    async def recheck(self, get: Get, deliver: Deliver) -> None:
        """For ever, beside the stream. No fault here ends the run."""
        backoff = Backoff(self._timing)

        async def paced_get(query: str) -> Any:
            await asyncio.sleep(2 * self._timing.between_requests)  # Half of a token's rate limit.
            return await get(f"{self._origin}/api/v1/statuses{query}")

        while True:
            if not (numbers := sorted(self._doubted)[-_AT_ONCE:]):
                await asyncio.sleep(self._timing.between_requests)
                continue
            self._doubted.difference_update(numbers)  # Now, so that a further interruption doubts them again.
            try:
                await _recheck(numbers, paced_get, deliver)
                backoff.reset()
            except FAULTS as fault:
                if is_lasting(fault):
                    log.warning("%s: missed edits and deletes are lost (%s).", self._origin, describe(fault))
                    self._doubted.clear()
                else:
                    self._doubted.update(numbers)
                    await asyncio.sleep(backoff.pause_after(fault))


async def _recheck(numbers: list[int], get: Get, deliver: Deliver) -> None:
    listed = await get("?" + "&".join(f"id[]={number}" for number in numbers))
    if not isinstance(listed, list):
        raise Dropped("its answer is not a list", lasting=True)
    found = {number_of(status): status for status in listed}
    for number in numbers:
        try:
            # The list also leaves out the posts of limited and muted accounts, so absence proves nothing.
            status = found.get(number) or await get(f"/{number}")
        except Refused as refusal:
            if refusal.status != 404:
                raise
            await deliver("delete", str(number))
        else:
            if isinstance(status, dict) and status.get("edited_at"):
                await deliver("status.update", status)
