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
        self._most_at_once = self._at_once = at_once
        self._refusals = ("", 0)  # An alert's id, and how often it has been refused.
        self._tries_allowed = FEWEST_TRIES

    def pending(self) -> int:
        return self._outbox.pending()

    def step(self) -> bool:
        # Every try reads afresh, so that an account erased since the last one stays behind.
        parcel = self._outbox.take(self._at_once)
        if parcel is None:
            self._at_once = self._most_at_once
            return False
        try:
            if parcel.notices:
                self._sink.deliver(parcel.notices, maybe_sent=parcel.maybe_sent)
                self.sent += len(parcel.notices)
                self._tries_allowed = FEWEST_TRIES
        except UnwantedError as error:
            if len(parcel.notices) > 1:  # Narrow it down, so that only what is unwanted is passed over.
                self._at_once = len(parcel.notices) // 2
                return True
            self._give_up_or_raise(parcel, error)
        self._outbox.finish(parcel)
        return True

    def _give_up_or_raise(self, parcel: Parcel, error: UnwantedError) -> None:
        (notice,), (refused, refusals) = parcel.notices, self._refusals
        refusals = refusals + 1 if refused == notice.id else 1
        self._refusals = (notice.id, refusals)
        if refusals < self._tries_allowed:
            raise error
        log.warning("Gave up on alert %s for %s after %d tries: %s.", notice.id, self.name, refusals, error)
        self.abandoned += 1
        self._at_once = self._most_at_once
        # A receiver that refuses everything has the wrong secret or path. Don't burn the backlog on it.
        self._tries_allowed = min(self._tries_allowed + 1, MOST_TRIES)
