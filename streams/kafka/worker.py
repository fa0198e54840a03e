"""An enrich worker: its share of the events topic in, parcels out. It keeps no state."""

import logging
import threading
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import accumulate, chain

from confluent_kafka import Consumer, KafkaException, TopicPartition

from streams.chunks import Chunk, opens_as_simulated
from streams.enrich import enrich
from streams.kafka.cluster import REQUEST_SECONDS, Cluster, Extent
from streams.kafka.cursor import Cursor, Record, lines_in, origin
from streams.kafka.dead_letters import DeadLetters, Letter
from streams.kafka.lookout import Lookout
from streams.kafka.parcels import Parcel
from streams.kafka.sender import LARGEST_MESSAGE, Sender
from streams.live.frames import guess_format
from streams.live.packing import Piece
from streams.live.source import PATIENCE
from streams.reading.lines import FAULT

ROUND_BYTES = 1 << 20
_ROUND_MESSAGES = 20_000
_LARGEST_PARCEL = LARGEST_MESSAGE - (1 << 20)
_TOO_LARGE = FAULT + b"the message is too large to enrich; send fewer lines in each"
_GROUP = {
    # The least that a broker allows by default. A false alarm costs only repeats, which the detector drops.
    "session.timeout.ms": 6000,
    "heartbeat.interval.ms": 1000,
    "partition.assignment.strategy": "roundrobin",
}

log = logging.getLogger(__name__)


def work(cluster: Cluster, stopping: threading.Event, *, stop_at_end: bool) -> None:
    """With `stop_at_end`, until the whole group has covered what the topic held at the start."""

    def survey() -> tuple[Extent, dict[int, int]]:
        events = cluster.extent(cluster.topics.events)
        return events, cluster.enriched_up_to(events) if stop_at_end else {}

    with Lookout(cluster.topics.url(cluster.topics.events), survey) as lookout:
        while not stopping.wait(PATIENCE / 4):
            if not (first := lookout.answer()):
                continue
            goal = first[0]
            with closing(Member(cluster, goal.topic_id)) as member:
                while not stopping.is_set():
                    events, committed = lookout.answer() or (goal, {})
                    if events.topic_id != goal.topic_id:
                        log.warning("The topic %s was deleted and created again.", cluster.topics.events)
                        break
                    if stop_at_end and not goal.beyond(committed):
                        return
                    member.take_round(stopping)


class Member:
    """A round is: gather, enrich, deliver, and only then commit."""

    def __init__(self, cluster: Cluster, topic_id: str) -> None:
        self._topic, self._topic_id = cluster.topics.events, topic_id
        self._sender = Sender(cluster, cluster.topics.enriched, patience=0)
        self._dead_letters = DeadLetters(cluster)
        self._consumer = cluster.consumer(_GROUP | {"group.id": cluster.topics.worker_group(topic_id)})
        self._cursor = Cursor(self._consumer, self._topic, {})
        self._records: list[Record] = []
        self._delivered: dict[int, int] = {}
        self._committed: dict[int, int] = {}
        self._consumer.subscribe([self._topic], on_assign=self._on_assign, on_revoke=self._on_revoke)

    def close(self) -> None:
        self._dead_letters.close()
        self._consumer.close()

    def take_round(self, stopping: threading.Event) -> None:
        self._gather()
        reached = self._cursor.reached
        if gap := self._cursor.take_gap():
            log.warning("%s", gap)
        for partition in [each for each in reached if reached[each] != self._delivered.get(each)]:
            records = [record for record in self._records if record[0] == partition and record[2]]
            for parcel in self._parcels(records, partition, reached[partition], gap):
                self._sender.send(parcel, partition=0)
                # One at a time: a parcel that overtook a refused one would make the detector skip that.
                if not self._sender.confirm(stopping):
                    return
            gap = None
        self._records, self._delivered = [], dict(reached)
        if reached != self._committed:
            # It fails during a rebalance or an outage. The next round tries again, or another worker repeats.
            with suppress(KafkaException):
                places = [TopicPartition(self._topic, *place) for place in reached.items()]
                answers = self._consumer.commit(offsets=places, asynchronous=False)
                if not any(answer.error for answer in answers):
                    self._committed = self._delivered

    def _gather(self) -> None:
        size, deadline = 0, time.monotonic() + PATIENCE
        while size < ROUND_BYTES and len(self._records) < _ROUND_MESSAGES:
            if (left := deadline - time.monotonic()) <= 0:
                return
            # One at a call, so that it is plain which messages came before a rebalance.
            if (message := self._consumer.poll(left)) is not None:
                self._records += self._cursor.read([message])
                size += len(message)

    def _parcels(self, records: list[Record], partition: int, end: int, gap: str | None) -> Iterator[bytes]:
        parcel, letters = self._enrich(records, partition, end, gap)
        if len(parcel) > _LARGEST_PARCEL and len(records) > 1:
            half = len(records) // 2
            yield from self._parcels(records[:half], partition, records[half][1], gap)
            yield from self._parcels(records[half:], partition, end, None)
            return
        if len(parcel) > _LARGEST_PARCEL:
            parcel, letters = self._enrich([(partition, records[0][1], _TOO_LARGE)], partition, end, gap)
        if letters:
            self._dead_letters.send(letters)
        yield parcel

    def _enrich(
        self, records: list[Record], partition: int, end: int, gap: str | None
    ) -> tuple[bytes, list[Letter]]:
        messages = [[value] if value is _TOO_LARGE else lines_in(value) for _, _, value in records]
        lines, counts = list(chain.from_iterable(messages)), list(map(len, messages))
        enriched = enrich(Chunk(self._topic, self._topic, lines, guess_format(lines)))
        letters, ends = [], list(accumulate(counts))
        for bad in enriched.rejected:
            held_by = bisect_left(ends, bad.line)
            place = origin(self._topic, partition, records[held_by][1])
            letters.append(
                (lines[bad.line - 1], bad.reason, place, bad.line - ends[held_by] + counts[held_by])
            )
        parcel = Parcel(
            topic_id=self._topic_id,
            partition=partition,
            end=end,
            offsets=[offset for _, offset, _ in records],
            line_counts=counts,
            batch=Piece(enriched.batch, enriched.rejected, len(lines)).to_bytes(),
            simulated=opens_as_simulated(lines),
            gap=gap,
        )
        return parcel.to_bytes(), letters

    def _on_assign(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        """Knowing where the group stood lets the cursor tell if Kafka has dropped what came next."""
        committed = []
        with suppress(KafkaException):
            committed = consumer.committed(partitions, REQUEST_SECONDS) if partitions else []
        self._start_over({place.partition: place.offset for place in committed if place.offset >= 0})

    def _on_revoke(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        """Every partition goes at once, and its next owner reads again what was not committed."""
        self._start_over({})

    def _start_over(self, committed: dict[int, int]) -> None:
        self._cursor = Cursor(self._consumer, self._topic, committed)
        self._records = []
        self._delivered = self._committed = committed
