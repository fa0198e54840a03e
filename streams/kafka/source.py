"""The events topic as a live source."""

import threading
from collections.abc import Iterator, Mapping

from streams.kafka.cluster import Cluster
from streams.kafka.cursor import lines_in, origin
from streams.kafka.reader import Reader, Survey
from streams.live.source import Delivery


class EventSource:
    def __init__(self, cluster: Cluster, *, stop_at_end: bool) -> None:
        self._topic = topic = cluster.topics.events
        self.name = cluster.topics.url(topic)
        self._reader = Reader(cluster, topic, lambda: Survey(cluster.extent(topic)), stop_at_end=stop_at_end)

    def deliveries(self, positions: Mapping[str, int], stopping: threading.Event) -> Iterator[Delivery]:
        for haul in self._reader.hauls(positions, stopping):
            lines: list[bytes] = []
            origins = []
            for partition, offset, value in haul.records:
                if value:
                    origins.append((len(lines), origin(self._topic, partition, offset)))
                    lines += lines_in(value)
            yield Delivery(
                lines=lines, origins=origins, positions=haul.positions, backlog=haul.backlog, gap=haul.gap
            )
