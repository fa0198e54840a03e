"""Reads every partition of a topic from given positions. Kafka is told nothing of how far it has come."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field

from confluent_kafka import Consumer, TopicPartition

from streams.kafka.cluster import Cluster, Extent
from streams.kafka.cursor import Cursor, Record
from streams.kafka.lookout import Lookout
from streams.live.source import LARGEST_DELIVERY, PATIENCE

_MOST_AT_ONCE = 10_000  # Messages.
_MOST_IN_A_HAUL = 50_000


@dataclass(frozen=True)
class Survey:
    extent: Extent
    upstream: int = 0  # Messages that are overdue on their way to this topic.
    complete: bool = True  # Does the topic hold all that `stop_at_end` should wait for?


@dataclass(frozen=True)
class Haul:
    records: list[Record] = field(default_factory=list)
    positions: dict[str, int] = field(default_factory=dict)
    backlog: int = 1  # Not knowing counts as a backlog, so that no live tick falls inside one.
    gap: str | None = None


class Reader:
    def __init__(
        self, cluster: Cluster, topic: str, survey: Callable[[], Survey], *, stop_at_end: bool
    ) -> None:
        self._cluster, self._topic, self._survey, self._stop_at_end = cluster, topic, survey, stop_at_end
        self._at_once = 1
        self._drained = False

    def hauls(self, positions: Mapping[str, int], stopping: threading.Event) -> Iterator[Haul]:
        known = dict(positions)
        self._drained = False
        with Lookout(self._cluster.topics.url(self._topic), self._survey) as lookout:
            while not (self._drained or stopping.is_set()):
                if survey := lookout.answer():
                    for haul in self._read_while_unchanged(survey.extent, known, lookout, stopping):
                        known |= haul.positions
                        yield haul
                elif not stopping.wait(PATIENCE / 4):
                    yield Haul()

    def _read_while_unchanged(
        self, extent: Extent, known: Mapping[str, int], lookout: Lookout[Survey], stopping: threading.Event
    ) -> Iterator[Haul]:
        """Ends when the topic gains a partition or is made anew."""
        of_topic = f"kafka/{self._topic}/"
        keys = {partition: f"{of_topic}{extent.topic_id}/{partition}" for partition in extent.starts}
        if keys[0] not in known and any(key.startswith(of_topic) for key in known):
            yield Haul(
                gap=f"The topic {self._topic} is not the one that was read before: it was deleted and created"
                " again, or this is another cluster. What was unread is lost, and reading starts over."
            )
        starts = {partition: known.get(keys[partition], start) for partition, start in extent.starts.items()}
        goal = None
        with closing(self._cluster.consumer()) as consumer:
            consumer.assign([TopicPartition(self._topic, *start) for start in starts.items()])
            cursor = Cursor(consumer, self._topic, starts)
            while not (self._drained or stopping.is_set()):
                # Taken before the read, so that what arrives meanwhile does not count as a backlog.
                survey = lookout.answer()
                if survey and (survey.extent.topic_id, len(survey.extent.ends)) != (
                    extent.topic_id,
                    len(keys),
                ):
                    return
                if self._stop_at_end and not goal and survey and survey.complete:
                    goal = survey.extent
                records, full = self._gather(consumer, cursor, goal)
                moved = {keys[each]: at for each, at in cursor.reached.items() if known.get(keys[each]) != at}
                backlog = survey.extent.beyond(cursor.reached) + survey.upstream if survey else 1
                yield Haul(records, moved, max(backlog, int(full)), cursor.take_gap())

    def _gather(self, consumer: Consumer, cursor: Cursor, goal: Extent | None) -> tuple[list[Record], bool]:
        """The records, and whether there was no room for more."""
        records: list[Record] = []
        size, deadline = 0, time.monotonic() + PATIENCE
        while (left := deadline - time.monotonic()) > 0 and not self._drained:
            # Many at a call, since each call must win the interpreter back from the detector.
            if taken := cursor.read(consumer.consume(self._at_once, left)):
                weight = sum(len(value) for _, _, value in taken)
                fitting = len(taken) * LARGEST_DELIVERY // (4 * weight + 1)
                self._at_once = max(1, min(fitting, 16 * self._at_once, _MOST_AT_ONCE))
                records += taken
                size += weight
            # Against the ends alone: a start past the cursor is a gap that has yet to be reported.
            self._drained = bool(goal and all(cursor.reached[each] >= end for each, end in goal.ends.items()))
            if size >= LARGEST_DELIVERY or len(records) >= _MOST_IN_A_HAUL:
                return records, not self._drained
        return records, False
