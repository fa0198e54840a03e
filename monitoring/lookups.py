"""Everything that a moderator can see. What does not exist raises `NotFoundError`."""

import random
from collections.abc import Callable
from sqlite3 import Connection

from monitoring import estimates, reports
from monitoring.budget import Budget
from monitoring.cases import Cases
from monitoring.casework import alerts, audit, campaigns, claims, listing, ranking, sampling, trends
from monitoring.database import Database
from monitoring.errors import NotFoundError
from monitoring.readings import Readings
from monitoring.records import BOT, CAMPAIGN, LOCAL, Alert
from monitoring.results import (
    AccountReport,
    AuditEntry,
    CampaignReport,
    CampaignSummary,
    CaseRow,
    Claim,
    Item,
    Overview,
    Page,
    PersonAtRisk,
    Queue,
)
from monitoring.views import Front, GraphView

PAGE_SIZE = 50


class Lookups:
    """Any thread may call it. Its one write is the random sample, drawn when the queue is read."""

    def __init__(
        self,
        database: Database,
        graph: GraphView,
        readings: Callable[[], Readings],
        daily_budget: Budget,
        now: Callable[[], float],
    ) -> None:
        self.graph, self.readings = graph, readings
        self._database, self._budget, self._now = database, daily_budget, now

    def overview(self) -> Overview:
        health, readings = self.graph.health(), self.readings()
        _, unflagged_accounts = self.graph.unflagged(0)
        cases = Cases(self._database)
        with self._database.snapshot() as connection:
            sizes = ranking.sizes(connection, (BOT, CAMPAIGN), self._budget)
            alerted = sampling.outcomes(connection, sampling.ALERTED)
            unflagged = sampling.outcomes(connection, sampling.UNFLAGGED)
            (alerted_accounts,) = connection.execute(
                "SELECT alerted FROM tallies WHERE kind = 'bot'"
            ).fetchone()
            return Overview(
                health=health,
                readings=readings,
                alerts=cases.counts(),
                open_cases=cases.open_counts(),
                cases={status: sizes.get(status, 0) for status in listing.STATUSES},
                daily_budget=self._budget,
                days=trends.days(connection),
                newest=listing.rows(connection, trends.newest_cases(connection), self._now()),
                precision=estimates.precision(alerted),
                recall=estimates.recall(alerted, unflagged, alerted_accounts, unflagged_accounts),
                token=self._token(connection),
            )

    def token(self) -> str:
        """Cheap to ask for, and different whenever a list of cases may be."""
        with self._database.snapshot() as connection:
            return self._token(connection)

    def queue(
        self,
        *,
        kind: str | None = None,
        status: str | None = "open",
        claimed: str | None = None,
        search: str = "",
        moderator: str = LOCAL,
        limit: int = PAGE_SIZE,
        offset: int = 0,
    ) -> Queue:
        """Raised cases, then campaigns, then bots, with the random sample mixed in."""
        selection = listing.Selection(kind, status, claimed, search.strip(), moderator)
        if selection.sampled:
            self._draw()
        with self._database.snapshot() as connection:
            rows, total = listing.page(
                connection, selection, budget=self._budget, limit=limit, offset=offset, now=self._now()
            )
            token = self._token(connection)
        return Queue(self._scored(rows), total, _next(total, limit, offset), token)

    def case(self, case: str) -> CaseRow:
        with self._database.snapshot() as connection:
            rows = listing.rows(connection, [campaigns.resolve(connection, case)], self._now())
        if not rows:
            raise NotFoundError(f"there is no case {case!r}")
        return self._scored(rows)[0]

    def alerts(
        self,
        *,
        kind: str | None = None,
        account: str | None = None,
        since: float | None = None,
        min_score: float | None = None,
        limit: int = PAGE_SIZE,
        offset: int = 0,
    ) -> Page[Alert]:
        """Newest first."""
        with self._database.snapshot() as connection:
            found, total = alerts.newest(
                connection,
                kind=kind,
                account=account,
                since=since,
                min_score=min_score,
                limit=limit,
                offset=offset,
            )
        return _page(found, total, limit, offset)

    def alert(self, alert: str) -> Alert:
        with self._database.snapshot() as connection:
            found = alerts.find(connection, campaigns.resolve(connection, alert))
        if found is None:
            raise NotFoundError(f"there is no alert {alert!r}")
        return found

    def account(self, account: str) -> AccountReport:
        return reports.account_report(self._database, self.graph, account, self._now())

    def campaigns(self, *, limit: int = PAGE_SIZE, offset: int = 0) -> Page[CampaignSummary]:
        """Every campaign, settled or not, the highest score first."""
        with self._database.snapshot() as connection:
            found = campaigns.ranked(connection, limit, offset)
            rows = listing.rows(connection, [campaign.id for campaign in found], self._now())
            total = Cases(self._database).counts()[CAMPAIGN]
        return _page(list(map(reports.campaign_summary, found, rows)), total, limit, offset)

    def campaign(self, campaign: str) -> CampaignReport:
        """The id of an absorbed campaign gives the one that it is now part of."""
        return reports.campaign_report(self._database, self.graph, campaign, self._now())

    def at_risk(
        self, *, campaign: str | None = None, limit: int = PAGE_SIZE, offset: int = 0
    ) -> Page[PersonAtRisk]:
        found, total = reports.people_at_risk(self._database, self.graph, limit, offset, campaign)
        return _page(found, total, limit, offset)

    def fronts(self, *, limit: int = PAGE_SIZE, offset: int = 0) -> Page[Front]:
        fronts = self.graph.fronts()
        return _page(fronts[offset : offset + limit], len(fronts), limit, offset)

    def audit(
        self,
        *,
        action: str | None = None,
        account: str | None = None,
        campaign: str | None = None,
        limit: int = PAGE_SIZE,
        offset: int = 0,
    ) -> Page[AuditEntry]:
        """Newest first."""
        with self._database.snapshot() as connection:
            campaign = campaign and campaigns.resolve(connection, campaign)
            found, total = audit.newest(
                connection, action=action, account=account, campaign=campaign, limit=limit, offset=offset
            )
        return _page(found, total, limit, offset)

    def claims(self) -> list[Claim]:
        with self._database.snapshot() as connection:
            return list(claims.current(connection, self._now()).values())

    def _draw(self) -> None:
        with self._database.snapshot() as connection:
            wanted = sampling.wanted(ranking.sizes(connection, (BOT, CAMPAIGN), self._budget)["open"])
            if len(sampling.pending(connection)) >= wanted:
                return
        accounts, _ = self.graph.unflagged(sampling.CANDIDATES)
        briefs = self.graph.briefs(accounts)
        drawn = [briefs[account] for account in accounts if account in briefs]
        # The graph may return its draw in an order of its own, and only some of it is used.
        random.shuffle(drawn)
        at = self.readings().clock or self._now()
        self._database.write_if_idle(lambda connection: sampling.draw(connection, wanted, drawn, at))

    def _scored(self, rows: list[CaseRow]) -> list[CaseRow]:
        unscored = [row.account for row in rows if row.alert is None and row.account is not None]
        briefs = self.graph.briefs(unscored) if unscored else {}
        return [reports.scored(row, briefs) for row in rows]

    def _token(self, connection: Connection) -> str:
        # A claim runs out without any write.
        (revision,) = connection.execute("SELECT revision FROM counters").fetchone()
        return f"{revision}-{len(claims.current(connection, self._now()))}"


def _page(items: list[Item], total: int, limit: int, offset: int) -> Page[Item]:
    return Page(items, total, _next(total, limit, offset))


def _next(total: int, limit: int, offset: int) -> int | None:
    return offset + limit if offset + limit < total else None
