"""Each limit of docs/reference/limits.md, tried in a process whose memory and processor time are capped."""

import gzip
import io
import json
import resource
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from streams.formats.x_archive import MAX_RECORD
from streams.formats.x_archive_files import MAX_INDEX, MAX_MEMBERS, MAX_UNPACKED
from streams.journalled import parse_events
from streams.limits import MAX_HTML, MAX_ID, MAX_ITEMS, MAX_REQUEST_LINES, MAX_TEXT
from streams.reading.bombs import LINES_FROM, RATIO_FROM
from streams.reading.lines import MAX_LINE
from streams.reading.probing import PROBE_LINES
from streams.tabular.rows import MAX_CELL, MAX_COLUMNS, MAX_ROW
from tests.harness import x_forms as x
from tests.harness.networks import toot

MEMORY, SECONDS = 400 << 20, 20
ARCHIVE = x.archive(x.BOB, x.TWEETS[1:6:2])


def capped(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))

    return subprocess.run(arguments, preexec_fn=cap, capture_output=True, text=True, timeout=300)


def convert(tmp_path, content):
    """The exit code, the ids of the posts that were read, and the messages."""
    (tmp_path / "file").write_bytes(content)
    done = capped(Path(sys.executable).with_name("lurewatch"), "convert", tmp_path / "file")
    ids = [event["id"] for event in map(json.loads, done.stdout.splitlines()) if event["type"] == "post"]
    return done.returncode, ids, " ".join(done.stderr.split())


def post(id, **fields):
    return x.lines([{"type": "post", "at": x.START, "account": "a", "id": id, **fields}])


def around(*lines):
    return post("first") + b"".join(lines) + post("last")


def table(*rows):
    rows = (b"first,a,%d,Hi" % x.START, *rows, b"last,a,%d,Hi" % x.START)
    return b"id,account,created_at,text\n" + b"\n".join(rows) + b"\n"


def row(text):
    return b"big,a,%d,%s" % (x.START, text)


def stream(data):
    first, last = (b"event: update\ndata: " + x.lines([toot(id)]) + b"\n" for id in ("first", "last"))
    return first + b"event: update\n" + data + b"\n" + last


def packed(piece, times):
    return gzip.compress(piece) * times


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def zip_with_index(index):
    return b"PK\x03\x04" + index + struct.pack("<4s4H2LH", b"PK\x05\x06", 0, 0, 1, 1, len(index), 4, 0)


