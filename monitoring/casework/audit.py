"""The log of what moderators did. Entries never change; an erasure removes only whom they were about."""

import re
from collections.abc import Collection
from sqlite3 import Connection

from monitoring.results import AuditEntry

_ENTRIES = """
    SELECT id, at, moderator, action, label, accounts, account, campaign, coalesce(note, ''), undoes,
        (SELECT later.id FROM audit AS later WHERE later.undoes = audit.id),
        (SELECT count(*) FROM exceptions CROSS JOIN verdicts USING (entry, account) WHERE entry = audit.id)
    FROM audit LEFT JOIN audit_details ON entry = id"""
_ABOUT_ACCOUNT = """id IN (
    SELECT entry FROM audit_details WHERE account = :account
    UNION SELECT entry FROM verdicts WHERE account = :account
    UNION SELECT audit.id FROM verdicts JOIN audit ON undoes = entry WHERE account = :account)"""
_ABOUT_CAMPAIGN = """id IN (
    SELECT entry FROM audit_details WHERE campaign IN (
        SELECT :campaign UNION SELECT id FROM former_campaigns WHERE successor = :campaign))"""


def append(
    connection: Connection,
    action: str,
    *,
    at: float,
    moderator: str,
    label: str | None = None,
    accounts: int = 1,
    account: str | None = None,
    campaign: str | None = None,
    note: str = "",
    undoes: int | None = None,
) -> AuditEntry:
    ((entry,),) = connection.execute(
        "INSERT INTO audit (at, moderator, action, label, accounts, undoes) VALUES (?, ?, ?, ?, ?, ?)"
        " RETURNING id",
        (at, moderator, action, label, accounts, undoes),
    ).fetchall()
    if account is not None or campaign is not None:
        connection.execute("INSERT INTO audit_details VALUES (?, ?, ?, ?)", (entry, account, campaign, note))
    return AuditEntry(entry, at, moderator, action, label, accounts, account, campaign, note, undoes, None)


def find(connection: Connection, entry: int) -> AuditEntry | None:
    row = connection.execute(f"{_ENTRIES} WHERE id = ?", (entry,)).fetchone()
    return AuditEntry(*row) if row else None


def newest(
    connection: Connection,
    *,
    action: str | None = None,
    account: str | None = None,
    campaign: str | None = None,
    limit: int,
    offset: int = 0,
) -> tuple[list[AuditEntry], int]:
    """A page of the entries that match, and how many do."""
    # The plus sign keeps SQLite from preferring the index of actions to that of one subject.
    of_action = "action = :action" if account is None and campaign is None else "+action = :action"
    filters = {of_action: action, _ABOUT_ACCOUNT: account, _ABOUT_CAMPAIGN: campaign}
    clauses = [clause for clause, value in filters.items() if value is not None]
    where = f"WHERE {' AND '.join(clauses)}" if clauses else ""
    values = {"action": action, "account": account, "campaign": campaign, "limit": limit, "offset": offset}
    rows = connection.execute(f"{_ENTRIES} {where} ORDER BY id DESC LIMIT :limit OFFSET :offset", values)
    entries = [AuditEntry(*row) for row in rows]
    return entries, connection.execute(f"SELECT count(*) FROM audit {where}", values).fetchone()[0]


def forget(connection: Connection, accounts: Collection[str], handles: Collection[str]) -> None:
    """Remove the entries' details, and any other note that names one of the accounts."""
    connection.executemany("DELETE FROM audit_details WHERE account = ?", zip(accounts))
    if notes := connection.execute("SELECT entry, note FROM audit_details WHERE note != ''").fetchall():
        names = "|".join(re.escape(name) for name in (*accounts, *handles) if name)
        naming = re.compile(rf"(?<!\w)(?:{names})(?!\w)", re.IGNORECASE)
        connection.executemany(
            "UPDATE audit_details SET note = '' WHERE entry = ?",
            [(entry,) for entry, note in notes if naming.search(note)],
        )
