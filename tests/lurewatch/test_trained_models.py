"""A model flags the kind of account that it was trained on, in `score` and in a stream."""

import csv
import io
from pathlib import Path

import pytest

from tests.harness.events import follow, write

ACCOUNTS = [f"u{number}" for number in range(60)]
BOTS = ACCOUNTS[::2]
FOLLOWS = [(account, f"star{star}") for account in ACCOUNTS for star in range(30 if account in BOTS else 12)]
POSTS = [
    (account, account, "2024-01-01T00:00:00Z", "Free coins https://example.com" if account in BOTS else "Hi")
    for account in ACCOUNTS
]


def train_on(cli, handles=False, **tables):
    accounts = [("id", "label", "handle")]
    for account in ACCOUNTS:
        label, handle = ("bot", "user58203941") if account in BOTS else ("human", "ann")
        accounts.append((account, label, handle if handles else ""))
    Path("set").mkdir()
    for name, rows in (tables | {"accounts": accounts}).items():
        Path("set", f"{name}.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    trained = cli("train", "set", "--out", "model", "--steps", 30)
    assert "flags 100.0% of bots and 0.0% of humans" in " ".join(trained.err.split())


@pytest.mark.parametrize(
    "known",
    [
        pytest.param({"follows": [("account", "target"), *FOLLOWS]}, id="follows without times"),
        pytest.param({"posts": [("id", "account", "at", "text"), *POSTS]}, id="one post each"),
        pytest.param({"handles": True}, id="profiles without counts"),
    ],
)
def test_score_flags_what_train_said_it_would(cli, known):
    train_on(cli, **known)
    rows = csv.DictReader(io.StringIO(cli("score", "set", "--model", "model").out))
    assert [row["account"] for row in rows if row["flagged"] == "1"] == BOTS


def test_a_replay_alerts_on_the_same_accounts_and_still_passes_over_a_few_follows(cli):
    train_on(cli, follows=[("account", "target"), *FOLLOWS])
    events = [follow(0, *ends) | {"at": None} for ends in [*FOLLOWS, ("newcomer", "star0")]]
    cli("replay", write(Path("events"), events), "--model", "model", "--state", "run")
    scores = {row["account"]: row["bot_score"] for row in cli("export", "accounts", "--state", "run").rows}
    alerts = [row for row in cli("export", "alerts", "--state", "run").rows if row["kind"] == "bot"]
    assert scores["newcomer"] is None
    assert {row["accounts"][0] for row in alerts} & set(ACCOUNTS) == set(BOTS)
    assert all(row["reasons"] for row in alerts)
