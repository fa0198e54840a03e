"""Alerts, and the cases that they open: what a pipeline writes, and an export reads.

Every write can be repeated without effect, as happens when a run resumes. There is at most one case for each
campaign, and for each account and kind. An erased account is never added again.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from sqlite3 import Connection

from monitoring.budget import USUAL_BUDGET, Budget
from monitoring.casework import alerts as stored_alerts
from monitoring.casework import associates as stored_associates
from monitoring.casework import campaigns as stored_campaigns
from monitoring.casework import ranking, status, tombstones
from monitoring.casework.expiry import Expiry, expire
from monitoring.database import PAGE_ROWS, Database
from monitoring.erasure import erase
from monitoring.errors import MonitoringError
from monitoring.records import CAMPAIGN, KINDS, LABELS, Alert, Associate, Campaign, Case, Overtaken

_REMEMBER = """
    INSERT INTO verdicts (account, entry, label, at, renewals)
    VALUES (:account, 0, :label, :at,
        coalesce((SELECT renewals FROM cases WHERE subject = :account AND kind = 'bot'), 0))
    ON CONFLICT DO UPDATE SET label = :label, at = :at, renewals = excluded.renewals
    WHERE :at > at OR (:at = at AND :label != label)"""


class Cases:
    """No method reads more cases than it returns or changes, apart from one a day for the queue."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, alerts: Iterable[Alert]) -> None:
        """Store the alerts whose ids are new, and open a case for each account that has none of that kind.

        A verdict that the account already has settles the case at once. A further alert is new evidence,
        and reopens a dismissed case.
        """
        if checked := [_checked(alert) for alert in alerts]:
            with self._database.transaction() as connection:
                stored_alerts.add(connection, checked)

    def overtake(self, ended: Sequence[Overtaken]) -> None:
        """Close these people's cases, and say why."""
        if ended:
            with self._database.transaction() as connection:
                stored_alerts.overtake(connection, ended)

    def put_campaigns(self, campaigns: Sequence[Campaign], *, at: float, model: str) -> None:
        """Open or update a case for each. Its alert is raised the first time, at `at`."""
        for campaign in campaigns:
            if not all(map(math.isfinite, (campaign.score, campaign.first_at, campaign.last_at, at))):
                raise MonitoringError(f"campaign {campaign.id} needs a score and times that are numbers")
        if campaigns:
            with self._database.transaction() as connection:
                for campaign in campaigns:
                    stored_campaigns.put(connection, campaign, at=at, model=model)

    def drop_campaigns(self, ids: Iterable[str]) -> None:
        """Remove these campaigns, with their cases and alerts. Their members get their own cases back."""
        for identity in ids:
            with self._database.transaction() as connection:
                stored_campaigns.drop(connection, identity)

    def put_associates(self, associates: Sequence[Associate], *, at: float) -> None:
        """Make these, and no others, the accounts that are raised to the top of the queue."""
        for associate in associates:
            if not math.isfinite(associate.strength):
                raise MonitoringError(f"an associate needs a strength, and has {associate.strength}")
        with self._database.transaction() as connection:
            stored_associates.replace_all(connection, associates, at)

    def alerts(self, kind: str | None = None, limit: int | None = None) -> Iterator[Alert]:
        """Every alert, whatever became of its case: by kind, then by frozen score, then by id."""
        kinds = KINDS if kind is None else (_known(kind),)
        page = PAGE_ROWS if limit is None else min(limit, PAGE_ROWS)
        return islice(chain.from_iterable(self._ranked(each, page) for each in kinds), limit)

    def campaigns(self) -> Iterator[Campaign]:
        """Every campaign as it stands, by id."""
        after = ""
        query = "SELECT id, body FROM campaigns WHERE id > ? ORDER BY id LIMIT ?"
        while rows := self._database.read(query, (after, PAGE_ROWS)):
            yield from (stored_campaigns.decode(body) for _, body in rows)
            after = rows[-1][0]

    def queue(self, limit: int | None = None, daily_budget: Budget = USUAL_BUDGET) -> list[Case]:
        """The open cases that have an alert: raised ones, then by kind, latest score and id.

        Of those opened on one day (UTC, event time), only the best `daily_budget` of each kind are in it.
        The others move up as those are settled. A campaign's `account` is its id.
        """
        with self._database.snapshot() as connection:
            cases = (
                _case(connection, case) for case in ranking.queued(connection, KINDS, daily_budget, limit)
            )
            return [case for case in cases if case]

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
        """Move these accounts' unsettled cases in the queue. A score of NaN is unknown, and moves nothing."""
        _known(kind)
        self._write(
            "UPDATE cases SET score = ? WHERE subject = ? AND kind = ? AND score != ?"
            " AND status IN ('open', 'folded', 'sampled')",
            [
                (float(score), account, kind, float(score))
                for account, score in scores.items()
                if not math.isnan(score)
            ],
        )

    def settle(self, labels: Mapping[str, str], *, at: float = 0.0) -> None:
        """Apply and remember a recording's labels: `bot`, `human` or `none`.

        They outrank only those verdicts that moderators gave before `at`, so a resumed run rolls none back.
        """
        if unknown := set(labels.values()).difference(LABELS):
            raise MonitoringError(f"a label is 'bot', 'human' or 'none', not {min(unknown)!r}")
        if not labels:
            return
        with self._database.transaction() as connection:
            erased = tombstones.buried(connection, labels)
            changed = [
                account
                for account, label in labels.items()
                if account not in erased
                and connection.execute(_REMEMBER, {"account": account, "label": label, "at": at}).rowcount
            ]
            status.refresh(connection, changed, status.campaigns_of(connection, changed))

    def hide(self, accounts: Iterable[str]) -> None:
        """Take the cases of suspended or deactivated accounts out of the queue."""
        self._write("UPDATE cases SET hidden = 1 WHERE subject = ? AND NOT hidden", list(zip(accounts)))

    def show(self, accounts: Iterable[str]) -> None:
        self._write("UPDATE cases SET hidden = 0 WHERE subject = ? AND hidden", list(zip(accounts)))

    def erase(self, accounts: Iterable[str]) -> None:
        """Remove all that is held on these accounts. `Database.scrub` then clears the disk."""
        if erased := set(accounts):
            with self._database.transaction() as connection:
                erase(connection, erased)

    def expire(self, expiry: Expiry) -> None:
        """Drop the oldest cases, with their alerts. Unlike the other methods, it reads every case."""
        with self._database.transaction() as connection:
            expire(connection, expiry)

    def _write(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            with self._database.transaction() as connection:
                connection.executemany(statement, rows)

    def _ranked(self, kind: str, page: int) -> Iterator[Alert]:
        after = (-math.inf, "")
        while True:
            with self._database.snapshot() as connection:
                rows = connection.execute(
                    "SELECT place, id, body FROM alerts WHERE kind = ? AND (place, id) > (?, ?)"
                    " ORDER BY place, id LIMIT ?",
                    (kind, *after, page),
                ).fetchall()
                alerts = [stored_alerts.decode(connection, body) for *_, body in rows]
            if not rows:
                return
            yield from alerts
            after = rows[-1][:2]


def _case(connection: Connection, case: str) -> Case | None:
    row = connection.execute(
        "SELECT subject, score, body FROM cases JOIN alerts ON alerts.id = alert WHERE cases.id = ?", (case,)
    ).fetchone()
    return Case(row[0], row[1], stored_alerts.decode(connection, row[2])) if row else None


def _known(kind: str) -> str:
    if kind not in KINDS:
        raise MonitoringError(f"the kinds of alert are {', '.join(KINDS)}; {kind!r} is not one")
    return kind


def _checked(alert: Alert) -> Alert:
    if _known(alert.kind) == CAMPAIGN:
        raise MonitoringError(f"alert {alert.id} is a campaign's, and those come from put_campaigns")
    # Erasure finds an alert through its case's subject, and would miss any other account in it.
    if len(alert.accounts) != 1:
        raise MonitoringError(f"alert {alert.id} must name one account, and names {len(alert.accounts)}")
    if not (math.isfinite(alert.score) and math.isfinite(alert.at)):
        raise MonitoringError(f"alert {alert.id} needs a score and a time, and has {alert.score}, {alert.at}")
    return alert
