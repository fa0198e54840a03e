from contextlib import asynccontextmanager

import httpx
import pytest
from fastapi import FastAPI

from monitoring.errors import MonitoringError
from monitoring.readings import Readings
from monitoring.server import Server
from tests.monitoring.fakes import make_app, make_desk

HOST = "127.0.0.1"


def get(server, route):
    return httpx.get(server.url + route, trust_env=False)


def port_of(server):
    return httpx.URL(server.url).port


@pytest.fixture
def app(database, graph):
    desk = make_desk(database, graph, lambda: Readings(events={"post": 3}))
    return make_app(database, desk)


@pytest.mark.parametrize(
    ("route", "status", "text"),
    [
        pytest.param("/api/v1/queue", 200, '"items":[]', id="the API"),
        pytest.param("/api/v1/overview", 200, "not enough yet", id="the overview"),
        pytest.param("/metrics", 200, 'lurewatch_events_total{type="post"} 3.0', id="metrics"),
        pytest.param("/healthz", 200, "ok", id="healthy"),
        pytest.param("/readyz", 200, "ready", id="ready as soon as it serves"),
        pytest.param("/openapi.json", 200, "/readyz", id="described"),
        pytest.param("/docs", 404, "", id="no Swagger page"),
        pytest.param("/redoc", 404, "", id="no ReDoc page"),
    ],
)
def test_routes_answer_quietly(app, capfd, route, status, text):
    with Server(app, HOST, 0) as server:
        response = get(server, route)
    assert response.status_code == status
    assert text in response.text
    assert capfd.readouterr() == ("", "")


def test_a_port_is_taken_until_its_server_stops(app):
    with Server(app, HOST, 0) as first:
        get(first, "/")
        with pytest.raises(MonitoringError, match=r"is in use.*--port"):
            Server(app, HOST, port_of(first))
    with Server(app, HOST, port_of(first)) as second:
        assert get(second, "/healthz").status_code == 200


@pytest.mark.parametrize("port", [-1, 65_536])
def test_an_impossible_port_is_refused(app, port):
    with pytest.raises(MonitoringError, match="--port must be"):
        Server(app, HOST, port)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_failure_to_start_is_an_error_and_not_a_hang():
    @asynccontextmanager
    async def broken(_):
        raise OSError
        yield

    with pytest.raises(MonitoringError, match="failed to start"), Server(FastAPI(lifespan=broken), HOST, 0):
        pass
