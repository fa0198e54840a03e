"""Asks the brokers a question every second, in a thread, so that an outage holds up no reader."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Generic, Self, TypeVar

from confluent_kafka import KafkaException

from streams.kafka.cluster import reason

EVERY_SECONDS = 1.0
_STALE_SECONDS = 2.5

Answer = TypeVar("Answer")

log = logging.getLogger(__name__)


class Lookout(Generic[Answer]):
    def __init__(self, name: str, ask: Callable[[], Answer]) -> None:
        self._name, self._ask = name, ask
        self._latest: tuple[float, Answer] | None = None
        self._leaving = threading.Event()
        self._thread = threading.Thread(target=self._keep_asking, name="kafka-lookout", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        self._thread.join(EVERY_SECONDS)

    def answer(self) -> Answer | None:
        """None until the first, and while the brokers are away."""
        latest = self._latest
        return latest[1] if latest and time.monotonic() < latest[0] + _STALE_SECONDS else None

    def _keep_asking(self) -> None:
        away = False
        while not self._leaving.is_set():
            try:
                answer = self._ask()
            except KafkaException as error:
                if not (away or self._leaving.is_set()):
                    log.warning("Waiting for %s: %s", self._name, reason(error))
                self._latest, away = None, True
            else:
                if away:
                    log.warning("%s is back.", self._name)
                self._latest, away = (time.monotonic(), answer), False
            self._leaving.wait(EVERY_SECONDS)
