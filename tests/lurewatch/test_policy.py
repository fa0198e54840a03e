"""A team's policy, from its file to the alerts, and what a change of it does to a state."""

import math
import re
from pathlib import Path

import pytest

from lurewatch import run
from lurewatch.commands.state import serving_state
from lurewatch.policy import Asked, load_policy
from lurewatch.serving import Address
from lurewatch.stored import current_standing
from lurewatch.training_sets import verdict_labels
from models.horfbot.scorer import Scorer
from monitoring.budget import Budget
from streams.keeping.state import StateFolder
from streams.policy import Policy
from tests.harness.events import DAY, HOUR, event, follow, label, post, profile, write
from tests.harness.moderators import Moderator, served
from tests.harness.replays import (
    Crash,
    accounts,
    alerted,
    crash_before_tick,
    everything,
    exported,
    replay,
    save_suspicious_model,
)

# At a threshold of 0 whoever has a profile alerts, and at the model's own nobody does.
EVENTS = [profile(0, "12"), profile(0, "b"), follow(10, "ann", "12"), follow(20, "bo", "b")]


@pytest.fixture
def under(cli):
    """Replays into the state `run`, with these settings or with no file."""

    def replayed(settings, *flags, events=EVENTS):
        Path("p.toml").write_text(settings or "")
        config = () if settings is None else ("--config", "p.toml")
        result = cli("replay", write(Path("events"), events), "--state", "run", *config, *flags)
        assert result.code == 0, result.err
        return result

    return replayed


def loaded(tmp_path, settings):
    (tmp_path / "p.toml").write_text(settings)
    return load_policy(tmp_path / "p.toml").over(Policy())


def test_the_documented_example_changes_every_setting(tmp_path):
    page = (Path(__file__).parents[2] / "docs/reference/settings.md").read_text()
    policy = loaded(tmp_path, re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    assert len(policy.changes_from(Policy())) == len(Policy.__struct_fields__)
    assert (policy.allow, policy.budget) == (("783214", "status-page"), Budget(50, 20, 30))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        pytest.param("Bot-Threshold = ' 0.5'", Policy(bot_threshold=0.5), id="another case, and quotes"),
        pytest.param(f"allow = [{2**64 + 1}]", Policy(allow=(str(2**64 + 1),)), id="an id past 64 bits"),
        pytest.param("allow = ['b', 1, ' a', '1']", Policy(allow=("1", "a", "b")), id="order and repeats"),
        pytest.param(
            "allow_links = ['https://WWW.A.org/', '*.a.org']", Policy(allow_links=("a.org",)), id="domains"
        ),
    ],
)
def test_spellings_of_a_policy(tmp_path, settings, expected):
    assert loaded(tmp_path, settings) == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        pytest.param("bot_treshold = 0.5", "Did you mean 'bot_threshold'?", id="a misspelt name"),
        pytest.param("[policy]\nalow = []", "write 'alow' as 'allow'", id="one in an invented section"),
        pytest.param("[allow]\nlinks = []", "write 'links' as 'allow_links'", id="half a name as section"),
        pytest.param("[policy]\nallow = []", "[policy]. Take that line out.", id="a right one in a section"),
        pytest.param("allow = []\nAllow = []", "Keep one", id="one setting twice"),
        pytest.param("# `allow`\nbot_threshold = 0,9", "(at line 2, column 18)", id="a decimal comma"),
        pytest.param("speed = 10", "'speed'. See docs/reference/settings.md", id="a name like no setting"),
        pytest.param("bot_threshold = 90", "from 0 to 1, such as 0.9", id="a percentage"),
        pytest.param("bot_threshold = nan", "from 0 to 1", id="not a number"),
        pytest.param("bot_threshold = true", "from 0 to 1", id="a switch"),
        pytest.param("waiting_days = 30", "to 28", id="a wait too long to learn from"),
        pytest.param("daily_budget_bot = 2.5", "a whole number", id="half a case"),
        pytest.param("allow = 'a, b'", "in square brackets", id="text for a list"),
        pytest.param("allow = [1.2e18]", "only account ids", id="a rounded id"),
        pytest.param("allow_links = ['a.org/news']", "with no path", id="a page for a domain"),
    ],
)
def test_a_wrong_policy_is_told_how_to_write_it(cli, settings, message):
    Path("p.toml").write_text(settings)
    result = cli("replay", write(Path("events"), EVENTS), "--state", "run", "--config", "p.toml")
    assert (result.code, Path("run").exists()) == (2, False)
    assert message in result.complaint


