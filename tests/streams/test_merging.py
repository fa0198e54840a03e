import errno
import gzip
import os
import random
from itertools import permutations
from unittest.mock import patch

import pytest

from graphstore.errors import LurewatchError
from streams.events import Delete, Follow, Post, Profile, Tick, encode
from streams.parsing import parse
from streams.reading import sorting
from streams.reading.converting import native_lines
from streams.reading.recordings import Recordings
from streams.reading.spans import ALWAYS, Span, read_span
from streams.reading.timed_rows import RowChunk, Rows
from tests.harness.replays import Crash, crash_before_tick, everything, exported, replay

DAY, MARCH = 86_400, 1772323200  # 1 March 2026.


def follow(minute):
    return Follow(None if minute is None else minute * 60.0, f"a{minute}", "b")


def follows(minutes):
    return encode(map(follow, minutes))


def table(minutes):
    return b"follower,followed,time\n" + b"".join(
        b"a%d,b,%d\n" % (minute, MARCH + minute * 60) for minute in minutes
    )


def saved(folder, *contents):
    for number, content in enumerate(contents):
        (folder / f"part{number}").write_bytes(content)
    return [str(folder / f"part{number}") for number in range(len(contents))]


def chunks(paths, span=ALWAYS, positions=None, read_size=4 << 20):
    return list(Recordings(paths, print, span=span).chunks(positions or {}, read_size))


def events(found):
    return [event for chunk in found for event in parse(chunk).events]


def minutes(found):
    return [event.at and event.at / 60 for event in events(found)]


LONG = range(12_000)  # Some blocks of lines.
SHUFFLED = random.Random(0).sample(range(500), 500)
ARRANGEMENTS = {
    "one after another": ([range(5, 9), range(5)], range(9), False),
    "newest first": ([range(8, -1, -1)], range(9), True),
    "in no order": ([SHUFFLED], range(500), True),
    "interleaved": ([range(0, 9, 3), range(1, 9, 3), range(2, 9, 3)], range(9), True),
    "overlapping only near the end": (
        [LONG, range(11_990, 12_010)],
        sorted([*LONG, *range(11_990, 12_010)]),
        True,
    ),
    "two long parts joined the wrong way round": ([[*LONG[9000:], *LONG[:9000]]], LONG, True),
    "one event far ahead of the rest": ([[99, *range(50)]], [*range(50), 99], True),
    "one late event among many": ([[*range(1, 50), 0]], [*range(1, 50), 0], False),
    "a few seconds of jitter": ([[0, 0.1, 0.05, 1, 0.9, 2]], [0, 0.1, 0.05, 1, 0.9, 2], False),
    "a list without times comes first": ([range(1, 3), [None]], [None, 1, 2], False),
    "and so does a follow without one": ([[1, None, 2]], [None, 1, 2], True),
}


@pytest.mark.parametrize(("files", "expected", "sorts"), ARRANGEMENTS.values(), ids=ARRANGEMENTS)
def test_files_are_merged_by_time(tmp_path, files, expected, sorts):
    paths = saved(tmp_path, *map(follows, files))
    for order, read_size in zip(permutations(paths), (4 << 20, 1000), strict=False):
        found = chunks(order, read_size=read_size)
        assert minutes(found) == pytest.approx(list(expected))
        assert any(isinstance(chunk, RowChunk) for chunk in found) == sorts


def test_an_overlap_is_found_deep_inside_a_compressed_file(tmp_path):
    paths = saved(tmp_path, gzip.compress(follows(LONG), 1), follows([11_000.5]))
    assert minutes(chunks(paths)) == sorted([*LONG, 11_000.5])


def test_lagging_deletes_are_no_reason_to_sort(tmp_path):
    log = [event for at in range(60, 70) for event in (follow(at), Delete(at * 30.0, f"p{at}"))]
    assert events(chunks(saved(tmp_path, encode(log)))) == log


def test_a_recording_with_ticks_is_never_reordered(tmp_path):
    log = [*map(follow, reversed(LONG)), Tick(0.0)]
    assert events(chunks(saved(tmp_path, encode(log), follows([6000]))))[: len(log)] == log


def test_a_rejected_line_keeps_its_place_through_the_merge(tmp_path):
    paths = saved(
        tmp_path, follows([4]) + b"{\n" + follows([2]), table([3]) + b"x,y,soon\n" + b"z,y,2026-03-02\n"
    )
    places = [chunk.place_of(bad.line) for chunk in chunks(paths) for bad in parse(chunk).rejected]
    assert places == [(paths[0], 2), (paths[1], 3)]


def test_a_cut_table_loses_its_half_row(tmp_path):
    found = chunks(saved(tmp_path, gzip.compress(table(range(3000)), 0)[:-13]))
    assert len(events(found)) == 2999
    assert [bad.reason for bad in parse(found[-1]).rejected] == ["the compressed data is cut off here"]


