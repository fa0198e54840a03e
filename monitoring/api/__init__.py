"""The JSON API under /api/v1/, a thin layer over the desk."""

from fastapi import FastAPI

from monitoring.api import failures, reading, replies, writing
from monitoring.desk import Desk

PREFIX = "/api/v1"


def install(app: FastAPI, desk: Desk) -> None:
    app.include_router(reading.routes(desk), prefix=PREFIX)
    app.include_router(writing.routes(desk), prefix=PREFIX)
    failures.install(app)
    replies.complete_openapi(app)
