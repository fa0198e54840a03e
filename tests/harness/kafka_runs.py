"""Publishing to Kafka and reading from it, in this process."""

import threading
from contextlib import contextmanager

from lurewatch.commands.publish import publish
from lurewatch.kafka import open_kafka, run_enrich_worker
from lurewatch.run import open_pipeline
from lurewatch.settings import Settings
from lurewatch.watching import Watch
from streams.workers import enrich_workers
from tests.harness.events import write
from tests.harness.replays import everything, exported

SETTINGS = Settings()


def published(kafka, events, folder, **options):
    """Returns the topic."""
    topic = kafka.new_topic()
    publish([str(write(folder / f"{topic}.jsonl", events))], kafka.url(topic), **options)
    return topic


def enrich_all(url):
    run_enrich_worker(url, SETTINGS, stop_at_end=True)


def drain(url, state, *, packed=False):
    """`watch --stop-at-end`. Returns the detector."""
    with (
        open_kafka(url, SETTINGS, packed=packed, stop_at_end=True) as feed,
        enrich_workers(0) as workers,
        open_pipeline(state, None, "cpu") as pipeline,
        Watch.opened(pipeline, feed, None) as watching,
    ):
        watching.run(workers)
        return pipeline.detector


def results(state):
    """Of rejected lines only the reasons, since their places differ from source to source."""
    return everything(state) | {"rejected": [row["reason"] for row in exported(state, "rejected")]}


class Reading:
    """What a source has delivered so far."""

    def __init__(self, source, positions):
        self.positions, self.lines, self.batches, self.gaps = dict(positions), [], [], []
        self.origins, self.backlog = [], None
        self.deliveries = source.deliveries(positions, threading.Event())

    def until(self, condition=lambda: False):
        """Or until the source ends."""
        for count, delivery in enumerate(self.deliveries):
            self.positions |= delivery.positions
            self.origins += [place for _, place in delivery.origins]
            self.lines += delivery.lines
            self.batches += delivery.batches
            self.gaps += filter(None, [delivery.gap])
            self.backlog = delivery.backlog
            if condition():
                break
            assert count < 2000, "it would never end"
        return self


@contextmanager
def reading(url, positions=None, *, packed=False, stop_at_end=False, settings=SETTINGS):
    with open_kafka(url, settings, packed=packed, stop_at_end=stop_at_end) as feed:
        read = Reading(feed.source, positions or {})
        try:
            yield read
        finally:
            read.deliveries.close()


def read_all(url, positions=None, **options):
    with reading(url, positions, stop_at_end=True, **options) as read:
        return read.until()
