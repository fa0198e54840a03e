"""Hashes of erased accounts, which keep a pipeline that has not yet heard from adding them again."""

from collections.abc import Iterable
from hashlib import blake2b
from sqlite3 import Connection


def bury(connection: Connection, accounts: Iterable[str]) -> None:
    connection.executemany("INSERT OR IGNORE INTO tombstones VALUES (?)", zip(map(_digest, accounts)))


def buried(connection: Connection, accounts: Iterable[str]) -> set[str]:
    """Those of the accounts that have been erased."""
    if not connection.execute("SELECT 1 FROM tombstones LIMIT 1").fetchone():
        return set()
    query = "SELECT 1 FROM tombstones WHERE digest = ?"
    return {account for account in accounts if connection.execute(query, (_digest(account),)).fetchone()}


def _digest(account: str) -> bytes:
    return blake2b(account.encode(), digest_size=16, person=b"tombstone").digest()
