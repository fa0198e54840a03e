"""The console in Chromium, against a real server and database."""

import re
from urllib.parse import quote

import pytest

from monitoring.access import Users
from monitoring.console.formats import address
from monitoring.server import Server
from tests.monitoring import console_world as world
from tests.monitoring.fakes import make_app, make_campaign

SELECTED = ".case[aria-current] .name"
NAMES = "#cases .name"


@pytest.fixture(scope="module")
def expect(chromium):
    from playwright.sync_api import expect

    expect.set_options(timeout=15_000)
    return expect


@pytest.fixture
def visit(chromium, database, desk):
    """Opens a page in its own browser. A script error, a CSP report or a foreign request fails the test."""
    contexts, problems = [], []

    def note_console(message):
        # Chromium logs every reply that is not a success, and a lost race is meant to be one.
        if message.type in ("error", "warning") and "status of 409" not in message.text:
            problems.append(message.text)

    def note_request(request):
        if not request.url.startswith(f"{server.url}/"):
            problems.append(request.url)

    def open_page(path, name=None, **options):
        context = chromium.new_context(base_url=server.url, **options)
        contexts.append(context)
        if name:
            context.add_cookies([{"name": "lurewatch_name", "value": quote(name), "url": server.url}])
        page = context.new_page()
        page.on("console", note_console)
        page.on("request", note_request)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.goto(path)
        return page

    with Server(make_app(database, desk), "127.0.0.1", 0) as server:
        yield open_page
        for context in contexts:
            context.close()
    assert problems == []


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def labels(desk, accounts):
    return [desk.account(account).label for account in accounts]


def test_working_the_queue_by_keyboard(visit, expect, desk, graph, cases):
    world.add_bots(graph, cases)
    page = visit("/")
    page.click("#show-naming")
    page.get_by_label("Your name").fill("Zoë")
    with page.expect_navigation():
        press(page, "Enter")
    with page.expect_navigation():
        press(page, "q")
    toast = page.locator("#toast")

    press(page, "j", "j", "k", "m")
    expect(page.locator(".case[aria-current]")).to_contain_text(re.compile("@b_handle.*Claimed by you", re.S))
    expect(page.locator("#preview")).to_contain_text("followed 412 accounts in an hour")

    press(page, "n")
    page.keyboard.type("checked, and cloned")
    press(page, "Enter", "c", "d", "u")
    expect(toast).to_contain_text(re.compile("Undone: Dismissed .@c_handle"))
    expect(page.locator(SELECTED)).to_have_text("@c_handle")
    expect(page.locator(".case .outcome")).to_have_text(["Confirmed by Zoë"])
    assert labels(desk, "abc") == [None, "bot", None]
    assert [(e.moderator, e.note) for e in desk.audit(account="b").items] == [("Zoë", "checked, and cloned")]

    press(page, "?", "c")
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()
    press(page, "Escape", "r")
    expect(page.locator(NAMES)).to_have_text(["@a_handle", "@c_handle"])

    press(page, "/")
    page.keyboard.type("c_handle")
    with page.expect_navigation():
        press(page, "Enter")
    expect(page.locator(NAMES)).to_have_text(["@c_handle"])
    with page.expect_navigation():
        press(page, "Enter")
    press(page, "d")
    expect(page.locator("#standing")).to_contain_text("Judged human")
    assert labels(desk, "abc") == [None, "bot", "human"]


def test_an_update_moves_no_row_and_keeps_the_note(visit, expect, desk, graph, cases):
    world.add_bots(graph, cases)
    page = visit("/queue")
    press(page, "j", "n")
    page.keyboard.type("half a tho")
    place = page.locator(SELECTED).bounding_box()

    world.add_bot(graph, cases, "d", 0.99)
    desk.judge("human", account="a", moderator="ben")
    cases.erase(["c"])
    expect(page.locator(".case .outcome")).to_have_text(["Dismissed by ben", "No longer a case"])
    expect(page.locator(NAMES)).to_have_text(["@a_handle", "@b_handle", "@d_handle"])
    expect(page.locator("#rerank")).to_contain_text("Rank 1 new")
    assert page.locator(SELECTED).bounding_box() == place
    page.keyboard.type("ught")

    press(page, "Escape", "j", "c")
    expect(page.locator("#toast p")).to_have_text("No longer a case.")
    press(page, "k", "k", "c")
    expect(page.locator("#toast")).to_contain_text("Dismissed by ben")
    assert labels(desk, "a") == ["human"]
    press(page, "r", "j")
    expect(page.locator(NAMES)).to_have_text(["@d_handle", "@b_handle"])
    expect(page.locator("#note")).to_have_value("half a thought")


