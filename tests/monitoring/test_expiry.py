"""What bounds the database."""

import pytest
from msgspec.structs import replace

from monitoring.casework.expiry import Expiry
from monitoring.records import Rejected
from monitoring.rejections import Rejections
from tests.monitoring.fakes import make_campaign


@pytest.fixture
def five(cases, alert):
    """Cases on a to e, opened at the times 1 to 5."""
    cases.add([replace(alert(account), at=float(at)) for at, account in enumerate("abcde", 1)])
    return cases


def left(cases):
    return "".join(sorted(alert.accounts[0] for alert in cases.alerts("bot")))


@pytest.mark.parametrize(
    ("expiry", "expected"),
    [
        pytest.param(Expiry(at=9, before=3, least=0, most=9), "cde", id="by age"),
        pytest.param(Expiry(at=9, before=9, least=4, most=9), "bcde", id="down to the floor"),
        pytest.param(Expiry(at=9, before=0, least=1, most=2), "de", id="by count"),
        pytest.param(Expiry(at=3, before=0, least=1, most=2), "bcde", id="a resumed run ignores later cases"),
    ],
)
def test_the_oldest_cases_go_with_their_alerts(five, expiry, expected):
    for _ in range(2):
        five.expire(expiry)
        assert left(five) == expected
    assert five.open_counts()["bot"] == len(expected)
    assert five.raised_counts()["bot"] == 5


def test_verdicts_the_audit_log_and_work_in_hand_stay(five, desk, database, alert):
    desk.judge("human", account="a", moderator="ann")
    desk.judge("bot", account="b", moderator="ann", note="sells followers")
    desk.claim(alert("c").id, moderator="ann")
    with database.transaction() as connection:
        connection.execute("UPDATE cases SET stratum = CASE subject WHEN 'd' THEN 'flagged' END")
    five.expire(Expiry(at=9, before=9, least=0, most=0))
    assert left(five) == "bcd"
    assert database.read("SELECT count(*) FROM audit") == [(2,)]
    five.add([alert("a")])
    assert "a" not in [case.account for case in five.queue()]


def test_a_campaign_ages_from_its_last_deed_and_leaves_no_rows(cases, database):
    def put(identity, accounts, **fields):
        cases.put_campaigns([replace(make_campaign(identity, accounts), **fields)], at=1.0, model="m1")

    put("first", "ab")
    put("second", "abcd", absorbed=["first"], last_at=50.0)
    cases.expire(Expiry(at=99, before=40, least=0, most=9))
    assert [campaign.id for campaign in cases.campaigns()] == ["second"]
    cases.expire(Expiry(at=99, before=60, least=0, most=9))
    for table in ("cases", "alerts", "campaigns", "members", "former_campaigns"):
        assert not database.read(f"SELECT * FROM {table}")


def test_only_the_newest_rejected_lines_are_kept(database):
    rejections = Rejections(database, most=3)
    for lines in ((1, 2), (2, 3, 4, 5)):
        rejections.add([Rejected("feed", line, "not JSON") for line in lines])
    assert [row.line for row in rejections.rows()] == [3, 4, 5]
