import pytest
from fastapi.testclient import TestClient

from monitoring.cases import Cases
from monitoring.database import Database
from tests.monitoring.fakes import FakeGraph, make_alert, make_app, make_desk


@pytest.fixture
def path(tmp_path):
    return tmp_path / "cases.sqlite"


@pytest.fixture
def database(path):
    with Database(path) as opened:
        yield opened


@pytest.fixture
def alert():
    return make_alert


@pytest.fixture
def cases(database):
    return Cases(database)


@pytest.fixture
def graph():
    """It knows the accounts a to h."""
    graph = FakeGraph()
    for account in "abcdefgh":
        graph.add(account)
    return graph


@pytest.fixture
def desk(database, graph):
    return make_desk(database, graph)


@pytest.fixture
def client(database, desk):
    with TestClient(make_app(database, desk), base_url="http://127.0.0.1:8460") as opened:
        yield opened