def test_a_stray_key_does_not_settle_a_campaign(visit, expect, desk, graph, cases):
    world.add_ring(graph, cases)
    page = visit("/queue")
    press(page, "c")
    expect(page.get_by_role("dialog")).to_contain_text("Confirm 5 accounts as bots?")
    press(page, "c", "Enter", "m")
    expect(page.locator("#toast")).to_contain_text("Claimed")
    assert desk.audit().total == 0
    press(page, "c", "y")
    expect(page.locator("#toast")).to_contain_text("Confirmed 5 accounts")
    assert labels(desk, world.RING) == ["bot"] * 5


def test_settling_a_campaign_with_an_exception_and_undoing_it(visit, expect, desk, graph, cases):
    world.add_ring(graph, cases)
    page = visit("/campaign?id=ring")
    page.get_by_label("Leave out @r1_handle").check()
    expect(page.locator("#coverage")).to_have_text("Covers 4 accounts, with 1 left out")
    page.get_by_role("button", name="Confirm all").click()
    expect(page.get_by_role("dialog")).to_contain_text("Confirm 4 accounts as bots?")
    page.get_by_role("button", name="Yes").click()
    expect(page.locator("#standing")).to_contain_text("Confirmed")
    assert labels(desk, world.RING) == ["bot", None, "bot", "bot", "bot"]

    page.locator("#history").get_by_role("button", name="Undo").click()
    press(page, "y")
    expect(page.locator("#standing")).to_contain_text("Open")
    assert labels(desk, world.RING) == [None] * 5


def test_an_exception_with_the_opposite_verdict_is_not_counted_as_confirmed(visit, expect, graph, cases):
    world.add_ring(graph, cases)
    page = visit("/campaign?id=ring")
    page.get_by_label("Leave out @r1_handle").check()
    page.check("#opposite")
    press(page, "c", "y")
    expect(page.locator("#toast p")).to_have_text("Confirmed 4 accounts, and gave 1 the opposite verdict.")
    expect(page.locator("#history")).to_contain_text("4 accounts of a campaign, and gave 1 the opposite")
    page.locator("#history").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("dialog")).to_contain_text("Undo the verdict on 5 accounts?")


def test_two_moderators_race_on_one_case(visit, expect, desk, graph, cases):
    world.add_bots(graph, cases)
    ana, ben = visit("/account?id=a", "ana"), visit("/queue", "ben")
    # Ben's key must land before his next poll, however slow the machine is.
    ben.route("**/api/v1/changes", lambda _: None)
    ben.reload()
    ben.fill("#note", "looks fine")
    press(ana, "c")
    expect(ana.locator("#standing")).to_contain_text("Confirmed bot")

    press(ben, "Escape", "d")
    expect(ben.locator("#toast")).to_contain_text("Someone got there first: ana gave the verdict 'bot'")
    expect(ben.locator(".case .outcome")).to_have_text(["Confirmed by ana"])
    press(ben, "k")
    expect(ben.locator("#note")).to_have_value("looks fine")
    assert [(entry.moderator, entry.label) for entry in desk.audit().items] == [("ana", "bot")]


def test_hostile_text_stays_text_and_fits_a_phone(visit, expect, desk, graph, cases):
    world.add_hostile(graph, cases)
    page = visit("/queue?kind=bot", world.MARKUP, viewport={"width": 375, "height": 700})

    def check():
        expect(page.locator("main")).to_contain_text("<img src=x onerror=")
        assert (
            page.locator("body :is(script, i, img:not(.brand img), a:not([href^='/'], [href^='#']))").count()
            == 0
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, page.url

    page.fill("#note", world.HOSTILE_TEXT)
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator(".outcome")).to_contain_text("Confirmed by <img")
    expect(page.locator("#preview")).to_contain_text(world.MARKUP)
    check()
    with page.expect_navigation():
        page.locator(NAMES).first.press("Enter")
    expect(page.locator(".note")).to_contain_text(world.MARKUP)
    check()
    press(page, "d")
    expect(page.locator("#standing")).to_contain_text("Judged human")
    for path in (
        "/",
        "/at-risk",
        "/audit",
        "/campaign?id=ring",
        *(address("/account", id=a) for a in ("..", "person")),
    ):
        page.goto(path)
        check()


def test_checking_on_a_person_gives_them_no_label(visit, expect, desk, graph, cases):
    world.add_person_at_risk(graph, cases)
    page = visit("/at-risk", "ana")
    page.get_by_role("button", name="Mark checked").click()
    expect(page.locator("#people")).to_contain_text("Checked on by ana")
    with page.expect_navigation():
        page.get_by_role("link", name="@person_handle").click()
    press(page, "c", "u")
    expect(page.locator("#toast")).to_contain_text("Nothing to undo")
    assert labels(desk, ["person"]) == [None]


