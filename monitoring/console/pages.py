"""The console's routes. They only read: the script sends every change to the API."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from monitoring.console import charts, dossiers
from monitoring.console.rendering import Renderer, moderator_of
from monitoring.errors import NotFoundError
from monitoring.lookups import PAGE_SIZE, Lookups
from monitoring.reports import TARGETS_SHOWN
from monitoring.results import AuditEntry, CaseRow, Page, PersonAtRisk
from monitoring.views import Front

MAX_KEPT_ROWS = 200
FRONTS_SHOWN = 8

PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]


def routes(desk: Lookups, renderer: Renderer) -> APIRouter:
    router = APIRouter(route_class=renderer.route_class())

    @router.get("/")
    def overview(request: Request) -> Response:
        report = desk.overview()
        chart = charts.alerts_by_day(report.days) if report.days else None
        at_risk = desk.graph.at_risk(0, 0)[1]
        return renderer.page(request, "overview", report=report, chart=chart, at_risk=at_risk)

    @router.get("/queue")
    def queue(
        request: Request,
        kind: Literal["", "bot", "campaign"] = "",
        status: str = "open",
        claimed: str = "",
        q: Annotated[str, Query(max_length=500)] = "",
        page: PageNumber = 1,
        keep: Annotated[list[str] | None, Query(max_length=MAX_KEPT_ROWS)] = None,
    ) -> Response:
        """`keep` names the rows on screen, so that one which has left the list can say what became of it."""
        if status == "any" and not q.strip():
            status = "open"  # The search was cleared.
        listed = desk.queue(
            kind=kind or None,
            status=None if status == "any" else status,
            claimed=claimed or None,
            search=q,
            moderator=moderator_of(request),
            offset=_offset(page),
        )
        kept = _existing(desk, set(keep or ()).difference(row.id for row in listed.items))
        return renderer.page(
            request,
            "queue",
            listed=listed,
            kept=kept,
            settled_by=_settled_by(desk, [*listed.items, *kept]),
            filters={"kind": kind, "status": status, "claimed": claimed, "q": q},
            named=desk.graph.briefs([q.strip()]).get(q.strip()),
            page=page,
            page_size=PAGE_SIZE,
        )

    @router.get("/queue/preview")
    def preview(request: Request, case: str) -> Response:
        row = desk.case(case)
        account = campaign = None
        if row.account is None:
            campaign = dossiers.of_campaign(desk.campaign(row.id))
        else:
            # After a crash, a case can be ahead of the graph.
            with suppress(NotFoundError):
                account = dossiers.of_account(desk, desk.account(row.account), from_at_risk=False)
        return renderer.page(request, "preview", row=row, account=account, campaign=campaign)

    @router.get("/account")
    def account(request: Request, id: str, via: Literal["", "at-risk"] = "") -> Response:
        dossier = dossiers.of_account(desk, desk.account(id), from_at_risk=bool(via))
        return renderer.page(request, "account", **dossier._asdict())

    @router.get("/campaign")
    def campaign(request: Request, id: str) -> Response:
        return renderer.page(request, "campaign", **dossiers.of_campaign(desk.campaign(id))._asdict())

    @router.get("/at-risk")
    def at_risk(request: Request, campaign: str = "", page: PageNumber = 1) -> Response:
        """A page of campaigns with a few people each, or with `campaign`, a page of that one's people."""
        token, graph = desk.token(), desk.graph
        listed: Page[Front] | Page[PersonAtRisk]
        if campaign:
            listed = people = desk.at_risk(campaign=campaign, offset=_offset(page))
            # The id in an old alert may be that of a campaign which has since merged.
            ids = {campaign, *(person.campaign for person in people.items)}
            groups = [(front, people) for front in graph.fronts() if front.campaign in ids]
        else:
            listed = fronts = desk.fronts(limit=FRONTS_SHOWN, offset=(page - 1) * FRONTS_SHOWN)
            groups = [
                (each, desk.at_risk(campaign=each.campaign, limit=TARGETS_SHOWN)) for each in fronts.items
            ]
        return renderer.page(
            request,
            "at_risk",
            token=token,
            groups=[(front, graph.reach(front.campaign), people) for front, people in groups],
            listed=listed,
            campaign=campaign,
            running_score=graph.health().susceptibility,
            page=page,
            page_size=PAGE_SIZE if campaign else FRONTS_SHOWN,
        )

    @router.get("/audit")
    def audit(request: Request, page: PageNumber = 1) -> Response:
        token, listed = desk.token(), desk.audit(offset=_offset(page))
        briefs = desk.graph.briefs([entry.account for entry in listed.items if entry.account])
        return renderer.page(
            request, "audit", token=token, listed=listed, briefs=briefs, page=page, page_size=PAGE_SIZE
        )

    return router


def _offset(page: int) -> int:
    return (page - 1) * PAGE_SIZE


def _existing(desk: Lookups, cases: Iterable[str]) -> list[CaseRow]:
    """An erased case is left out, and so is a campaign that has merged into another."""
    rows = []
    for case in cases:
        with suppress(NotFoundError):
            if (row := desk.case(case)).id == case:
                rows.append(row)
    return rows


def _settled_by(desk: Lookups, rows: Iterable[CaseRow]) -> dict[str, AuditEntry]:
    """The standing verdict of each case that has one. A label from the stream has no entry."""
    standing = {}
    for row in rows:
        if row.status in ("confirmed", "dismissed"):
            campaign = None if row.account else row.id
            entries = desk.audit(action="verdict", account=row.account, campaign=campaign).items
            if entry := next((entry for entry in entries if entry.undone_by is None), None):
                standing[row.id] = entry
    return standing
