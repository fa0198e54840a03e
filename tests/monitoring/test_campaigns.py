import pytest

from monitoring.errors import ConflictError, NotFoundError, RefusedError
from monitoring.records import Associate, Shared
from monitoring.views import PostView
from tests.monitoring.fakes import make_campaign


@pytest.fixture
def put(cases):
    def put_one(identity, accounts, at=100.0, **fields):
        cases.put_campaigns([make_campaign(identity, accounts, **fields)], at=at, model="m1")

    return put_one


def queued(desk, **filters):
    return [row.account or row.id for row in desk.queue(**filters).items]


def labels(desk, campaign="ring"):
    return {member.account: member.label for member in desk.campaign(campaign).members}


def test_its_alert_is_frozen_but_for_the_accounts(cases, put):
    put(
        "ring",
        "abc",
        shared=[Shared("same_text", 10.0, 3, 41.5)],
        signals={"same_text": 3, "signup_burst": 2},
    )
    put("ring", "abcd", at=900.0, score=0.99)
    (alert,) = cases.alerts()
    assert (alert.id, alert.at, alert.score, alert.accounts) == ("ring", 100.0, 0.7, list("abcd"))
    assert alert.reasons == [
        "members posted the same or nearly the same text on 3 occasions;"
        " at the most, 3 of them in about 42 seconds",
        "2 of its 3 accounts signed up in a burst",
    ]
    assert [campaign.score for campaign in cases.campaigns()] == [0.99]


def test_members_fold_in_and_come_back_when_it_is_dropped(cases, desk, alert, put):
    cases.add([alert("a"), alert("h", 0.99)])
    put("ring", "abc")
    cases.add([alert("b", 0.8)])
    assert queued(desk) == ["ring", "h"]
    assert cases.counts()["bot"] == 3
    put("ring", "bcd")
    assert queued(desk) == ["ring", "h", "a"]
    cases.drop_campaigns(["ring", "ring", "stranger"])
    assert queued(desk) == ["h", "a", "b"]


def test_absorbed_ids_resolve_to_the_survivor(cases, desk, put):
    put("first", "ab")
    put("second", "cd")
    desk.claim("first", moderator="ann")
    put("second", "abcd", absorbed=["first"])
    put("third", "abcde", absorbed=["second"])
    assert queued(desk) == ["third"]
    assert desk.campaign("first").id == desk.alert("first").id == desk.case("second").id == "third"
    assert desk.case("third").claim.moderator == "ann"
    assert desk.judge("bot", campaign="first").accounts == 5


@pytest.mark.parametrize("subject", ["campaign", "case"])
def test_a_verdict_on_what_has_since_merged_reaches_no_unseen_member(desk, put, subject):
    put("large", "cdefg")
    put("small", "ab")
    seen = desk.case("small").version
    put("large", "abcdefg", absorbed=["small"])
    with pytest.raises(ConflictError, match="merged into the campaign large"):
        desk.judge("bot", version=seen, **{subject: "small"})
    assert set(labels(desk, "large").values()) == {None}


def test_a_resumed_run_neither_counts_twice_nor_reopens(cases, desk, put):
    def run():
        put("ring", "ab")
        put("other", "cd")
        put("brief", "gh")
        put("ring", "abcd", absorbed=["other"])
        cases.drop_campaigns(["brief"])

    run()
    desk.judge("bot", campaign="ring")
    before = list(cases.alerts()), list(cases.campaigns()), cases.raised_counts()
    run()
    assert (list(cases.alerts()), list(cases.campaigns()), cases.raised_counts()) == before
    assert desk.case("ring").status == "confirmed"


@pytest.mark.parametrize(
    ("opposite", "label", "queue"),
    [
        pytest.param(False, None, ["c"], id="an exception gets its own case back"),
        pytest.param(True, "human", [], id="or the opposite label"),
    ],
)
def test_one_verdict_for_all_and_its_undo(cases, desk, alert, put, opposite, label, queue):
    cases.add([alert("a"), alert("c")])
    put("ring", "abc")
    cases.settle({"b": "human"})
    verdict = desk.judge("bot", campaign="ring", exceptions=["c"], opposite=opposite)
    assert labels(desk) == {"a": "bot", "b": "bot", "c": label}
    assert queued(desk) == queue
    desk.undo(verdict.id)
    assert labels(desk) == {"a": None, "b": "human", "c": None}
    assert queued(desk) == ["ring"]
    assert [entry.action for entry in desk.account("a").verdicts] == ["undo", "verdict"]


def test_a_newcomer_reopens_it_and_exceptions_carry_over(desk, put):
    put("ring", "abc")
    desk.judge("bot", campaign="ring", exceptions=["c"])
    put("ring", "abcd")
    assert queued(desk) == ["ring"]
    assert [(m.excepted, m.new) for m in desk.campaign("ring").members[2:]] == [(True, False), (False, True)]
    desk.judge("bot", campaign="ring")
    assert labels(desk) == {"a": "bot", "b": "bot", "c": None, "d": "bot"}


def test_a_member_that_the_moderator_never_saw_is_not_judged(desk, put):
    put("ring", "ab")
    seen = desk.case("ring").version
    put("ring", "abc")
    desk.judge("bot", campaign="ring", version=seen)
    assert labels(desk) == {"a": "bot", "b": "bot", "c": None}
    assert queued(desk) == ["ring"]