@pytest.mark.parametrize("tied", [3, 200])
@pytest.mark.parametrize("run_bytes", [1, 5000, 300_000, 4 << 20])
def test_the_sorter_is_a_stable_sort(run_bytes, tied):
    rows = [(float(at // tied), b"%d" % at * 999) for at in SHUFFLED]
    sorter = sorting.Sorter(run_bytes)
    sorter.add(Rows([at], [line]) for at, line in rows)
    found = [row for batch in sorter.sorted() for row in zip(batch.times, batch.lines, strict=True)]
    assert found == sorted(rows, key=lambda row: row[0])
    sorter.close()


@pytest.mark.parametrize("span", [ALWAYS, Span(600, 719_700)], ids=["whole", "in a range"])
def test_a_merge_resumes_after_any_chunk(tmp_path, span):
    paths = saved(tmp_path, follows(LONG[::2]), follows(range(11_999, 11_900, -2)))
    whole, positions = chunks(paths, span, read_size=150_000), {}
    assert len({chunk.source_id for chunk in whole}) == 2
    for done, chunk in enumerate(whole, 1):
        positions[chunk.source_id] = chunk.end
        assert events(chunks(paths, span, positions)) == events(whole[done:])


def test_simulated_data_keeps_its_mark_when_sorted_and_converted(tmp_path):
    paths = saved(tmp_path, follows([3, 2]).replace(b"}", b',"simulated":true}', 1), follows([1]))
    converted = b"".join(lines for lines, _ in native_lines(Recordings(paths, print)))
    assert converted == follows([1, 2, 3]).replace(b"}", b',"simulated":true}', 1)
    assert replay(paths, None)["simulated"]


def test_a_range_holds_its_start_and_not_its_end(tmp_path):
    kept = [follow(None), follow(2), Delete(0.0, "stamped early"), Delete(None, "undated"), follow(3)]
    log = [kept[0], Profile(60.0, "a"), Delete(0.0, "before"), *kept[1:], follow(4), Delete(None, "after")]
    assert events(chunks(saved(tmp_path, encode(log)), Span(120, 240))) == kept


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        pytest.param(Span(120, 240), [], id="the same range has nothing new"),
        pytest.param(Span(120, 360), [4, 5], id="a later end goes on"),
        pytest.param(Span(240, 360), [4, 5], id="the next range"),
        pytest.param(Span(60, 240), [1, 2, 3], id="an earlier start reads again"),
    ],
)
def test_resuming_with_another_range(tmp_path, then, expected):
    paths = saved(tmp_path, follows(range(9)))
    positions = {chunk.source_id: chunk.end for chunk in chunks(paths, Span(120, 240))}
    assert minutes(chunks(paths, then, positions)) == expected


@pytest.mark.parametrize(
    ("typed", "after"),
    [
        ("2026-03", 0),
        ("2026-03-01", 0),
        ("20260301", 0),
        ("2026-3-1 9:30", 34_200),
        ("2026-03-01T10:00+01:00", 32_400),
        ("1 March 2026", 0),
        ("Mar 1, 2026 9:30 pm UTC", 77_400),
        ("14/03/2026", 13 * DAY),
        (str(MARCH), 0),
        ("2026", -59 * DAY),
    ],
)
def test_times_as_people_type_them(typed, after):
    assert read_span(typed, None).start == MARCH + after


@pytest.mark.parametrize(
    ("start", "end", "message"),
    [
        pytest.param("2026-03-02", "2026-03-01", "must be before", id="reversed"),
        pytest.param("2026-03-01", "2026-03-01", "until the next", id="empty"),
        pytest.param("03/04/2026", None, "day or the month first", id="ambiguous"),
        pytest.param(None, "soon", "--until 'soon'", id="no time"),
        pytest.param("2026", None, "run from 1970-01-01 00:01:00 UTC to 1970-01-01 00:02", id="past the end"),
    ],
)
def test_a_range_that_cannot_be_right(tmp_path, start, end, message):
    with pytest.raises(LurewatchError, match=message):
        chunks(saved(tmp_path, follows([1, 2])), read_span(start, end))


def test_a_state_cannot_go_back():
    Span(end=10).check_state(9)
    with pytest.raises(LurewatchError, match="Give a new --state"):
        Span(end=10).check_state(10)


def test_a_crashed_replay_of_merged_files_resumes(tmp_path):
    paths = saved(tmp_path, table(range(400, 0, -7)) + b"x,y,soon\n", table(range(0, 400, 5)))
    replay(paths, tmp_path / "whole")
    with pytest.raises(Crash):
        replay(paths, tmp_path / "state", every=1, prepare=crash_before_tick(5))
    assert replay(paths[::-1], tmp_path / "state")["resumed_from"] > 0
    assert everything(tmp_path / "state") == everything(tmp_path / "whole")
    assert [row["line"] for row in exported(tmp_path / "state", "rejected")] == [60]


@pytest.mark.parametrize(
    ("at", "new_followers"),
    [pytest.param(None, None, id="a list is no burst"), pytest.param(float(MARCH), 60, id="dated, it is")],
)
def test_sixty_followers_at_once(tmp_path, at, new_followers):
    around = encode(Follow(MARCH + hour * 3600.0, f"a{hour}", "b") for hour in range(-3, 4))
    fans = encode(Follow(at, f"fan{fan}", f"star{star}") for fan in range(60) for star in range(12))
    replay(saved(tmp_path, around, fans), tmp_path / "state")
    [star] = [row for row in exported(tmp_path / "state", "features") if row["account"] == "star0"]
    assert (star["followers_seen"], star["new_followers_week"]) == (60, new_followers)
    assert at or exported(tmp_path / "state", "alerts") == []


def test_a_post_cannot_spell_the_mark_of_simulated_data(tmp_path):
    paths = saved(
        tmp_path, encode(Post(at, "a", f"p{at}", '"simulated":true') for at in (900.0, 600.0, 300.0))
    )
    assert [chunk.marks_simulated for chunk in chunks(paths)] == [False]


def test_a_temporary_folder_is_needed_only_for_a_sort_that_spills(tmp_path):
    paths = saved(tmp_path, follows(SHUFFLED))
    with patch("tempfile.gettempdir", side_effect=OSError(errno.ENOENT, os.strerror(errno.ENOENT))):
        assert minutes(chunks(paths)) == list(range(500))
        with (
            patch("streams.reading.merging.Sorter", lambda: sorting.Sorter(100)),
            pytest.raises(LurewatchError, match="TMPDIR"),
        ):
            chunks(paths)
