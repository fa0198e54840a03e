"""Malformed lines, kept on a topic for whoever produced them."""

import logging
from collections.abc import Iterable

from streams.kafka.cluster import Cluster
from streams.kafka.sender import Sender, Undelivered
from streams.reading.lines import FAULT

LONGEST = 500_000
"""Bytes of a line that are kept. A broker's default limit for a message is 1 MB."""

_RETRY_SECONDS = 600.0
_WAIT_SECONDS = 2.0

Letter = tuple[bytes, str, str, int]
"""A line, why it was rejected, the message that held it, and its number there."""

log = logging.getLogger(__name__)


class DeadLetters:
    """A letter that Kafka refuses never stops the run: `export rejected` lists it all the same."""

    def __init__(self, cluster: Cluster) -> None:
        self._sender = Sender(cluster, cluster.topics.dead, _RETRY_SECONDS)

    def send(self, letters: Iterable[Letter]) -> None:
        """Waits a moment for Kafka to confirm them. During an outage they stay queued."""
        self._confirm(within=0)  # Or the failure of an earlier letter would keep these from being sent.
        try:
            for line, reason, origin, number in letters:
                headers = {"reason": reason[:1000], "origin": origin, "line": str(number)}
                self._sender.send(b"" if line.startswith(FAULT) else line[:LONGEST], headers=headers)
            self._sender.confirm(within=_WAIT_SECONDS)
        except Undelivered as error:
            log.warning("%s", error)

    def close(self) -> None:
        if not self._confirm(within=_WAIT_SECONDS):
            log.warning("Kafka is away, so some dead letters were not sent.")

    def _confirm(self, *, within: float) -> bool:
        """False if some still wait and nothing has been said of them."""
        try:
            return self._sender.confirm(within=within)
        except Undelivered as error:
            log.warning("%s", error)
            return True
