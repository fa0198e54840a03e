"""Every real sample, with the counts that its SOURCE.md gives, or the message that it must get."""

from collections import Counter

import pytest

from streams.events import Follow, Post
from streams.layouts import Hints
from streams.parsing import parse
from streams.reading.converting import native_lines
from streams.reading.recordings import Recordings, UnreadableRecording
from tests.harness.replays import everything, replay

NO_EVENTS, NO_HEADER = "gives no events", "no header.*--columns"
TWEETS = [1872, 1930, 1842, 1833, 1750, 1738, 1820, 1781, 1811, 1848, 1813, 1800, 1745]
DELETES = [5805, 5590, 5475, 5562, 5816, 5632, 5655, 5686, 5736, 5676, 5770, 5717, 5514]


def posts(count, reposts, authors, **more):
    return {"posts": count, "reposts": reposts, "authors": authors, **more}


AS_THEY_ARE = {
    "edges-bitcoin-otc/soc-sign-bitcoinotc.csv.gz": NO_HEADER,
    "edges-collegemsg/CollegeMsg.txt": NO_HEADER,
    "jetstream/expected_v1.jsonl": {"posts": 32, "reposts": 15, "Like": 105, "Follow": 6, "Unfollow": 3},
    "jetstream/golden_v1.jsonl": {"posts": 2, "reposts": 1, "Like": 1, "Follow": 1, "Block": 1},
    "jetstream/v2_frames.jsonl": {"Follow": 8, "Unfollow": 5, "Block": 3, "Unblock": 2, "Erase": 1},
    "mastodon/account_statuses_2024.json": posts(20, 1, 1),
    "mastodon/docs_stream.sse": {"Post": 7 + 2, "Edit": 6, "Delete": 6},  # Two are mentions.
    "mastodon/docs_webhook_report_created.json": NO_EVENTS,
    "mastodon/docs_websocket.jsonl": {"posts": 1, "Delete": 1},
    "mastodon/notifications_2017.json": {"posts": 2, "Like": 1, "rejected": 1},  # The follow names no target.
    "mastodon/public_timeline_2017.json": posts(20, 0, 19),
    "mastodon/public_timeline_2025.json": posts(20, 0, 20),
    **{f"mastodon/server_events/msg.event_txt_00{n}.txt": {"posts": 1} for n in (1, 2, 3, 5, 6)},
    "mastodon/server_events/msg.event_txt_004.txt": {"Delete": 1},
    "mastodon/user_stream.sse": {"Post": 2, "Edit": 1, "Delete": 1},  # The direct ones are left out.
    "x-archive": posts(7, 0, 1, Follow=6),
    "x-archive/data/account.js": "give the archive's folder",
    "x-archive/data/follower.js": {"Follow": 3},
    "x-archive/data/following.js": {"Follow": 3},
    "x-archive/data/tweets.js": posts(7, 0, 1),
    "x-io-csv/IRAhandle_tweets_sample.csv": "rounded.*--columns id=article_url",
    "x-io-csv/ira_tweets_2_rows.csv": posts(2, 1, 2),
    **{f"x-v1-notices/{name}.json": NO_EVENTS for name in ("disconnect-message", "limit", "scrub-geo")},
    "x-v1-notices/friends-list.json": "--followed-by",
    "x-v1-notices/status-deletion.json": {"Delete": 1},
    **{f"x-v1-stream/{29 + n}.json.bz2": {"Post": TWEETS[n], "Delete": DELETES[n]} for n in range(13)},
    "x-v2/2sets.jsonl": posts(200, 145, 185),
    "x-v2/brexit.jsonl": posts(100, 67, 98),
    "x-v2/counts.jsonl": "no events",
    "x-v2/dfw_bro.csv": posts(30, 9, 27),
    "x-v2/dfw_bro.jsonl": posts(30, 9, 27),
    "x-v2/edited_after.jsonl": posts(1, 0, 1),
    "x-v2/edited_before.jsonl": posts(1, 0, 1),
    "x-v2/flat.jsonl": posts(100, 47, 96),
    "x-v2/followers_page.json": "--followers-of",
    "x-v2/following_page.json": "--followed-by",
    "x-v2/kpop.jsonl": posts(100, 78, 87),
    "x-v2/noflat.jsonl": posts(100, 47, 96),
    "x-v2/quoted_edit.jsonl": posts(1, 0, 1),
    "x-v2/streaming_output_with_error.jsonl": posts(7, 0, 7, rejected=1),
    "x-v2/tweets_compliance.jsonl": {"Delete": 2},
    "x-v2/users.jsonl": {"Profile": 96},
    "x-v2/users_compliance.jsonl": {"events": 2},
    "x-v2/withheld.jsonl": posts(215, 83, 107),
}
WAYS_OUT = {
    "edges-bitcoin-otc/soc-sign-bitcoinotc.csv.gz": (Hints("account,target,-,at"), {"pairs": 35_592}),
    "edges-collegemsg/CollegeMsg.txt": (Hints("account,target,at"), {"Follow": 59_835, "pairs": 20_296}),
    "mastodon/notifications_2017.json": (Hints(followers_of="1"), {"Follow": 1}),
    "x-io-csv/IRAhandle_tweets_sample.csv": (Hints("id=article_url"), {"posts": 100, "authors": 1}),
    "x-v1-notices/friends-list.json": (Hints(followed_by="1"), {"pairs": 4}),
    "x-v2/followers_page.json": (Hints(followers_of="783214"), {"pairs": 100}),
    "x-v2/following_page.json": (Hints(followed_by="783214"), {"pairs": 35}),
}
CASES = [
    *(pytest.param(name, Hints(), expected, id=name) for name, expected in AS_THEY_ARE.items()),
    *(pytest.param(name, *case, id=f"{name}, with a hint") for name, case in WAYS_OUT.items()),
]


