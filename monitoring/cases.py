"""Alerts, and the cases that they open.

A case is `open` until a verdict makes it `confirmed`, `dismissed` or `closed`. Every write can be repeated
without effect, as happens when a run resumes. There is at most one case for each account and kind, and it
stays until the account is erased.
"""

import heapq
import math
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import chain, islice

import msgspec

from monitoring.database import PAGE_ROWS, Database
from monitoring.errors import MonitoringError
from monitoring.records import BOT, KINDS, SUSCEPTIBLE, Alert, Case
from monitoring.wording import DAY

__all__ = ["DAILY_BUDGET", "Cases", "Database"]

DAILY_BUDGET = 200

# A bot is nobody's target; a later `human` verdict takes that back.
_STATUS_AFTER = {
    "bot": {BOT: "confirmed", SUSCEPTIBLE: "closed"},
    "human": {BOT: "dismissed", SUSCEPTIBLE: "open"},
}

_QUEUED = "status = 'open' AND hidden = 0 AND kind = :kind"
# Hops along the index from one day to the next; DISTINCT would visit every case.
_QUEUED_DAYS = f"""
    WITH RECURSIVE days (day) AS (
        SELECT min(day) FROM cases WHERE {_QUEUED}
        UNION ALL
        SELECT (SELECT min(day) FROM cases WHERE {_QUEUED} AND day > days.day) FROM days WHERE day NOT NULL
    )
    SELECT day FROM days WHERE day NOT NULL"""
_BEST_OF_DAY = f"""
    SELECT -score, id FROM cases WHERE {_QUEUED} AND day = :day ORDER BY score DESC, id LIMIT :budget"""

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Alert).decode


