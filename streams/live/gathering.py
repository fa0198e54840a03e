"""Many small messages from network tasks, gathered into a delivery every PATIENCE."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from typing import Any

from streams.live.source import LARGEST_DELIVERY, PATIENCE, Delivery

Job = Coroutine[Any, Any, None]


class Inbox:
    """The next delivery, as it fills. `backlog` is asked once for each."""

    def __init__(self, backlog: Callable[[], int] = lambda: 0) -> None:
        self._backlog = backlog
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._lines: list[bytes] = []
        self._positions: dict[str, int] = {}
        self._gaps: list[str] = []
        self._size = 0
        self.full, self._safe = asyncio.Event(), asyncio.Event()

    async def put(self, lines: Sequence[bytes], positions: Mapping[str, int] | None = None) -> None:
        """Lines and their positions travel together, so a position never passes what is on disk."""
        self._lines += lines
        self._positions.update(positions or {})
        self._size += sum(map(len, lines)) + len(lines)
        if self._size >= LARGEST_DELIVERY:
            self.full.set()
            await self._safe.wait()

    async def put_safely(self, lines: Sequence[bytes]) -> None:
        """Returns once the lines are on disk."""
        safe = self._safe
        await self.put(lines)
        await safe.wait()

    def report_gap(self, loss: str) -> None:
        self._gaps.append(loss)

    def take(self) -> tuple[Delivery, asyncio.Event]:
        """The event is to be set once the delivery is safe."""
        gap, safe = " ".join(self._gaps) or None, self._safe
        delivery = Delivery(lines=self._lines, positions=self._positions, backlog=self._backlog(), gap=gap)
        self._start_afresh()
        return delivery, safe


def gather(inbox: Inbox, jobs: Sequence[Job], stopping: threading.Event) -> Iterator[Delivery]:
    """Run the jobs until `stopping` is set or one fails. What came before a failure is still delivered.

    The loop runs only while a delivery is awaited. So nothing is read for a consumer that has stalled, and
    memory is bounded: the server holds back or hangs up, and the job reconnects.
    """
    with asyncio.Runner() as runner:
        tasks = [runner.get_loop().create_task(job) for job in jobs]
        try:
            while True:
                runner.run(_fill(inbox, tasks))
                delivery, safe = inbox.take()
                yield delivery
                safe.set()
                for task in tasks:
                    if task.done():
                        return task.result()
                if stopping.is_set():
                    return None
        finally:
            # The runner would cancel the HTTP client's inner tasks too, in the middle of connecting.
            for task in tasks:
                task.cancel()
            runner.run(asyncio.wait(tasks))


async def _fill(inbox: Inbox, tasks: Sequence[asyncio.Task[None]]) -> None:
    full = asyncio.create_task(inbox.full.wait())
    await asyncio.wait([full, *tasks], timeout=PATIENCE, return_when=asyncio.FIRST_COMPLETED)
    full.cancel()
