"""Runs the enrich stage on other cores. In a thread it would fight the detector for the interpreter."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from models.cores import core_count
from streams.chunks import Chunk

if TYPE_CHECKING:
    from graphstore.batch import Batch
    from monitoring.records import Rejected

WORTH_A_PROCESS = 2 << 20  # Bytes.
_BYTES_A_WORKER = 16 << 20  # With less to do, one takes longer to load than to work.
_WORKERS_OF_A_STREAM = 4  # It may be a trickle, and each holds its memory all the same.
_FEWEST_IN_FLIGHT = 4
_WARM_UP = Chunk("", "", [b'{"type":"post","at":0,"account":"a","id":"1","text":"a"}'])


class _Pool(ProcessPoolExecutor):
    def __init__(self, size: int) -> None:
        super().__init__(size, multiprocessing.get_context("spawn"), follow_parent)
        self.size = size


def worker_count(input_bytes: int | None) -> int:
    """The detector keeps one of the cores."""
    wanted = _WORKERS_OF_A_STREAM if input_bytes is None else input_bytes // _BYTES_A_WORKER + 1
    return max(min(wanted, core_count() - 1), 1)


def chunks_in_flight(pool: Executor) -> int:
    """Enough that no worker waits for one."""
    return max(pool.size + 1, _FEWEST_IN_FLIGHT) if isinstance(pool, _Pool) else _FEWEST_IN_FLIGHT


@contextmanager
def enrich_workers(input_bytes: int | None) -> Iterator[Executor]:
    """They start at once, so as to load while this process loads its model."""
    pool: Executor
    if input_bytes is not None and input_bytes < WORTH_A_PROCESS:
        pool = ThreadPoolExecutor(1, "enrich")
    else:
        workers = worker_count(input_bytes)
        pool = _Pool(workers)
        # They inherit the mask. Otherwise a Ctrl-C while they load would print their tracebacks.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            for _ in range(workers):
                pool.submit(enrich_apart, _WARM_UP)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def enrich_apart(chunk: Chunk) -> "tuple[Batch, list[Rejected]]":
    """`enrich`, without sending the chunk back."""
    from streams.enrich import enrich
    from streams.live.packing import unpack

    if chunk.packed:
        batch, rejected = unpack(chunk.packed)
    else:
        enriched = enrich(chunk)
        batch, rejected = enriched.batch, enriched.rejected
    if chunk.consumed:
        batch = batch.cut(int((batch.events["line"] <= chunk.consumed).sum()), len(batch))
        rejected = [bad for bad in rejected if bad.line > chunk.consumed]
    return batch, rejected


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it even if it is killed."""
    # SIGTERM keeps its effect: when one worker dies, the pool ends the others with it and waits for them.
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