class Cases:
    """No method reads more cases than it returns or changes, apart from one a day for the queue."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, alerts: Iterable[Alert]) -> None:
        """Store the alerts whose ids are new, and open a case for each account that has none of that kind."""
        alerts = [_checked(alert) for alert in alerts]
        if not alerts:
            return
        with self._database.transaction() as connection:
            connection.executemany(
                "INSERT INTO cases (id, kind, subject, day, score) VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT DO NOTHING",
                [(a.id, a.kind, a.accounts[0], int(a.at // DAY), a.score) for a in alerts],
            )
            connection.executemany(
                "INSERT INTO alerts (id, case_id, kind, place, body) SELECT ?, id, kind, ?, ? FROM cases"
                " WHERE subject = ? AND kind = ? ON CONFLICT DO NOTHING",
                [(a.id, -a.score, _encode(a), a.accounts[0], a.kind) for a in alerts],
            )

    def alerts(self, kind: str | None = None, limit: int | None = None) -> Iterator[Alert]:
        """Every alert, whatever became of its case: by kind, then by frozen score, then by id."""
        kinds = KINDS if kind is None else (_known(kind),)
        page = PAGE_ROWS if limit is None else min(limit, PAGE_ROWS)
        return islice(chain.from_iterable(self._ranked(each, page) for each in kinds), limit)

    def queue(self, limit: int | None = None, daily_budget: int = DAILY_BUDGET) -> list[Case]:
        """Open cases by kind, then by latest score, then by id.

        Of those opened on one day (UTC, event time), only the best `daily_budget` of each kind are in it.
        The others move up as those are settled.
        """
        if daily_budget < 0:
            raise MonitoringError(f"the daily budget cannot be negative, and is {daily_budget}")
        ids: list[str] = []
        with self._database.snapshot() as connection:
            for kind in KINDS:
                ids += _queued(connection, kind, None if limit is None else limit - len(ids), daily_budget)
            return [_case(connection, case_id) for case_id in ids]

    def counts(self) -> dict[str, int]:
        """Stored alerts, for every kind."""
        return dict(self._database.read("SELECT kind, kept FROM tallies"))

    def raised_counts(self) -> dict[str, int]:
        """Alerts ever stored, for every kind. An erasure does not lower it, so it suits a counter."""
        return dict(self._database.read("SELECT kind, raised FROM tallies"))

    def open_counts(self) -> dict[str, int]:
        """Open cases that are not hidden, within the budget or waiting, for every kind."""
        return dict(self._database.read("SELECT kind, open FROM tallies"))

    def rescore(self, kind: str, scores: Mapping[str, float]) -> None:
        """Move these accounts' open cases in the queue. A score of NaN is unknown, and moves nothing."""
        _known(kind)
        self._write(
            "UPDATE cases SET score = ? WHERE subject = ? AND kind = ? AND status = 'open'",
            [(float(score), account, kind) for account, score in scores.items() if not math.isnan(score)],
        )

    def settle(self, labels: Mapping[str, str]) -> None:
        """Apply verdicts, `bot` or `human`, to these accounts' cases. The latest verdict stands."""
        if unknown := set(labels.values()) - _STATUS_AFTER.keys():
            raise MonitoringError(f"a label is 'bot' or 'human', not {min(unknown)!r}")
        self._write(
            "UPDATE cases SET status = ? WHERE subject = ? AND kind = ?",
            [
                (status, account, kind)
                for account, label in labels.items()
                for kind, status in _STATUS_AFTER[label].items()
            ],
        )

    def hide(self, accounts: Iterable[str]) -> None:
        """Take the cases of suspended or deactivated accounts out of the queue."""
        self._write("UPDATE cases SET hidden = 1 WHERE subject = ? AND NOT hidden", list(zip(accounts)))

    def show(self, accounts: Iterable[str]) -> None:
        self._write("UPDATE cases SET hidden = 0 WHERE subject = ? AND hidden", list(zip(accounts)))

    def erase(self, accounts: Iterable[str]) -> None:
        """Remove these accounts' cases, alerts and evidence. `Database.scrub` then clears the disk."""
        self._write("DELETE FROM cases WHERE subject = ?", list(zip(accounts)))

    def _write(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            with self._database.transaction() as connection:
                connection.executemany(statement, rows)

    def _ranked(self, kind: str, page: int) -> Iterator[Alert]:
        after = (-math.inf, "")
        while rows := self._database.read(
            "SELECT place, id, body FROM alerts WHERE kind = ? AND (place, id) > (?, ?)"
            " ORDER BY place, id LIMIT ?",
            (kind, *after, page),
        ):
            yield from (_decode(body) for _, _, body in rows)
            after = rows[-1][:2]


def _queued(connection: sqlite3.Connection, kind: str, limit: int | None, budget: int) -> list[str]:
    with ExitStack() as cursors:
        days = [
            cursors.enter_context(
                closing(connection.execute(_BEST_OF_DAY, {"kind": kind, "day": day, "budget": budget}))
            )
            for (day,) in connection.execute(_QUEUED_DAYS, {"kind": kind}).fetchall()
        ]
        return [case_id for _, case_id in islice(heapq.merge(*days), limit)]


def _case(connection: sqlite3.Connection, case_id: str) -> Case:
    account, score, body = connection.execute(
        "SELECT subject, score, body FROM cases JOIN alerts USING (id) WHERE id = ?", (case_id,)
    ).fetchone()
    return Case(account, score, _decode(body))


def _known(kind: str) -> str:
    if kind not in KINDS:
        raise MonitoringError(f"the kinds of alert are {', '.join(KINDS)}; {kind!r} is not one")
    return kind


def _checked(alert: Alert) -> Alert:
    _known(alert.kind)
    # Erasure finds an alert through its case's subject, and would miss any other account in it.
    if len(alert.accounts) != 1:
        raise MonitoringError(f"alert {alert.id} must name one account, and names {len(alert.accounts)}")
    if not (math.isfinite(alert.score) and math.isfinite(alert.at)):
        raise MonitoringError(f"alert {alert.id} needs a score and a time, and has {alert.score}, {alert.at}")
    return alert
