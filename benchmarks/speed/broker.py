"""The tests' Kafka broker, started on loopback for one benchmark."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from tests.harness.broker import MISSING, Broker, kafka_libs

NO_BROKER = MISSING


@contextmanager
def own_broker() -> Iterator[Broker | None]:
    """None if it cannot run here."""
    if not (libs := kafka_libs()):
        yield None
        return
    stamped = {"log.message.timestamp.type": "LogAppendTime"}  # So that a message tells when it arrived.
    with TemporaryDirectory() as folder, Broker(folder, libs, properties=stamped) as broker:
        yield broker
