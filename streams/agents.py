"""The two Faust agents, joined by in-memory channels. Their work is in `enrich` and `Pipeline`."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import faust
from faust.app.base import BootStrategy

from streams.chunks import Chunk
from streams.enrich import Enriched
from streams.workers import enrich_apart

_END = False  # Faust would drop a None.
_IN_FLIGHT = 4  # Chunks being enriched. A full channel holds up the stage before it.


class _NoBroker(BootStrategy):
    enable_kafka = False


class _App(faust.App):
    BootStrategy = _NoBroker


def run_agents(
    chunks: Iterator[Chunk],
    enriching: Executor,
    detect: Callable[[Enriched], None],
    hurry: Callable[[], None],
) -> None:
    """Pass every chunk through both agents. Whatever a stage raises is raised here, once the detector rests.

    `hurry` is called before waiting for it.
    """
    with ThreadPoolExecutor(1, "detect") as detecting:
        try:
            asyncio.run(_run(chunks, detect, enriching, detecting))
        finally:
            hurry()


async def _run(
    chunks: Iterator[Chunk], detect: Callable[[Enriched], None], enriching: Executor, detecting: Executor
) -> None:
    loop = asyncio.get_running_loop()
    # Faust's own web server would bind every interface.
    app = _App("lurewatch", web_enabled=False, store="memory://", loop=loop)
    raw: Any = app.channel(maxsize=1)  # Faust types a channel as carrying only its own events.
    log: Any = app.channel(maxsize=_IN_FLIGHT)
    done: asyncio.Future[None] = loop.create_future()

    @contextmanager
    def failure_ends_the_run() -> Iterator[None]:
        """Left to itself, Faust restarts an agent that raises, and the message is lost."""
        try:
            yield
        except Exception as error:
            if not done.done():
                done.set_exception(error)

    @app.agent(raw, name="enrich")
    async def enrich_agent(stream: faust.StreamT[Any]) -> None:
        async for chunk in stream:
            with failure_ends_the_run():
                if not done.done():
                    # The log takes the promise of a batch, so several workers keep one order.
                    await log.put(chunk and (chunk, enriching.submit(enrich_apart, chunk)))

    @app.agent(log, name="detect")
    async def detect_agent(stream: faust.StreamT[Any]) -> None:
        async for entry in stream:
            with failure_ends_the_run():
                if entry is _END:
                    done.set_result(None)
                elif not done.done():
                    chunk, promised = entry
                    batch, rejected = await asyncio.wrap_future(promised)
                    await loop.run_in_executor(detecting, detect, Enriched(batch, chunk, rejected))

    async def read() -> None:
        with failure_ends_the_run():
            while chunk := await _in_daemon_thread(lambda: next(chunks, _END)):
                await raw.put(chunk)
            await raw.put(_END)

    await app.start()
    app.flow_control.resume()  # Without a broker nothing else does, and `put` would block.
    reading = asyncio.create_task(read())
    try:
        await done
    finally:
        reading.cancel()
        await app.stop()


async def _in_daemon_thread(call: Callable[[], Any]) -> Any:
    """A read from a silent pipe never returns, and an executor's thread would then block the exit."""
    result: Future[Any] = Future()

    def work() -> None:
        result.set_running_or_notify_cancel()
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=work, name="read", daemon=True).start()
    return await asyncio.wrap_future(result)
