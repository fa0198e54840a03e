import shutil
import threading
import time

import pytest

from graphstore.batch import Kind
from graphstore.table import NEVER
from lurewatch.run import open_pipeline
from lurewatch.sources import Feed
from lurewatch.watching import Watch
from streams.chunks import Chunk
from streams.enrich import enrich
from streams.keeping.state import StateError, StateFolder
from streams.live import intake
from streams.live.log import Log
from streams.live.source import Delivery, SourceError
from streams.sequencer import Sequencer
from streams.workers import enrich_workers
from tests.harness.events import lines_of, post
from tests.harness.networks import commit
from tests.harness.replays import (
    Crash,
    crash_before_tick,
    everything,
    exported,
    replay,
    replay_events,
    simulated_lines,
)


class Scripted:
    """Delivers lines some at a time, either as a backlog or as they happen."""

    name = "scripted"

    def __init__(self, lines, size, *, live=False, then=lambda: None):
        self.lines, self.size, self.live, self.then = lines, size, live, then

    def deliveries(self, positions, stopping):
        for start in range(positions.get("line", 0), len(self.lines), self.size):
            some = list(self.lines[start : start + self.size])
            yield Delivery(lines=some, positions={"line": start + len(some)}, backlog=0 if self.live else 1)
        self.then()


def watch(source, state, *, record=None, prepare=lambda pipeline: None):
    with enrich_workers(0) as workers, open_pipeline(state, None, "cpu", 3) as pipeline:
        prepare(pipeline)
        with Watch.opened(pipeline, Feed(source), record) as watching:
            watching.run(workers)
        return pipeline.detector


def results(state):
    """Rejected lines are left out, since a live source names their places in its own way."""
    return everything(state) | {"rejected": len(exported(state, "rejected"))}


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replayed")
    (folder / "events").write_bytes(b"\n".join(simulated_lines()))
    replay([folder / "events"], folder / "state")
    return results(folder / "state")


def test_a_backlog_gives_what_a_replay_gives_even_across_crashes(replayed, tmp_path):
    for tick in (2, 8, 16):
        with pytest.raises(Crash):
            watch(Scripted(simulated_lines(), 611), tmp_path, prepare=crash_before_tick(tick))
    watch(Scripted(simulated_lines(), 333), tmp_path)
    assert results(tmp_path) == replayed


def test_a_replay_of_the_record_repeats_a_live_run(tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "TICK_SECONDS", 0)
    record = tmp_path / "seen.jsonl.gz"
    live = watch(Scripted(simulated_lines(), 777, live=True), tmp_path / "live", record=record)
    replay([record], tmp_path / "again")
    assert live.tally.rows[Kind.TICK] >= 6  # Ticks were written.
    assert results(tmp_path / "again") == results(tmp_path / "live")
    assert results(tmp_path / "live")["alerts"]


@pytest.mark.parametrize("name", ["seen.jsonl", "seen.gz", "seen.bz2", "seen.xz", "seen.zst"])
def test_a_record_is_whole_after_a_kill_and_can_be_continued(tmp_path, name):
    record, killed = tmp_path / name, tmp_path / f"killed-{name}"
    lines = lines_of([post(at, f"a{at}") for at in range(6)])
    watch(Scripted(lines[:4], 2, then=lambda: shutil.copy(record, killed)), tmp_path / "first", record=record)
    watch(Scripted(lines[4:], 2), tmp_path / "second", record=killed)
    totals = replay([killed], None)
    assert (totals["posts"], totals["rejected"]) == (6, 0)


def test_one_live_event_is_acted_on_without_waiting_for_more(tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "TICK_SECONDS", 0)
    ticked = threading.Event()

    def stay_silent():
        assert ticked.wait(60)

    def listen(pipeline):
        pipeline.after_tick = lambda report: ticked.set()

    lines = lines_of([post(0, "ann") | {"at": time.time() - 1}])
    detector = watch(Scripted(lines, 1, live=True, then=stay_silent), tmp_path, prepare=listen)
    assert (detector.tally.events, detector.tally.redated) == (1, 0)


@pytest.mark.parametrize(
    ("message", "simulated"),
    [
        pytest.param(post(0, "ann") | {"simulated": True}, True, id="the feed's own mark"),
        pytest.param(commit(0, "ann", "feed.post", "p", {"simulated": True}), False, id="a user's record"),
    ],
)
def test_only_the_feed_can_call_itself_simulated(tmp_path, message, simulated):
    assert watch(Scripted(lines_of([message]), 1), tmp_path).simulated == simulated
    assert replay_events([message], tmp_path)[0]["simulated"] == simulated


def test_a_clean_end_leaves_no_event_in_the_log(tmp_path):
    watch(Scripted(lines_of([post(0, "ann-in-the-log")]), 1), tmp_path)
    (frame,) = StateFolder(tmp_path).log.iterdir()
    assert b"ann-in-the-log" not in frame.read_bytes()
    assert Log(frame.parent).positions == {"line": 1}


def test_what_came_before_a_source_failed_is_kept(tmp_path):
    def fail():
        raise SourceError("refused")

    lines = lines_of([post(0, "ann"), post(1, "bob")])
    with pytest.raises(SourceError, match="refused"):
        watch(Scripted(lines, 1, then=fail), tmp_path)
    assert watch(Scripted([], 1), tmp_path).tally.events == 2


def test_a_damaged_frame_is_never_skipped(tmp_path):
    log = Log(tmp_path)
    for number in range(3):
        log.append("source", 0.0, Delivery(lines=[b"%d" % number]))
    log.close()
    (tmp_path / "000000000002.frame").write_bytes(b"torn")
    with pytest.raises(StateError, match="damaged"):
        list(log.follow(1))


def test_a_feed_that_stops_bringing_its_own_ticks_is_waited_for_only_so_long():
    def tick(role, at):
        return {"type": "tick", "at": at, "role": role}

    now = time.time()
    events = [post(second, "ann") for second in range(12)]
    sequencer = Sequencer(NEVER, marked=False)

    def ticks_after(*more):
        return len(list(sequencer.feed(enrich(Chunk("feed", "feed", lines_of(more))))))

    assert ticks_after(tick("sent", now), *events, tick("live", now), tick("live", now + 59)) == 0
    assert ticks_after(tick("live", now + 61)) == 1
    assert ticks_after(post(13, "bob"), tick("live", now + 63)) == 1
