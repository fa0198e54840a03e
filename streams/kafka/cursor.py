"""How far a consumer has read each partition, and what it has missed."""

import logging
from collections.abc import Iterable, Mapping

from confluent_kafka import Consumer, KafkaError, Message, TopicPartition

from streams.live.source import SourceError

Record = tuple[int, int, bytes]
"""A message's partition, offset and value."""

_REFUSALS = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.GROUP_AUTHORIZATION_FAILED)

log = logging.getLogger(__name__)


def origin(topic: str, partition: int, offset: int) -> str:
    return f"{topic}, partition {partition}, offset {offset}"


def lines_in(value: bytes) -> list[bytes]:
    r"""
    >>> lines_in(b"a\n\nb\n"), lines_in(b"")
    ([b'a', b'', b'b'], [])
    """
    lines = value.split(b"\n")
    if not lines[-1]:
        lines.pop()
    return lines


class Cursor:
    def __init__(self, consumer: Consumer, topic: str, reached: Mapping[int, int]) -> None:
        self._consumer, self._topic = consumer, topic
        self.reached = dict(reached)  # For each partition, the next offset.
        self._gaps: list[str] = []
        self._last_fault = ""

    def read(self, messages: Iterable[Message]) -> list[Record]:
        records, reached = [], self.reached
        for message in messages:
            error = message.error()
            if error is not None and error.code() != KafkaError._PARTITION_EOF:
                self._note_fault(error)
                continue
            partition, offset = message.partition() or 0, message.offset() or 0
            if offset != reached.get(partition, offset):
                self._note_jump(partition, offset)
            if error is None:
                records.append((partition, offset, message.value() or b""))
                offset += 1
            # The end of a partition can lie past its last message, after transaction markers or compaction.
            reached[partition] = offset
        return records

    def take_gap(self) -> str | None:
        gaps, self._gaps = self._gaps, []
        return " ".join(gaps) or None

    def _note_jump(self, partition: int, offset: int) -> None:
        expected, place = self.reached[partition], f"{self._topic}, partition {partition}"
        if offset < expected:
            self._gaps.append(
                f"Kafka has lost the end of {place}. Reading goes back from offset {expected} to {offset}."
            )
            return
        # Each fetch brings the partition's first offset, or -1 if it failed. Above it, nothing is dropped:
        # jumps there are transaction markers or compaction.
        first, _ = self._consumer.get_watermark_offsets(TopicPartition(self._topic, partition), cached=True)
        if (resumed := min(first, offset) if first >= 0 else offset) > expected:
            self._gaps.append(
                f"Kafka dropped {resumed - expected:,} messages of {place} before they were read"
                f" (offsets {expected} to {resumed - 1})."
            )

    def _note_fault(self, error: KafkaError) -> None:
        if error.fatal() or error.code() in _REFUSALS:
            raise SourceError(f"Cannot read {self._topic}: {error.str()}")
        if error.str() != self._last_fault:
            self._last_fault = error.str()
            log.warning("While reading %s: %s", self._topic, self._last_fault)
