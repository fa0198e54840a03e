"""The checks that every request passes, and the headers that every response carries."""

import base64
import re
from urllib.parse import unquote

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from monitoring.access import MODERATOR, Access, User, is_loopback
from monitoring.records import LOCAL

MAX_BODY_BYTES = 4 * 1024 * 1024
JSON_TYPES = ("application/json", "application/x-ndjson", "application/jsonl")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
        " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}

_PROBES = ("/healthz", "/readyz")
_READS = ("GET", "HEAD", "OPTIONS")
_HOST = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<name>[^:]+))(?::[0-9]+)?")
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="lurewatch", charset="UTF-8"'}


class Guard:
    """ASGI middleware. It leaves the caller in `request.state.user`."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        try:
            await self._admit(scope)
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await response(scope, receive, send_guarded)
        else:
            await self._app(scope, _limited(receive), send_guarded)

    async def _admit(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        # A page whose own name resolves to 127.0.0.1 counts as same-origin, but still sends that name.
        # Where there are users it lacks their secrets, so a proxy may pass any name on.
        foreign = self._access.loopback and not _names_loopback(headers.get("host", ""))
        if foreign and await run_in_threadpool(self._access.is_open):
            raise HTTPException(403, "without users, only localhost, 127.0.0.1 and [::1] are answered")
        if scope["path"] in _PROBES:
            return
        user = await run_in_threadpool(self._identify, headers)
        scope.setdefault("state", {})["user"] = user
        if scope["method"] not in _READS:
            _check_write(headers, user)

    def _identify(self, headers: Headers) -> User:
        if self._access.is_open():
            return User(_given_name(headers), MODERATOR, signed_in=False)
        name, secret = _credentials(headers.get("authorization", ""))
        user = self._access.users.holder(secret)
        if user is None or name not in (None, user.name):
            raise HTTPException(401, "sign in with your name and secret", _CHALLENGE)
        return user


def _names_loopback(host: str) -> bool:
    match = _HOST.fullmatch(host)
    return match is not None and is_loopback(match["ipv6"] or match["name"])


def _given_name(headers: Headers) -> str:
    # A header carries only Latin-1, so a browser sends other names percent-encoded.
    name = unquote(headers.get("x-moderator", "").encode("latin-1").decode(errors="replace"))
    return User(LOCAL, MODERATOR, signed_in=False).signature(name)


def _credentials(authorization: str) -> tuple[str | None, str]:
    """The name, which a bearer token lacks, and the secret."""
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return None, value.strip()
    try:
        pair = base64.b64decode(value).decode() if scheme.lower() == "basic" else ""
    except ValueError:
        pair = ""
    name, _, secret = pair.partition(":")
    return name, secret


def _check_write(headers: Headers, user: User) -> None:
    origin, host = headers.get("origin"), headers.get("host", "").lower()
    foreign = origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")
    if foreign or headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise HTTPException(403, "a page on another site cannot write here")
    if not user.can_moderate:
        raise HTTPException(403, f"{user.name} is a viewer, and cannot write")
    # No form can send these types, and a script on another site would first have to ask.
    if headers.get("content-type", "").partition(";")[0].strip().lower() not in JSON_TYPES:
        raise HTTPException(415, "send the body with Content-Type: application/json")


def _limited(receive: Receive) -> Receive:
    """Counts what arrives, since a chunked body states no length."""
    received = 0

    async def receive_limited() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > MAX_BODY_BYTES:
            raise HTTPException(413, f"a body may hold {MAX_BODY_BYTES:,} bytes at most; send it in parts")
        return message

    return receive_limited
