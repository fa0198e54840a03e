"""Alerts as they are stored and read back."""

from collections.abc import Iterable, Sequence
from sqlite3 import Connection

import msgspec
from msgspec.structs import replace

from monitoring.casework import status, tombstones
from monitoring.policy import alert_id
from monitoring.records import CAMPAIGN, SUSCEPTIBLE, Alert, Campaign, Overtaken
from monitoring.wording import DAY

_decode = msgspec.json.Decoder(Alert).decode

# A case that existed only for an associate or a sample becomes this alert's. Having alerted, the account
# no longer belongs in the sample of unflagged ones.
_OPEN_CASES = f"""
    INSERT INTO cases (id, kind, subject, handle, at, day, score, alert, renewals, reasons, campaign, version)
    SELECT *, {status.NEXT_VERSION} FROM (VALUES {{rows}}) WHERE true
    ON CONFLICT DO UPDATE SET
        (at, day, score, alert) = (excluded.at, excluded.day, excluded.score, excluded.alert),
        (reasons, campaign, outcome, version) = (excluded.reasons, excluded.campaign, NULL, excluded.version),
        handle = coalesce(excluded.handle, handle),
        renewals = renewals + (alert NOT NULL OR excluded.renewals),
        stratum = nullif(stratum, 'unflagged')"""
_ADD_ALERTS = "INSERT INTO alerts (id, case_id, kind, at, day, place, body) VALUES {rows}"
_ROWS_AT_ONCE = 100


def add(connection: Connection, alerts: Sequence[Alert]) -> None:
    """Store the new ones among these alerts on single accounts."""
    erased = tombstones.buried(connection, (alert.accounts[0] for alert in alerts))
    new: dict[str, Alert] = {}
    for alert in alerts:
        stored = connection.execute("SELECT 1 FROM alerts WHERE id = ?", (alert.id,)).fetchone()
        if not stored and alert.accounts[0] not in erased:
            new.setdefault(alert.id, alert)
    store(connection, new.values())
    # Whoever saw to a person did so about an earlier approach.
    warned = [each.accounts for each in new.values() if each.kind == SUSCEPTIBLE]
    connection.executemany("DELETE FROM acknowledgements WHERE account = ?", warned)
    status.refresh(connection, [alert.accounts[0] for alert in new.values()])


def overtake(connection: Connection, ended: Sequence[Overtaken]) -> None:
    """A case that a later alert has renewed is left alone, as a resumed run ends the earlier one again."""
    connection.executemany(
        "UPDATE cases SET outcome = ? WHERE subject = ? AND alert = ? AND outcome IS NULL",
        [(each.outcome, each.account, alert_id(SUSCEPTIBLE, each.account, each.round)) for each in ended],
    )
    status.refresh(connection, [each.account for each in ended])


def store(connection: Connection, alerts: Iterable[Alert]) -> None:
    """Write alerts that are known to be new, and open or renew their cases."""
    case_rows, alert_rows = [], []
    for alert in alerts:
        subject = alert.id if alert.kind == CAMPAIGN else alert.accounts[0]
        case = alert.id if alert.kind == CAMPAIGN else alert_id(alert.kind, subject)
        when, handle = (alert.at, int(alert.at // DAY)), alert.evidence.get("handle")
        renewed, reasons = "round" in alert.evidence, "\n".join(alert.reasons)
        found = (alert.score, alert.id, renewed, reasons, alert.campaign)
        case_rows.append((case, alert.kind, subject, handle, *when, *found))
        alert_rows.append((alert.id, case, alert.kind, *when, -alert.score, msgspec.json.encode(alert)))
    _insert(connection, _OPEN_CASES, case_rows)
    _insert(connection, _ADD_ALERTS, alert_rows)


def _insert(connection: Connection, statement: str, rows: Sequence[Sequence[object]]) -> None:
    """Many rows to a statement, because the search index writes a segment at the end of each."""
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[start : start + _ROWS_AT_ONCE]
        marks = ", ".join([f"({', '.join('?' * len(some[0]))})"] * len(some))
        connection.execute(statement.format(rows=marks), [value for row in some for value in row])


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
        "SELECT body FROM cases JOIN alerts ON case_id = cases.id"
        " WHERE subject = ? AND cases.kind != 'campaign' ORDER BY alerts.at DESC",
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
