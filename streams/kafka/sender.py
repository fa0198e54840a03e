"""A producer that loses nothing in silence."""

import math
import threading
import time
from collections.abc import Mapping

from confluent_kafka import KafkaException, Producer

from graphstore.errors import LurewatchError
from streams.kafka.cluster import Cluster, reason

LARGEST_MESSAGE = 32 << 20
"""Before compression. Each topic has its own limit, after compression."""

_PRODUCER = {
    "enable.idempotence": True,
    "compression.type": "zstd",
    "compression.level": 1,
    "message.max.bytes": LARGEST_MESSAGE,
    "queue.buffering.max.kbytes": 64 << 10,
    "delivery.report.only.error": True,
}


class Undelivered(LurewatchError):
    """Kafka did not confirm a message. It may have it all the same."""


class Sender:
    """It tries each message for `patience` seconds, or for ever if that is 0."""

    def __init__(self, cluster: Cluster, topic: str, patience: float) -> None:
        self._topic = topic
        failures: list[str] = []
        self._failures = failures
        own = {
            "message.timeout.ms": round(patience * 1000),
            "on_delivery": lambda error, _: failures.append(error.str()),
        }
        self._producer = Producer(cluster.config | _PRODUCER | own)

    def send(
        self,
        value: bytes,
        *,
        partition: int = -1,
        key: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        """Queue a message, waiting for room if need be."""
        while True:
            self._producer.poll(0)
            self._raise_failures()
            try:
                self._producer.produce(
                    self._topic, value, key, partition, headers=list((headers or {}).items())
                )
                return
            except BufferError:
                time.sleep(0.02)
            except KafkaException as error:
                raise Undelivered(f"Cannot send to {self._topic}: {reason(error)}") from error

    def confirm(self, stopping: threading.Event | None = None, *, within: float = math.inf) -> bool:
        """Wait until Kafka has every message. False if the wait was cut short."""
        deadline = time.monotonic() + within
        while (waiting := self._producer.flush(0.5)) and time.monotonic() < deadline:
            if stopping and stopping.is_set():
                break
        self._raise_failures()
        return not waiting

    def _raise_failures(self) -> None:
        if self._failures:
            count, first = len(self._failures), self._failures[0]
            self._failures.clear()
            raise Undelivered(f"Kafka did not confirm {count:,} of the messages for {self._topic}: {first}")
