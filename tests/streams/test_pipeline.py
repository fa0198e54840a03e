"""The state is a function of the log: read sizes, crashes and repeats leave no mark on it."""

from types import SimpleNamespace

import pytest
import torch

from lurewatch.run import open_pipeline
from models.horfbot.model import Card, Model
from models.horfbot.network import Forest
from models.horfbot.weights import Shape
from monitoring.cases import Cases
from monitoring.database import Database
from monitoring.journal import Journal
from streams.detecting.detector import Detector
from streams.keeping.state import StateError, StateFolder
from streams.pipeline import Pipeline
from streams.reading.converting import native_lines
from streams.reading.recordings import Recordings
from streams.sequencer import STEP_ROWS
from tests.harness.events import HOUR, label, lines_of, post, profile, write
from tests.harness.networks import commit
from tests.harness.replays import (
    Crash,
    accounts,
    alerted,
    crash_before_tick,
    everything,
    exported,
    files_of,
    replay,
    save_suspicious_model,
    simulated_lines,
)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    file = write(folder / "events.jsonl", simulated_lines())
    totals = replay([file], folder / "state")
    assert totals["alerts"]["bot"] > 10
    assert totals["alerts"]["susceptible"] > 0
    assert (totals["events"], totals["duplicates"], totals["rejected"]) == (5000, 3, 3)
    return SimpleNamespace(file=file, totals=totals, exports=everything(folder / "state"))


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


def assert_resumes(undisturbed, state):
    totals = replay([undisturbed.file], state)
    assert totals | {"resumed_from": 0} == undisturbed.totals
    assert everything(state) == undisturbed.exports
    return totals["resumed_from"]


@pytest.mark.parametrize("read_size", [pytest.param(700, id="a few lines"), pytest.param(50_000, id="hours")])
def test_the_read_size_changes_nothing(undisturbed, state, read_size):
    assert replay([undisturbed.file], state, read_size=read_size) == undisturbed.totals
    assert everything(state) == undisturbed.exports


@pytest.mark.parametrize(
    ("owner", "method", "calls", "resumes"),
    [
        pytest.param(Detector, "tick", [2], False, id="before the first checkpoint"),
        pytest.param(Detector, "tick", [6, 7, 8], True, id="three times, between events and scores"),
        pytest.param(Cases, "erase", [11], True, id="inside the database transaction"),
        pytest.param(StateFolder, "saving", [3], True, id="between the commit and the checkpoint"),
        pytest.param(Journal, "prune", [3], True, id="just after a checkpoint"),
        pytest.param(Pipeline, "close", [1], True, id="after the last tick"),
    ],
)
def test_a_run_that_fails_resumes_to_the_same_end(undisturbed, state, owner, method, calls, resumes):
    original = getattr(owner, method)
    for fatal in calls:
        countdown = iter(range(fatal - 1, -1, -1))

        def failing(*arguments, countdown=countdown, **options):
            if not next(countdown):
                raise Crash
            return original(*arguments, **options)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(owner, method, failing)
            with pytest.raises(Crash):
                replay([undisturbed.file], state, every=4, read_size=30_000)
    assert (assert_resumes(undisturbed, state) > 0) == resumes


def test_a_run_that_is_interrupted_between_two_ticks_resumes_to_the_same_end(tmp_path, state):
    skipped = [commit(3, "ann", "feed.threadgate", "gate", {})] * (STEP_ROWS + 9)
    posts = [post(HOUR + at, "bo") for at in range(9)]
    file = write(tmp_path / "events", [profile(0, "ann"), *skipped, *posts])
    model, interrupted = save_suspicious_model(tmp_path / "model"), []

    def interrupt(pipeline):
        def before_step(step):
            if pipeline.detector.tally.events:
                interrupted.append(pipeline.detector.ticks)
                pipeline.close()
                raise Crash

        pipeline.before_step = before_step

    with pytest.raises(Crash):
        replay([file], state, model=model, prepare=interrupt)
    assert interrupted == [0]
    replay([file], state, model=model)
    replay([file], tmp_path / "plain", model=model)
    assert exported(state, "alerts") == exported(tmp_path / "plain", "alerts") != []


def test_the_same_run_again_changes_nothing(undisturbed, state):
    replay([undisturbed.file], state)
    before = files_of(state)
    assert assert_resumes(undisturbed, state) == 5000
    assert files_of(state) == before


