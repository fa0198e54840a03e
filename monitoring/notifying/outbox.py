"""A sink's place among the stored alerts.

The alerts table is the outbox. So storing an alert queues it, erasing one unqueues it, and nothing is copied.
"""

from sqlite3 import Connection
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict

from monitoring.casework import alerts
from monitoring.database import Database
from monitoring.policy import observed
from monitoring.records import CAMPAIGN, Alert
from monitoring.sinks import Notice
from monitoring.tables import iso

_NEWEST = "(SELECT coalesce(max(position), 0) FROM alerts)"
_NEXT = """
    SELECT position, body, done FROM alerts LEFT JOIN campaigns_tried ON sink = :sink AND campaign = id
    WHERE position > :done ORDER BY position LIMIT :limit"""
_FORGET_EXPIRED = """
    DELETE FROM campaigns_tried WHERE campaign NOT IN (SELECT id FROM campaigns)
        AND campaign NOT IN (SELECT id FROM former_campaigns)"""


class Parcel(NamedTuple):
    notices: list[Notice]
    maybe_sent: bool
    last_position: int
    campaigns: list[str]


class Outbox:
    """A send is `take`, deliver, `finish`. A crash between any two repeats it, with `maybe_sent`."""

    def __init__(self, database: Database, sink: str) -> None:
        """A sink that is new to this state starts after the alerts that the state already holds."""
        self._database = database
        self._sink = sink
        with database.transaction() as connection:
            connection.execute(f"INSERT OR IGNORE INTO cursors VALUES (?, {_NEWEST}, 0)", (sink,))

    def pending(self) -> int:
        """O(1), at the price of counting an alert that was removed from the backlog until it is passed."""
        query = f"SELECT max({_NEWEST} - done, 0) FROM cursors WHERE sink = ?"
        return int(self._database.read(query, (self._sink,))[0][0])

    def take(self, limit: int) -> Parcel | None:
        """The next alerts, once it is on disk that they are about to be sent."""
        if not self.pending():
            return None
        with self._database.transaction() as connection:
            parcel = self._next(connection, limit)
            if parcel:
                connection.execute(
                    "UPDATE cursors SET tried = max(tried, ?) WHERE sink = ?",
                    (parcel.last_position, self._sink),
                )
                self._note_campaigns(connection, parcel, done=False)
        return parcel

    def finish(self, parcel: Parcel) -> None:
        with self._database.transaction() as connection:
            connection.execute(
                "UPDATE cursors SET done = max(done, ?) WHERE sink = ?", (parcel.last_position, self._sink)
            )
            self._note_campaigns(connection, parcel, done=True)
            if parcel.campaigns:
                connection.execute(_FORGET_EXPIRED)

    def _next(self, connection: Connection, limit: int) -> Parcel | None:
        cursor = connection.execute("SELECT done, tried FROM cursors WHERE sink = ?", (self._sink,))
        done, tried = cursor.fetchone()
        rows = connection.execute(_NEXT, {"sink": self._sink, "done": done, "limit": limit}).fetchall()
        if not rows:
            return None
        unsent = [alerts.decode(connection, body) for _, body, campaign_done in rows if not campaign_done]
        return Parcel(
            notices=[_notice(alert) for alert in unsent],
            maybe_sent=rows[0][0] <= tried or any(campaign_done == 0 for *_, campaign_done in rows),
            last_position=rows[-1][0],
            campaigns=[alert.id for alert in unsent if alert.kind == CAMPAIGN],
        )

    def _note_campaigns(self, connection: Connection, parcel: Parcel, *, done: bool) -> None:
        connection.executemany(
            "INSERT OR REPLACE INTO campaigns_tried VALUES (?, ?, ?)",
            [(self._sink, campaign, done) for campaign in parcel.campaigns],
        )


def _notice(alert: Alert) -> Notice:
    evidence = dict(alert.evidence)
    # The policy records no inferred trait. What has left cannot be erased, so this does not rest on that.
    for part in evidence.keys() & {"features", "norms"}:
        evidence[part] = observed(evidence[part])
    return Notice(alert.id, msgspec.json.encode(asdict(alert) | {"at": iso(alert.at), "evidence": evidence}))
