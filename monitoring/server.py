"""The HTTP endpoints, and a server for them that runs beside the pipeline."""

import errno
import socket
import threading
from typing import Self

import uvicorn
from fastapi import FastAPI
from fastapi.responses import PlainTextResponse, Response

from monitoring import api, console
from monitoring.access import Access
from monitoring.desk import Desk
from monitoring.errors import MonitoringError
from monitoring.guard import Guard
from monitoring.metrics import CONTENT_TYPE, Metrics

SHUTDOWN_SECONDS = 3


def create_app(metrics: Metrics, desk: Desk, access: Access) -> FastAPI:
    # FastAPI's documentation pages load their scripts from another host.
    app = FastAPI(title="lurewatch", version="1", docs_url=None, redoc_url=None)
    app.add_middleware(Guard, access=access)
    api.install(app, desk)
    console.install(app, desk)

    @app.get("/metrics", response_class=PlainTextResponse)
    def scrape() -> Response:
        return Response(metrics.render(), media_type=CONTENT_TYPE)

    # Async, so that it answers even while every worker thread waits on a scrape.
    @app.get("/healthz", response_class=PlainTextResponse)
    async def health() -> str:
        return "ok\n"

    # The server starts only once the state is loaded.
    @app.get("/readyz", response_class=PlainTextResponse)
    def readiness() -> str:
        return "ready\n"

    return app


class Server:
    """Binds when made, so that a bad address fails before any work is done, and serves inside `with`.

    Port 0 picks a free one.
    """

    def __init__(self, app: FastAPI, host: str, port: int) -> None:
        self._socket = _listen(host, port)
        address = f"[{host}]" if ":" in host else host
        self.url = f"http://{address}:{self._socket.getsockname()[1]}"
        config = uvicorn.Config(
            app,
            loop="asyncio",
            ws="none",
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([self._socket],), name="lurewatch-http", daemon=True
        )

    def __enter__(self) -> Self:
        self._thread.start()
        while not self._server.started:
            self._thread.join(timeout=0.005)
            if not self._thread.is_alive():
                self._socket.close()
                raise MonitoringError(f"the server at {self.url} failed to start; the log above says why")
        return self

    def __exit__(self, *_: object) -> None:
        self._server.should_exit = True
        self._thread.join(timeout=2 * SHUTDOWN_SECONDS)
        self._socket.close()


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65_535:
        raise MonitoringError(f"--port must be from 0 to 65535, and is {port}")
    if not host:
        # To the socket, an empty host means every interface.
        raise MonitoringError("--host is empty; give an address, such as 127.0.0.1")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
        # Connections inherit it. Without it, each reply on a kept connection waits 40 ms for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise MonitoringError(
                f"port {port} on {host} is in use; stop what is using it, or choose another with --port"
            ) from error
        raise MonitoringError(
            f"cannot listen on {host}, port {port}: {error.strerror}; check --host and --port"
        ) from error
