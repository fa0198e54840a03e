"""Five verdicts on a family that the starter model misses: the queue, and `train --state`."""

import shutil
from statistics import mean
from types import SimpleNamespace

import pytest

from benchmarks.planted import families as planted_families
from models.horfbot.model import Model
from tests.harness.events import write
from tests.harness.moderators import served
from tests.harness.processes import wait_until
from tests.harness.replays import accounts, alerted, replay


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder, planted = tmp_path_factory.mktemp("world"), planted_families.World(301, 600, 12_000)
    planted.plant(planted_families.same_habits)
    # One tick mark turns the hourly ticks off, and these tests need only the end of the run.
    file = write(folder / "events", [{"type": "tick", "at": planted_families.START}, *planted.recording()])
    replay([file], folder / "state")
    family = planted.families["same_habits"]
    assert not alerted(folder / "state") & set(family)
    return SimpleNamespace(
        file=file, state=folder / "state", confirmed=family[:5], rest=set(family[5:]), people=planted.people
    )


@pytest.fixture
def state(world, tmp_path):
    return shutil.copytree(world.state, tmp_path / "state")


def test_five_verdicts_raise_the_family_and_undoing_them_withdraws_it(world, state):
    def top():
        cases = [case for case in moderator.queue() if not case["sampled"]]
        return world.rest & {case["account"] for case in cases[: len(world.rest)]}

    with served(state) as moderator:
        assert top() == set()
        verdicts = [moderator.judge("bot", account=account) for account in world.confirmed]
        wait_until(lambda: len(top()) > 0.7 * len(world.rest), patience=60)
        for verdict in verdicts:
            moderator.undo(verdict)
        wait_until(lambda: not any(case["raised"] for case in moderator.queue()), patience=60)
        assert top() == set()
    assert not alerted(state) & world.rest


def test_training_on_the_verdicts_moves_the_family_and_spares_the_people(cli, world, state):
    refused = cli("train", "--state", state, "--out", "model")
    assert (refused.code, "at least 5 verdicts" in refused.complaint) == (2, True)
    with served(state) as moderator:
        for account in world.confirmed:
            moderator.judge("bot", account=account)
    before = accounts(state)
    assert cli("train", "--state", state, "--out", "model", "--steps", 30).code == 0
    (totals,) = cli("replay", world.file, "--state", state, "--model", "model", "--json").rows
    assert totals["model"].startswith("trained")
    after, threshold = accounts(state), Model.load().card.threshold

    def flagged(rows, names):
        return sum((rows[name]["bot_score"] or 0) >= threshold for name in names if name in rows)

    scores = [mean(rows[name]["bot_score"] for name in world.rest) for rows in (before, after)]
    assert scores[1] > max(0.5, scores[0] + 0.3)
    assert flagged(after, world.people) <= 0.01 * len(world.people)
    caught = alerted(world.state) - set(world.people)
    assert flagged(after, caught) >= 0.7 * flagged(before, caught) > 0