def test_a_variable_outranks_the_file_and_a_misspelt_one_is_named(under, monkeypatch):
    for name in ("BOT_THRESHOLD", "WAITNG_DAYS", "KAFKA_LIBS"):
        monkeypatch.setenv(f"LUREWATCH_{name}", "0")
    result = under("bot_threshold = 1")
    assert alerted(Path("run")) == {"12", "b"}
    assert "Bot threshold 0, by your policy" in result.out
    assert re.findall(r"Did you mean '(\w+)'", result.err) == ["LUREWATCH_WAITING_DAYS"]


def test_a_state_follows_each_change_and_nobody_alerts_twice(under):
    def after(settings, said):
        assert said in under(settings).complaint
        targets = {name for name, row in accounts(Path("run")).items() if row["target_class"]}
        return sorted(alert["accounts"][0] for alert in exported(Path("run"), "alerts")), targets

    under("")
    assert not alerted(Path("run"))
    assert after("bot_threshold = 0\nallow = [12]", "bot_threshold 0 (was unset)") == (["b"], {"bo"})
    assert after(None, "Keeping the policy") == (["b"], {"bo"})
    assert after("bot_threshold = 0\nallow = ['b']", "1 added, 1 removed") == (["12", "b"], {"ann"})
    assert after("", "bot_threshold unset (was 0)") == (["12", "b"], {"ann", "bo"})


def test_a_run_with_no_state_has_its_policy(cli):
    Path("p.toml").write_text("bot_threshold = 0\nallow = [12]")
    (totals,) = cli("replay", write(Path("events"), EVENTS), "--config", "p.toml", "--json").rows
    assert (totals["alerts"]["bot"], totals["bot_threshold"]) == (1, 0)


def test_the_threshold_outlasts_a_change_of_model(under, tmp_path):
    under("bot_threshold = 1")
    model = save_suspicious_model(tmp_path / "model")
    under(None, "--model", model)
    assert not alerted(Path("run"))
    under("")
    assert alerted(Path("run")) == {"12", "b"}


@pytest.mark.parametrize(
    ("answers", "days", "classes"),
    [
        pytest.param([], [2, 7], ["inactive", None], id="three days of silence"),
        pytest.param(
            [event("like", DAY + HOUR, "ann", target="bot", post="p")],
            [2, 1, 2],
            [None, "inactive", None],
            id="a like on the second day",
        ),
    ],
)
def test_exports_use_the_runs_own_wait(under, answers, days, classes):
    events, found = [label(0, "bot", "bot"), follow(1, "bot", "ann"), *answers, post(3 * DAY, "bo")], []
    for wait in days:
        under(f"waiting_days = {wait}", events=events)
        found.append(accounts(Path("run"))["ann"]["target_class"])
    assert found == classes


def test_a_change_keeps_its_place_when_an_older_checkpoint_is_resumed(tmp_path):
    events = [profile(hour * HOUR, f"a{hour}") for hour in range(8)]
    file, ends = write(tmp_path / "events", events), []
    for crashes in (False, True):
        state = tmp_path / f"state-{crashes}"
        with pytest.raises(Crash):
            replay([file], state, every=2, prepare=crash_before_tick(4))
        with run.open_pipeline(state, None, "cpu", 100, asked=Asked({"bot_threshold": 0.0})) as pipeline:
            pipeline.catch_up()
            if not crashes:
                pipeline.close()
        if crashes:
            with pytest.raises(Crash):
                replay([file], state, every=100, prepare=crash_before_tick(6))
        replay([file], state)
        ends.append(everything(state))
    assert ends[0] == ends[1]
    assert len(ends[0]["alerts"]) == len(events)


