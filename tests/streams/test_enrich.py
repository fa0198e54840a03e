import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from graphstore.batch import EVENT, FACTS, NO_KEY, SIGNALS, UNDATED, Kind, PostBody, PostFlag, key_of
from streams.chunks import Chunk, Position
from streams.enrich import enrich, to_batch
from streams.events import Delete, Edit, Follow, Label, Like, Post, Profile, Status, Tick, Unfollow, encode

POST = Post(1.0, "a", "p", "Free coins https://example.com #tag", "en-GB")


def test_event_rows():
    batch = to_batch(
        [
            replace(POST, reply_to="q", quote_of="r", target="b", mentions=["c"]),
            Delete(None, "p", "stranger"),
            Like(2.0, "b", "a", "p", "like"),
            Label(3.0, "a", "human"),
            Tick(4.0),
        ]
    )
    a, b, p = map(key_of, "abp")
    assert batch.events[["kind", "at", "account", "target", "record", "post", "line", "detail"]].tolist() == [
        (Kind.POST, 1.0, a, b, p, key_of("r"), 1, 0),
        (Kind.DELETE, UNDATED, NO_KEY, NO_KEY, p, NO_KEY, 2, -1),
        (Kind.LIKE, 2.0, b, a, key_of("like"), p, 3, -1),
        (Kind.LABEL, 3.0, a, NO_KEY, NO_KEY, NO_KEY, 4, 0),
        (Kind.TICK, 4.0, NO_KEY, NO_KEY, NO_KEY, NO_KEY, 5, -1),
    ]
    assert batch.names == {key_of(name): name for name in "abc"}
    assert batch.mentions[0].tolist() == [key_of("c")]
    assert batch.posts[["flags", "language"]].tolist() == [
        (PostFlag.REPLY | PostFlag.QUOTE, key_of("en") % 2**32)
    ]


def test_what_an_event_says_outranks_its_text():
    batch = to_batch([POST, replace(POST, urls=[], hashtags=["a", "b"], mentions=["c"], media=3)])
    columns = [SIGNALS.index(name) for name in ("urls", "hashtags", "mentions", "media")]
    np.testing.assert_equal(batch.posts["signals"][:, columns], [[1, 1, 0, np.nan], [0, 2, 1, 3]])


def test_a_repost_keeps_no_text_or_links():
    post = replace(POST, urls=["https://example.com"])
    bodies = to_batch([post, replace(post, repost_of="q")]).bodies
    assert [msgspec.msgpack.decode(bodies[row].tobytes(), type=PostBody) for row in (0, 1)] == [
        PostBody("p", post.text, post.urls),
        PostBody("p", None, []),
    ]


def test_facts_and_texts():
    batch = to_batch(
        [Status(1.0, "a", "suspended"), Profile(1.0, "a", "ann", bio="", followers=0, verified=True)]
    )
    known = [{FACTS[column]: row[column] for column in np.flatnonzero(~np.isnan(row))} for row in batch.facts]
    assert known == [{"status": 2}, {"followers": 0, "verified": 1}]
    assert batch.texts == [(None, None, None, None), ("ann", None, "", None)]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        pytest.param(POST, replace(POST, at=2.0, text="other"), True, id="a post by its id"),
        pytest.param(Delete(None, "p"), Delete(2.0, "p", "a"), True, id="a delete by its id"),
        pytest.param(POST, Delete(1.0, "p"), False, id="a post and its delete"),
        pytest.param(Edit(1.0, "a", "p", "x"), Edit(1.0, "a", "p", "y"), False, id="edits by their text"),
        pytest.param(Follow(1.0, "a", "b"), Follow(1.0, "a", "b"), True, id="a repeated follow"),
        pytest.param(Follow(1.0, "a", "b"), Follow(2.0, "a", "b"), False, id="a later follow"),
        pytest.param(Follow(1.0, "a", "b"), Follow(1.0, "b", "a"), False, id="a follow back"),
        pytest.param(Follow(1.0, "a", "b"), Unfollow(1.0, "a", "b"), False, id="an unfollow"),
        pytest.param(Profile(1.0, "a", bio=""), Profile(1.0, "a"), False, id="empty and unknown"),
        pytest.param(Label(1.0, "a", "bot"), Label(1.0, "a", "human"), False, id="two verdicts"),
    ],
)
def test_fingerprints(first, second, same):
    fingerprints = (
        to_batch([first]).events["fingerprint"][0],
        to_batch([POST, second]).events["fingerprint"][1],
    )
    assert (fingerprints[0] == fingerprints[1]) == same


def test_unused_lines_keep_their_place():
    lines = [b"junk", encode([POST]).strip(), b"", b'{"limit":{"track":1}}', encode([Tick(2.0)]).strip()]
    enriched = enrich(Chunk("source", "source", lines, start=Position(10, 0)))
    assert enriched.batch.events.dtype == EVENT
    assert enriched.batch.events[["line", "kind", "at", "detail"]].tolist() == [
        (11, Kind.REJECTED, UNDATED, -1),
        (12, Kind.POST, 1.0, 0),
        (14, Kind.SKIPPED, UNDATED, -1),
        (15, Kind.TICK, 2.0, -1),
    ]
    assert [(rejected.source, rejected.line) for rejected in enriched.rejected] == [("source", 11)]


def test_an_empty_batch():
    batch = to_batch([])
    assert len(batch) == len(batch.posts) == len(batch.bodies) == len(batch.words) == 0
    assert batch.facts.shape == (0, len(FACTS))
