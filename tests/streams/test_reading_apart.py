"""The reader process gives what this one would, and the workers follow the machine."""

import multiprocessing

import pytest

from graphstore.errors import LurewatchError
from streams import workers
from streams.events import Follow, encode
from streams.reading import recordings
from streams.reading.recordings import Recordings
from streams.reading.spans import ALWAYS, Span
from tests.harness import x_forms as x

ORDERED = encode(Follow(60.0 * minute, f"a{minute}", "b") for minute in range(500))
TABLE = b"from,to,at\n" + b"".join(b"a%d,b,%d\n" % (n, 1772323200 - n) for n in range(500)) + b"x,y,soon\n"


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "WORTH_A_PROCESS", 1)

    def open_saved(content, span=ALWAYS):
        (tmp_path / "recording").write_bytes(content)
        return Recordings([str(tmp_path / "recording")], print, span=span)

    return open_saved


def readers():
    return [child for child in multiprocessing.active_children() if child.name == "reader"]


@pytest.mark.parametrize(
    ("content", "span", "processes"),
    [
        pytest.param(ORDERED, ALWAYS, 0, id="lines in order need no parsing, so no process"),
        pytest.param(ORDERED, Span(600, 9000), 1, id="a range"),
        pytest.param(b"".join(reversed(ORDERED.splitlines(True))), ALWAYS, 1, id="newest first"),
        pytest.param(TABLE, ALWAYS, 1, id="a table"),
        pytest.param(x.lines([x.v2_page(x.TWEETS)] * 5), ALWAYS, 1, id="pages"),
    ],
)
def test_a_run_resumes_with_the_same_chunks(opened, content, span, processes):
    first, *rest = opened(content, span).chunks({}, 2000)
    source = opened(content, span)
    with source.reading_ahead():
        assert len(readers()) == processes
        assert list(source.chunks({first.source_id: first.end}, 2000)) == rest != []
    assert readers() == []


def test_a_refusal_reaches_the_user(opened):
    source = opened(ORDERED, Span(1e9))
    with source.reading_ahead(), pytest.raises(LurewatchError, match="No event lies in the range"):
        list(source.chunks({}))


def test_a_reader_that_dies_is_not_taken_for_the_end(opened):
    source = opened(TABLE)
    with source.reading_ahead():
        readers()[0].kill()
        with pytest.raises(LurewatchError, match="reads the recordings died"):
            list(source.chunks({}))


@pytest.mark.parametrize(
    ("cores", "input_bytes", "expected"),
    [
        pytest.param(1, 1 << 40, 1, id="one core is shared"),
        pytest.param(64, 1 << 40, 63, id="a large file gets every core but the detector's"),
        pytest.param(64, 20 << 20, 2, id="a small one only those that it can keep busy"),
        pytest.param(64, None, 4, id="a stream"),
    ],
)
def test_the_number_of_workers(monkeypatch, cores, input_bytes, expected):
    monkeypatch.setattr(workers, "core_count", lambda: cores)
    assert workers.worker_count(input_bytes) == expected
