"""A producer that loses nothing in silence."""

import math
import threading
import time
from collections.abc import Mapping

from confluent_kafka import KafkaError, KafkaException, Producer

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


class Oversized(Undelivered):
    """Kafka refused some messages for their size, and has refused no other."""


class Sender:
    """It tries each message for `patience` seconds, or for ever if that is 0."""

    def __init__(self, cluster: Cluster, topic: str, patience: float) -> None:
        self._topic = topic
        failures: list[KafkaError] = []
        self._failures = failures
        own = {
            "message.timeout.ms": round(patience * 1000),
            "on_delivery": lambda error, _: failures.append(error),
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
        """Queue a message, waiting for room if need be. One that is too large holds up no other."""
        while True:
            self._producer.poll(0)
            if not all(map(_too_large, self._failures)):
                self._raise_failures()
            try:
                self._producer.produce(
                    self._topic, value, key, partition, headers=list((headers or {}).items())
                )
                return
            except BufferError:
                time.sleep(0.02)
            except KafkaException as error:
                if _too_large(error.args[0]):
                    self._failures.append(error.args[0])
                    return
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
        failures, self._failures[:] = list(self._failures), []
        of_topic = f"{len(failures):,} of the messages for {self._topic}"
        if others := [error for error in failures if not _too_large(error)]:
            raise Undelivered(f"Kafka did not confirm {of_topic}: {others[0].str()}")
        if failures:
            raise Oversized(
                f"Kafka refused {of_topic} as too large. The topic's max.message.bytes sets the limit."
            )


def _too_large(error: KafkaError) -> bool:
    return error.code() == KafkaError.MSG_SIZE_TOO_LARGE
