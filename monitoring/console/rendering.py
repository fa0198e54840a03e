"""Turns templates into responses, and a page's failure into a page."""

from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import unquote

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.concurrency import run_in_threadpool

from monitoring import wording
from monitoring.access import MAX_NAME_LENGTH
from monitoring.console import formats
from monitoring.console.charts import WEEKDAYS
from monitoring.errors import NotFoundError, RefusedError
from monitoring.lookups import Lookups
from monitoring.reasons import BOT_VOTE, PRIOR_CAVEAT
from monitoring.records import OUTCOMES
from monitoring.track_record import explain_running_score
from monitoring.views import NO_CAMPAIGN

NAME_COOKIE = "lurewatch_name"
SIGNAL_NAMES = {
    "same_text": "Same text",
    "same_link": "Same link",
    "co_repost": "Same repost",
    "co_like": "Same like",
    "co_follow": "Same follow",
    "signup_burst": "Signed up together",
    "bot_scores": "High bot scores",
}


def moderator_of(request: Request) -> str:
    """A page request cannot carry the API's name header, so with no named users a cookie stands in for it."""
    return request.state.user.signature(unquote(request.cookies.get(NAME_COOKIE, "")))


class Renderer:
    def __init__(self, desk: Lookups) -> None:
        self._desk = desk
        self._templates = _environment()

    def page(self, request: Request, template: str, *, code: int = 200, **values: object) -> Response:
        readings = self._desk.readings()
        html = self._templates.get_template(f"{template}.html").render(
            user=request.state.user,
            moderator=moderator_of(request),
            simulated=readings.simulated,
            clock=readings.clock,
            **values,
        )
        # Users' text can hold lone surrogates, which UTF-8 cannot.
        return HTMLResponse(html.encode(errors="replace"), code)

    async def failure(self, request: Request, code: int, message: str) -> Response:
        return await run_in_threadpool(self.page, request, "failure", code=code, message=message)

    def route_class(self) -> type[APIRoute]:
        """Routes that answer a failure with a page, where the application's own handlers would give JSON."""
        failure = self.failure

        class PageRoute(APIRoute):
            def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
                handle = super().get_route_handler()

                async def handle_or_explain(request: Request) -> Response:
                    try:
                        return await handle(request)
                    except NotFoundError as error:
                        return await failure(request, 404, str(error))
                    except (RefusedError, RequestValidationError):
                        return await failure(request, 422, "this address is incomplete or mistyped")

                return handle_or_explain

        return PageRoute


def _environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("monitoring.console"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(
        moment=formats.moment,
        score=wording.score,
        number=wording.number,
        percent=wording.percent,
        duration=wording.duration,
    )
    templates.globals.update(
        address=formats.address,
        ago=formats.ago,
        display_name=formats.display_name,
        count=wording.count,
        BOT_VOTE=BOT_VOTE,
        MAX_NAME_LENGTH=MAX_NAME_LENGTH,
        explain_running_score=explain_running_score,
        NO_CAMPAIGN=NO_CAMPAIGN,
        OUTCOMES=OUTCOMES,
        PRIOR_CAVEAT=PRIOR_CAVEAT,
        SIGNAL_NAMES=SIGNAL_NAMES,
        WEEKDAYS=WEEKDAYS,
    )
    return templates
