"""The moderators' console: pages rendered on the server, with a little script that writes through the API."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

from monitoring.console import pages
from monitoring.console.rendering import Renderer
from monitoring.lookups import Lookups


def install(app: FastAPI, desk: Lookups) -> None:
    renderer = Renderer(desk)
    app.include_router(pages.routes(desk, renderer), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))

    @app.exception_handler(404)
    async def no_such_page(request: Request, error: HTTPException) -> Response:
        if request.scope["path"].startswith("/api/"):
            return await http_exception_handler(request, error)
        return await renderer.failure(request, 404, "there is no such page")
