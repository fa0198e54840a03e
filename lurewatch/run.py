"""Wiring: a pipeline with its model and state, and recordings played through it."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from graphstore.snapshot import replacing
from graphstore.table import NEVER
from lurewatch import changing
from lurewatch.allocator import keep_freed_memory
from lurewatch.attending import Standby
from lurewatch.policy import NOTHING_ASKED, Asked, adopt, adopt_to_serve
from lurewatch.signals import stop_requests
from lurewatch.terminal import progress_bar
from models.horfbot.devices import device_name
from models.horfbot.model import STARTER, Model
from monitoring.database import Database
from monitoring.model_changes import ModelChanges
from streams.agents import run_agents
from streams.detecting.detector import Detector
from streams.enrich import Enriched
from streams.keeping.checkpointing import Storage
from streams.keeping.shelf import Shelf
from streams.keeping.state import StateFolder, retention_of
from streams.pipeline import Pipeline
from streams.policy import Policy
from streams.reading.recordings import Recordings
from streams.retention import Retention
from streams.sequencer import LEAP, Step

READ_SIZE = 4 << 20


@contextmanager
def open_pipeline(
    state: Path | None,
    model_folder: Path | None,
    device: str,
    checkpoint_every: int | None = None,
    *,
    standby: bool = False,
    max_accounts: int | None = None,
    retention_days: float | None = None,
    asked: Asked = NOTHING_ASKED,
) -> Iterator[Pipeline]:
    with ExitStack() as stack:
        chosen, given = _prepare(device), Model.load(model_folder) if model_folder else None
        folder = StateFolder.made(state) if state else None
        if folder:
            stack.enter_context(folder.locked(standby=standby))
        kept = retention_of(folder)
        retention = Retention(max_accounts or kept.max_accounts, retention_days or kept.days)
        if folder and (retention != kept or not folder.retention.exists()):
            with replacing(folder.retention) as file:
                file.write(msgspec.json.encode(retention))
        database = stack.enter_context(Database(folder.database if folder else None))
        storage = Storage(database, folder, checkpoint_every)
        if folder:
            changing.start(folder, database, given)
            policy = adopt(folder, database, asked)
            pipeline = Pipeline(lambda: _detector(folder, database, chosen, retention), storage, policy)
        else:
            model, policy = given or Model.load(STARTER), asked.over(Policy())
            pipeline = Pipeline(lambda: Detector(model, chosen, retention), storage, policy)
            pipeline.detector.change_rules(policy.rules)
        stack.callback(pipeline.rest)
        yield pipeline


@contextmanager
def open_standby(folder: StateFolder, device: str, asked: Asked = NOTHING_ASKED) -> Iterator[Standby]:
    chosen = _prepare(device)
    with Database(folder.database) as database:
        storage = Storage(database, folder)
        changing.start(folder, database, None)
        policy = adopt_to_serve(folder, database, asked)
        standby = Standby(
            folder,
            lambda: Pipeline(
                lambda: _detector(folder, database, chosen, retention_of(folder)), storage, policy
            ),
        )
        yield standby
        standby.attend(leaving=True)


def model_of(folder: StateFolder) -> Model:
    """The one that the state last asked to have live."""
    with Database(folder.database) as database:
        latest = ModelChanges(database).latest()
    return Shelf(folder).get(latest.live) if latest else Model.load(STARTER)


def _detector(folder: StateFolder, database: Database, device: str, retention: Retention) -> Detector:
    """With no checkpoint a run begins again, with its first model. A checkpoint names its own."""
    shelf, changes = Shelf(folder), ModelChanges(database).after(0)
    return Detector(shelf.get(changes[-1 if folder.newest() else 0].live), device, retention, shelf.get)


def _prepare(device: str) -> str:
    keep_freed_memory()
    return device_name(device)


class Pacer:
    """Holds each step back until its time has come, at `speed` times the recording's own pace."""

    def __init__(self, speed: float, stopping: threading.Event) -> None:
        self._speed, self._stopping = speed, stopping
        self._clock = NEVER
        self._due = 0.0

    def __call__(self, step: Step) -> None:
        gap, self._clock = step.clock - self._clock, step.clock
        # A leap, as from a first date of 1970, is not worth sitting through.
        self._due = self._due + gap / self._speed if gap <= LEAP else time.monotonic()
        self._stopping.wait(min(self._due - time.monotonic(), threading.TIMEOUT_MAX))


class _Stopped(Exception):
    """Leaves a chunk between two steps, as one chunk can hold thousands of ticks."""


def play(
    pipeline: Pipeline,
    recordings: Recordings,
    workers: Executor,
    speed: float | None = None,
    read_size: int = READ_SIZE,
) -> None:
    """Replay to the end. If interrupted, keep what the last tick reached, so that the next run resumes."""
    stopping = threading.Event()
    pace = Pacer(speed, stopping) if speed else pipeline.before_step
    with progress_bar() as progress:
        task = progress.add_task("Replaying", total=recordings.total_bytes)

        def before_step(step: Step) -> None:
            pace(step)
            if requests:
                raise _Stopped

        def detect(enriched: Enriched) -> None:
            with suppress(_Stopped):
                pipeline.feed(enriched)
            counts = pipeline.detector.tally.events, sum(pipeline.cases.counts().values())
            description = "Replaying: {:,} events, {:,} alerts".format(*counts)
            progress.update(task, completed=enriched.chunk.progress, description=description)

        with stop_requests(stopping) as requests:
            pipeline.before_step = before_step
            run_agents(recordings.chunks(pipeline.positions, read_size), workers, detect, stopping)
        if requests:
            pipeline.close()
            raise KeyboardInterrupt
        progress.update(task, description="Making every score exact")
        pipeline.finish()
