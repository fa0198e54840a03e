"""Carries alerts from the outbox to one sink, in order."""

import logging

from monitoring.database import Database
from monitoring.notifying.outbox import Outbox, Parcel
from monitoring.sinks import Sink, UnwantedError

FEWEST_TRIES = 3
MOST_TRIES = 20

log = logging.getLogger(__name__)


class Courier:
    def __init__(self, database: Database, sink: Sink, *, kind: str, at_once: int) -> None:
        self.kind = kind
        self.name = sink.name
        self.sent = 0
        self.abandoned = 0
        self._sink = sink
        self._outbox = Outbox(database, sink.name)
        self._at_once = at_once
        self._refusals = (0, 0)  # A parcel's last position, and how often it has been refused.
        self._tries_allowed = FEWEST_TRIES

    def pending(self) -> int:
        return self._outbox.pending()

    def step(self) -> bool:
        # Every try reads afresh, so that an account erased since the last one stays behind.
        parcel = self._outbox.take(self._at_once)
        if parcel is None:
            return False
        if parcel.notices:
            self._deliver(parcel)
        self._outbox.finish(parcel)
        return True

    def _deliver(self, parcel: Parcel) -> None:
        try:
            self._sink.deliver(parcel.notices, maybe_sent=parcel.maybe_sent)
        except UnwantedError as error:
            position, refusals = self._refusals
            refusals = refusals + 1 if position == parcel.last_position else 1
            self._refusals = (parcel.last_position, refusals)
            if refusals < self._tries_allowed:
                raise
            ids = ", ".join(notice.id for notice in parcel.notices)
            log.warning("Gave up on alert %s for %s after %d tries: %s.", ids, self.name, refusals, error)
            self.abandoned += len(parcel.notices)
            # A receiver that refuses everything has the wrong secret or path. Don't burn the backlog on it.
            self._tries_allowed = min(self._tries_allowed + 1, MOST_TRIES)
        else:
            self.sent += len(parcel.notices)
            self._tries_allowed = FEWEST_TRIES
