import os
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from graphstore.errors import LurewatchError
from streams import agents
from streams.agents import run_agents
from streams.chunks import Chunk
from streams.workers import enrich_workers
from tests.harness.events import lines_of, post
from tests.harness.replays import Crash

CHUNKS = [Chunk(str(number), "log", lines_of([post(number, "a")])) for number in range(20)]
NAMES = [chunk.source for chunk in CHUNKS]


def run(chunks, detect, stopping=None):
    with ThreadPoolExecutor(3) as enriching:
        run_agents(iter(chunks), enriching, detect, stopping or threading.Event())


def test_several_workers_keep_one_order(monkeypatch):
    enrich, second_is_done, seen = agents.enrich_apart, threading.Event(), []

    def first_finishes_after_second(chunk):
        if chunk is CHUNKS[0]:
            assert second_is_done.wait(60)
        enriched = enrich(chunk)
        if chunk is CHUNKS[1]:
            second_is_done.set()
        return enriched

    monkeypatch.setattr(agents, "enrich_apart", first_finishes_after_second)
    run(CHUNKS, lambda enriched: seen.append(enriched.chunk.source))
    assert seen == NAMES


@pytest.mark.parametrize("failing", ["reader", "enrich", "detect"])
def test_a_failure_ends_the_run_with_that_exception(monkeypatch, failing):
    enrich, error, seen = agents.enrich_apart, Crash(), []

    def through(stage, chunk):
        if stage == failing and chunk is CHUNKS[5]:
            raise error
        return chunk

    monkeypatch.setattr(agents, "enrich_apart", lambda chunk: enrich(through("enrich", chunk)))
    with pytest.raises(Crash) as raised:
        run(
            (through("reader", chunk) for chunk in CHUNKS),
            lambda enriched: seen.append(through("detect", enriched.chunk).source),
        )
    assert raised.value is error
    assert seen == NAMES[: min(len(seen), 5)]


def test_a_stop_does_not_wait_for_a_silent_source():
    stopping, released = threading.Event(), threading.Event()

    def silent_after_one():
        yield CHUNKS[0]
        released.wait(60)
        raise Crash

    run(silent_after_one(), lambda _: stopping.set(), stopping)
    released.set()


def test_a_worker_that_dies_is_an_error_that_says_so():
    with enrich_workers(None) as workers:
        psutil.Process(workers.submit(os.getpid).result()).kill()
        with pytest.raises(LurewatchError, match="worker"):
            run_agents(iter(CHUNKS), workers, lambda _: None, threading.Event())
