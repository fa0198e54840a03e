"""The enriched topic as a live source. Workers write at least once, so repeats are dropped here."""

import threading
from bisect import bisect_left
from collections.abc import Iterator, Mapping

from streams.events import Tick, encode
from streams.kafka.cluster import Cluster, Extent
from streams.kafka.cursor import origin
from streams.kafka.dead_letters import DeadLetters
from streams.kafka.parcels import Parcel, marked_simulated
from streams.kafka.reader import Haul, Reader, Survey
from streams.live.packing import BadPacking, Piece
from streams.live.source import Delivery


class EnrichedSource:
    """A worker starts where a delivered parcel ended, so one mark for each raw partition is enough."""

    def __init__(self, cluster: Cluster, dead_letters: DeadLetters, *, stop_at_end: bool) -> None:
        self._cluster, self._dead_letters, self._topics = cluster, dead_letters, cluster.topics
        self.name = self._topics.url(self._topics.enriched)
        self._reader = Reader(cluster, self._topics.enriched, self._survey, stop_at_end=stop_at_end)
        self._events_at_start: Extent | None = None
        self._events_lately: Extent | None = None

    def deliveries(self, positions: Mapping[str, int], stopping: threading.Event) -> Iterator[Delivery]:
        marks, said_simulated = dict(positions), False
        for haul in self._reader.hauls(positions, stopping):
            delivery, simulated = self._without_repeats(haul, marks)
            if simulated and not said_simulated:
                # The detector looks for the mark in lines. With no event before it, this tick does nothing.
                yield Delivery(lines=[marked_simulated(encode([Tick(0.0, "live")]).rstrip())], backlog=1)
                said_simulated = True
            yield delivery

    def _without_repeats(self, haul: Haul, marks: dict[str, int]) -> tuple[Delivery, bool]:
        """Also whether it is marked as simulated. Moves `marks` on."""
        batches, origins, gaps, moved = [], [], [haul.gap], dict(haul.positions)
        lines, simulated = 0, False
        for partition, offset, value in haul.records:
            try:
                parcel, piece = _opened(value)
            except BadPacking as error:
                place = origin(self._topics.enriched, partition, offset)
                self._dead_letters.send([(value, str(error), place, 1)])
                gaps.append(f"Skipped {place}, which is not an enriched batch: {error}.")
                continue
            gaps.append(parcel.gap)
            key = f"kafka-enriched/{self._topics.events}/{parcel.topic_id}/{parcel.partition}"
            mark = marks.get(key, 0)
            if parcel.end <= mark:
                continue
            marks[key] = moved[key] = parcel.end
            repeats = bisect_left(parcel.offsets, mark)
            if repeats < len(parcel.offsets):
                repeated_lines = sum(parcel.line_counts[:repeats])
                batches.append(piece.after(repeated_lines).to_bytes() if repeats else parcel.batch)
                simulated |= parcel.simulated
            for raw_offset, count in zip(parcel.offsets[repeats:], parcel.line_counts[repeats:], strict=True):
                origins.append((lines, origin(self._topics.events, parcel.partition, raw_offset)))
                lines += count
        gap = " ".join(filter(None, gaps)) or None
        return Delivery(
            batches=batches, origins=origins, positions=moved, backlog=haul.backlog, gap=gap
        ), simulated

    def _survey(self) -> Survey:
        """Workers commit after they deliver, so the enriched topic is looked at last."""
        events = self._cluster.extent(self._topics.events)
        if not self._events_at_start or self._events_at_start.topic_id != events.topic_id:
            self._events_at_start = self._events_lately = events
        committed = self._cluster.enriched_up_to(events)
        # On a busy feed the workers always trail a little. They are behind if they lack the last survey's.
        overdue = (self._events_lately or events).beyond(committed)
        self._events_lately = events
        complete = not self._events_at_start.beyond(committed)
        return Survey(self._cluster.extent(self._topics.enriched), overdue, complete)


def _opened(message: bytes) -> tuple[Parcel, Piece]:
    """Checked before the log takes it: a bad batch there would stop every later run too."""
    parcel = Parcel.from_bytes(message)
    piece = Piece.from_bytes(parcel.batch)
    if piece.lines != sum(parcel.line_counts):
        raise BadPacking("its batch and its offsets do not match")
    return parcel, piece
