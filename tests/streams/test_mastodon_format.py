import json
from collections import Counter
from io import BufferedReader, BytesIO

import pytest

from streams.events import Delete, Edit, Follow, Like, Post, Profile, Status
from streams.formats import read_any
from streams.formats.mastodon import MASTODON
from streams.formats.mastodon_files import MASTODON_FILES
from streams.formats.mastodon_html import text_and_links
from streams.layouts import Hints, Opened
from streams.parsing import parse
from streams.reading.recordings import Recordings, UnreadableRecording
from streams.values import Malformed
from tests.harness.events import START
from tests.harness.networks import frame, iso, notification, person, toot, webhook

ADMIN_VIEW = {"email": "ann@example.com", "ip": "192.0.2.1", "account": person()}


def read(message):
    found, events = read_any(json.dumps(message).encode())
    assert found is MASTODON
    return list(events)


def test_a_status_gives_its_author_and_itself():
    content = (
        '<p><a href="https://m.example/@bo" class="u-url mention">@<span>bo</span></a> 1 &lt; 2</p>'
        '<p><a href="https://m.example/t/Cats">#Cats</a><br><a href="https://x.example/?a=1&amp;b">x</a></p>'
    )
    profile, post = read(
        toot(
            1,
            account=person(bot=True, note="<p>Hi</p>", avatar="/missing.png", following_count=-1),
            content=content,
            spoiler_text="Maths",
            in_reply_to_id=3,
            in_reply_to_account_id="9",
            mentions=[{"id": "9"}],
            tags=[{"name": "cats"}],
            media_attachments=[{"id": "5"}],
        )
    )
    assert (profile.automated, profile.bio, profile.default_avatar) == (True, "Hi", True)
    assert (profile.followers, profile.following) == (3, None)
    text, urls = "Maths\n\n@bo 1 < 2\n\n#Cats\nx", ["https://x.example/?a=1&b"]
    assert post == Post(START, "7", "1", text, None, urls, ["cats"], ["9"], 1, reply_to="3", target="9")


def test_boosts_and_quotes_name_the_original():
    original = toot(1, account=person("9"))
    _, boost = read(toot(2, content="", reblog=original))
    _, quote = read(toot(3, quote={"quoted_status": original}))
    _, noticed = read(notification(4, "reblog", status=original))
    assert (boost.repost_of, boost.target, boost.text) == ("1", "9", "Hello")
    assert (quote.quote_of, quote.target) == (noticed.repost_of, noticed.target) == ("1", "9")


def test_an_edit_and_a_bare_delete_name_the_same_post():
    _, edit = read(frame("status.update", toot(108914398911648589, edited_at=iso(60))))
    assert (type(edit), edit.at, edit.id) == (Edit, START + 60, "108914398911648589")
    assert read(frame("delete", "108914398911648589")) == [Delete(None, edit.id)]


@pytest.mark.parametrize(
    ("message", "kinds"),
    [
        pytest.param(toot(1, visibility="unlisted"), [Profile, Post], id="unlisted"),
        pytest.param(toot(1, visibility="PUBLIC"), [Profile, Post], id="as a client's enum"),
        pytest.param(toot(1, account=person(followers_count="3")), [Profile, Post], id="a count as text"),
        pytest.param(toot(1, visibility="private"), [], id="followers only"),
        pytest.param(frame("update", toot(1, visibility="direct")), [], id="direct"),
        pytest.param(toot(1, visibility=None), [], id="no visibility"),
        pytest.param(toot(2, reblog=toot(1, visibility="private")), [], id="boost of a private post"),
        pytest.param(
            notification(1, "mention", status=toot(1, visibility="direct")), [], id="private mention"
        ),
        pytest.param(webhook("status.updated", toot(1, visibility="direct")), [], id="private webhook"),
        pytest.param(frame("conversation", {"last_status": toot(1)}), [], id="conversation"),
        pytest.param(notification(1, "mention", status=toot(1)), [Profile, Post], id="mention"),
        pytest.param(notification(1, "favourite", status=toot(1)), [Profile, Like], id="favourite"),
        pytest.param(notification(1, "admin.report"), [], id="report"),
        pytest.param(webhook("status.updated", toot(1)), [Profile, Edit], id="edit by webhook"),
        pytest.param(webhook("account.created", ADMIN_VIEW), [Profile], id="sign-up"),
        pytest.param(
            webhook("account.updated", ADMIN_VIEW | {"suspended": True}), [Profile, Status], id="suspension"
        ),
        pytest.param(frame("announcement.delete", "1"), [], id="not a post's delete"),
    ],
)
def test_what_is_taken_in(message, kinds):
    events = read(message)
    assert [type(event) for event in events] == kinds
    assert "example.com" not in repr(events)
    assert "192.0.2" not in repr(events)


