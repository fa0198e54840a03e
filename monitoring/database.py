"""The SQLite file that holds cases, the journal and rejected lines."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Self

from monitoring import schema
from monitoring.errors import MonitoringError

PAGE_ROWS = 500
"""Long reads go a page at a time, so that a slow reader holds up neither a writer nor a scrub."""

_PRAGMAS = (
    "journal_mode = WAL",
    # A checkpoint relies on the alerts before it, and a verdict is acknowledged once it is written.
    "synchronous = FULL",
    "secure_delete = ON",
    "foreign_keys = ON",
)


class Database:
    """One connection, which threads take in turn. Other processes may open the same file at any time.

    With no path it lives in memory. A write waits up to `busy_seconds` for another process's to end.
    """

    def __init__(self, path: Path | None, *, busy_seconds: float = 30.0) -> None:
        self._name = "the database in memory" if path is None else str(path)
        self._lock = threading.RLock()
        with self._held():
            self._connection = sqlite3.connect(
                ":memory:" if path is None else path,
                timeout=busy_seconds,
                isolation_level=None,
                check_same_thread=False,
            )
            try:
                self._prepare()
            except BaseException:
                self._connection.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._held():
            self._connection.close()

    def transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        """All or nothing, and on disk when it ends. One opened inside another becomes part of that."""
        return self._within("BEGIN IMMEDIATE")

    def snapshot(self) -> AbstractContextManager[sqlite3.Connection]:
        """For several reads that must agree. It does not wait for another process's writes."""
        return self._within("BEGIN")

    def read(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._held():
            return self._connection.execute(query, parameters).fetchall()

    def scrub(self) -> None:
        """Make deleted bytes leave the file and its log. It rewrites the file, so call it sparingly."""
        with self._held():
            # secure_delete misses the copies that a row left behind when it moved between pages.
            self._connection.execute("VACUUM")
            blocked = self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        if blocked:
            raise MonitoringError(
                f"deleted data is still in {self._name}, because another program is reading it;"
                " close that program and try again"
            )

    def _prepare(self) -> None:
        # The version comes first, so that a file which is refused is also left untouched.
        version = self._version()
        for pragma in _PRAGMAS:
            self._connection.execute(f"PRAGMA {pragma}")
        if version == len(schema.MIGRATIONS):
            return
        with self.transaction() as connection:
            # Another process may have migrated it while this one waited for the lock.
            for step in schema.MIGRATIONS[self._version() :]:
                for statement in step:
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")

    def _version(self) -> int:
        version: int = self._connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(schema.MIGRATIONS):
            raise MonitoringError(
                f"{self._name} has schema version {version}, and this lurewatch reads up to"
                f" {len(schema.MIGRATIONS)}; upgrade lurewatch, or use another state folder"
            )
        return version

    @contextmanager
    def _within(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._held():
            connection = self._connection
            if connection.in_transaction:
                yield connection
                return
            connection.execute(begin)
            try:
                yield connection
                connection.commit()
            except BaseException:
                connection.rollback()
                raise

    @contextmanager
    def _held(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                raise MonitoringError(f"cannot use {self._name}: {error}") from error