def test_a_viewer_can_read_the_queue_by_keyboard(visit, expect, database, desk, graph, cases):
    world.add_bots(graph, cases)
    page = visit(
        "/queue", http_credentials={"username": "vic", "password": Users(database).add("vic", "viewer")}
    )
    press(page, "c", "u", "j")
    expect(page.locator(SELECTED)).to_have_text("@b_handle")
    expect(page.locator("#preview")).to_contain_text("Why it is here")
    assert desk.audit().total == 0


def test_ticks_and_notes_outlast_a_visit_to_a_member_and_an_undo(visit, expect, desk, graph, cases):
    world.add_ring(graph, cases)
    page = visit("/queue")
    page.fill("#note", "all but the reporter")
    page.locator(NAMES).click()
    page.get_by_label("Leave out @r1_handle").check()
    page.locator("#members").get_by_role("link", name="@r2_handle").click()
    expect(page.locator("#note")).to_have_value("")
    page.go_back()
    expect(page.locator("#coverage")).to_have_text("Covers 4 accounts, with 1 left out")
    expect(page.locator("#note")).to_have_value("all but the reporter")

    press(page, "c", "y")
    expect(page.locator("#standing")).to_contain_text("Confirmed")
    expect(page.locator("#note")).to_have_value("")
    press(page, "u")
    expect(page.locator("#standing")).to_contain_text("Open")
    press(page, "c", "y")
    expect(page.locator("#standing")).to_contain_text("Confirmed")
    assert labels(desk, world.RING) == ["bot", None, "bot", "bot", "bot"]


def test_a_campaigns_page_says_how_many_verdicts_it_would_overrule(visit, expect, desk, graph, cases):
    world.add_ring(graph, cases)
    desk.judge("human", account="r1")
    page = visit("/campaign?id=ring")
    press(page, "c")
    expect(page.get_by_role("dialog")).to_contain_text("It overrules the verdict on 1 account.")
    press(page, "Escape")
    page.get_by_label("Leave out @r1_handle").check()
    press(page, "c")
    expect(page.get_by_role("dialog")).to_contain_text("Confirm 4 accounts")
    expect(page.get_by_role("dialog")).not_to_contain_text("overrules")


def test_the_evidence_follows_a_campaign_that_grows_or_merges(visit, expect, graph, cases):
    world.add_ring(graph, cases)
    queue, dossier = visit("/queue"), visit("/campaign?id=ring")
    expect(queue.locator("#preview")).to_contain_text("Free coins")
    world.add_ring(graph, cases, [*world.RING, "a"], "Cheap pills")
    expect(queue.locator("#preview")).to_contain_text("Cheap pills")

    large = make_campaign("large", [*world.RING, *"abc"], signals={"co_like": 9}, absorbed=["ring"])
    cases.put_campaigns([large], at=60.0, model="m1")
    press(dossier, "c", "y")
    expect(dossier.locator("h1")).to_have_text("8 accounts acting together")
    expect(dossier.locator(".reasons")).to_contain_text("9 occasions")
    expect(dossier.locator("main")).not_to_contain_text("Free coins")


def test_a_full_list_offers_the_cases_that_it_has_no_room_for(visit, expect, cases, alert):
    cases.add(alert(f"x{n}", 1 - n / 1000) for n in range(208))
    page = visit("/queue")
    for start in range(0, 200, 50):
        expect(page.locator("#cases > li")).to_have_count(start + 50)
        shown = page.locator(".case:not(.settled) .name").all_text_contents()
        cases.settle(dict.fromkeys(shown, "bot"))
    expect(page.locator("#rerank")).to_contain_text("Rank 8 new")
    press(page, "r")
    expect(page.locator(NAMES)).to_have_count(8)


def test_leaving_asks_first_while_a_verdict_waits_its_turn(visit, expect, desk, graph, cases):
    world.add_bots(graph, cases)
    page, held = visit("/queue"), []
    page.route("**/api/v1/verdicts", lambda route: held.append(route), times=1)
    page.on("dialog", lambda dialog: dialog.dismiss())
    with page.expect_request("**/api/v1/verdicts"):
        press(page, "c", "d")
    with page.expect_event("dialog"):
        press(page, "Enter")
    held[0].continue_()
    expect(page.locator(".case .outcome")).to_have_count(2)
    with page.expect_navigation():
        press(page, "Enter")
    assert labels(desk, "abc") == ["bot", "human", None]
