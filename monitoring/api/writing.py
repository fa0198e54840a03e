"""The routes that write. Each replies once its change is on disk."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Request, Response
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from monitoring import results
from monitoring.access import MAX_NAME_LENGTH
from monitoring.api.replies import WRITE_FAILURES, described, reply
from monitoring.desk import Desk
from monitoring.guard import JSON_TYPES

MAX_NOTE_LENGTH = 2_000
_MAX_INTEGER = 2**53

# As in events, a JSON integer is read as its digits. A length limit also makes pydantic refuse lone
# surrogates, which SQLite cannot store.
Id = Annotated[
    str,
    Field(min_length=1, max_length=2_048),
    BeforeValidator(lambda value: str(value) if type(value) is int else value),
]
Note = Annotated[str, Field(max_length=MAX_NOTE_LENGTH)]
_EVENTS_BODY = {
    "required": True,
    "description": "Native events: JSON Lines, one object, or an array.",
    "content": {
        media: {"schema": {"type": ["object", "array"] if media == "application/json" else "string"}}
        for media in JSON_TYPES
    },
}


class Signed(BaseModel):
    # A mistyped `exceptions` or `version` must not pass in silence.
    model_config = ConfigDict(extra="forbid", strict=True)

    moderator: str | None = Field(
        None, max_length=MAX_NAME_LENGTH, description="Your name. A server with named users ignores it."
    )

    def signer(self, request: Request) -> str:
        return request.state.user.signature(self.moderator)


class NewVerdict(Signed):
    """Give exactly one of `account`, `campaign` and `case`."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"account": "b4", "label": "bot"}]})

    label: Literal["bot", "human"]
    account: Id | None = None
    campaign: Id | None = None
    case: Id | None = None
    note: Note = ""
    version: int | None = Field(
        None, ge=0, le=_MAX_INTEGER, description="As you saw it. A verdict given since then makes this a 409."
    )
    exceptions: list[Id] | None = Field(
        None,
        description="Members to leave out. If absent, those left out before, or judged otherwise elsewhere.",
    )
    opposite: bool = Field(False, description="Give the exceptions the opposite label.")


class Undo(Signed):
    note: Note = ""


class Acknowledgement(Signed):
    account: Id
    note: Note = ""


class CaseChoice(Signed):
    case: Id


def routes(desk: Desk) -> APIRouter:
    router = APIRouter(tags=["write"], generate_unique_id_function=lambda route: route.name)
    contested = (*WRITE_FAILURES, 404, 409)

    @router.post("/verdicts", responses=described(results.AuditEntry, *contested))
    def give_verdict(request: Request, verdict: NewVerdict) -> Response:
        """Judge an account, or a whole campaign. It outranks the model at once."""
        return reply(
            desk.judge(**verdict.model_dump(exclude={"moderator"}), moderator=verdict.signer(request))
        )

    @router.post("/verdicts/{id}/undo", responses=described(results.AuditEntry, *contested))
    def undo(
        request: Request, id: Annotated[int, Path(ge=1, le=_MAX_INTEGER)], body: Undo | None = None
    ) -> Response:
        """Take back a verdict or an acknowledgement, and restore what stood before it."""
        body = body or Undo.model_validate({})
        return reply(desk.undo(id, moderator=body.signer(request), note=body.note))

    @router.post("/acknowledgements", responses=described(results.AuditEntry, *contested))
    def acknowledge(request: Request, body: Acknowledgement) -> Response:
        """Note that a person at risk has been seen to. It gives them no label."""
        return reply(desk.acknowledge(body.account, moderator=body.signer(request), note=body.note))

    @router.post("/claims", responses=described(results.Claim, *contested))
    def claim(request: Request, body: CaseChoice) -> Response:
        """Tell the others that you are working on a case. Claim it again to renew."""
        return reply(desk.claim(body.case, moderator=body.signer(request)))

    @router.post("/claims/release", responses=described(results.CaseRow, *contested))
    def release(request: Request, body: CaseChoice) -> Response:
        """Give up your claim on a case."""
        desk.release(body.case, moderator=body.signer(request))
        return reply(desk.case(body.case))

    @router.post(
        "/events",
        responses=described(results.Receipt, *WRITE_FAILURES),
        openapi_extra={"requestBody": _EVENTS_BODY},
    )
    async def post_events(request: Request) -> Response:
        """Add events to the stream. Malformed ones are reported, and the rest are still accepted."""
        body = await request.body()
        return reply(await run_in_threadpool(desk.post_events, body, moderator=request.state.user.name))

    return router
