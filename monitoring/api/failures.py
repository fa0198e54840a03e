"""Errors as replies. Each is `{"detail": "what went wrong"}`."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from monitoring.api.replies import Failure, reply
from monitoring.errors import ConflictError, MonitoringError, NotFoundError, RefusedError
from monitoring.tables import encodable

_STATUS: dict[type[Exception], int] = {NotFoundError: 404, ConflictError: 409, RefusedError: 422}
_PROBLEMS_SHOWN = 5


def install(app: FastAPI) -> None:
    @app.exception_handler(MonitoringError)
    def failed(_: Request, error: MonitoringError) -> Response:
        # Any other is the database's: locked for too long, or out of disk.
        return _failure(str(error), _STATUS.get(type(error), 503))

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> Response:
        # FastAPI's own reply quotes the input, and fails on input that JSON cannot carry, such as NaN.
        problems = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
        return _failure("; ".join(problems[:_PROBLEMS_SHOWN]), 422)


def _failure(detail: str, status: int) -> Response:
    return reply(Failure(encodable(detail)), status)
