"""What the shipped model and the whole pipeline make of real recordings, real people and an unseen world."""

import csv
import io
import json
from pathlib import Path

import pytest

from lurewatch.starter.profiles import part_of
from streams.datasets import read_dataset

RECORDINGS = {
    "x-v1-stream": {
        **{"posts": 23_541, "reposts": 12_063, "replies": 5209, "quotes": 787},
        **{"deletes": 73_381, "follows": 0, "authors": 22_857, "duplicates": 42 + 253},
    },
    "jetstream/expected_v1.jsonl": {
        **{"posts": 17 + 15, "replies": 8, "deletes": 1, "likes": 105},
        **{"follows": 6, "unfollows": 3, "blocks": 1},
    },
    "jetstream/golden_v1.jsonl": {"posts": 1 + 1, "likes": 1, "follows": 1, "blocks": 1},
    "jetstream/v2_frames.jsonl": {"posts": 0, "follows": 8, "unfollows": 5, "blocks": 3, "unblocks": 2},
}


@pytest.mark.parametrize(("path", "counts"), RECORDINGS.items(), ids=RECORDINGS)
def test_real_recordings_give_their_counts_and_few_alerts(cli, data, path, counts):
    (totals,) = cli("replay", data / "streams" / path, "--json").rows
    assert {name: totals[name] for name in counts} == counts
    assert totals["rejected"] == 0
    assert totals["alerts"]["bot"] < 0.02 * totals["authors"]


@pytest.mark.parametrize(
    ("name", "most"), [("twitter-human-bots", 0.01), ("botornot-30", 0.02), ("botornot-31", 0.02)]
)
def test_few_real_humans_are_flagged(cli, data, name, most):
    folder = data / "labelled" / name
    humans = {account for account, label in read_dataset(folder).labels.items() if label == "human"}
    if name == "twitter-human-bots":
        humans = {account for account in humans if part_of(account) == "test"}
    rows = csv.DictReader(io.StringIO(cli("score", folder).out))
    flagged = [int(row["flagged"]) for row in rows if row["account"] in humans]
    assert len(flagged) == len(humans) > 100
    assert sum(flagged) <= most * len(humans)


def test_most_plain_bots_of_an_unseen_world_raise_an_alert(cli):
    cli(
        "simulate",
        "--accounts",
        3000,
        "--events",
        90_000,
        "--seed",
        417,
        "--out",
        "world",
        "--truth",
        "truth",
    )
    cli("replay", "world", "--state", "state")
    alerts = cli("export", "alerts", "--state", "state").rows
    alerted = {alert["accounts"][0] for alert in alerts if alert["kind"] == "bot"}
    truth = [row for row in map(json.loads, Path("truth").read_text().splitlines()) if not row["erased"]]
    bots = {
        row["account"] for row in truth if row["label"] == "bot" and row["active"] and not row["camouflage"]
    }
    humans = {row["account"] for row in truth if row["label"] == "human"}
    assert len(bots) > 30
    assert len(bots & alerted) >= 0.8 * len(bots)
    assert len(humans & alerted) <= 0.02 * len(humans)
