"""The desk's records as JSON, and as OpenAPI schemas. In both, times become ISO 8601."""

from typing import Any

import msgspec
from fastapi import FastAPI, Response

from monitoring import results
from monitoring.guard import MAX_BODY_BYTES
from monitoring.records import Alert
from monitoring.tables import iso


class Failure(msgspec.Struct):
    detail: str


class Changes(msgspec.Struct):
    """The token differs whenever a list of cases may."""

    token: str


_REPLIES: tuple[Any, ...] = (
    Alert,
    Changes,
    Failure,
    results.AccountReport,
    results.AuditEntry,
    results.CampaignReport,
    results.CaseRow,
    results.Claim,
    results.Overview,
    results.Queue,
    results.Receipt,
    results.Page[Alert],
    results.Page[results.AuditEntry],
    results.Page[results.CampaignSummary],
    results.Page[results.Claim],
    results.Page[results.PersonAtRisk],
)
_REFERENCES, _SCHEMAS = msgspec.json.schema_components(_REPLIES, ref_template="#/components/schemas/{name}")
_FAILURES = {
    400: "The body cannot be read",
    401: "There are named users, and the request is from none of them",
    403: "A foreign Host or Origin, or a write by a viewer",
    404: "There is no such thing",
    409: "Someone else got there first; `detail` says who, and what they did",
    413: f"The body is over {MAX_BODY_BYTES:,} bytes",
    415: "The body is not declared as JSON",
    422: "A parameter or field is not valid",
    503: "The database cannot be used just now",
}
WRITE_FAILURES = (400, 413, 415)


def reply(record: object, status: int = 200) -> Response:
    body = msgspec.json.encode(_with_iso_times(msgspec.to_builtins(record)))
    return Response(body, status, media_type="application/json")


def described(record: Any, *failures: int) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`: this record, or these failures and those that any route can have."""

    def response(description: str, body: Any) -> dict[str, Any]:
        schema = _REFERENCES[_REPLIES.index(body)]
        return {"description": description, "content": {"application/json": {"schema": schema}}}

    codes = sorted({401, 403, 422, 503, *failures})
    return {200: response("Done", record), **{code: response(_FAILURES[code], Failure) for code in codes}}


def complete_openapi(app: FastAPI) -> None:
    """Add what FastAPI cannot see: the schemas of the replies, and the guard's ways to sign in."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        components = document.setdefault("components", {})
        components.setdefault("schemas", {}).update({name: _timed(each) for name, each in _SCHEMAS.items()})
        components["securitySchemes"] = {
            name: {"type": "http", "scheme": name} for name in ("basic", "bearer")
        }
        document["security"] = [{}, {"basic": []}, {"bearer": []}]
        return document

    app.openapi = openapi  # type: ignore[method-assign]


def _is_time(field: str) -> bool:
    return field in ("at", "clock") or field.endswith("_at")


def _with_iso_times(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _time(each) if _is_time(key) else _with_iso_times(each) for key, each in value.items()}
    return [_with_iso_times(each) for each in value] if isinstance(value, list) else value


def _time(seconds: float | None) -> str | None:
    try:
        return None if seconds is None else iso(seconds)
    except (OverflowError, ValueError):
        return None  # A profile can claim any date.


def _timed(schema: dict[str, Any]) -> dict[str, Any]:
    properties = {
        field: {"type": ["string", "null"] if "anyOf" in each else "string", "format": "date-time"}
        if _is_time(field)
        else each
        for field, each in schema["properties"].items()
    }
    return schema | {"properties": properties}
