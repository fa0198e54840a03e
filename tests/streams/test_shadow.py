"""A shadow changes nothing until it is promoted, and a change of model keeps its place in the log."""

import shutil
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from lurewatch import changing, model_status, run
from lurewatch.stored import current_standing
from models.horfbot.model import Model
from models.horfbot.scorer import Scorer
from monitoring.database import Database
from monitoring.journal import Journal
from streams import pipeline
from streams.chunks import Chunk
from streams.detecting import shadow
from streams.enrich import enrich
from streams.keeping.backup import back_up
from streams.keeping.state import StateFolder
from streams.retention import Retention
from tests.harness.events import label, lines_of, write
from tests.harness.replays import Crash, accounts, everything, exported, replay, simulated_lines
from tests.harness.rivals import after_ticks, crash, save_rival, shadowing


@pytest.fixture(autouse=True)
def slow_warm_up(monkeypatch):
    """So that 200 accounts take several ticks, as a large graph does."""
    monkeypatch.setattr(shadow, "LEAST_STEP", 100)
    monkeypatch.setattr(pipeline, "QUIET_SECONDS", np.inf)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    file, rival = write(folder / "events.jsonl", simulated_lines()), save_rival(folder / "rival")
    replay([file], folder / "plain")
    replay([file], folder / "by-rival", model=folder / "rival")
    return SimpleNamespace(folder=folder, file=file, rival=rival, plain=everything(folder / "plain"))


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


def scores(state, column="bot_score"):
    standing = current_standing(StateFolder(state))
    known, values = standing.store.accounts, standing.findings[column]
    return {known.name(row): values[row] for row in np.flatnonzero(~np.isnan(values))}


def bot_alerts(state):
    return [alert for alert in exported(state, "alerts") if alert["kind"] == "bot"]


def test_a_shadow_changes_no_result_and_ends_with_its_own_exact_scores(world, state):
    replay([world.file], state, prepare=after_ticks(state, {3: shadowing(world.rival)}))
    assert everything(state) == world.plain
    assert scores(state, "shadow_score") == pytest.approx(scores(world.folder / "by-rival"), abs=1e-3)
    assert scores(state, "shadow_score") != pytest.approx(scores(state), abs=1e-2)


def test_a_warm_up_is_spread_over_ticks_and_shows_no_score_until_it_is_done(world, state, monkeypatch):
    seen, warmed, warm = {}, Counter(), shadow.Scorer.warm

    def counting(scorer, rows, **options):
        warmed[max(seen)] += len(rows)
        warm(scorer, rows, **options)

    def watch(detector):
        seen[detector.ticks] = detector.lineup.warmth, (~np.isnan(detector.findings["shadow_score"])).any()

    monkeypatch.setattr(shadow.Scorer, "warm", counting)
    replay([world.file], state, prepare=after_ticks(state, {12: shadowing(world.rival)}, watch))
    assert len(warmed) >= 4
    assert max(count for tick, count in warmed.items() if tick > 12) < 120
    assert {(warmth == 1, shown) for warmth, shown in seen.values()} == {(False, False), (True, True)}


@pytest.mark.parametrize("warm_up", ["warm", "score_all"])
def test_the_tick_after_a_warm_up_does_not_score_everyone_again(world, warm_up):
    store = current_standing(StateFolder(world.folder / "plain")).store
    rival = shadow.Shadow(world.rival, store, "cpu")
    while rival.warmth < 1:
        getattr(rival, warm_up)()
    assert len(rival.scorer.tick(1)) < len(store.accounts) / 20


def test_a_warm_up_on_a_still_graph_is_exact(world, state):
    shutil.copytree(world.folder / "plain", state)
    changing.shadow(StateFolder(state), world.rival)
    replay([world.file], state)
    assert scores(state, "shadow_score") == pytest.approx(scores(world.folder / "by-rival"), abs=1e-3)
    assert everything(state) == world.plain


def test_a_warm_up_goes_on_while_the_log_is_quiet(world, state, monkeypatch):
    with run.open_pipeline(state, None, "cpu") as running:
        running.feed(enrich(Chunk("log", "log", [*simulated_lines()[:2000], b'{"type":"tick","at":0}'])))
        changing.shadow(StateFolder(state), world.rival)
        changing.promote(StateFolder(state))
        for _ in range(10):
            running.catch_up()
        assert running.detector.lineup.warming
        monkeypatch.setattr(pipeline, "QUIET_SECONDS", -1)
        for _ in range(10):
            running.catch_up()
        assert running.detector.model_version == world.rival.version


def script(world):
    def judge(folder):
        with Database(folder.database) as database:
            Journal(database).append(
                lines_of([label(0, next(iter(world.plain["accounts"]))["account"], "bot")]), [[]]
            )

    return {2: shadowing(world.rival), 4: changing.promote, 9: judge, 15: changing.roll_back}