def read(recordings):
    parsed = list(map(parse, recordings.chunks({})))
    return [event for part in parsed for event in part.events], sum(len(part.rejected) for part in parsed)


def converted(recordings, folder):
    (folder / "native").write_bytes(b"".join(lines for lines, _ in native_lines(recordings)))
    return str(folder / "native")


def test_no_sample_is_left_out(data):
    files = [path for path in (data / "streams").rglob("*") if path.is_file() and path.suffix != ".md"]
    assert {str(path.relative_to(data / "streams")) for path in files} <= set(AS_THEY_ARE)


@pytest.mark.parametrize(("name", "hints", "expected"), CASES)
def test_a_sample_gives_its_counts_or_its_message(data, tmp_path, name, hints, expected):
    paths = [str(data / "streams" / name)]
    if isinstance(expected, str):
        with pytest.raises(UnreadableRecording, match=expected):
            Recordings(paths, print, hints)
        return
    recordings = Recordings(paths, print, hints)
    chunks = list(recordings.chunks({}))
    recordings.chunks = lambda *_, **__: chunks  # Unpacking bzip2 a second time would take seconds.
    events, rejected = read(recordings)
    distinct = {event.id: event for event in events if type(event) is Post}.values()
    found = Counter(type(event).__name__ for event in events)
    found.update(
        events=len(events),
        rejected=rejected,
        posts=len(distinct),
        reposts=sum(post.repost_of is not None for post in distinct),
        authors=len({post.account for post in distinct}),
        pairs=len({(event.account, event.target) for event in events if type(event) is Follow}),
    )
    expected = {"rejected": 0} | expected
    assert {count: found[count] for count in expected} == expected
    assert read(Recordings([converted(recordings, tmp_path)], print)) == (events, 0)


@pytest.mark.parametrize(
    "names",
    [
        pytest.param(["x-v2/dfw_bro.jsonl"], id="ten years on one line"),
        pytest.param(
            ["x-v2/2sets.jsonl", "x-v2/dfw_bro.csv", "x-archive", "jetstream", "mastodon"], id="a mix"
        ),
    ],
)
def test_a_converted_sample_replays_alike(data, tmp_path, names):
    paths = [str(data / "streams" / name) for name in names]
    direct = replay(paths, tmp_path / "direct")
    again = replay([converted(Recordings(paths[::-1], print), tmp_path)], tmp_path / "converted")
    assert again == direct | {"skipped": 0, "rejected": 0}
    assert everything(tmp_path / "converted") == everything(tmp_path / "direct") | {"rejected": []}
