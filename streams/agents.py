"""The two Faust agents, joined by in-memory channels. Their work is in `enrich` and `Pipeline`."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

import faust

from streams.chunks import Chunk
from streams.enrich import Enriched, enrich

_END = False  # Faust would drop a None.
_IN_FLIGHT = 2  # Chunks that may wait at each stage. A full channel holds up the stage before it.


class _NoBroker(faust.App.BootStrategy):  # type: ignore[misc, name-defined]
    enable_kafka = False


class _App(faust.App):
    BootStrategy = _NoBroker


def run_agents(
    chunks: Iterator[Chunk], detect: Callable[[Enriched], None], hurry: Callable[[], None]
) -> None:
    """Pass every chunk through both agents. Whatever a stage raises is raised here, once the others rest.

    `hurry` is called before waiting for them.
    """
    with ExitStack() as stack:
        enriching, detecting = (
            stack.enter_context(ThreadPoolExecutor(1, name)) for name in ("enrich", "detect")
        )
        stack.callback(hurry)
        asyncio.run(_run(chunks, detect, enriching, detecting))


async def _run(
    chunks: Iterator[Chunk],
    detect: Callable[[Enriched], None],
    enriching: ThreadPoolExecutor,
    detecting: ThreadPoolExecutor,
) -> None:
    loop = asyncio.get_running_loop()
    # Faust's own web server would bind every interface.
    app = _App("lurewatch", web_enabled=False, store="memory://", loop=loop)
    raw, log = app.channel(maxsize=_IN_FLIGHT), app.channel(maxsize=_IN_FLIGHT)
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
                    await log.put(chunk and await loop.run_in_executor(enriching, enrich, chunk))

    @app.agent(log, name="detect")
    async def detect_agent(stream: faust.StreamT[Any]) -> None:
        async for enriched in stream:
            with failure_ends_the_run():
                if enriched is _END:
                    done.set_result(None)
                elif not done.done():
                    await loop.run_in_executor(detecting, detect, enriched)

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
