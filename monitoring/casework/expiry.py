"""Dropping the oldest cases with their alerts. Verdicts and the audit log stay."""

from sqlite3 import Connection
from typing import NamedTuple

from monitoring.casework import campaigns
from monitoring.records import CAMPAIGN


class Expiry(NamedTuple):
    """Of the cases opened by `at`, the newest `least` stay whatever their age, and no more than `most` do."""

    at: float
    before: float
    least: int
    most: int


# Estimates rest on the drawn cases, and an erasure finds a handle in the notes through its case.
_PAST_THE_NEWEST = """
    SELECT id, kind, max(at, coalesce(json_extract(CAST(body AS TEXT), '$.last_at'), at)) AS last_at
    FROM cases LEFT JOIN campaigns USING (id)
    WHERE at <= :at AND stratum IS NULL AND lift = 0
        AND id NOT IN (SELECT case_id FROM claims)
        AND subject NOT IN (SELECT account FROM audit_details WHERE note != '' AND account NOT NULL)
    ORDER BY last_at DESC, id LIMIT -1 OFFSET :least"""
_WITH_ABSORBED = "(SELECT :id UNION SELECT id FROM former_campaigns WHERE successor = :id)"


def expire(connection: Connection, expiry: Expiry) -> None:
    rows = connection.execute(_PAST_THE_NEWEST, expiry._asdict())
    expired = [
        (case, kind)
        for place, (case, kind, last_at) in enumerate(rows, expiry.least)
        if place >= expiry.most or last_at < expiry.before
    ]
    connection.executemany(
        "DELETE FROM cases WHERE id = ?", [(case,) for case, kind in expired if kind != CAMPAIGN]
    )
    for case in (case for case, kind in expired if kind == CAMPAIGN):
        campaigns.drop(connection, case)
        connection.execute(f"DELETE FROM members WHERE campaign IN {_WITH_ABSORBED}", {"id": case})
        connection.execute(f"DELETE FROM former_campaigns WHERE id IN {_WITH_ABSORBED}", {"id": case})
