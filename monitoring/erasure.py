"""Removing an account from the database. `Database.scrub` then makes the bytes leave the disk."""

from collections.abc import Set
from sqlite3 import Connection

import msgspec

from monitoring.casework import audit, campaigns, tombstones
from monitoring.database import Database
from monitoring.journal import Journal
from monitoring.records import LOCAL


def request_erasure(database: Database, account: str, at: float, moderator: str = LOCAL) -> None:
    """Remove the account now, and tell the detector through the journal. The audit log does not say whom."""
    journal = Journal(database)
    with database.transaction() as connection:
        erase(connection, {account})
        journal.erase([account])
        journal.append([msgspec.json.encode({"type": "erase", "at": at, "account": account})], [[]])
        audit.append(connection, "erase", at=at, moderator=moderator)


def erase(connection: Connection, accounts: Set[str]) -> None:
    tombstones.bury(connection, accounts)
    removal = "DELETE FROM cases WHERE subject = ? AND kind != 'campaign' RETURNING handle"
    handles = {row[0] for account in accounts for row in connection.execute(removal, (account,)).fetchall()}
    audit.forget(connection, accounts, handles - {None})
    for table in ("verdicts", "exceptions", "acknowledgements"):
        connection.executemany(f"DELETE FROM {table} WHERE account = ?", zip(accounts))
    campaigns.forget(connection, accounts)
