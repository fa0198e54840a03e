"""Whose profiles to ask for next."""

import asyncio
import re
import time
from collections import Counter, OrderedDict
from collections.abc import Callable
from itertools import islice

Wanted = Callable[[int], list[str]]
"""Names up to so many accounts, those that matter most first."""

REFRESH_AFTER = 86_400.0
MOST_REMEMBERED = 200_000

_MOST_COUNTED = 20_000
_FIRST_WANTED = 5_000  # Far more than a call takes, since the first will have been fetched already.
_DID = re.compile(r"did:[a-z]+:[\w.:%-]{0,200}[\w.-]", re.ASCII)  # One bad id would fail a whole call.


class Shortlist:
    """The detector's choice if it has a say, else the most active. Its tables are bounded."""

    def __init__(
        self, wanted: Wanted | None, *, refresh_after: float = REFRESH_AFTER, capacity: int = MOST_REMEMBERED
    ) -> None:
        self._wanted, self._refresh_after, self._capacity = wanted, refresh_after, capacity
        self._asking_for = _FIRST_WANTED
        self._activity: Counter[str] = Counter()
        self._settled_at: OrderedDict[str, float] = OrderedDict()

    def saw(self, did: str) -> None:
        if self._wanted is None and self.is_due(did):
            self._activity[did] += 1
            if len(self._activity) > _MOST_COUNTED:
                self._activity = Counter(dict(self._activity.most_common(_MOST_COUNTED // 2)))

    def leave_out(self, did: str) -> None:
        """Until the refresh age: it was just asked for, found or not, or the network has hidden it."""
        self._activity.pop(did, None)
        self._settled_at[did] = time.monotonic()
        self._settled_at.move_to_end(did)
        if len(self._settled_at) > self._capacity:
            self._settled_at.popitem(last=False)

    def is_due(self, did: str) -> bool:
        settled_at = self._settled_at.get(did)
        if settled_at is None:
            return _DID.fullmatch(did) is not None
        return time.monotonic() - settled_at >= self._refresh_after

    async def first(self, count: int) -> list[str]:
        if self._wanted is None:
            return [did for did, _ in self._activity.most_common(count)]
        # The detector answers only between ticks, and the stream must not wait for that.
        wanted = await asyncio.to_thread(self._wanted, self._asking_for)
        due = list(islice(filter(self.is_due, dict.fromkeys(wanted)), count))
        # Accounts that Bluesky has taken down never get a profile, so they gather at the top.
        if len(due) < count and len(wanted) >= self._asking_for:
            self._asking_for = min(2 * self._asking_for, self._capacity + count)
        return due