@pytest.mark.parametrize(
    "message",
    [
        toot(1, created_at="secret"),
        toot(1, tags="secret"),
        frame("update", "secret"),
        frame("delete", ""),
        toot(1) | {"id": 9.1e17},
    ],
)
def test_a_reason_never_quotes_the_message(message):
    with pytest.raises(Malformed) as raised:
        read(message)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("html", "text", "links"),
    [
        pytest.param('<a href="javascript:x">a</a><a href>b</a><b>c', "abc", [], id="only web links"),
        pytest.param("<A title='a>b' HREF=http://x.io>a</A>", "a", ["http://x.io"], id="any spelling"),
        pytest.param('<a href="http://x.io?a&copy=1">a</a>', "a", ["http://x.io?a&copy=1"], id="a bare &"),
        pytest.param("1 < 2 <3 &lt;b&gt;", "1 < 2 <3 <b>", [], id="signs that open no tag"),
        pytest.param("<ul><li>a</li><li>b</li></ul>c<br/>d", "a\nb\n\nc\nd", [], id="lists and breaks"),
    ],
)
def test_html(html, text, links):
    assert text_and_links(html) == (text, links)


def test_a_follow_of_nobody_known_says_how_to_name_its_target():
    with pytest.raises(Malformed, match="--followers-of"):
        read(notification(1, "follow"))


def read_file(content, **hints):
    opened = Opened(
        "file", None, content[: 1 << 16], lambda: BufferedReader(BytesIO(content)), Hints(**hints)
    )
    return list(MASTODON_FILES.open(opened)())


UPDATE = b"event: update\ndata: " + json.dumps(toot(1)).encode() + b"\n"
DELETE = b"event: delete\ndata: 1\n"


@pytest.mark.parametrize(
    ("content", "lines", "rejected"),
    [
        pytest.param(b":)\n" + UPDATE + b"\n:thump\n" + DELETE + b"\n", [2, 2, 6], [], id="heartbeats"),
        pytest.param((UPDATE + b"\n" + DELETE).replace(b"\n", b"\r\n"), [1, 1, 4], [], id="CRLF"),
        pytest.param((UPDATE + b"\n" + DELETE).replace(b"\n", b"\r"), [1, 1, 4], [], id="CR"),
        pytest.param((UPDATE + b"\n" + DELETE).replace(b"\n", b" \n"), [1, 1, 4], [], id="trailing spaces"),
        pytest.param(UPDATE + DELETE, [1, 1, 3], [], id="blank lines taken out"),
        pytest.param(DELETE + b"\n" + UPDATE[:60], [1], [4], id="cut off"),
        pytest.param(b"data: 7\n\n" + DELETE, [3], [1], id="begun in the middle of an event"),
    ],
)
def test_server_sent_events(content, lines, rejected):
    (parsed,) = read_file(content)
    assert (parsed.lines, [each.line for each in parsed.rejected]) == (lines, rejected)


def test_a_hint_names_whom_the_notifications_are_for():
    (parsed,) = read_file(json.dumps([notification(1, "follow")]).encode(), followers_of="42")
    assert [(type(event), getattr(event, "target", None)) for event in parsed.events] == [
        (Profile, None),
        (Follow, "42"),
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("public_timeline_2025.json", {"Post": 20, "Profile": 20}),
        ("public_timeline_2017.json", {"Post": 20, "Profile": 20}),
        ("account_statuses_2024.json", {"Post": 20, "Profile": 20}),
        ("docs_websocket.jsonl", {"Post": 1, "Profile": 1, "Delete": 1}),
        ("server_events/*", {"Post": 5, "Profile": 5, "Delete": 1}),
    ],
)
def test_real_recordings(data, name, expected):
    paths = [str(path) for path in (data / "streams/mastodon").glob(name)]
    parsed = [parse(chunk) for chunk in Recordings(paths, print).chunks({})]
    assert parsed
    assert not any(each.rejected for each in parsed)
    assert Counter(type(event).__name__ for each in parsed for event in each.events) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("notifications_2017.json", {"Follow": 1, "Post": 2, "Like": 1, "Profile": 4}),
        ("docs_stream.sse", {"Post": 7 + 2, "Edit": 6, "Delete": 6, "Profile": 15}),
        ("user_stream.sse", {"Post": 2, "Edit": 1, "Delete": 1, "Profile": 3}),
    ],
)
def test_real_streams_and_notifications(data, name, expected):
    (parsed,) = read_file((data / "streams/mastodon" / name).read_bytes(), followers_of="1")
    assert not parsed.rejected
    assert Counter(type(event).__name__ for event in parsed.events) == expected


def test_a_real_report_is_refused_for_giving_no_events(data):
    with pytest.raises(UnreadableRecording, match="no events"):
        Recordings([str(data / "streams/mastodon/docs_webhook_report_created.json")], print)
