import errno
import os
import threading

import pytest

from graphstore import snapshot
from lurewatch.run import open_pipeline
from monitoring.database import Database
from monitoring.errors import MonitoringError
from monitoring.journal import Journal
from streams.enrich import enrich
from streams.keeping import checkpointing
from streams.keeping.backup import back_up
from streams.keeping.state import StateError, StateFolder
from streams.live.frames import frame_chunks
from streams.live.source import Delivery
from tests.harness.events import START, event, lines_of, post, profile
from tests.harness.replays import everything, on_disk, replay, save_suspicious_model, simulated_lines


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


SECRETS = {"gone-id", "regretted-text"}


def fall_silent_after_removals(pipeline):
    """As a watcher that checkpoints at every chance."""
    log = pipeline.open_log()
    for events in (
        [profile(0, "gone-id"), post(1, "ann", "regretted-text", id="p")],
        [event("delete", 2, id="p"), event("erase", 2, "gone-id")],
    ):
        log.append("feed", START, Delivery(lines=lines_of([*events, event("tick", 2, role="live")])))
    log.close()
    for chunk in frame_chunks(log, None):
        pipeline.feed(enrich(chunk))
        pipeline.wait_for_checkpoint()
    assert pipeline.detector.ticks == 2
    assert on_disk(pipeline.storage.folder.path, SECRETS) == SECRETS
    poll(pipeline)


def poll(pipeline):
    for _ in range(3):
        pipeline.catch_up()
        pipeline.wait_for_checkpoint()


@pytest.fixture
def eager(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpointing, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(checkpointing, "_SHARE_OF_TIME", float("inf"))
    with open_pipeline(tmp_path / "state", save_suspicious_model(tmp_path / "model"), "cpu") as pipeline:
        yield pipeline


def test_removed_bytes_leave_the_disk_though_no_further_event_comes(eager):
    fall_silent_after_removals(eager)
    state = eager.storage.folder.path
    assert not on_disk(state, SECRETS)
    written = {path: path.stat().st_mtime_ns for path in StateFolder(state).checkpoints()}
    poll(eager)
    assert {path: path.stat().st_mtime_ns for path in StateFolder(state).checkpoints()} == written


def test_a_reader_of_the_database_only_puts_a_scrub_off(eager, monkeypatch, caplog):
    def blocked(_):
        raise MonitoringError("another program is reading it")

    with monkeypatch.context() as patch:
        patch.setattr(Database, "scrub", blocked)
        fall_silent_after_removals(eager)
    assert "another program is reading it" in caplog.text
    Journal(eager.storage.database).append(lines_of([post(3, "ann")]), [["ann"]])
    poll(eager)
    assert not on_disk(eager.storage.folder.path, SECRETS)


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


def test_a_backup_fills_an_empty_folder_that_cannot_be_replaced(recording, undisturbed, tmp_path):
    state, volume = recording.parent / "state", tmp_path / "volume"
    volume.mkdir()
    (tmp_path / "link").symlink_to(volume)
    back_up(StateFolder(state), tmp_path / "link")
    assert everything(volume) == everything(state)
    assert not [path for path in volume.iterdir() if path.name.startswith(".") or path.stat().st_mode & 0o077]
