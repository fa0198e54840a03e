"""The SQLite file that holds cases, the journal and rejected lines."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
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
    """One connection for writes and one for reads, each taken by threads in turn.

    Other processes may open the same file at any time. A write waits up to `busy_seconds` for another's to
    end, and a read waits for no write. With no path it lives in memory, where one connection does both.
    """

    def __init__(self, path: Path | None, *, busy_seconds: float = 30.0) -> None:
        self._name = "the database in memory" if path is None else str(path)
        self._busy_seconds = busy_seconds
        self._write_lock = threading.RLock()
        self._read_lock = self._write_lock if path is None else threading.RLock()
        self._writing_thread: int | None = None
        with self._held(self._write_lock):
            self._writer = self._reader = _connect(path, busy_seconds)
            try:
                self._prepare()
                if path is not None:
                    self._reader = _connect(path, busy_seconds)
            except BaseException:
                self._writer.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._held(self._write_lock), self._read_lock:
            self._reader.close()
            self._writer.close()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on disk when it ends. One opened inside another becomes part of that."""
        with self._held(self._write_lock):
            outer, self._writing_thread = self._writing_thread, threading.get_ident()
            try:
                with _within(self._writer, "BEGIN IMMEDIATE"):
                    yield self._writer
            finally:
                self._writing_thread = outer

    def write_if_idle(self, write: Callable[[sqlite3.Connection], None]) -> None:
        """Run `write` in a transaction, unless that would mean waiting for another writer."""
        if not self._write_lock.acquire(blocking=False):
            return
        try:
            self._writer.execute("PRAGMA busy_timeout = 0")
            with self.transaction() as connection:
                write(connection)
        except MonitoringError as error:
            if getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_BUSY:
                raise
        finally:
            self._writer.execute(f"PRAGMA busy_timeout = {round(self._busy_seconds * 1000)}")
            self._write_lock.release()

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """For several reads that must agree. Inside a transaction, it sees that transaction's writes."""
        lock, connection = self._for_reading()
        with self._held(lock), _within(connection, "BEGIN"):
            yield connection

    def read(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        lock, connection = self._for_reading()
        with self._held(lock):
            return connection.execute(query, parameters).fetchall()

    def scrub(self) -> None:
        """Make deleted bytes leave the file and its log. It rewrites the file, so call it sparingly."""
        with self._held(self._write_lock):
            # The search index only marks words as deleted.
            self._writer.execute("INSERT INTO search (search) VALUES ('rebuild')")
            # secure_delete misses the copies that a row left behind when it moved between pages.
            self._writer.execute("VACUUM")
            # SQLite does not wait for another connection's own checkpoint, whatever the busy timeout.
            deadline = time.monotonic() + self._busy_seconds
            while blocked := self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    break
                time.sleep(0.05)
        if blocked:
            raise MonitoringError(
                f"deleted data is still in {self._name}, because another program is reading it;"
                " close that program and try again"
            )

    def _for_reading(self) -> tuple[AbstractContextManager[object], sqlite3.Connection]:
        if self._writing_thread == threading.get_ident():
            return self._write_lock, self._writer
        return self._read_lock, self._reader

    def _prepare(self) -> None:
        # The version comes first, so that a file which is refused is also left untouched.
        version = self._version()
        for pragma in _PRAGMAS:
            self._writer.execute(f"PRAGMA {pragma}")
        if version == len(schema.MIGRATIONS):
            return
        with self.transaction() as connection:
            # Another process may have migrated it while this one waited for the lock.
            for step in schema.MIGRATIONS[self._version() :]:
                for statement in step:
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")

    def _version(self) -> int:
        version: int = self._writer.execute("PRAGMA user_version").fetchone()[0]
        if version > len(schema.MIGRATIONS):
            raise MonitoringError(
                f"{self._name} has schema version {version}, and this lurewatch reads up to"
                f" {len(schema.MIGRATIONS)}; upgrade lurewatch, or use another state folder"
            )
        return version

    @contextmanager
    def _held(self, lock: AbstractContextManager[object]) -> Iterator[None]:
        with lock:
            try:
                yield
            except sqlite3.Error as error:
                # With no room even for its shared memory file, SQLite says only "disk I/O error".
                failed_io = getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_IOERR
                hint = "; check that the disk is not full" if failed_io else ""
                raise MonitoringError(f"cannot use {self._name}: {error}{hint}") from error


def _connect(path: Path | None, busy_seconds: float) -> sqlite3.Connection:
    address = "file::memory:" if path is None else path.absolute().as_uri()
    # Even a reader makes a log beside the file, unless it is told that nobody writes.
    if path and path.exists() and not (os.access(path.parent, os.W_OK) or Path(f"{path}-wal").exists()):
        address += "?immutable=1"
    return sqlite3.connect(
        address, timeout=busy_seconds, isolation_level=None, check_same_thread=False, uri=True
    )


@contextmanager
def _within(connection: sqlite3.Connection, begin: str) -> Iterator[None]:
    if connection.in_transaction:
        yield
        return
    connection.execute(begin)
    try:
        yield
        connection.commit()
    except BaseException:
        connection.rollback()
        raise
