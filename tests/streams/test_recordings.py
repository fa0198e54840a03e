import bz2
import gzip
import json
import lzma
import os
import sys
import threading
import zlib

import pytest
from xopen import xopen

from streams.events import Follow, encode
from streams.keeping.state import StateFolder
from streams.parsing import parse
from streams.reading.lines import MAX_LINE
from streams.reading.recordings import Recordings, UnreadableRecording

COMPRESSIONS = ["gz", "bz2", "xz", "zst"]


def follows(start, stop):
    return encode([Follow(float(number), f"a{number}", "b") for number in range(start, stop)])


def recordings(*paths, on_skip=lambda *_: None):
    return Recordings(list(map(str, paths)), on_skip)


def read(*paths, positions=None, read_size=4 << 20):
    """The line and time of each event, and the line and reason of each rejection."""
    events, rejected = [], []
    for chunk in recordings(*paths).chunks(positions or {}, read_size):
        parsed = parse(chunk)
        events += [(line, event.at) for line, event in zip(parsed.lines, parsed.events, strict=True)]
        rejected += [(item.line, item.reason) for item in parsed.rejected]
    return events, rejected


def compressed(folder, content, compression):
    with xopen(folder / f"packed.{compression}", "wb", threads=0) as file:
        file.write(content)
    return (folder / f"packed.{compression}").read_bytes()


@pytest.fixture(params=["a file", "a named pipe", "standard input"])
def offer(request, tmp_path, monkeypatch):
    """Make bytes readable under a path that is the same at each call."""
    path = tmp_path / "recording"

    def offer(content):
        path.unlink(missing_ok=True)
        if request.param == "a file":
            path.write_bytes(content)
            return path
        os.mkfifo(path)
        threading.Thread(target=path.write_bytes, args=[content], daemon=True).start()
        if request.param == "a named pipe":
            return path
        monkeypatch.setattr(sys, "stdin", path.open("rb"))
        request.addfinalizer(sys.stdin.close)
        return "-"

    return offer


@pytest.mark.parametrize("read_size", [1, 100, 4 << 20])
def test_an_untidy_recording_reads_the_same_at_any_size(offer, read_size):
    content = (
        b"\xef\xbb\xbfjunk\n{\n\n" + follows(0, 2).replace(b"\n", b"\r\n") + b" \r\n" + follows(2, 4)[:-9]
    )
    events, rejected = read(offer(content), read_size=read_size)
    assert events == [(4, 0), (5, 1), (7, 2)]
    assert [line for line, _ in rejected] == [1, 2, 8]


@pytest.mark.parametrize("read_size", [1, 1000, 300_000])
def test_chunks_stay_near_the_read_size(tmp_path, read_size):
    (tmp_path / "a").write_bytes(follows(0, 9000))
    (tmp_path / "b").write_bytes(follows(9000, 18_000))
    source = recordings(tmp_path)
    chunks = list(source.chunks({}, read_size))
    assert b"".join(line + b"\n" for chunk in chunks for line in chunk.lines) == follows(0, 18_000)
    assert all(sum(map(len, chunk.lines[:-1])) < read_size for chunk in chunks)
    assert chunks[-1].progress == source.total_bytes


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_compression_is_told_by_content(offer, tmp_path, compression):
    assert read(offer(compressed(tmp_path, follows(0, 2), compression))) == ([(1, 0), (2, 1)], [])


def test_a_file_that_was_unpacked_but_not_renamed(tmp_path):
    (tmp_path / "a.gz").write_bytes(follows(0, 1))
    assert read(tmp_path / "a.gz") == ([(1, 0)], [])


@pytest.mark.parametrize(
    ("compress", "decompressor"),
    [
        pytest.param(gzip.compress, lambda: zlib.decompressobj(31), id="gz"),
        pytest.param(lambda content: bz2.compress(content, 1), bz2.BZ2Decompressor, id="bz2"),
        pytest.param(lambda content: lzma.compress(content, preset=0), lzma.LZMADecompressor, id="xz"),
    ],
)
def test_a_cut_archive_gives_all_that_is_readable(tmp_path, compress, decompressor):
    cut = compress(follows(0, 5000))[:-200]
    (tmp_path / "a").write_bytes(cut)
    whole_lines = decompressor().decompress(cut).count(b"\n")
    events, rejected = read(tmp_path / "a")
    assert len(events) >= whole_lines > 0
    assert rejected == [(len(events) + 1, "the compressed data is cut off here")]


def test_a_cut_zstd_archive_keeps_its_whole_frames(tmp_path):
    frame = compressed(tmp_path, follows(0, 3), "zst")
    (tmp_path / "a").write_bytes(frame + frame[:-9])
    assert read(tmp_path / "a") == ([(1, 0), (2, 1), (3, 2)], [(4, "the compressed data is cut off here")])


def test_an_overlong_line_is_rejected_and_the_run_goes_on(tmp_path):
    (tmp_path / "a").write_bytes(b"x" * (MAX_LINE + 1) + b"\n" + follows(0, 1))
    assert read(tmp_path / "a") == ([(2, 0)], [(1, "longer than 16 MB")])


