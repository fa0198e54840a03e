"""The brokers: reaching them, making topics, and asking how far a topic goes."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from confluent_kafka import (
    Consumer,
    ConsumerGroupTopicPartitions,
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, OffsetSpec
from confluent_kafka.cimpl import NewTopic

from streams.kafka.topics import Topics
from streams.live.source import SourceError

START_SECONDS = 10.0
REQUEST_SECONDS = 3.0

_CLIENT = {
    "client.id": "lurewatch",
    "log_level": 0,  # librdkafka would write several lines a second during an outage.
    "allow.auto.create.topics": False,  # Such a topic would lack our retention.
    "reconnect.backoff.max.ms": 1000,
    "socket.keepalive.enable": True,
    "socket.nagle.disable": True,
}
_CONSUMER = {
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "earliest",  # `Cursor` reports what this passes over.
    "isolation.level": "read_committed",
    "check.crcs": True,
    "fetch.wait.max.ms": 100,
    "fetch.queue.backoff.ms": 20,  # By default a full queue stops fetching for a whole second.
    "queued.max.messages.kbytes": 16 << 10,
    "topic.metadata.refresh.interval.ms": 5000,  # So that a group soon sees an added partition.
}


@dataclass(frozen=True)
class Extent:
    """For each partition of a topic, its first offset and the one after its last committed message."""

    topic_id: str
    starts: dict[int, int]
    ends: dict[int, int]

    def beyond(self, reached: Mapping[int, int]) -> int:
        """How many offsets are left after `reached`.

        >>> Extent("a", starts={0: 5, 1: 0}, ends={0: 8, 1: 2}).beyond({1: 9})
        3
        """
        return sum(
            max(0, end - max(self.starts[partition], reached.get(partition, 0)))
            for partition, end in self.ends.items()
        )


def reason(error: KafkaException) -> str:
    cause = error.args[0]
    return cause.str() if isinstance(cause, KafkaError) else str(cause)


class Cluster:
    """Making one proves that the brokers answer and accept the login."""

    def __init__(self, topics: Topics, security: Mapping[str, str], retention_days: float) -> None:
        self.topics = topics
        self.config: dict[str, Any] = {**_CLIENT, **security, "bootstrap.servers": topics.servers}
        self._retention_ms = max(1, round(retention_days * 86_400_000))
        faults: dict[int, str] = {}
        noting: dict[str, Any] = {"error_cb": lambda error: faults.update({error.code(): error.str()})}
        try:
            self._admin = AdminClient(self.config | noting)
        except KafkaException as error:
            raise SourceError(f"A Kafka setting is wrong: {reason(error)}") from error
        self._greet(faults)

    def consumer(self, config: Mapping[str, Any] | None = None) -> Consumer:
        # The client insists on a group. A consumer that is given its partitions never joins it.
        return Consumer(
            {**self.config, **_CONSUMER, "group.id": f"{self.topics.events}.reader", **(config or {})}
        )

    def ensure(self, topic: str, partitions: int = 1, largest_message: int | None = None) -> Extent:
        """Create the topic if it is missing. One that exists is left as it is."""
        # Kafka drops only whole segments, and by default a quiet topic keeps one open for a week.
        segment_ms = min(max(self._retention_ms // 10, 600_000), 86_400_000)
        config = {"retention.ms": str(self._retention_ms), "segment.ms": str(segment_ms)}
        if largest_message:
            config["max.message.bytes"] = str(largest_message)
        deadline = time.monotonic() + START_SECONDS
        while True:
            try:
                return self._extent_or_create(NewTopic(topic, partitions, config=config))
            except KafkaException as error:
                # A new topic takes a moment to get its leaders.
                if (
                    error.args[0].code() == KafkaError.TOPIC_AUTHORIZATION_FAILED
                    or time.monotonic() > deadline
                ):
                    raise SourceError(f"Cannot open the topic {topic}: {reason(error)}") from error
                time.sleep(0.05)

    def extent(self, topic: str) -> Extent:
        self._admin.poll(0)  # Or the errors of an outage would pile up.
        asked = self._admin.describe_topics(TopicCollection([topic]), request_timeout=REQUEST_SECONDS)
        described = asked[topic].result()
        partitions = [partition.id for partition in described.partitions]
        return Extent(
            f"{described.topic_id.get_least_significant_bits() & 0xFFFFFFFFFFFF:012x}",
            self._offsets(topic, partitions, OffsetSpec.earliest()),
            self._offsets(topic, partitions, OffsetSpec.latest()),
        )

    def enriched_up_to(self, events: Extent) -> dict[int, int]:
        """The offsets that the workers have committed."""
        group = self.topics.worker_group(events.topic_id)
        asked = self._admin.list_consumer_group_offsets(
            [ConsumerGroupTopicPartitions(group)], request_timeout=REQUEST_SECONDS
        )
        return {place.partition: place.offset for place in asked[group].result().topic_partitions}

    def _greet(self, faults: Mapping[int, str]) -> None:
        servers, deadline = self.topics.servers, time.monotonic() + START_SECONDS
        while True:
            try:
                self._admin.list_topics(self.topics.events, timeout=1)
                return
            except KafkaException as error:
                self._admin.poll(0)
                if refusal := faults.get(KafkaError._AUTHENTICATION):
                    raise SourceError(f"Kafka at {servers} refused the login: {refusal}") from error
                if time.monotonic() > deadline:
                    telling = (KafkaError._SSL, KafkaError._RESOLVE, KafkaError._TRANSPORT)
                    cause = next((faults[code] for code in telling if code in faults), reason(error))
                    raise SourceError(
                        f"Cannot reach Kafka at {servers}: {cause}. Check the address and `kafka_security`."
                    ) from error

    def _extent_or_create(self, wanted: NewTopic) -> Extent:
        try:
            return self.extent(wanted.topic)
        except KafkaException as error:
            if error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                raise
        try:
            self._admin.create_topics([wanted], request_timeout=START_SECONDS)[wanted.topic].result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise SourceError(f"Cannot create the topic {wanted.topic}: {reason(error)}") from error
        return self.extent(wanted.topic)

    def _offsets(self, topic: str, partitions: Iterable[int], which: OffsetSpec) -> dict[int, int]:
        asked = self._admin.list_offsets(
            {TopicPartition(topic, partition): which for partition in partitions},
            isolation_level=IsolationLevel.READ_COMMITTED,
            request_timeout=REQUEST_SECONDS,
        )
        return {place.partition: answer.result().offset for place, answer in asked.items()}
