from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphstore.table import NEVER
from streams.chunks import START as TOP
from streams.chunks import Chunk
from streams.enrich import enrich
from streams.sequencer import STEP_ROWS, Sequencer
from tests.harness.events import DAY, HOUR, START, event, follow, lines_of, post, profile

WALL = 1000 * DAY


def steps_of(events, cuts=(), wall=WALL):
    lines, position, steps = lines_of(events), TOP, []
    sequencer = Sequencer(NEVER, marked=False, wall_clock=lambda: START + wall)
    for start, stop in pairwise([0, *sorted(cuts), len(lines)]):
        chunk = Chunk("log", "log", lines[start:stop], start=position)
        steps += sequencer.feed(enrich(chunk))
        position = chunk.end
    return [*steps, *sequencer.finish()]


def follows(*times):
    return [follow(at, "a", "b") for at in times]


def mark(at):
    return event("tick", at)


def delete(at):
    return event("delete", at, id="p")


def applied_at(steps):
    return [at - START for step in steps for at in step.batch.events["at"].tolist()]


@pytest.mark.parametrize(
    ("events", "sizes"),
    [
        pytest.param([], [0], id="an empty log still ends with one"),
        pytest.param(follows(0, 1, HOUR - 1), [3], id="one hour ticks only at the end"),
        pytest.param(follows(HOUR - 1, HOUR, HOUR + 1, 2 * HOUR), [1, 2, 1], id="at each new hour"),
        pytest.param(follows(0, 29 * DAY), [1, 1], id="a quiet span costs nothing"),
        pytest.param(follows(HOUR, 0, HOUR + 1), [3], id="a late event starts no hour"),
        pytest.param(follows(0) * 40_001, [20_000, 20_000, 1], id="every 20,000 events"),
        pytest.param([b"{", *follows(0) * 20_000], [20_001], id="a malformed line is no event"),
        pytest.param(
            [*follows(0) * 19_999, profile(0, "c"), post(0, "c"), *follows(0)],
            [20_001, 1],
            id="a profile stays with its post",
        ),
        pytest.param([mark(0), *follows(0, HOUR, DAY), mark(DAY)], [1, 4, 0], id="marks replace hours"),
        pytest.param([mark(0), *follows(0) * 20_001], [1, 20_001], id="marks replace the count"),
        pytest.param([*follows(0, HOUR), mark(HOUR), *follows(DAY)], [1, 2, 1], id="hours until a mark"),
        pytest.param([*follows(0), delete(DAY), *follows(1)], [3], id="a delete starts no hour"),
    ],
)
def test_ticks(events, sizes):
    steps = steps_of(events)
    assert [len(step.batch) for step in steps] == sizes
    assert all(step.tick for step in steps)
    assert [step.last for step in steps] == [False] * (len(sizes) - 1) + [True]


def test_rows_that_wait_for_a_mark_are_bounded():
    steps = steps_of([mark(0), *lines_of(follows(0)) * (STEP_ROWS + 1)])
    assert [(len(step.batch), step.tick) for step in steps] == [(1, True), (STEP_ROWS, False), (1, True)]


@pytest.mark.parametrize(
    ("dated", "applied"),
    [
        pytest.param([0, 30 * DAY, 1, 2], [0, 30 * DAY, 1, 2], id="30 days ahead is believed"),
        pytest.param([0, 5, 31 * DAY, 6, 7], [0, 5, 5, 6, 7], id="a lone event further ahead is not"),
        pytest.param([0, 5, 31 * DAY], [0, 5, 5], id="nor is one that ends the log"),
        pytest.param([0, 90 * DAY, 90 * DAY, 1, 2, 3], [0, 0, 0, 1, 2, 3], id="nor two against three"),
        pytest.param([0, *[90 * DAY] * 3], [0, *[90 * DAY] * 3], id="events that agree move the clock"),
        pytest.param([0, *[WALL + DAY] * 3], [0, 0, 0, 0], id="but not into the future"),
        pytest.param([500 * DAY, 5, 6, 7], [5, 5, 6, 7], id="a first date that is a year ahead"),
        pytest.param([60 * DAY, 5, 6, 7], [5, 5, 6, 7], id="a first date that is two months ahead"),
        pytest.param([9000 * DAY, 5, 6, 7], [5, 5, 6, 7], id="a first date in the future"),
        pytest.param([500 * DAY, -START, 5, 6, 7], [5, -START, 5, 6, 7], id="a false first date, then 1970"),
        pytest.param([-START, 5, 6, 7], [-START, 5, 6, 7], id="a first date of 1970 holds nothing back"),
        pytest.param([90 * DAY, 50 * DAY, 9 * DAY, 0], [90 * DAY, 50 * DAY, 9 * DAY, 0], id="newest first"),
        pytest.param([WALL + DAY] * 2, [WALL] * 2, id="a log that is wholly in the future"),
    ],
)
def test_false_dates(dated, applied):
    steps = steps_of(follows(*dated))
    assert applied_at(steps) == applied
    assert steps[-1].clock == START + max(applied)
    assert sum(step.redated for step in steps) == sum(a != b for a, b in zip(dated, applied, strict=True))


@pytest.mark.parametrize(
    ("events", "clock"),
    [
        pytest.param(follows(WALL - 9, WALL + 60), START + WALL, id="a fast source stops at the wall clock"),
        pytest.param([mark(0), mark(WALL + DAY)], START, id="a mark from the future"),
        pytest.param([*follows(0), delete(DAY), delete(90 * DAY)], START, id="deletes never move it"),
        pytest.param([delete(0)], NEVER, id="nor start it"),
        pytest.param(follows(None), NEVER, id="nor does an undated follow"),
    ],
)
def test_the_clock(events, clock):
    assert steps_of(events)[-1].clock == clock


times = st.builds(
    int.__add__, st.sampled_from([0, 0, 0, 40 * DAY, 500 * DAY, WALL, -START]), st.integers(0, 3 * HOUR)
)
log_lines = st.one_of(
    st.builds(follow, times | st.none(), st.sampled_from("ab"), st.just("c")),
    st.builds(post, times, st.sampled_from("ab")),
    st.builds(profile, times, st.sampled_from("ab")),
    st.builds(delete, times),
    st.sampled_from([b"", b"{", mark(HOUR)]),
)


def described(step):
    rows = step.batch.events[["at", "kind", "line", "fingerprint"]].tolist()
    reached = {source: chunk.position(line) for source, (chunk, line) in step.reached.items()}
    return rows, step.clock, step.marked, step.tick, step.last, step.redated, step.rejected, reached


@settings(max_examples=100)
@given(st.lists(log_lines, min_size=5, max_size=30), st.sets(st.integers(1, 29)))
def test_steps_are_the_same_however_the_lines_are_chunked(events, cuts):
    whole = steps_of(events)
    for chosen in ([cut for cut in cuts if cut < len(events)], range(1, len(events))):
        assert list(map(described, steps_of(events, chosen))) == list(map(described, whole))
    clocks = [step.clock for step in whole]
    assert clocks == sorted(clocks)
    assert clocks[-1] <= START + WALL