TICKS = [{"type": "tick", "at": 0}, {"type": "tick", "at": 1}]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("\n".join(json.dumps(tick, indent=2) for tick in TICKS), id="pretty-printed objects"),
        pytest.param(json.dumps(TICKS, indent=2), id="a pretty-printed array"),
        pytest.param(json.dumps(TICKS), id="an array on one line"),
        pytest.param("".join(map(json.dumps, TICKS)), id="objects with nothing between them"),
    ],
)
def test_json_documents(offer, text):
    assert read(offer(text.encode())) == ([(1, 0), (2, 1)], [])


PADDED = [{"type": "tick", "at": at, "note": 'é]},{"' * 100} for at in range(600)]
BROKEN = json.dumps(PADDED[:3], indent=2).replace('"at": 1', '"at" 1')


@pytest.mark.parametrize(
    ("text", "times", "faults"),
    [
        pytest.param(json.dumps(PADDED, ensure_ascii=False), range(600), [], id="an array of many blocks"),
        pytest.param(f"{json.dumps(TICKS)}\n" * 2, [0, 1, 0, 1], [], id="an array on each line"),
        pytest.param(json.dumps(TICKS)[:-5], [0], [2], id="an array that is cut off"),
        pytest.param(BROKEN, [0, 2], [2], id="a broken item costs only itself"),
        pytest.param(
            "\ufeff" + json.dumps(TICKS, indent=1).replace("\n", "\r\n"), [0, 1], [], id="from Windows"
        ),
        pytest.param("\r".join(map(json.dumps, TICKS)), [0, 1], [], id="lines that end in CR alone"),
    ],
)
def test_json_as_it_comes(offer, text, times, faults):
    events, rejected = read(offer(text.encode()))
    assert [at for _, at in events] == list(times)
    assert [line for line, _ in rejected] == faults


def test_a_folder_is_read_in_natural_order(tmp_path):
    (tmp_path / "day 3").mkdir()
    for at, name in enumerate(["day 2.json", "day 3/a.json", "day 10.json", ".hidden"]):
        (tmp_path / name).write_bytes(follows(at, at + 1))
    (tmp_path / "day 3" / "loop").symlink_to(tmp_path)
    for name in ("README", "SOURCE.md", "notes.json"):
        (tmp_path / name).write_text("{Notes}")
    StateFolder.made(tmp_path / "run").database.write_text("The state of an earlier replay of this folder")
    skipped = []
    recordings(tmp_path, on_skip=lambda path, reason: skipped.append(path))
    assert skipped == [str(tmp_path / "notes.json")]
    assert read(tmp_path) == ([(1, 0), (1, 1), (1, 2)], [])


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        pytest.param(b"", "it is empty", id="empty"),
        pytest.param(b"\n{Notes}\n", "line 2: not valid JSON", id="other text"),
        pytest.param(b'{"limit": {"track": 1}}', "gives no events", id="notices alone"),
        pytest.param(b'{"name": "x"}', "no format that lurewatch reads", id="other JSON"),
        pytest.param(follows(0, 1).decode().encode("utf-16"), "UTF-16", id="UTF-16"),
        pytest.param(b"\x1f\x8b" + b"x" * 20, "damaged", id="a damaged archive"),
    ],
)
def test_nothing_readable_is_an_error_up_front(offer, tmp_path, content, reason):
    (tmp_path / "good").write_bytes(follows(0, 1))
    with pytest.raises(UnreadableRecording, match=reason):
        recordings(tmp_path / "good", offer(content))


def test_missing_files_and_useless_folders(tmp_path):
    with pytest.raises(UnreadableRecording, match="absent: no such file"):
        recordings(tmp_path / "absent")
    with pytest.raises(UnreadableRecording, match="holds no files"):
        recordings(tmp_path)
    (tmp_path / "notes.json").write_text("{Notes}")
    with pytest.raises(UnreadableRecording, match=r"no file in it is a recording .*notes\.json"):
        recordings(tmp_path, on_skip=lambda path, reason: pytest.fail("The error says it."))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        pytest.param(follows(0, 3), [], id="nothing new"),
        pytest.param(follows(0, 5), [(4, 3), (5, 4)], id="it grew"),
        pytest.param(follows(5, 9), [(1, 5), (2, 6), (3, 7), (4, 8)], id="it was replaced"),
        pytest.param(follows(0, 1), [(1, 0)], id="it shrank"),
        pytest.param(follows(1, 3) + follows(0, 1), [(1, 1), (2, 2), (3, 0)], id="it was reordered"),
    ],
)
def test_resuming_after_line_three(offer, content, expected):
    chunks = list(recordings(offer(follows(0, 4))).chunks({}, 100))
    positions = {chunks[1].source_id: chunks[1].position(3)}
    assert read(offer(content), positions=positions) == (expected, [])


def test_a_pipe_yields_what_has_arrived():
    reading, writing = os.pipe()
    os.write(writing, follows(0, 2) + b'{"type":')
    chunks = recordings(f"/dev/fd/{reading}").chunks({})
    assert len(next(chunks).lines) == 2
    os.write(writing, b'"tick","at":5}\n')
    assert parse(next(chunks)).lines == [3]
    os.close(writing)
    assert list(chunks) == []
    os.close(reading)
