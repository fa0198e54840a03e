"""What the pages say, without a browser."""

import pytest
from msgspec.structs import replace

from monitoring.access import Users
from monitoring.console import network
from monitoring.console.measures import MEASURES
from monitoring.policy import INFERRED_FEATURES
from monitoring.readings import Readings
from monitoring.reasons import CITED_FEATURES
from monitoring.records import RunningScore, Shared
from monitoring.results import Member
from tests.monitoring import console_world as world
from tests.monitoring.fakes import make_campaign

LISTS = ("/", "/queue", "/at-risk", "/audit")
PAGES = (*LISTS, "/account?id=a", "/account?id=person", "/campaign?id=ring")
WRITE_CONTROLS = ("data-verdict", "data-undo", "data-acknowledge", 'id="claim"', 'id="note"', 'name="except"')


@pytest.fixture
def full(graph, cases):
    world.add_bots(graph, cases)
    world.add_ring(graph, cases)
    world.add_person_at_risk(graph, cases)


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("/", "Nothing to review"),
        ("/queue", "The queue is clear"),
        ("/queue?q=zebra", "No case matches"),
        ("/at-risk", "Nobody is being approached"),
        ("/audit", "Nothing has been decided yet"),
        ("/account?id=a", "No posts have been seen"),
    ],
)
def test_an_empty_state_says_so(client, address, words):
    assert words in client.get(address).text


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/nowhere", 404),
        ("/account?id=nobody", 404),
        ("/campaign?id=%00", 404),
        ("/account", 422),
        ("/queue?page=0", 422),
        ("/queue?status=odd", 422),
        ("/queue?kind=susceptible", 422),
    ],
)
def test_a_bad_address_gets_a_page(client, address, status):
    response = client.get(address)
    assert response.status_code == status
    assert "Go to the queue" in response.text


@pytest.mark.parametrize(
    ("seconds", "span"),
    [
        pytest.param(92.4, "93 seconds", id="part of a second"),
        pytest.param(119.5, "2 minutes", id="at the edge of a unit"),
    ],
)
def test_an_occasion_lasts_as_long_in_the_list_as_in_the_reason(client, graph, cases, seconds, span):
    world.add_ring(graph, cases)
    ring = make_campaign("ring", world.RING, shared=[Shared("same_text", 20.0, 4, seconds, post=1)])
    cases.put_campaigns([ring], at=60.0, model="m1")
    page = client.get("/campaign?id=ring").text
    assert f"4 of them in about {span}" in page
    assert f"4 members in {span}" in page


def test_the_api_keeps_its_json_errors(client):
    assert client.get("/api/v1/nowhere").json() == {"detail": "Not Found"}


@pytest.mark.parametrize("simulated", [True, False])
def test_every_page_says_when_the_data_is_simulated(client, desk, full, simulated):
    desk.readings = lambda: Readings(simulated=simulated)
    for address in (*PAGES, "/nowhere"):
        assert ("Simulated data" in client.get(address).text) == simulated, address


@pytest.mark.parametrize(
    ("account", "features", "simulated", "link"),
    [
        pytest.param("783214", {"listed": 0}, False, "https://x.com/i/user/783214", id="X, by its profile"),
        pytest.param("7" * 18, {}, False, f"https://x.com/i/user/{'7' * 18}", id="X, by its id"),
        pytest.param(
            f"did:plc:{'a' * 24}", {}, False, f"https://bsky.app/profile/did:plc:{'a' * 24}", id="Bluesky"
        ),
        pytest.param("783214", {"listed": 0}, True, None, id="simulated"),
        pytest.param("109302368918291234", {"followers": 3}, False, None, id="Mastodon"),
        pytest.param("12", {}, False, None, id="a node of an edge list"),
        pytest.param("b4", {}, False, None, id="unknown network"),
    ],
)
def test_the_link_to_the_real_profile(client, desk, graph, account, features, simulated, link):
    graph.add(account, features=features)
    desk.readings = lambda: Readings(simulated=simulated)
    html = client.get("/account", params={"id": account}).text
    assert f'href="{link}" target="_blank" rel="noreferrer' in html if link else "https://" not in html


