"""Wiring: a live source, through its log, into a pipeline."""

import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Self

from lurewatch.signals import stop_requests
from lurewatch.sources import Feed
from streams.agents import run_agents
from streams.enrich import Enriched
from streams.live.frames import LOG, frame_chunks
from streams.live.intake import Intake
from streams.live.log import Log
from streams.pipeline import Pipeline


class Watch:
    def __init__(self, pipeline: Pipeline, feed: Feed, log: Log, intake: Intake) -> None:
        self._pipeline, self._feed, self._log, self.intake = pipeline, feed, log, intake

    @classmethod
    @contextmanager
    def opened(cls, pipeline: Pipeline, feed: Feed, record: Path | None) -> Iterator[Self]:
        log = pipeline.open_log()
        with record.open("ab") if record else nullcontext() as recording:
            yield cls(pipeline, feed, log, Intake(feed.source, log, recording))

    def run(self, workers: Executor) -> None:
        """Until the source is drained, or a signal comes. Either way the state is left whole."""
        pipeline, intake, halting = self._pipeline, self.intake, threading.Event()

        def detect(enriched: Enriched) -> None:
            if enriched.rejected:
                self._feed.on_rejected(enriched)
            pipeline.feed(enriched)
            # A short log is worth finishing, so that its deletes apply. A long one is safe on disk.
            if intake.stopping.is_set() and intake.behind:
                halting.set()

        with stop_requests(intake.stopping), intake.running():
            run_agents(frame_chunks(self._log, pipeline.positions.get(LOG)), workers, detect, halting)
            stopped = intake.stopping.is_set()
        if stopped:
            pipeline.close()
        else:
            pipeline.finish()
