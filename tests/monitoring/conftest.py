import pytest

from monitoring.database import Database
from monitoring.policy import alert_id
from monitoring.records import Alert


@pytest.fixture
def path(tmp_path):
    return tmp_path / "cases.sqlite"


@pytest.fixture
def database(path):
    with Database(path) as opened:
        yield opened


@pytest.fixture
def alert():
    def make(account, score=0.9, kind="bot", day=0, evidence=None):
        at = day * 86_400 + 60.0
        return Alert(alert_id(kind, account), kind, at, [account], score, ["why"], "m1", evidence or {})

    return make