@pytest.mark.parametrize("subject", [{"campaign": "ring"}, {"account": "b"}], ids=["on it", "on a member"])
def test_a_verdict_given_meanwhile_is_not_overturned(desk, put, subject):
    put("ring", "abc")
    seen = desk.case("ring").version
    desk.judge("human", moderator="ann", **subject)
    with pytest.raises(ConflictError, match="ann gave the verdict 'human'"):
        desk.judge("bot", campaign="ring", version=seen)
    desk.judge("bot", campaign="ring", version=desk.case("ring").version)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        pytest.param({"campaign": "stranger"}, NotFoundError, id="no such campaign"),
        pytest.param({"campaign": "ring", "exceptions": ["typo"]}, RefusedError, id="a mistyped exception"),
        pytest.param({"campaign": "ring", "exceptions": ["a", "b"]}, RefusedError, id="everyone excepted"),
    ],
)
def test_a_refused_verdict_writes_nothing(desk, put, options, error):
    put("ring", "ab")
    with pytest.raises(error):
        desk.judge("bot", **options)
    assert desk.audit().total == 0


def test_it_closes_once_every_member_has_a_verdict(desk, put):
    put("ring", "ab")
    desk.judge("bot", account="a")
    desk.judge("human", account="b")
    assert desk.case("ring").status == "closed"


def test_what_it_shares_is_read_from_the_graph_each_time(desk, graph, put):
    graph.held_posts[7] = PostView("p1", "a", 10.0, "post", "free coins", [], None)
    put("ring", "ab", shared=[Shared("same_text", 10.0, 2, 1.0, post=7, target="h")])
    (occasion,) = desk.campaign("ring").shared
    assert (occasion.post.text, occasion.target.account) == ("free coins", "h")
    graph.held_posts.clear()
    assert desk.campaign("ring").shared[0].post is None


def test_associates_then_confirmed_campaigns_then_campaigns_then_bots(cases, desk, alert, put):
    cases.add([alert("h", 1.0)])
    put("strong", "ab", score=0.9)
    put("weak", "cd", score=0.1)
    put("tainted", "ef", score=0.0)
    desk.judge("bot", account="e")
    cases.put_associates([Associate("g", None, 0.0, ["alike"])], at=5.0)
    assert queued(desk) == ["g", "tainted", "strong", "weak", "h"]
    assert desk.case("tainted").reasons[0] == "moderators have confirmed 1 of its 2 accounts"
    assert [campaign.id for campaign in desk.campaigns().items] == ["strong", "weak", "tainted"]


def test_exceptions_outlast_a_merger(desk, put):
    put("small", "ab")
    put("large", "cde")
    desk.judge("bot", campaign="small", exceptions=["b"])
    put("large", "abcde", absorbed=["small"])
    assert [member.account for member in desk.campaign("large").members if member.excepted] == ["b"]
    desk.judge("bot", campaign="large")
    assert labels(desk, "large") == dict.fromkeys("acde", "bot") | {"b": None}
    desk.judge("bot", campaign="large", exceptions=[])
    assert not any(member.excepted for member in desk.campaign("large").members)


@pytest.mark.parametrize("subject", [{"account": "b"}, {"campaign": "fans"}], ids=["alone", "in a group"])
def test_a_member_that_was_cleared_is_confirmed_only_on_request(desk, put, subject):
    put("ring", "ac")
    put("fans", "b")
    desk.judge("human", **subject)
    put("ring", "abc", absorbed=["fans"])
    desk.judge("bot", campaign="ring", version=desk.case("ring").version)
    assert labels(desk) == {"a": "bot", "b": "human", "c": "bot"}
    desk.judge("bot", campaign="ring", exceptions=[])
    assert labels(desk)["b"] == "bot"


def test_a_second_verdict_replaces_the_first(desk, put):
    put("ring", "ab")
    desk.judge("bot", campaign="ring")
    desk.judge("human", campaign="ring")
    assert labels(desk) == {"a": "human", "b": "human"}


def test_a_verdict_given_meanwhile_on_an_exception_bars_only_its_opposite(desk, put):
    put("ring", "abc")
    seen = desk.case("ring").version
    desk.judge("bot", account="a", moderator="ann")
    desk.judge("human", account="b")
    with pytest.raises(ConflictError, match=r"ann gave the verdict 'bot' .* member a"):
        desk.judge("bot", campaign="ring", version=seen, exceptions=["a", "b"], opposite=True)
    desk.judge("bot", campaign="ring", version=seen, exceptions=["b"])
    assert labels(desk) == {"a": "bot", "b": "human", "c": "bot"}


def test_only_a_newcomer_with_no_verdict_holds_it_open(desk, put):
    put("ring", "ab")
    put("other", "cd")
    desk.judge("bot", campaign="ring")
    desk.judge("bot", campaign="other", exceptions=["d"])
    put("ring", "abcd", absorbed=["other"])
    assert queued(desk) == []
    put("ring", "abcde", absorbed=["other"])
    assert queued(desk) == ["ring"]
    verdict = desk.judge("human", account="e")
    assert desk.case("ring").status == "confirmed"
    desk.undo(verdict.id)
    assert queued(desk) == ["ring"]
