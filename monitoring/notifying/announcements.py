"""Which cases fire in Alertmanager, and which have ended. It is stored, so a restart forgets neither."""

from collections import Counter
from sqlite3 import Connection
from typing import NamedTuple

from monitoring.budget import Budget
from monitoring.casework import ranking
from monitoring.database import Database
from monitoring.records import KINDS

MOST_FIRING = 200
"""Of each kind, so that a wave of bots leaves room for a campaign."""
LIFETIME_SECONDS = 3_600.0
"""Alertmanager ends an alert by itself this long after it last heard of it."""

_ANNOUNCED = """
    SELECT case_id, announcements.kind, started_at, resolved_at, announcements.campaign, id IS NULL,
        coalesce(shelf IN ('open', 'raised'), 0)
    FROM announcements LEFT JOIN cases ON id = case_id"""


class Announcement(NamedTuple):
    """Times are by the wall clock, as Alertmanager's are."""

    case: str
    kind: str
    started_at: float
    resolved_at: float | None
    campaign: str | None
    """As it was at the start, since Alertmanager would take a changed label for another alert."""
    removed: bool = False
    """Not stored. It makes an erasure news even after the end, as Alertmanager may still hold the text."""


def reconcile(database: Database, now: float, daily_budget: Budget) -> list[Announcement]:
    """Bring the announcements into line with the queue, and return them. It writes only if they differ."""
    with database.snapshot() as connection:
        stored, wanted = _compare(connection, now, daily_budget)
    if wanted != stored:
        with database.transaction() as connection:
            stored, wanted = _compare(connection, now, daily_budget)
            connection.executemany("DELETE FROM announcements WHERE case_id = ?", zip(stored.keys() - wanted))
            connection.executemany(
                "INSERT OR REPLACE INTO announcements VALUES (?, ?, ?, ?, ?)",
                [each[:-1] for case, each in wanted.items() if stored.get(case) != each],
            )
    return list(wanted.values())


def _compare(
    connection: Connection, now: float, daily_budget: Budget
) -> tuple[dict[str, Announcement], dict[str, Announcement]]:
    """A case that others have outranked keeps firing: to resolve it would say that it was dealt with."""
    stored, wanted = {}, {}
    rows = connection.execute(_ANNOUNCED).fetchall()
    for case, kind, started_at, resolved_at, campaign, removed, is_open in rows:
        stored[case] = Announcement(case, kind, started_at, resolved_at, campaign, bool(removed))
        if resolved_at is None and not is_open:
            resolved_at = max(now, started_at)  # Alertmanager refuses an end before the start.
        if resolved_at is None or now - resolved_at < LIFETIME_SECONDS:
            wanted[case] = stored[case]._replace(resolved_at=resolved_at)
    firing = {case for case, announcement in wanted.items() if announcement.resolved_at is None}
    counts = Counter(wanted[case].kind for case in firing)
    for kind in KINDS:
        if (room := MOST_FIRING - counts[kind]) > 0:
            queue = ranking.queued(connection, [kind], daily_budget, MOST_FIRING)
            for case in [case for case in queue if case not in firing][:room]:
                (campaign,) = connection.execute(
                    "SELECT campaign FROM cases WHERE id = ?", (case,)
                ).fetchone()
                wanted[case] = Announcement(case, kind, now, None, campaign)
    return stored, wanted
