"""Alerts as they are stored and read back."""

from collections.abc import Sequence
from sqlite3 import Connection

import msgspec
from msgspec.structs import replace

from monitoring.casework import status, tombstones
from monitoring.policy import alert_id
from monitoring.records import CAMPAIGN, Alert, Campaign
from monitoring.wording import DAY

_decode = msgspec.json.Decoder(Alert).decode

# A case that existed only for an associate or a sample becomes this alert's. Having alerted, the account
# no longer belongs in the sample of unflagged ones.
_OPEN_CASE = f"""
    INSERT INTO cases (id, kind, subject, handle, at, day, score, alert, renewals, reasons, version)
    VALUES (:case, :kind, :subject, :handle, :at, :day, :score, :alert, :renewed, :reasons, {status.NEXT_VERSION})
    ON CONFLICT DO UPDATE SET
        handle = coalesce(:handle, handle), at = :at, day = :day, score = :score, alert = :alert,
        renewals = renewals + (alert NOT NULL OR :renewed), reasons = :reasons, version = excluded.version,
        stratum = nullif(stratum, 'unflagged')"""


def add(connection: Connection, alerts: Sequence[Alert]) -> None:
    """Store the new ones among these alerts on single accounts."""
    erased = tombstones.buried(connection, (alert.accounts[0] for alert in alerts))
    for alert in alerts:
        (account,) = alert.accounts
        if (
            account in erased
            or connection.execute("SELECT 1 FROM alerts WHERE id = ?", (alert.id,)).fetchone()
        ):
            continue
        store(connection, alert, alert_id(alert.kind, account), account)
        status.refresh(connection, [account])


def store(connection: Connection, alert: Alert, case: str, subject: str) -> None:
    """Write an alert that is known to be new, and open or renew its case."""
    day = int(alert.at // DAY)
    connection.execute(
        _OPEN_CASE,
        {
            "case": case,
            "kind": alert.kind,
            "subject": subject,
            "handle": alert.evidence.get("handle"),
            "at": alert.at,
            "day": day,
            "score": alert.score,
            "alert": alert.id,
            "renewed": "round" in alert.evidence,
            "reasons": "\n".join(alert.reasons),
        },
    )
    connection.execute(
        "INSERT INTO alerts (id, case_id, kind, at, day, place, body) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (alert.id, case, alert.kind, alert.at, day, -alert.score, msgspec.json.encode(alert)),
    )


def decode(connection: Connection, body: bytes) -> Alert:
    """A campaign's alert is stored without accounts, and gets the current ones here."""
    alert = _decode(body)
    if alert.kind != CAMPAIGN:
        return alert
    (stored,) = connection.execute("SELECT body FROM campaigns WHERE id = ?", (alert.id,)).fetchone()
    return replace(alert, accounts=msgspec.json.decode(stored, type=Campaign).accounts)


def find(connection: Connection, identity: str) -> Alert | None:
    row = connection.execute("SELECT body FROM alerts WHERE id = ?", (identity,)).fetchone()
    return decode(connection, row[0]) if row else None


def of_account(connection: Connection, account: str) -> list[Alert]:
    """Its own alerts, newest first."""
    rows = connection.execute(
        "SELECT body FROM cases JOIN alerts ON case_id = cases.id WHERE subject = ? AND cases.kind != 'campaign'"
        " ORDER BY alerts.at DESC",
        (account,),
    )
    return [_decode(body) for (body,) in rows]


def newest(
    connection: Connection,
    *,
    kind: str | None = None,
    account: str | None = None,
    since: float | None = None,
    min_score: float | None = None,
    limit: int,
    offset: int = 0,
) -> tuple[list[Alert], int]:
    """A page of the alerts that match, and how many do."""
    filters = {
        "kind = :kind": kind,
        "at >= :since": since,
        "place <= -:min_score": min_score,
        "case_id IN (SELECT id FROM cases WHERE subject = :account"
        " UNION SELECT campaign FROM members WHERE account = :account AND present)": account,
    }
    where = " AND ".join(clause for clause, value in filters.items() if value is not None) or "1"
    source = (
        f"FROM alerts INDEXED BY {'alerts_by_time' if account is None else 'alerts_of_case'} WHERE {where}"
    )
    values = {"kind": kind, "account": account, "since": since, "min_score": min_score}
    rows = connection.execute(
        f"SELECT body {source} ORDER BY at DESC, kind DESC, place DESC LIMIT :limit OFFSET :offset",
        values | {"limit": limit, "offset": offset},
    ).fetchall()
    tallied = account is None and since is None and min_score is None
    counting = f"SELECT sum(kept) FROM tallies WHERE {where}" if tallied else f"SELECT count(*) {source}"
    total = connection.execute(counting, values).fetchone()[0] or 0
    return [decode(connection, body) for (body,) in rows], total