def test_serve_uses_the_states_policy_and_changes_only_what_it_names(under):
    under("bot_threshold = 0\ndaily_budget_bot = 1")
    with served(Path("run")) as moderator:
        page = moderator.get("/").text
    assert "1 more wait behind the daily budget of 1 for bots and 200 for campaigns." in " ".join(
        page.split()
    )
    assert "Set by your policy" in page

    folder, asked = StateFolder(Path("run")), Asked({"allow": ("b",), "daily_budget_bot": 2}, whole=True)
    with (
        serving_state(folder, "cpu", Address("127.0.0.1", 0), asked) as (url, _),
        Moderator(url) as moderator,
    ):
        moderator.wait_for("bo", target_class=None)
        assert len(moderator.queue(kind="bot")) == 2
    assert folder.policy() == Policy(bot_threshold=0, allow=("b",), daily_budget_bot=1)


def test_serve_leaves_a_running_pipeline_its_policy(under, capsys):
    under("")
    folder = StateFolder(Path("run"))
    with folder.locked(), run.open_standby(folder, "cpu", Asked({"bot_threshold": 0.0})):
        assert "keeps its policy" in capsys.readouterr().err
    assert folder.policy() == Policy()


def test_score_flags_by_the_policy(cli):
    Path("set").mkdir()
    Path("set/accounts.csv").write_text("id,followers,following,posts\n12,200,200,900\nb,200,200,900\n")
    Path("p.toml").write_text("bot_threshold = 0\nallow = [12]")
    rows = cli("score", "set", "--config", "p.toml").out.split()[1:]
    assert [row[-1] for row in rows] == ["0", "1"]


@pytest.mark.parametrize(
    ("abuse_before", "statuses"),
    [
        pytest.param(False, ["open"], id="abuse that began after the verdict"),
        pytest.param(True, [], id="abuse that the moderator saw"),
    ],
)
def test_an_account_dismissed_before_any_alert_can_alert_for_new_abuse(under, abuse_before, statuses):
    spam = [post(HOUR + i, "b", "Buy cheap followers now, free discount offer") for i in range(60)]
    verdict = [label(3 * HOUR if abuse_before else 1, "b", "human")]
    events = [profile(0, "b"), *(spam + verdict if abuse_before else verdict + spam)]
    under("bot_threshold = 1", events=events)
    under("bot_threshold = 0", events=events)
    with served(Path("run")) as moderator:
        assert [case["status"] for case in moderator.queue(kind="bot")] == statuses


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        pytest.param("", {"low": 0, "middle": None, "high": 1, "judged": 1}, id="the model's own threshold"),
        pytest.param("bot_threshold = 0.6", {"low": 0, "middle": 1, "high": 1}, id="a lower threshold"),
        pytest.param("bot_threshold = 0.1", {"low": 1}, id="what the policy flags is never taught as human"),
        pytest.param("bot_threshold = 0.99", {"middle": None, "high": None}, id="a higher threshold"),
        pytest.param(
            "allow = ['low', 'high', 'judged', 'person0']",
            {"low": None, "high": None, "judged": None, "person0": 0},
            id="an allowed account teaches only a human verdict",
        ),
    ],
)
def test_training_on_a_run_follows_its_policy(under, settings, expected):
    scores = {"low": 0.2, "middle": 0.7, "high": 0.9}
    verdicts = [label(1, "judged", "bot"), *(label(1, f"person{i}", "human") for i in range(5))]
    under(settings, events=[*(profile(0, name) for name in scores), *verdicts])
    standing = current_standing(StateFolder(Path("run")))
    find = standing.store.accounts.find
    standing.findings["bot_score"][find(list(scores))] = list(scores.values())
    taught = verdict_labels(standing, models_threshold=0.8, seed=0)[find(list(expected))].tolist()
    assert [None if math.isnan(y) else y for y in taught] == list(expected.values())


def test_score_votes_once_on_each_account_and_never_flags_thin_evidence(cli, monkeypatch):
    voted, votes = [], Scorer.votes
    monkeypatch.setattr(Scorer, "votes", lambda self, rows: (voted.extend(rows), votes(self, rows))[1])
    Path("set").mkdir()
    Path("set/accounts.csv").write_text("id,followers,following,posts\nfull,200,200,900\nthin,,,\n")
    Path("p.toml").write_text("bot_threshold = 0")
    rows = [row.split(",") for row in cli("score", "set", "--config", "p.toml").out.split()[1:]]
    assert [(0 < float(score) < 1, flagged) for _, score, flagged in rows] == [(True, "1"), (True, "0")]
    assert sorted(voted) == [0, 1]
