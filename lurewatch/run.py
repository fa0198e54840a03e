"""Wiring: a pipeline with its model, state and server, and recordings played through it."""

import ctypes
import platform
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import torch

from graphstore.table import NEVER
from lurewatch.terminal import progress_bar
from models.horfbot.model import STARTER, Model, choose_device
from monitoring.database import Database
from streams.agents import run_agents
from streams.detector import Detector
from streams.enrich import Enriched
from streams.pipeline import Pipeline, Storage
from streams.recordings import Recordings
from streams.sequencer import Step
from streams.state import StateFolder

READ_SIZE = 4 << 20


@contextmanager
def open_pipeline(
    state: Path | None, model_folder: Path | None, device: str, checkpoint_every: int | None = None
) -> Iterator[Pipeline]:
    # A tick's products are too small to share out, and the other core is enriching.
    torch.set_num_threads(1)
    _keep_freed_memory()
    model, chosen = Model.load(model_folder or STARTER), choose_device(device)
    folder = StateFolder(state) if state else None
    with ExitStack() as stack:
        if folder:
            stack.enter_context(folder.locked())
        database = stack.enter_context(Database(folder.database if folder else None))
        yield Pipeline(lambda: Detector(model, chosen), Storage(database, folder, checkpoint_every))


def _keep_freed_memory() -> None:
    """By default glibc returns each large temporary to the system, and page faults double a tick's time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3  # From malloc.h.
        for setting, megabytes in ((trim_threshold, 128), (top_pad, 64), (mmap_threshold, 16)):
            ctypes.CDLL(None).mallopt(setting, megabytes << 20)


class Pacer:
    """Holds each step back until its time has come, at `speed` times the recording's own pace."""

    def __init__(self, speed: float, stopping: threading.Event) -> None:
        self._speed, self._stopping = speed, stopping
        self._origin: tuple[float, float] | None = None

    def __call__(self, step: Step) -> None:
        if step.clock != NEVER:
            self._origin = self._origin or (time.monotonic(), step.clock)
            began, first_clock = self._origin
            self._stopping.wait(began + (step.clock - first_clock) / self._speed - time.monotonic())


def play(
    pipeline: Pipeline,
    recordings: Recordings,
    workers: Executor,
    speed: float | None = None,
    read_size: int = READ_SIZE,
) -> None:
    """Replay to the end. If interrupted, keep what the last tick reached, so that the next run resumes."""
    stopping = threading.Event()
    if speed:
        pipeline.before_step = Pacer(speed, stopping)
    with progress_bar() as progress:
        task = progress.add_task("Replaying", total=recordings.total_bytes)

        def detect(enriched: Enriched) -> None:
            pipeline.feed(enriched)
            counts = pipeline.detector.tally.events, sum(pipeline.cases.counts().values())
            description = "Replaying: {:,} events, {:,} alerts".format(*counts)
            progress.update(task, completed=enriched.chunk.progress, description=description)

        try:
            run_agents(recordings.chunks(pipeline.positions, read_size), workers, detect, stopping.set)
        except KeyboardInterrupt:
            pipeline.close()
            raise
        progress.update(task, description="Making every score exact")
        pipeline.finish()


@contextmanager
def stopped_by_sigterm() -> Iterator[None]:
    """A service manager's stop is taken as Ctrl-C is."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
