"""What a kafka:// URL names."""

import re
from dataclasses import dataclass
from typing import Self

from streams.live.source import SourceError

DEFAULT_TOPIC = "lurewatch.events"

_SERVER = r"(?:[\w.-]+|\[[0-9a-f:.]+\]):\d{1,5}"
# Kafka allows 249 characters, and the derived names need some.
_URL = re.compile(rf"kafka://({_SERVER}(?:,{_SERVER})*)(?:/([\w.-]{{1,230}})?)?", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class Topics:
    servers: str
    events: str

    @classmethod
    def from_url(cls, url: str) -> Self:
        """
        >>> Topics.from_url("kafka://a:9092,b:9092").alerts
        'lurewatch.events.alerts'
        """
        if not (found := _URL.fullmatch(url)):
            # The URL is not quoted, as it may hold a password.
            raise SourceError(
                "A Kafka URL is kafka://HOST:PORT[,HOST:PORT][/TOPIC], with letters, digits, '.', '_' and '-'"
                " in the topic. A login goes in the settings."
            )
        return cls(found[1], found[2] or DEFAULT_TOPIC)

    @property
    def enriched(self) -> str:
        return f"{self.events}.enriched"

    @property
    def alerts(self) -> str:
        return f"{self.events}.alerts"

    @property
    def dead(self) -> str:
        return f"{self.events}.dead"

    def url(self, topic: str) -> str:
        return f"kafka://{self.servers}/{topic}"

    def worker_group(self, topic_id: str) -> str:
        """With the id in its name, a group's offsets never carry over to a topic that was made anew."""
        return f"{self.events}.enrich.{topic_id}"