@pytest.mark.parametrize(
    ("name", "start"), [pytest.param("new", 2000, id="a new file"), pytest.param("old", 0, id="a grown file")]
)
def test_later_events_continue_the_graph(undisturbed, tmp_path, state, name, start):
    first = replay([write(tmp_path / "old", simulated_lines()[:2000])], state)
    totals = replay([write(tmp_path / name, simulated_lines()[start:])], state)
    assert totals["resumed_from"] == first["events"]
    for count in ("events", "duplicates", "rejected", "accounts"):
        assert totals[count] == undisturbed.totals[count]
    for what in ("features", "follows"):
        assert sorted(map(str, exported(state, what))) == sorted(map(str, undisturbed.exports[what]))
    scores = {row["account"]: row["bot_score"] for row in undisturbed.exports["accounts"]}
    assert {name: row["bot_score"] for name, row in accounts(state).items()} == pytest.approx(
        scores, abs=1e-3
    )


def test_a_converted_recording_replays_alike(undisturbed, tmp_path, state):
    blocks = native_lines(Recordings([str(undisturbed.file)], print))
    (tmp_path / "native").write_bytes(b"".join(lines for lines, _ in blocks))
    replay([tmp_path / "native"], state)
    assert everything(state) == undisturbed.exports | {"rejected": []}


def test_a_damaged_checkpoint_falls_back_and_says_so(undisturbed, state, caplog):
    with pytest.raises(Crash):
        replay([undisturbed.file], state, every=4, prepare=crash_before_tick(14))
    newest, _ = StateFolder(state).checkpoints()
    newest.write_bytes(newest.read_bytes()[:-100])
    assert assert_resumes(undisturbed, state) > 0
    assert f"{newest} is damaged" in caplog.text


def test_a_state_with_no_whole_checkpoint_is_not_taken_for_a_new_one(tmp_path, state):
    file = write(tmp_path / "events", [post(0, "a")])
    replay([file], state)
    for checkpoint in StateFolder(state).checkpoints():
        checkpoint.write_bytes(b"")
    with pytest.raises(StateError, match="No checkpoint"):
        replay([file], state)


def test_a_second_pipeline_is_refused_until_the_first_ends(tmp_path, state):
    file = write(tmp_path / "events", [post(0, "a")])
    with open_pipeline(state, None, "cpu"), pytest.raises(StateError, match="Another lurewatch"):
        replay([file], state)
    assert replay([file], state)["events"] == 1


def test_a_journalled_verdict_applies_at_the_same_tick_after_a_crash(tmp_path, state):
    model = save_suspicious_model(tmp_path / "model")
    hours = [post(hour * HOUR, "clock") for hour in range(4)]
    file = write(tmp_path / "events", [profile(0, "early"), *hours, profile(3 * HOUR, "late")])
    verdicts = lines_of([label(HOUR, "early", "human"), label(HOUR, "late", "human")])
    labelled_before = {}

    def judge_at_tick_3_and_crash_at_5(pipeline):
        def before_step(step):
            if pipeline.detector.ticks == 2:
                with Database(StateFolder(state).database) as database:
                    Journal(database).append(verdicts, [["early"], ["late"]])
            if pipeline.detector.ticks == 4:
                raise Crash

        pipeline.before_step = before_step

    def watch(pipeline):
        detector = pipeline.detector
        pipeline.before_step = lambda _: labelled_before.update(
            {detector.ticks + 1: int(detector.store.accounts.labelled("human").sum())}
        )

    with pytest.raises(Crash):
        replay([file], state, model=model, prepare=judge_at_tick_3_and_crash_at_5)
    replay([file], state, model=model, prepare=watch)
    # The verdicts take tick 3 for themselves, and the step that found them becomes tick 4.
    assert labelled_before == {1: 0, 2: 0, 3: 0, 5: 2}
    assert alerted(state) == {"early"}


def test_another_model_rescores_a_resumed_state(tmp_path, state):
    torch.manual_seed(0)
    shape = Shape(members=3, width=8)
    ramps = Forest.of(Model.load().weights).ramps
    other = Model(
        Forest(shape, ramps, ramps.token_sizes()).weights(), Card(name="other", threshold=1.0, shape=shape)
    )
    other.save(tmp_path / "model")
    file = write(tmp_path / "events", simulated_lines()[:400])

    def scores(state, model):
        totals = replay([file], state, model=model)
        return totals["model"], {name: row["bot_score"] for name, row in accounts(state).items()}

    _, by_the_starter = scores(state, None)
    version, rescored = scores(state, tmp_path / "model")
    assert (version, rescored) == scores(tmp_path / "fresh", tmp_path / "model")
    assert version == other.version
    assert rescored != by_the_starter
    assert scores(state, None) == (version, rescored), "a state keeps its model"
