"""Wiring: a pipeline with its model, state and server, and recordings played through it."""

import signal
import threading
import time
from collections.abc import Iterator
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
    model, chosen = Model.load(model_folder or STARTER), choose_device(device)
    folder = StateFolder(state) if state else None
    with ExitStack() as stack:
        if folder:
            stack.enter_context(folder.locked())
        database = stack.enter_context(Database(folder.database if folder else None))
        yield Pipeline(lambda: Detector(model, chosen), Storage(database, folder, checkpoint_every))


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


def play(pipeline: Pipeline, recordings: Recordings, speed: float | None, read_size: int = READ_SIZE) -> None:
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
            run_agents(recordings.chunks(pipeline.positions, read_size), detect, stopping.set)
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
