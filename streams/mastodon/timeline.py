"""The stream has no cursor, so what it missed is read from the REST timeline with the same content."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from typing import Any

from streams.live.retrying import Dropped

PAGE_SIZE = 40
MOST_PAGES = 200  # A token may make 300 requests in five minutes.

_FEEDS = ("/timelines/home", "/timelines/list/")

Get = Callable[[str], Awaitable[Any]]


class Timeline:
    def __init__(self, url: str, positions: Mapping[str, int]) -> None:
        self._url, self._key = url, f"mastodon {url}"
        # A feed is not a query: it holds the newest 800 ids, and is filtered after a page is counted.
        self._is_feed = any(path in url for path in _FEEDS)
        self.newest = positions.get(self._key)

    def advance(self, item: Any) -> dict[str, int]:
        """Returns the position, if it has moved. Mastodon's ids are numbers that grow with time."""
        number = number_of(item)
        if number is None or number <= (self.newest or 0):
            return {}
        self.newest = number
        return {self._key: number}

    async def has_overflowed(self, get: Get) -> bool:
        """Whether newer posts have pushed out all that we have seen, and so perhaps some that we have not."""
        if not self._is_feed or self.newest is None:
            return False
        return not await self._page(get, f"&max_id={self.newest + 1}")

    async def missed(self, get: Get) -> AsyncGenerator[Any]:
        """Oldest first. Call `advance` on each. Raises `Dropped` if more was missed than can be read."""
        for _ in range(MOST_PAGES):
            after = self.newest
            page = await self._page(get, "" if after is None else f"&min_id={after}")
            for item in sorted(page, key=lambda item: number_of(item) or 0):
                yield item
            if after is None and len(page) >= PAGE_SIZE:
                raise Dropped("no earlier post marks where to start", lasting=True)
            # A busy server has a few new posts for every request, so an empty page may never come.
            if self.newest == after or (len(page) < PAGE_SIZE // 2 and not self._is_feed):
                return
        raise Dropped(f"more than {MOST_PAGES * PAGE_SIZE:,} were missed", lasting=True)

    async def _page(self, get: Get, bound: str) -> list[Any]:
        page = await get(f"{self._url}limit={PAGE_SIZE}{bound}")
        if not isinstance(page, list):
            raise Dropped("its timeline is not a list", lasting=True)
        return page


def number_of(item: Any) -> int | None:
    """Of a status, a notification, or the bare id in a delete."""
    digits = str(item.get("id") if isinstance(item, dict) else item)
    return int(digits) if digits.isdecimal() and len(digits) < 20 and int(digits) < 2**63 else None
