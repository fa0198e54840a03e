"""The routes that read."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from starlette.convertors import PathConvertor, register_url_convertor

from monitoring import results
from monitoring.api.replies import Changes, described, reply
from monitoring.lookups import PAGE_SIZE, Lookups
from monitoring.records import Alert

MAX_PAGE_SIZE = 1_000

Limit = Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE)]
Offset = Annotated[int, Query(ge=0, le=1_000_000_000, description="The `next` of the page before.")]
Kind = Literal["bot", "campaign", "susceptible"]
Status = Literal[
    "open", "waiting", "folded", "hidden", "confirmed", "dismissed", "closed", "acknowledged", "any"
]


class _AnyText(PathConvertor):
    """An id may hold slashes, and even the line breaks at which `path` stops."""

    regex = r"[\s\S]+"


register_url_convertor("any_text", _AnyText())


def routes(desk: Lookups) -> APIRouter:
    router = APIRouter(tags=["read"], generate_unique_id_function=lambda route: route.name)

    @router.get("/overview", responses=described(results.Overview))
    def overview() -> Response:
        """The stream's health, counts, alerts by day, the newest cases, and precision and recall."""
        return reply(desk.overview())

    @router.get("/changes", responses=described(Changes))
    def changes() -> Response:
        """A token to poll: read the queue again when it differs."""
        return reply(Changes(desk.token()))

    @router.get("/queue", responses=described(results.Queue))
    def queue(
        request: Request,
        kind: Annotated[Kind | None, Query(description="By default, bots and campaigns.")] = None,
        status: Annotated[Status, Query(description="`any` is for searches.")] = "open",
        claimed: Literal["mine", "anyone", "nobody"] | None = None,
        search: Annotated[
            str, Query(max_length=500, description="An id, a handle or words of a reason.")
        ] = "",
        limit: Limit = PAGE_SIZE,
        offset: Offset = 0,
    ) -> Response:
        """Cases, the most important first, with a random sample in about one place in ten."""
        return reply(
            desk.queue(
                kind=kind,
                status=None if status == "any" else status,
                claimed=claimed,
                search=search,
                moderator=request.state.user.name,
                limit=limit,
                offset=offset,
            )
        )

    @router.get("/cases/{id:any_text}", responses=described(results.CaseRow, 404))
    def case(id: str) -> Response:
        """One case, with its current version and claim."""
        return reply(desk.case(id))

    @router.get("/claims", responses=described(results.Page[results.Claim]))
    def claims() -> Response:
        """Every claim that has not run out."""
        held = desk.claims()
        return reply(results.Page(held, len(held), None))

    @router.get("/alerts", responses=described(results.Page[Alert]))
    def alerts(
        kind: Kind | None = None,
        account: str | None = None,
        since: Annotated[
            datetime | None, Query(description="Event time; UTC unless it says otherwise.")
        ] = None,
        min_score: Annotated[float | None, Query(allow_inf_nan=False)] = None,
        limit: Limit = PAGE_SIZE,
        offset: Offset = 0,
    ) -> Response:
        """Alerts, newest first, whatever became of their cases."""
        start = since.replace(tzinfo=since.tzinfo or UTC).timestamp() if since else None
        return reply(
            desk.alerts(
                kind=kind, account=account, since=start, min_score=min_score, limit=limit, offset=offset
            )
        )

    @router.get("/alerts/{id:any_text}", responses=described(Alert, 404))
    def alert(id: str) -> Response:
        """One alert, with the evidence as it stood."""
        return reply(desk.alert(id))

    @router.get("/accounts/{id:any_text}", responses=described(results.AccountReport, 404))
    def account(id: str) -> Response:
        """An account's scores, reasons, posts, neighbours, alerts and verdicts. Percent-encode the id."""
        return reply(desk.account(id))

    @router.get("/campaigns", responses=described(results.Page[results.CampaignSummary]))
    def campaigns(limit: Limit = PAGE_SIZE, offset: Offset = 0) -> Response:
        """Every campaign, settled or not, the highest score first."""
        return reply(desk.campaigns(limit=limit, offset=offset))

    @router.get("/campaigns/{id:any_text}", responses=described(results.CampaignReport, 404))
    def campaign(id: str) -> Response:
        """A campaign's members and what they share. An absorbed campaign's id gives the survivor."""
        return reply(desk.campaign(id))

    @router.get("/at-risk", responses=described(results.Page[results.PersonAtRisk]))
    def at_risk(
        campaign: Annotated[str | None, Query(description="An id, or `none` for lone bots.")] = None,
        limit: Limit = PAGE_SIZE,
        offset: Offset = 0,
    ) -> Response:
        """People whom known bots or campaigns are approaching now, the likeliest to follow back first."""
        return reply(desk.at_risk(campaign=campaign, limit=limit, offset=offset))

    @router.get("/verdicts", responses=described(results.Page[results.AuditEntry]))
    def verdicts(
        account: str | None = None, campaign: str | None = None, limit: Limit = PAGE_SIZE, offset: Offset = 0
    ) -> Response:
        """Moderators' verdicts, newest first. One that was taken back has `undone_by`."""
        return reply(
            desk.audit(action="verdict", account=account, campaign=campaign, limit=limit, offset=offset)
        )

    @router.get("/audit", responses=described(results.Page[results.AuditEntry]))
    def audit(
        action: Literal["verdict", "undo", "acknowledge", "erase", "model"] | None = None,
        account: str | None = None,
        campaign: str | None = None,
        limit: Limit = PAGE_SIZE,
        offset: Offset = 0,
    ) -> Response:
        """The audit log, newest first."""
        return reply(
            desk.audit(action=action, account=account, campaign=campaign, limit=limit, offset=offset)
        )

    return router
