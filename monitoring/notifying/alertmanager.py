"""Keeps one Alertmanager in step with the open cases, through its v2 API."""

import re
import time
from collections.abc import Callable
from sqlite3 import Connection
from typing import Any
from urllib.parse import urlencode

import httpx
import msgspec

from monitoring.budget import Budget
from monitoring.database import Database
from monitoring.notifying.announcements import LIFETIME_SECONDS, Announcement, reconcile
from monitoring.notifying.endpoint import Endpoint
from monitoring.records import BOT, CAMPAIGN, SUSCEPTIBLE
from monitoring.tables import iso
from monitoring.wording import count

RESEND_SECONDS = 60.0
RESEND_RESOLVED_SECONDS = 300.0
"""An Alertmanager keeps its alerts in memory, and one that restarts has to hear them again."""

_AT_ONCE = 200
_API = "/api/v2/alerts"
# Labels are an alert's identity, so severity follows the kind and not the score.
_SEVERITY = {CAMPAIGN: "warning", BOT: "info", SUSCEPTIBLE: "info"}
_SUMMARY = {BOT: "An account is likely a bot", SUSCEPTIBLE: "A bot has approached a person at risk"}
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_LONGEST_NAME = 256
_CASE = """
    SELECT subject, handle, score, size, shelf, alert NOT NULL, outcome, lift_reasons, reasons
    FROM cases WHERE id = ?"""


def api_url(base: httpx.URL) -> httpx.URL:
    """
    >>> [str(api_url(httpx.URL(url))) for url in ("http://am:9093", "http://am/prefix/api/v2/alerts/")]
    ['http://am:9093/api/v2/alerts', 'http://am/prefix/api/v2/alerts']
    """
    return base.copy_with(path=base.path.rstrip("/").removesuffix(_API) + _API)


class Announcer:
    """The members of a cluster share no alerts, so each gets an announcer of its own."""

    kind = "alertmanager"
    abandoned = 0

    def __init__(
        self,
        database: Database,
        endpoint: Endpoint,
        *,
        member: int,
        console_url: str | None,
        daily_budget: Budget,
        now: Callable[[], float] = time.time,
    ) -> None:
        self.name = f"Alertmanager {member} at {endpoint.host}"  # Behind a proxy, members share a host.
        self.sent = 0
        self._database = database
        self._endpoint = endpoint
        self._console_url = console_url
        self._daily_budget = daily_budget
        self._now = now
        self._told: set[Announcement] = set()
        self._pending = 0
        self._revision: int | None = None
        self._resent_at = now()

    def pending(self) -> int:
        """Starts and ends of cases that this Alertmanager has yet to accept."""
        return self._pending

    def step(self) -> bool:
        now = self._now()
        ((revision,),) = self._database.read("SELECT revision FROM counters")
        resending = not 0 <= now - self._resent_at < RESEND_SECONDS
        if revision == self._revision and not resending:
            return False
        self._revision = None  # Until this round has gone through.
        announcements = reconcile(self._database, now, self._daily_budget)
        self._told.intersection_update(announcements)
        self._pending = len(announcements) - len(self._told)
        due = [
            announcement
            for announcement in announcements
            if announcement not in self._told or (resending and _is_current(announcement, now))
        ]
        for start in range(0, len(due), _AT_ONCE):
            some = due[start : start + _AT_ONCE]
            with self._database.snapshot() as connection:
                alerts = [self._alert(connection, announcement, now) for announcement in some]
            self._endpoint.post(msgspec.json.encode(alerts))
            self.sent += len(set(some) - self._told)
            self._told.update(some)
            self._pending = len(announcements) - len(self._told)
        self._revision = revision
        if resending:
            self._resent_at = now
        return bool(due)

    def _alert(self, connection: Connection, announcement: Announcement, now: float) -> dict[str, Any]:
        case, kind, started_at, resolved_at, campaign, _ = announcement
        labels = {"alertname": "LurewatchCase", "kind": kind, "case": case, "severity": _SEVERITY[kind]}
        alert = {
            "labels": labels | ({"campaign": campaign} if campaign else {}),
            "annotations": {"summary": "The case is gone", "status": "removed"},
            "startsAt": iso(started_at),
            "endsAt": iso(max(now, started_at) + LIFETIME_SECONDS if resolved_at is None else resolved_at),
        }
        if row := connection.execute(_CASE, (case,)).fetchone():
            alert["annotations"] = _annotations(kind, row)
            if self._console_url:
                page = "campaign" if kind == CAMPAIGN else "account"
                alert["generatorURL"] = f"{self._console_url.rstrip('/')}/{page}?{urlencode({'id': row[0]})}"
        return alert


def _is_current(announcement: Announcement, now: float) -> bool:
    return announcement.resolved_at is None or now - announcement.resolved_at <= RESEND_RESOLVED_SECONDS


def _annotations(kind: str, row: tuple[Any, ...]) -> dict[str, str]:
    """Receivers show `summary` and `reasons` as markup, so what users chose stays out of those two."""
    subject, handle, score, size, shelf, alerted, outcome, *reasons = row
    annotations = {
        "summary": f"A campaign of {count(size, 'account')}" if kind == CAMPAIGN else _SUMMARY[kind],
        "reasons": "\n".join(filter(None, reasons)),
        "status": "open" if shelf == "raised" else shelf,
    }
    if outcome:
        annotations["outcome"] = outcome
    if alerted:
        annotations["score"] = f"{score:.3f}"
    else:
        annotations["summary"] = "An account resembles confirmed bots"
    if kind != CAMPAIGN:
        names = {"account": subject, "handle": handle}
        annotations |= {key: _CONTROLS.sub("�", name[:_LONGEST_NAME]) for key, name in names.items() if name}
    return annotations
