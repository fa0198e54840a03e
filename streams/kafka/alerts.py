"""Alerts on a topic, each of them once."""

import time
from collections.abc import Sequence
from contextlib import closing, suppress

from confluent_kafka import KafkaException, TopicPartition

from monitoring.sinks import Notice, UnwantedError
from streams.kafka.cluster import Cluster, reason
from streams.kafka.cursor import Cursor
from streams.kafka.sender import Oversized, Sender, Undelivered

TAIL = 10_000
"""How far back in each partition an interrupted try is looked for, beyond its own length."""

_TRY_SECONDS = 8.0


class AlertTopic:
    name = "kafka"

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._topic = cluster, cluster.topics.alerts
        self._sender = Sender(cluster, self._topic, _TRY_SECONDS)

    def deliver(self, notices: Sequence[Notice], *, maybe_sent: bool) -> None:
        try:
            present = self._latest_ids(TAIL + len(notices)) if maybe_sent else set()
        except KafkaException as error:
            raise Undelivered(f"Cannot read {self._topic}: {reason(error)}") from error
        try:
            for notice in notices:
                if notice.id.encode() not in present:
                    self._sender.send(notice.body, key=notice.id)
            self._sender.confirm()
        except Oversized as error:
            raise UnwantedError(str(error).rstrip(".")) from error
        except Undelivered:
            # What is still queued must not arrive after the next try has read the tail.
            with suppress(Undelivered):
                self._sender.confirm()
            self._sender = Sender(self._cluster, self._topic, _TRY_SECONDS)  # Some faults end a producer.
            raise

    def _latest_ids(self, count: int) -> set[bytes | None]:
        extent, deadline = self._cluster.extent(self._topic), time.monotonic() + _TRY_SECONDS
        starts = {each: max(extent.starts[each], end - count) for each, end in extent.ends.items()}
        ids: set[bytes | None] = set()
        if not extent.beyond(starts):
            return ids
        with closing(self._cluster.consumer()) as consumer:
            consumer.assign([TopicPartition(self._topic, *start) for start in starts.items()])
            cursor = Cursor(consumer, self._topic, starts)
            while extent.beyond(cursor.reached):
                if time.monotonic() > deadline:
                    raise Undelivered(f"Cannot read the end of {self._topic}.")
                messages = consumer.consume(1000, 0.05)
                cursor.read(messages)
                ids.update(message.key() for message in messages)
        return ids
