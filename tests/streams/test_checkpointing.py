import errno
import os
import threading

import pytest

from graphstore import snapshot
from streams.keeping.backup import back_up
from streams.keeping.state import StateError, StateFolder
from tests.harness.replays import everything, replay, simulated_lines


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "events.jsonl"
    path.write_bytes(b"\n".join(simulated_lines()))
    return path


@pytest.fixture(scope="module")
def undisturbed(recording):
    replay([recording], recording.parent / "state")
    return everything(recording.parent / "state")


def before_tick(number, act):
    def prepare(pipeline):
        pipeline.before_step = lambda _: pipeline.detector.ticks + 1 == number and act(pipeline)

    return prepare


def test_the_last_checkpoint_of_a_clean_exit_has_a_spare(recording, undisturbed, tmp_path, caplog):
    replay([recording], tmp_path)
    newest, spare = StateFolder(tmp_path).checkpoints()
    newest.write_bytes(newest.read_bytes()[:1000])
    totals = replay([recording], tmp_path)
    assert "is damaged" in caplog.text
    assert totals["resumed_from"] == totals["events"]
    assert newest.read_bytes() == spare.read_bytes()
    assert everything(tmp_path) == undisturbed


def test_the_stream_moves_on_during_a_write_and_does_not_change_it(
    recording, undisturbed, tmp_path, monkeypatch
):
    moved_on, sync, state = threading.Event(), os.fsync, tmp_path / "state"

    def slow_sync(file):
        assert not threading.current_thread().name.startswith("checkpoint") or moved_on.wait(60)
        sync(file)

    def back_up_once_written(pipeline):
        moved_on.set()
        pipeline.wait_for_checkpoint()
        back_up(StateFolder(state), tmp_path / "copy")

    monkeypatch.setattr(snapshot.os, "fsync", slow_sync)
    replay([recording], state, every=10, prepare=before_tick(18, back_up_once_written))
    assert [path.name for path in StateFolder(tmp_path / "copy").checkpoints()] == [
        "checkpoint-000000000010.arrays"
    ]
    assert replay([recording], tmp_path / "copy")["resumed_from"] > 0
    assert everything(tmp_path / "copy") == undisturbed


def test_a_full_disk_stops_the_run_and_loses_nothing(recording, undisturbed, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def fill_disk(pipeline):
        pipeline.wait_for_checkpoint()
        monkeypatch.setattr(snapshot.os, "fsync", full)

    with pytest.raises(OSError, match="No space"):
        replay([recording], tmp_path, every=4, prepare=before_tick(10, fill_disk))
    monkeypatch.undo()
    assert not list(tmp_path.glob("*.partial"))
    assert replay([recording], tmp_path)["resumed_from"] > 0
    assert everything(tmp_path) == undisturbed


@pytest.mark.parametrize(
    ("out", "message"),
    [
        pytest.param("..", "not empty", id="over other files"),
        pytest.param("copy", "inside", id="into itself"),
    ],
)
def test_a_backup_is_refused(recording, undisturbed, out, message):
    state = recording.parent / "state"
    with pytest.raises(StateError, match=message):
        back_up(StateFolder(state), state / out)
