"""Wiring: from a kafka:// URL and the settings to a feed, or to an enrich worker."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from graphstore.errors import LurewatchError
from lurewatch.settings import Settings
from lurewatch.signals import stop_requests
from lurewatch.sources import Feed
from lurewatch.terminal import say
from streams.kafka.alerts import AlertTopic
from streams.kafka.cluster import Cluster
from streams.kafka.dead_letters import DeadLetters
from streams.kafka.sender import LARGEST_MESSAGE
from streams.kafka.source import EventSource
from streams.kafka.topics import Topics

if TYPE_CHECKING:
    from streams.enrich import Enriched


def connect(url: str, settings: Settings) -> Cluster:
    return Cluster(Topics.from_url(url), _security(settings), settings.kafka_retention_days)


@contextmanager
def open_kafka(url: str, settings: Settings, *, packed: bool, stop_at_end: bool) -> Iterator[Feed]:
    """With `packed`, the feed is what the enrich workers have written, and they send the dead letters."""
    cluster = connect(url, settings)
    _ensure_topics(cluster, split=packed)
    cluster.ensure(cluster.topics.alerts)
    with closing(DeadLetters(cluster)) as dead_letters:

        def on_rejected(enriched: "Enriched") -> None:
            chunk = enriched.chunk
            if chunk.lines:
                dead_letters.send(
                    (chunk.lines[bad.line - chunk.first_line], bad.reason, *chunk.place_of(bad.line))
                    for bad in enriched.rejected
                )

        if packed:
            from streams.kafka.enriched import EnrichedSource

            source = EnrichedSource(cluster, dead_letters, stop_at_end=stop_at_end)
            yield Feed(source, on_rejected, [AlertTopic(cluster)])
        else:
            yield Feed(EventSource(cluster, stop_at_end=stop_at_end), on_rejected, [AlertTopic(cluster)])


def run_enrich_worker(url: str, settings: Settings, *, stop_at_end: bool) -> None:
    stopping = threading.Event()
    with stop_requests(stopping):
        cluster = connect(url, settings)
        _ensure_topics(cluster, split=True)
        from streams.kafka.worker import work

        say(f"Enriching {cluster.topics.url(cluster.topics.events)}. Press Ctrl-C to stop.")
        work(cluster, stopping, stop_at_end=stop_at_end)


def _ensure_topics(cluster: Cluster, *, split: bool) -> None:
    topics = cluster.topics
    cluster.ensure(topics.events)
    cluster.ensure(topics.dead)
    if split and len(cluster.ensure(topics.enriched, largest_message=LARGEST_MESSAGE).ends) > 1:
        raise LurewatchError(f"The topic {topics.enriched} must have one partition, as it orders the log.")


def _security(settings: Settings) -> dict[str, str]:
    """As librdkafka names it. A login or a certificate that would go unused is refused, not ignored."""
    protocol = settings.kafka_security
    login = {"sasl.username": settings.kafka_username, "sasl.password": settings.kafka_password}
    files = {
        "ssl.ca.location": settings.kafka_ca_file,
        "ssl.certificate.location": settings.kafka_cert_file,
        "ssl.key.location": settings.kafka_key_file,
    }
    config: dict[str, str | None] = {"security.protocol": protocol, **login, **files}
    if protocol.startswith("sasl"):
        if not all(login.values()):
            raise LurewatchError(
                f"kafka_security is {protocol}, which needs kafka_username and kafka_password."
            )
        config["sasl.mechanism"] = settings.kafka_sasl_mechanism.upper()
    elif any(login.values()):
        raise LurewatchError("A Kafka login needs kafka_security set to sasl_ssl or sasl_plaintext.")
    if any(files.values()) and not protocol.endswith("ssl"):
        raise LurewatchError("Kafka certificates need kafka_security set to ssl or sasl_ssl.")
    return {name: value for name, value in config.items() if value}
