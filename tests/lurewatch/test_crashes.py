import time

from benchmarks.speed.crashes import campaign, complete, results, start
from streams.keeping.state import StateFolder
from tests.harness.replays import replay, simulated_lines


def test_kill_9_at_random_moments_changes_nothing_and_loses_no_verdict(kafka, tmp_path):
    rows = campaign(tmp_path, kills=9, events=9000, seed=3, kafka=kafka.url(kafka.new_topic()))
    assert [row["run"] for row in rows] == ["replay", "kafka", "replay with verdicts"]
    assert all(row["kills"] and row["alerts"] for row in rows), rows
    assert [(row["differing"], row["lost"]) for row in rows] == [([], 0)] * 3


def test_a_restart_of_the_broker_in_mid_run_changes_nothing(kafka, tmp_path):
    recording, state, log = tmp_path / "events.jsonl", tmp_path / "state", tmp_path / "log"
    recording.write_bytes(b"\n".join(simulated_lines()))
    replay([recording], tmp_path / "undisturbed")
    url = kafka.url(kafka.new_topic(1))
    watch = ["watch", url, "--state", str(state), "--no-serve", "--checkpoint-every", "1"]

    def wait_for_a_new_checkpoint():
        saved = StateFolder(state).newest()
        while StateFolder(state).newest() == saved:
            assert watcher.is_alive(), log.read_text()
            time.sleep(0.05)

    watcher = start(watch, log)
    try:
        while "Watching" not in (log.read_text() if log.exists() else ""):
            assert watcher.is_alive(), log.read_text()
            time.sleep(0.05)
        publisher = start(["publish", str(recording), "--to", url, "--speed", "10000"], log)
        wait_for_a_new_checkpoint()
        kafka.stop()
        assert publisher.is_alive()
        kafka.start()
        wait_for_a_new_checkpoint()
        publisher.join()
        assert publisher.exitcode == 0, log.read_text()
    finally:
        watcher.terminate()
        watcher.join()
    assert watcher.exitcode == 0, log.read_text()
    complete([*watch, "--stop-at-end"], log)
    assert results(state) == results(tmp_path / "undisturbed")
