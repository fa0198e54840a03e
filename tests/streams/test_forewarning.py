"""Who is warned of, when, and how a warning ends."""

import pytest

from models.horfbot.model import Card, Model
from monitoring.cases import Cases
from monitoring.database import Database
from monitoring.views import NO_CAMPAIGN, Reach
from streams.chunks import Chunk
from streams.detecting.detector import Detector
from streams.detecting.effects import Effects
from streams.detecting.viewing import DetectorView
from streams.enrich import enrich
from tests.harness.events import DAY, HOUR, event, follow, label, lines_of, post, profile
from tests.harness.rings import crowd, in_order, ring
from tests.monitoring.fakes import make_desk

EAGER = {"following": 20_000, "followers": 5000}
MEMBERS = [f"member{i}" for i in range(12)]
KNOWN, APPROACH, BACK = label(1, "bot", "bot"), follow(10, "bot", "ann"), follow(HOUR, "ann", "bot")
OTHER = label(1, "other", "bot")


@pytest.fixture(scope="module")
def model():
    """It alerts on nobody, so that only verdicts and campaigns make bots."""
    starter = Model.load()
    return Model(starter.weights, Card(name="blind", threshold=2.0, shape=starter.card.shape))


class Run:
    def __init__(self, model, database):
        self.detector, self.cases = Detector(model, "cpu"), Cases(database)
        self.desk, self.effects = make_desk(database, DetectorView(lambda: self.detector, lambda: True)), []
        self.tick([profile(0, "wary", following=20), *(profile(0, name, **EAGER) for name in ("ann", "bo"))])

    def tick(self, events, exact=False):
        """Returns the alerts."""
        effects, batch = Effects(), enrich(Chunk("log", "log", lines_of(events))).batch
        self.detector.clock = max(self.detector.clock, *batch.events["at"].tolist())
        self.detector.apply(batch, effects)
        self.detector.tick(effects, exact=exact)
        effects.write(self.cases, self.detector.now, "m")
        self.effects.append(effects)
        return effects.alerts

    def case(self):
        case = self.desk.account("ann").at_risk_case
        return case.status, case.outcome


@pytest.fixture
def run(model):
    with Database(None) as database:
        yield Run(model, database)


@pytest.mark.parametrize(
    ("ticks", "warned"),
    [
        pytest.param([[KNOWN, APPROACH], [BACK]], [1, 0], id="before the follow-back"),
        pytest.param([[KNOWN, APPROACH, BACK]], [0], id="never after it"),
        pytest.param([[KNOWN, follow(5, "ann", "bot"), APPROACH]], [0], id="the person went first"),
        pytest.param([[KNOWN, follow(10, "bot", "wary")]], [0], id="an unlikely target"),
        pytest.param([[KNOWN, follow(None, "bot", "ann")]], [0], id="a follow with no time"),
        pytest.param([[APPROACH], [label(DAY, "bot", "bot")]], [0, 1], id="the bot is found later"),
        pytest.param([[APPROACH, BACK], [label(DAY, "bot", "bot")]], [0, 0], id="found after the answer"),
        pytest.param([[APPROACH], [label(8 * DAY, "bot", "bot")]], [0, 0], id="found after the wait"),
        pytest.param([[KNOWN, OTHER, APPROACH], [follow(DAY, "other", "ann")]], [1, 0], id="another, soon"),
        pytest.param([[KNOWN, OTHER, APPROACH], [follow(9 * DAY, "other", "ann")]], [1, 1], id="much later"),
        pytest.param(
            [[KNOWN, OTHER, APPROACH], [label(HOUR, "bot", "human")], [follow(DAY, "other", "ann")]],
            [1, 0, 1],
            id="a false alarm mutes no other",
        ),
    ],
)
def test_when_a_person_is_warned_of(run, ticks, warned):
    assert [len(run.tick(events)) for events in ticks] == warned


@pytest.mark.parametrize(
    ("events", "outcome"),
    [
        pytest.param([post(DAY, "bo")], None, id="still waiting"),
        pytest.param([BACK], "followed_back", id="followed back"),
        pytest.param([post(8 * DAY, "bo")], "wait_ran_out", id="the wait ran out"),
        pytest.param([label(DAY, "bot", "human")], "bot_cleared", id="the bot was cleared"),
        pytest.param([event("status", DAY, "bot", status="suspended")], "bot_cleared", id="or suspended"),
        pytest.param([event("erase", DAY, "bot")], "bot_cleared", id="or erased"),
        pytest.param([label(DAY, "ann", "bot")], "no_target", id="the person is a bot"),
    ],
)
def test_a_case_says_what_overtook_it(run, events, outcome):
    run.tick([KNOWN, APPROACH])
    run.tick(events)
    assert run.case() == ("closed" if outcome else "open", outcome)
    assert run.desk.at_risk().total == (outcome is None)


def test_a_later_warning_reopens_the_one_case_even_when_written_twice(run):
    run.tick([KNOWN, OTHER, APPROACH])
    run.desk.acknowledge("ann")
    run.tick([BACK])
    (alert,) = run.tick([follow(9 * DAY, "other", "ann")])
    assert "has been reached before, following back 1 likely bot" in alert.reasons
    for effects in run.effects:
        effects.write(run.cases, run.detector.now, "m")
    assert run.case() == ("open", None)
    assert (run.cases.counts()["susceptible"], run.cases.open_counts()["susceptible"]) == (2, 1)


def test_the_reasons_count_trapped_friends(run):
    friends = [follow(2, "ann", "bo"), follow(2, "ann", "wary"), follow(3, "bo", "bot")]
    (alert,) = run.tick([KNOWN, *friends, APPROACH])
    assert alert.reasons[:2] == [
        "followed by 1 likely bot",
        "1 of 2 accounts seen among their follows already follows a likely bot",
    ]
    assert [front.campaign for front in run.desk.fronts().items] == [NO_CAMPAIGN]


def test_a_campaign_with_no_bot_alert_is_warned_of_and_has_a_reach(run):
    acts = in_order(ring(MEMBERS), crowd())
    end = acts[-1]["at"] - post(0, "a")["at"]
    early = [follow(end, "member0", name) for name in ("ann", "wary", "stranger")]
    (alert,) = run.tick([*acts, *early, follow(end + 1, "wary", "member0")], exact=True)
    (campaign,) = run.cases.campaigns()
    assert (alert.accounts, alert.campaign) == (["ann"], campaign.id)
    assert alert.reasons[0] == f"followed by 1 of the 12 accounts of campaign {campaign.id}"

    (alert,) = run.tick([follow(end + 8 * DAY, "member1", "bo"), follow(end + 8 * DAY, "member1", "member2")])
    report = run.desk.campaign(campaign.id)
    assert report.reach == Reach(approached=4, trapped=1, ignored=2, waiting=1)
    assert [person.account for person in report.next_targets] == alert.accounts == ["bo"]
    assert [(front.campaign, front.people) for front in run.desk.fronts().items] == [(campaign.id, 1)]
    assert run.desk.at_risk(campaign=NO_CAMPAIGN).total == 0

    run.tick([label(end + 9 * DAY, "member1", "human")])
    assert run.desk.account("bo").at_risk_case.outcome == "bot_cleared"