def test_an_account_shows_its_evidence_then_and_now(client, full):
    html = client.get("/account?id=a").text
    assert "followed 412 accounts in an hour" in html
    assert "followed 500 accounts in an hour" in html
    assert "1 · <strong>2</strong> · 5" in html


def test_every_cited_feature_has_words_and_no_inferred_one_does():
    assert set(CITED_FEATURES) <= MEASURES.keys()
    assert INFERRED_FEATURES.isdisjoint(MEASURES)


@pytest.mark.parametrize(
    ("address", "judgeable"),
    [
        pytest.param("/at-risk", False, id="the list"),
        pytest.param("/account?id=person", False, id="a person at risk"),
        pytest.param("/account?id=d&via=at-risk", False, id="anyone reached from the list"),
        pytest.param("/account?id=a&via=at-risk", False, id="even a bot"),
        pytest.param("/account?id=d", True, id="any other account"),
    ],
)
def test_nobody_is_sanctioned_from_the_at_risk_page(client, full, address, judgeable):
    assert ("data-verdict" in client.get(address).text) == judgeable


@pytest.mark.parametrize("learned", [True, False])
def test_the_at_risk_page_says_when_it_ranks_by_the_prior(client, graph, full, learned):
    graph.state = replace(graph.state, susceptibility=RunningScore(learned=learned))
    assert ("published research" in client.get("/at-risk").text) != learned


def test_a_viewer_sees_no_write_controls(client, database, desk, full):
    desk.judge("bot", account="a")
    users = Users(database)
    for name, role, expected in (("ana", "moderator", set(WRITE_CONTROLS)), ("vic", "viewer", set())):
        client.auth = (name, users.add(name, role))
        html = "".join(client.get(address).raise_for_status().text for address in PAGES)
        assert {control for control in WRITE_CONTROLS if control in html} == expected


def test_the_queue_marks_campaigns_associates_and_spot_checks(client, graph, cases, alert, full):
    cases.add(alert(f"n{number}") for number in range(20))
    world.add_associate(graph, cases, "friend")
    graph.unflagged_accounts = ["d"]
    html = client.get("/queue").text
    assert all(f">{tag}</span>" in html for tag in ("Campaign", "Associate", "Spot check"))


def test_a_spot_check_inside_a_campaign_can_be_judged(client, desk, graph, cases, alert):
    members = [f"m{number}" for number in range(200)]
    cases.add(alert(account) for account in [*members, *(f"n{number}" for number in range(30))])
    world.add_ring(graph, cases, members)
    while not any(row.status == "folded" for row in desk.queue().items):
        desk.judge("bot", case=next(row.id for row in desk.queue().items if row.sampled))
    assert 'class="outcome' not in client.get("/queue").text


def test_paging_keeps_the_filters(client, cases, alert):
    cases.add(alert(f"n{number}") for number in range(60))
    assert "/queue?page=2&amp;kind=bot&amp;status=open" in client.get("/queue?kind=bot").text
    assert client.get("/queue?kind=bot&page=2").text.count("data-case=") == 10


def test_the_overview_gives_estimates_with_their_intervals(client, desk, cases, alert):
    cases.add(alert(f"n{number}") for number in range(60))
    while desk.overview().precision.value is None:
        desk.judge("bot", case=next(row.id for row in desk.queue().items if row.sampled))
    assert "<strong>100%</strong> (" in client.get("/").text


@pytest.mark.parametrize("size", [1, 2, 500])
def test_a_layout_is_bounded_and_repeatable(size):
    members = [Member(f"m{number}", None, None, None, False, False, False) for number in range(size)]
    ties = [(size - 1, number, 1.0) for number in range(min(size - 1, 30))]
    drawn = network.campaign_ties(members, ties)
    assert drawn == network.campaign_ties(members, ties)
    assert len({(node.x, node.y) for node in drawn.nodes}) == min(size, network.MAX_NODES)
    assert len(drawn.edges) == len(ties)
    assert all(0 < node.x < 100 and 0 < node.y < 100 for node in drawn.nodes)


def test_the_neighbourhoods_caption_counts_what_is_drawn(client, full):
    assert "1 likely bot among the 1 neighbour drawn" in client.get("/account?id=person").text