def zip_that_declares(size):
    """Three members, as one declares at most 4 GB without an extension of the format."""
    first, *entries = zipped({f"tweets-part{n}.js": b"" for n in range(3)}).split(b"PK\x01\x02")
    entries = [entry[:20] + struct.pack("<L", size // 3 + 1) + entry[24:] for entry in entries]
    return b"PK\x01\x02".join([first, *entries])


ONE_RECORD_LOST = {
    "the parts of an event": (
        lambda: around(
            post("i" * (MAX_ID + 1)),
            post("big", text="t" * (MAX_TEXT + 1)),
            post("big", urls=["u"] * (MAX_ITEMS + 1)),
            post("big", mentions=["m" * (MAX_ID + 1)]),
            x.lines([toot("big", content="<" * (MAX_HTML + 1))]),
            b'{"type":"post","x":' + b"[" * 1_000_000 + b"\n",
        ),
        [
            "line 2: `id` is longer than 2,048",
            "line 3: `text` is longer than 250,000",
            "line 4: `urls` has more than 2,000",
            "line 5: `mentions` has an item longer than 2,048",
            "line 6: holds HTML of more than 1,000,000",
            "line 7: nested too deeply",
        ],
    ),
    "a line larger than memory": (
        lambda: packed(post("first"), 1) + packed(b"x" * MAX_LINE, 26) + packed(b"\n" + post("last"), 1),
        ["line 2: longer than 16 MB"],
    ),
    "a server-sent event": (
        lambda: stream((b"data: " + b"x" * (MAX_LINE // 4) + b"\n") * 5),
        ["line 4: longer than 16 MB"],
    ),
    "a table's row, cell and text": (
        lambda: table(row(b"x" * MAX_ROW), row(b"x" * (MAX_CELL + 1)), row(b"x" * (MAX_TEXT + 1))),
        ["line 3: the row is longer than 4 MB", "line 4: a cell is longer", "line 5: `text` is longer"],
    ),
}


@pytest.mark.parametrize(("make", "reasons"), ONE_RECORD_LOST.values(), ids=ONE_RECORD_LOST)
def test_a_record_beyond_a_limit_is_rejected_and_the_rest_is_read(tmp_path, make, reasons):
    code, ids, said = convert(tmp_path, make())
    assert (code, ids) == (0, ["first", "last"]), said
    assert [reason for reason in reasons if reason not in said] == []


THE_REST_LOST = {
    "a bomb of bytes": (
        lambda: packed(post("first"), 1) + packed(b"x" * MAX_LINE, 10 * RATIO_FROM // MAX_LINE),
        "unpacks to over 500 times its size",
    ),
    "a bomb of lines": (
        lambda: packed(post("first"), 1) + packed(b"\n" * LINES_FROM, 1_000),
        "unpacks to over 5 lines for each byte",
    ),
    "an item of an array": (
        lambda: b"[" + post("first") + b"," + post("big", text="x" * 2 * MAX_LINE) + b"]",
        "longer than 16 MB",
    ),
    "a record of an archive": (
        lambda: zipped(
            {
                "account.js": ARCHIVE["data/account.js"],
                "tweets.js": x.archive_file(
                    "tweets",
                    "tweet",
                    [x.v1_tweet(x.Tweet(id, x.BOB, x.START, "x" * size)) for id, size in SIZES.items()],
                ),
            },
            zipfile.ZIP_STORED,
        ),
        "longer than 1 MB",
    ),
}
SIZES = {"first": 1, "big": 3 * MAX_RECORD}


@pytest.mark.parametrize(("make", "reason"), THE_REST_LOST.values(), ids=THE_REST_LOST)
def test_reading_stops_at_a_limit_and_keeps_what_came_before(tmp_path, make, reason):
    code, ids, said = convert(tmp_path, make())
    assert (code, ids) == (0, ["first"]), said
    assert reason in said


REFUSED = {
    "no record near the top": (lambda: b"\n" * PROBE_LINES + post("late"), "in its first 100,000 lines"),
    "columns": (lambda: b"follower,followed" + b",c" * MAX_COLUMNS + b"\na,b\n", "more than 2,000 columns"),
    "files in a zip": (lambda: zip_with_index(b"PK\x01\x02" * (MAX_MEMBERS + 1)), "more than 200,000 files"),
    "a zip's index": (lambda: zip_with_index(bytes(MAX_INDEX + 1)), "index is larger than 64 MB"),
    "a zip's contents": (lambda: zip_that_declares(MAX_UNPACKED), "more than 8 GB"),
    "a zip bomb": (lambda: zipped(ARCHIVE | {"data/tweets.js": bytes(8 << 20)}), "over 200 times"),
}


@pytest.mark.parametrize(("make", "reason"), REFUSED.values(), ids=REFUSED)
def test_a_file_beyond_a_limit_is_refused(tmp_path, make, reason):
    code, ids, said = convert(tmp_path, make())
    assert (code, ids) == (2, []), said
    assert reason in said


def test_long_runs_within_the_limits_take_no_quadratic_time(tmp_path):
    runs = ["<", "<a ", '<a "', "<!--", "&#1", '<a href="http://a.b">', "<br "]
    statuses = [toot(number, content=run * (MAX_TEXT // len(run))) for number, run in enumerate(runs)]
    tags = [str(number) for number in range(200_000)]
    record = {"tags": tags[::2], "facets": [{"features": [{"tag": tag} for tag in tags[1::2]]}]}
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "k", "record": record}
    tagged = {"did": "did:a", "time_us": x.START * 10**6, "kind": "commit", "commit": commit}
    code, ids, said = convert(tmp_path, x.lines([*statuses, tagged]))
    assert (code, len(ids)) == (0, len(runs)), said
    assert "`hashtags` has more than" in said


def test_requests_beyond_a_limit_are_turned_away_within_the_caps():
    tests = Path(__file__).parents[1]
    chosen = [
        "monitoring/test_api.py::test_verdict_bodies[too large]",
        "monitoring/test_api.py::test_verdict_bodies[deep nesting]",
        "monitoring/test_api.py::test_too_many_events_are_refused_whole_even_with_no_stated_length",
        "streams/test_mastodon_webhooks.py::test_faulty_requests_are_turned_away",
        "streams/test_limits.py::test_a_request_is_read_up_to_its_last_allowed_line",
    ]
    done = capped(
        sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", *(tests / each for each in chosen)
    )
    assert f"{len(chosen)} passed" in done.stdout, done.stdout + done.stderr


def test_a_request_is_read_up_to_its_last_allowed_line():
    intake = parse_events(post("first") + b"\n" * (MAX_REQUEST_LINES - 1) + b"{}\n" * 1_000_000)
    (rejected,) = intake.rejected
    assert (len(intake.lines), rejected.line) == (1, MAX_REQUEST_LINES + 1)
