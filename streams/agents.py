"""The two Faust agents, joined by in-memory channels. Their work is in `enrich` and `Pipeline`."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import faust
from faust.app.base import BootStrategy

from graphstore.errors import LurewatchError
from streams.chunks import Chunk
from streams.enrich import Enriched
from streams.workers import chunks_in_flight, enrich_apart

_END = False  # Faust would drop a None.
_STOP_POLL_SECONDS = 0.1


class _NoBroker(BootStrategy):
    enable_kafka = False


class BrokerlessApp(faust.App):
    BootStrategy = _NoBroker

    def _create_directories(self) -> None:
        """Faust would make folders for its tables in the working directory, which may be read-only."""


def run_agents(
    chunks: Iterator[Chunk],
    enriching: Executor,
    detect: Callable[[Enriched], None],
    stopping: threading.Event,
) -> None:
    """Pass every chunk through both agents. Whatever a stage raises is raised here, once the detector rests.

    Setting `stopping` ends the run early, between two chunks.
    """
    with ThreadPoolExecutor(1, "detect") as detecting:
        try:
            asyncio.run(_run(chunks, detect, enriching, detecting, stopping))
        except BrokenExecutor as error:
            if not stopping.is_set():  # A service manager signals the workers too.
                raise LurewatchError(
                    "An enrich worker died, perhaps for lack of memory."
                    " With --state, the same command resumes from the last checkpoint."
                ) from error
        finally:
            stopping.set()  # A detector that is pacing itself must not be waited for.


async def _run(
    chunks: Iterator[Chunk],
    detect: Callable[[Enriched], None],
    enriching: Executor,
    detecting: Executor,
    stopping: threading.Event,
) -> None:
    loop = asyncio.get_running_loop()
    # Faust's own web server would bind every interface.
    app = BrokerlessApp("lurewatch", web_enabled=False, store="memory://", loop=loop)
    raw: Any = app.channel(maxsize=1)  # Faust types a channel as carrying only its own events.
    log: Any = app.channel(maxsize=chunks_in_flight(enriching))  # Once full, it holds up the stage before it.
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
                elif not (done.done() or stopping.is_set()):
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
        while not (done.done() or stopping.is_set()):
            await asyncio.wait([done], timeout=_STOP_POLL_SECONDS)
        if done.done():
            done.result()
    finally:
        done.cancel()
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