@pytest.fixture(scope="module")
def scripted(world):
    state, seen = world.folder / "scripted", {}

    def watch(detector):
        seen[detector.ticks] = detector.model_version, detector.lineup.withdrawn, detector.clock

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shadow, "LEAST_STEP", 100)
        patch.setattr(pipeline, "QUIET_SECONDS", np.inf)
        replay([world.file], state, prepare=after_ticks(state, script(world), watch))
    return SimpleNamespace(state=state, seen=seen, exports=everything(state))


def test_each_account_alerts_once_and_quotes_the_model_that_was_live(world, scripted):
    alerts, starter = bot_alerts(scripted.state), Model.load().version
    assert set(Counter(alert["accounts"][0] for alert in alerts).values()) == {1}
    assert {alert["model"] for alert in alerts} == {starter, world.rival.version}
    standing = current_standing(StateFolder(scripted.state))
    reign = [
        clock for version, out, clock in scripted.seen.values() if version == world.rival.version and not out
    ]
    assert any(out for _, out, _ in scripted.seen.values()), "the rollback took some ticks"
    for alert in alerts:
        at = standing.findings["alerted_at"][standing.store.accounts.find(alert["accounts"])[0]]
        if alert["model"] == world.rival.version:
            assert min(reign) <= at <= max(reign)
        else:
            assert not min(reign) <= at <= max(reign)
    assert scores(scripted.state) == pytest.approx(scores(world.folder / "plain"), abs=1e-3)


@pytest.mark.parametrize(
    ("every", "kills"),
    [
        pytest.param(1, [3, 5, 8, 10, 17], id="in each warm-up and after the promotion"),
        pytest.param(7, [6, 13, 16], id="with checkpoints far behind"),
    ],
)
def test_a_killed_run_changes_model_at_the_same_ticks(world, scripted, state, every, kills):
    acts = script(world) | dict.fromkeys(kills, crash)
    for _ in kills:
        with pytest.raises(Crash):
            replay([world.file], state, every=every, prepare=after_ticks(state, acts))
    replay([world.file], state, every=every, prepare=after_ticks(state, acts))
    assert everything(state) == scripted.exports


def test_the_journal_alone_repeats_every_change(world, scripted, state, monkeypatch):
    monkeypatch.setattr(pipeline.Checkpointer, "is_due", lambda _: False)
    with pytest.raises(Crash):
        replay([world.file], state, prepare=after_ticks(state, script(world) | {max(scripted.seen): crash}))
    assert replay([world.file], state)["resumed_from"] == 0
    assert everything(state) == scripted.exports


def test_a_backup_holds_the_models(world, scripted, state, tmp_path):
    acts = script(world) | {16: lambda folder: back_up(folder, tmp_path / "copy"), 17: crash}
    with pytest.raises(Crash):
        replay([world.file], state, every=7, prepare=after_ticks(state, acts))
    shutil.rmtree(state)
    replay([world.file], tmp_path / "copy")
    assert everything(tmp_path / "copy") == scripted.exports


def test_a_shadow_follows_erasures_and_evictions(world, state, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "retention_of", lambda _: Retention(max_accounts=120))
    gone = [row["account"] for row in world.plain["accounts"][:4]]
    lines = list(simulated_lines())
    for place, account in zip((4000, 3000, 1500, 1200), gone, strict=True):
        lines.insert(place, lines_of([{"type": "erase", "at": 0, "account": account}])[0])
    file, warmth = write(tmp_path / "events", lines), []

    def watch(detector):
        if detector.shadow:
            warmth.append(detector.lineup.warmth)
            erased = detector.store.accounts.table["erased"]
            assert len(detector.shadow.scorer.scores) == len(erased)
            assert np.isnan(detector.shadow.features.values[erased]).all()
            assert np.isnan(detector.shadow.scorer.scores[erased]).all()

    replay([file], tmp_path / "plain")
    replay([file], state, prepare=after_ticks(state, {5: shadowing(world.rival)}, watch))
    assert everything(state) == everything(tmp_path / "plain")
    assert min(warmth) < 1 == max(warmth)
    assert not accounts(state).keys() & set(gone)
    standing = current_standing(StateFolder(state))
    assert standing.tally.evicted > 0
    fresh = Scorer(world.rival.weights, standing.store, type(standing.features)(standing.store), "cpu")
    fresh.score_all()
    np.testing.assert_allclose(standing.findings["shadow_score"], fresh.scores, atol=1e-3)
    assert model_status.status(StateFolder(state))["comparison"]["scored_by_both"] == len(scores(state))
