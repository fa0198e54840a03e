"""The stream has no cursor, so what it missed is read from the REST timeline with the same content."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from typing import Any

from streams.live.retrying import Dropped

PAGE_SIZE = 40
MOST_PAGES = 200  # A token may make 300 requests in five minutes.


class Timeline:
    def __init__(self, url: str, positions: Mapping[str, int]) -> None:
        self._url, self._key = url, f"mastodon {url}"
        self.newest = positions.get(self._key)

    def advance(self, item: Any) -> dict[str, int]:
        """Returns the position, if it has moved. Mastodon's ids are numbers that grow with time."""
        number = _number_of(item)
        if number is None or number <= (self.newest or 0):
            return {}
        self.newest = number
        return {self._key: number}

    async def missed(self, get: Callable[[str], Awaitable[Any]]) -> AsyncGenerator[Any]:
        """Oldest first. Call `advance` on each. Raises `Dropped` if more was missed than can be read."""
        for _ in range(MOST_PAGES):
            after = self.newest
            page = await get(f"{self._url}limit={PAGE_SIZE}" + ("" if after is None else f"&min_id={after}"))
            if not isinstance(page, list):
                raise Dropped("its timeline is not a list")
            for item in sorted(page, key=lambda item: _number_of(item) or 0):
                yield item
            if after is None and len(page) >= PAGE_SIZE:
                raise Dropped("no earlier post marks where to start")
            # A short page need not be the last: the server filters after it has counted.
            if self.newest == after:
                return
        raise Dropped(f"more than {MOST_PAGES * PAGE_SIZE:,} were missed")


def _number_of(item: Any) -> int | None:
    digits = str(item.get("id")) if isinstance(item, dict) else ""
    return int(digits) if digits.isdecimal() and len(digits) < 20 and int(digits) < 2**63 else None
