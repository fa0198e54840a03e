"""What is erased or deleted leaves the pages and the disk, whatever else is running."""

import shutil
from contextlib import contextmanager, nullcontext

import pytest

from streams.keeping.state import StateFolder
from tests.harness.events import DAY, HOUR, event, follow, lines_of, post, profile
from tests.harness.moderators import served
from tests.harness.processes import started, wait_until
from tests.harness.replays import accounts, exported, on_disk, replay_events, save_suspicious_model
from tests.harness.rings import crowd, in_order, ring

GONE = "goneid"
MEMBERS = [GONE, *(f"member{i}" for i in range(11))]
SECRETS = {GONE, "gonehandle", "gonebio", "gonepost", "gonenote", "goneviaapi"}
KEPT = {"keptbio", "keptviaapi"}


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """The account is in a campaign, has an alert and verdicts with notes, and has posted through the API."""
    folder = tmp_path_factory.mktemp("judged")
    own = [
        profile(5, GONE, handle="gonehandle", bio="gonebio"),
        profile(5, "member0", bio="keptbio"),
        post(6, GONE, "gonepost"),
        follow(7, "member0", GONE),
    ]
    model = save_suspicious_model(folder / "model")
    _, state = replay_events(in_order(ring(MEMBERS), crowd(), own), folder, model=model)
    with served(state) as moderator:
        (campaign,) = moderator.read("campaigns")["items"]
        assert GONE in campaign["accounts"]
        moderator.judge("bot", campaign=campaign["id"], note="Led by @gonehandle")
        moderator.judge("bot", account=GONE, note="gonenote")
        moderator.post_events([post(9, GONE, "goneviaapi"), post(9, "member0", "keptviaapi")])
    assert on_disk(state, SECRETS | KEPT) == SECRETS | KEPT
    return state


@pytest.fixture
def state(judged, tmp_path):
    return shutil.copytree(judged, tmp_path / "state")


@contextmanager
def beside_serve(state):
    with served(state) as moderator:
        moderator.post_events([follow(HOUR, "member5", GONE)])
        yield
        assert moderator.account(GONE) is None
        moderator.wait_for("member0", neighbours=1)


@contextmanager
def beside_a_silent_replay(state):
    folder = StateFolder(state)
    before = folder.newest()
    with started("replay", "-", "--state", state, "--checkpoint-every", 1) as process:
        events = [post(DAY + 600 * i, "clock") for i in range(20)]
        process.stdin.write(b"\n".join(lines_of(events)) + b"\n")
        process.stdin.flush()
        wait_until(lambda: folder.newest() != before)
        yield
        assert process.poll() is None


@pytest.mark.parametrize(
    "running",
    [
        pytest.param(nullcontext, id="with nothing running"),
        pytest.param(beside_serve, id="beside serve"),
        pytest.param(beside_a_silent_replay, id="beside a replay whose input is silent"),
    ],
)
def test_erase_leaves_no_byte_and_the_log_keeps_only_that_it_happened(cli, monkeypatch, state, running):
    monkeypatch.setattr("lurewatch.commands.state._ERASE_PATIENCE", 20.0)
    with running(state):
        for _ in range(2):  # Asking again must not leave the id behind either.
            result = cli("erase", GONE, "--state", state)
            assert (result.code, result.out) == (0, ""), result.err
            assert on_disk(state, SECRETS | KEPT) == KEPT
    with served(state) as moderator:
        entries = moderator.read("audit")["items"]
        moderator.post_events([profile(2 * DAY, GONE, bio="gonebio"), follow(2 * DAY, "member3", GONE)])
    assert [(entry["action"], entry["account"], entry["note"]) for entry in entries] == [
        *[("erase", None, "")] * 2,
        *[("verdict", None, "")] * 2,
    ]
    assert on_disk(state, SECRETS | KEPT) == KEPT
    assert [sorted(row["accounts"]) for row in exported(state, "campaigns")] == [sorted(MEMBERS[1:])]
    assert accounts(state)["member0"]["label"] == "bot"


def test_an_erase_event_does_the_same(state):
    with served(state) as moderator:
        moderator.post_events([event("erase", HOUR, GONE)])
        assert moderator.account(GONE) is None
    assert on_disk(state, SECRETS | KEPT) == KEPT


@pytest.mark.parametrize("handle", ["gonehandle", "@GoneHandle"])
def test_erasing_by_handle_fails_and_gives_the_id(cli, state, handle):
    result = cli("erase", handle, "--state", state)
    assert (result.code, result.complaint.split()[-1]) == (2, GONE)
    assert GONE in accounts(state)


def test_an_id_never_seen_is_barred_but_not_called_erased(cli, state):
    result = cli("erase", "stranger", "--state", state)
    assert result.code == 0
    assert "Erased" not in result.err
    with served(state) as moderator:
        moderator.post_events([post(DAY, "stranger")])
    assert "stranger" not in accounts(state)


def test_a_deleted_post_leaves_the_pages_and_at_a_clean_exit_the_disk(state):
    texts = {"gonepost", "regretted"}

    def shown():
        pages = map(moderator.get, (f"/api/v1/accounts/{GONE}", f"/account?id={GONE}"))
        return [{text for text in texts if text in page.raise_for_status().text} for page in pages]

    with served(state) as moderator:
        moderator.post_events([post(DAY, GONE, "regretted")])
        wait_until(lambda: shown() == [texts, texts], patience=60)
        moderator.post_events([event("delete", DAY, id=f"{GONE}-{at}") for at in (6, DAY)])
        wait_until(lambda: shown() == [set(), set()], patience=60)
    assert on_disk(state, texts | KEPT) == KEPT
