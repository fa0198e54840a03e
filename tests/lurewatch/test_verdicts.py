"""What a verdict does, given over HTTP to the real detector."""

import pytest

from tests.harness.events import HOUR, event, follow, post, profile
from tests.harness.moderators import Moderator, served
from tests.harness.processes import console_url, started, wait_until
from tests.harness.replays import exported, replay_events, save_suspicious_model

# The model alerts on whoever has a profile, and cannot score the others.
EVENTS = [
    profile(0, "flagged"),
    follow(10, "ann", "flagged"),
    follow(20, "missed", "bob"),
    follow(30, "bob", "missed"),
]
BY_THE_MODEL = {"flagged": None, "missed": None, "ann": "active", "bob": None}
BY_THE_VERDICTS = {"flagged": "human", "missed": "bot", "ann": None, "bob": "reactive"}


@pytest.fixture
def state(tmp_path):
    return replay_events(EVENTS, tmp_path, model=save_suspicious_model(tmp_path / "model"))[1]


def standing(rows):
    return {row["account"]: row["label"] or row["target_class"] for row in rows}


def shown(moderator):
    return standing(map(moderator.account, BY_THE_MODEL))


def overrule(moderator):
    return [moderator.judge("human", account="flagged"), moderator.judge("bot", account="missed")]


def test_a_verdict_outranks_the_model_and_relabels_targets_until_it_is_undone(cli, state):
    def written():
        return standing(cli("export", "accounts", "--state", state).rows)

    with served(state) as moderator:
        assert shown(moderator) == written() == BY_THE_MODEL
        verdicts = overrule(moderator)
        assert written() == BY_THE_VERDICTS
        moderator.wait_for("bob", target_class="reactive")
        assert shown(moderator) == BY_THE_VERDICTS
        assert [moderator.account(name)["known_bot"] for name in ("flagged", "missed")] == [False, True]
        assert moderator.queue() == []

    with served(state) as moderator:
        assert shown(moderator) == written() == BY_THE_VERDICTS
        for verdict in verdicts:
            moderator.undo(verdict)
        assert written() == BY_THE_MODEL
        moderator.wait_for("bob", target_class=None)
        assert shown(moderator) == BY_THE_MODEL
        assert "flagged" in [case["account"] for case in moderator.queue()]
    assert written() == BY_THE_MODEL


def test_a_verdict_survives_a_kill(cli, state):
    with started("serve", "--state", state, "--port", 0) as process, Moderator(console_url(process)) as first:
        overrule(first)
        first.wait_for("bob", target_class="reactive")
        process.kill()
    assert standing(cli("export", "accounts", "--state", state).rows) == BY_THE_VERDICTS
    with served(state) as moderator:
        moderator.wait_for("bob", target_class="reactive")
        assert shown(moderator) == BY_THE_VERDICTS


def test_a_confirmed_bot_is_exported_with_no_susceptibility_at_once(cli, tmp_path):
    def susceptibility():
        return cli("export", "accounts", "--state", state).rows[0]["susceptibility"]

    _, state = replay_events([profile(0, "ann")], tmp_path)
    assert susceptibility() is not None
    with served(state) as moderator:
        moderator.judge("bot", account="ann")
        assert susceptibility() is None


def test_a_dismissed_account_stays_quiet_until_its_abuse_is_of_a_new_kind(state):
    def mass_follows(start):
        return [follow(start + i, "flagged", f"stranger{start + i}") for i in range(400)]

    def after(events, step):
        # It shares their tick, and so its alert shows that they have been judged.
        moderator.post_events([*events, profile(HOUR, step)])
        wait_until(lambda: moderator.read("alerts", account=step, kind="bot")["total"], patience=60)
        report = moderator.account("flagged")
        return len(report["alerts"]), report["case"]["status"]

    spam = [post(HOUR + i, "flagged", "Buy cheap followers now, free discount offer") for i in range(60)]
    with served(state) as moderator:
        assert after(mass_follows(100), "first") == (1, "open")
        moderator.judge("human", account="flagged")
        assert after(mass_follows(1000), "second") == (1, "dismissed")
        assert after(spam, "third") == (2, "open")
        assert moderator.account("flagged")["case"]["renewed"]
        moderator.judge("human", account="flagged")
        assert after([each | {"id": f"again-{each['id']}"} for each in spam], "fourth") == (2, "dismissed")
    assert sum(alert["accounts"] == ["flagged"] for alert in exported(state, "alerts")) == 2


def test_a_label_event_is_a_verdict(state):
    with served(state) as moderator:
        moderator.post_events([event("label", 40, "missed", label="bot")])
        moderator.wait_for("bob", target_class="reactive")
        assert [entry["account"] for entry in moderator.read("verdicts")["items"]] == ["missed"]
