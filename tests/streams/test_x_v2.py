"""X API v2 and twarc2, and that every form of a post gives the same features."""

from collections import Counter

import numpy as np
import pytest

from graphstore.errors import LurewatchError
from graphstore.store import GraphStore
from models.features.names import FEATURES
from models.features.table import FeatureTable
from streams.enrich import to_batch
from streams.events import Delete, Edit, Erase, Follow, Post, Profile, Status, encode
from streams.formats import read_any
from streams.layouts import Hints
from streams.values import Malformed
from tests.harness import x_forms as x
from tests.harness.x_forms import ANN, BOB, CAT, START, TWEETS, lines
from tests.harness.x_reading import events_in, parsed

DAY = 86_400


def events_of(*records):
    return [event for line in lines(records).splitlines() for event in read_any(line)[1]]


def saved(tmp_path, content, name="recording"):
    (tmp_path / name).write_bytes(content)
    return tmp_path / name


def features(events):
    store = GraphStore()
    store.apply(to_batch(events))
    accounts = sorted({event.account for event in events if isinstance(event, Post)})
    values = FeatureTable(store).current(store.accounts.find(accounts))
    return {
        (account, name): value
        for account, row in zip(accounts, values.tolist(), strict=True)
        for name, value in zip(FEATURES, row, strict=True)
        if not np.isnan(value)
    }


def posts(events):
    return sorted((event for event in events if isinstance(event, Post)), key=lambda post: post.id)


FORMS = {
    "a page": lines([x.v2_page(TWEETS)]),
    "flattened": lines(map(x.v2_flat, TWEETS)),
    "a stream": lines(map(x.v2_streamed, TWEETS)),
    "twarc-csv": x.twarc_csv(TWEETS),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_posts_and_features_of_v1(tmp_path, form):
    v1, events = events_of(*map(x.v1_tweet, TWEETS)), events_in(saved(tmp_path, FORMS[form]))
    assert posts(events) == posts(v1)
    assert features(events) == features(v1)
    assert features(v1)[ANN.id, "media_ratio"] == 1


@pytest.mark.parametrize("form", ["flat.jsonl noflat.jsonl", "dfw_bro.csv dfw_bro.jsonl"])
def test_real_files_of_the_same_posts_give_the_same_features(data, form):
    first, second = (events_in(data / "streams/x-v2" / name) for name in form.split())
    assert features(first) == features(second) != {}


@pytest.mark.parametrize(
    ("name", "counts"),
    {
        "brexit": (100, 67, 10, 11, 98),
        "kpop": (100, 78, 0, 0, 87),
        "2sets": (200, 145, 10, 11, 185),
        "noflat": (100, 47, 31, 8, 96),
        "flat": (100, 47, 31, 8, 96),
        "withheld": (215, 83, 62, 8, 107),
        "streaming_output_with_error": (7, 0, 3, 1, 7),
        "edited_before": (1, 0, 0, 0, 1),
        "edited_after": (1, 0, 0, 0, 1),
        "quoted_edit": (1, 0, 1, 1, 1),
        "dfw_bro": (30, 9, 6, 2, 27),
    }.items(),
)
def test_real_posts_reposts_replies_quotes_and_authors(data, name, counts):
    found = posts(events_in(data / f"streams/x-v2/{name}.jsonl"))
    kinds = [sum(bool(getattr(p, field)) for p in found) for field in ("repost_of", "reply_to", "quote_of")]
    assert (len(found), *kinds, len({post.account for post in found})) == counts


@pytest.mark.parametrize(
    ("name", "hints", "counts"),
    [
        ("x-v2/users.jsonl", Hints(), {Profile: 96}),
        ("x-v2/tweets_compliance.jsonl", Hints(), {Delete: 2}),
        ("x-v2/users_compliance.jsonl", Hints(), {Status: 2}),
        ("x-v2/followers_page.json", Hints(followers_of="783214"), {Follow: 100}),
        ("x-v2/following_page.json", Hints(followed_by="783214"), {Follow: 35}),
        ("x-v1-notices/friends-list.json", Hints(followed_by="1"), {Follow: 4}),
        ("x-v1-notices/status-deletion.json", Hints(), {Delete: 1}),
    ],
)
def test_real_files_without_posts(data, name, hints, counts):
    found = parsed(data / "streams" / name, hints)
    assert (Counter(map(type, found.events)), found.rejected) == (counts, [])


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("x-v2/counts.jsonl", "no events"),
        ("x-v2/followers_page.json", "--followers-of"),
        ("x-v1-notices/friends-list.json", "--followed-by"),
        ("x-v1-notices/limit.json", "no events"),
        ("x-v1-notices/scrub-geo.json", "no events"),
        ("x-v1-notices/disconnect-message.json", "no events"),
    ],
)
def test_real_files_that_are_refused(data, name, reason):
    with pytest.raises(LurewatchError, match=reason):
        events_in(data / "streams" / name)


def test_counts_fetched_years_later_give_the_rates_of_then_and_leave_the_clock_alone():
    events = events_of(x.v2_page(TWEETS[:1], retrieved=START + 1600 * DAY))
    found = features(events)
    assert {event.at for event in events} == {START}
    assert (found[ANN.id, "age_days"], found[ANN.id, "lifetime_post_rate"]) == (400, 1)
    assert [read_any(line)[1][0] for line in encode(events).splitlines()] == events


@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
def test_the_versions_of_a_post_count_once_with_the_newest_text(order):
    versions = [x.Tweet("101", ANN, START, "Tpyo here"), x.Tweet("102", ANN, START + 9, "Typo")]
    history = {"edit_history_tweet_ids": ["101", "102"]}
    events = events_of(*[x.v2_flat(version) | history for version in versions[::order]])
    assert [(event.id, event.text) for event in events if isinstance(event, Edit)] == [("101", "Typo")]
    assert [features(events)[ANN.id, name] for name in ("posts_seen", "post_length_mean")] == [1, 4]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        pytest.param(
            {"data": [x.v2_tweet(TWEETS[3])]},
            {"target": CAT.id, "mentions": [], "text": TWEETS[3].text.removeprefix("RT @Cat: ")},
            id="a repost whose original is not included",
        ),
        pytest.param(
            {"data": {"id": "1212092628029698048", "author_id": "1", "text": "#hi"}},
            {"at": 1577820376.771, "hashtags": None, "media": None},
            id="with few fields, the time comes from the id and the rest is unknown",
        ),
        pytest.param(
            x.v2_flat(TWEETS[6]) | {"note_tweet": {"text": "Long", "entities": {"hashtags": [{"tag": "a"}]}}},
            {"text": "Long", "hashtags": ["a"]},
            id="a long post",
        ),
        pytest.param({"data": [x.v2_tweet(TWEETS[6]) | {"text": None}]}, {"text": None}, id="no text"),
        pytest.param(
            x.v2_page([])
            | {"data": x.v2_tweet(TWEETS[6]) | {"entities": {"mentions": [{"username": "CAT"}]}}},
            {"mentions": [CAT.id]},
            id="a mention by handle alone",
        ),
    ],
)
def test_a_post(record, expected):
    (post,) = posts(events_of(record))
    assert {field: getattr(post, field) for field in expected} == expected


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        pytest.param({"id": "5", "text": "a"}, "expansions=author_id", id="no author"),
        pytest.param({"id": "5", "text": "a", "author_id": "1"}, "tweet.fields=created_at", id="no time"),
        pytest.param(x.v2_tweet(TWEETS[0]) | {"id": 1.5e18}, "rounded", id="a rounded id"),
        pytest.param(x.v2_tweet(TWEETS[0]) | {"text": []}, "text", id="a field of the wrong type"),
    ],
)
def test_a_faulty_page_is_rejected_with_the_cause(item, reason):
    with pytest.raises(Malformed, match=reason):
        events_of({"data": [item]} | x.twarc())


def result(id, created, reason):
    return {"id": id, "action": "delete", "created_at": created, "reason": reason}


def notice(kind, **subject):
    return {"data": {kind: {"event_at": x.iso(START), **subject}}}


MODERN = "1212092628029698048"


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        pytest.param(
            result(MODERN, "2019-12-31T19:26:16.771Z", "deleted"), [Delete(None, MODERN)], id="a post"
        ),
        pytest.param(result("77", x.iso(START), "deleted"), [Erase(START, "77")], id="a deleted account"),
        pytest.param(
            result("77", x.iso(START), "suspended"), [Status(START, "77", "suspended")], id="a suspended one"
        ),
        pytest.param(
            result(MODERN, "2019-12-31T19:26:16Z", "deleted"),
            [Delete(None, MODERN), Status(1577820376, MODERN, "deactivated")],
            id="either, so hidden and not erased",
        ),
        pytest.param(result("77", x.iso(START), "scrub_geo"), [], id="only its place was removed"),
        pytest.param(notice("delete", tweet={"id": "5"}), [Delete(START, "5")], id="streamed delete"),
        pytest.param(
            notice("user_delete", user={"id": "7"}), [Status(START, "7", "deactivated")], id="may be undone"
        ),
        pytest.param(notice("user_unsuspend", user={"id": "7"}), [Status(START, "7", "active")], id="back"),
        pytest.param(notice("withheld", tweet={"id": "5"}), [], id="withheld in some countries"),
        pytest.param({"meta": {"result_count": 0}}, [], id="an empty page"),
        pytest.param({"errors": [{"title": "Not Found Error"}]}, [], id="errors alone"),
    ],
)
def test_notices(record, expected):
    assert events_of(record) == expected


PAGE = {"data": [x.v2_user(BOB)], "meta": {"result_count": 1}}
COUNTS = {"data": [{"start": x.iso(START), "tweet_count": 3}], "meta": {"total_tweet_count": 3}}


@pytest.mark.parametrize(
    ("record", "hints", "follow"),
    [
        pytest.param(PAGE | x.twarc("users/9/followers"), Hints(), (BOB.id, "9"), id="followers by URL"),
        pytest.param(PAGE | x.twarc("users/9/following"), Hints(), ("9", BOB.id), id="following by URL"),
        pytest.param(x.v2_user(BOB) | x.twarc("users/9/followers"), Hints(), (BOB.id, "9"), id="flattened"),
        pytest.param(
            PAGE | x.twarc("users/9/followers"), Hints(followed_by="8"), (BOB.id, "9"), id="the URL wins"
        ),
        pytest.param(PAGE, Hints(followers_of="8"), (BOB.id, "8"), id="followers as told"),
        pytest.param(PAGE, Hints(followed_by="8"), ("8", BOB.id), id="following as told"),
        pytest.param({"ids": [4], "next_cursor": 0}, Hints(followers_of="8"), ("4", "8"), id="v1.1 ids"),
    ],
)
def test_a_list_gives_follows_without_a_time(tmp_path, record, hints, follow):
    events = events_in(saved(tmp_path, lines([record])), hints)
    assert [event for event in events if isinstance(event, Follow)] == [Follow(None, *follow)]


@pytest.mark.parametrize(
    ("record", "way_out"),
    [
        pytest.param(PAGE, "--followers-of ID", id="a page that names no owner"),
        pytest.param({"friends": [1, 2]}, "--followed-by ID", id="a list of friends"),
        pytest.param(COUNTS, "no events.*twarc2 search", id="counts"),
    ],
)
def test_a_file_of_no_use_is_refused_with_the_way_out(tmp_path, record, way_out):
    with pytest.raises(LurewatchError, match=way_out):
        events_in(saved(tmp_path, lines([record])))


@pytest.mark.parametrize("first", [{"friends": [1, 2]}, COUNTS], ids=["friends", "counts"])
def test_such_a_line_does_not_spoil_the_posts_after_it(tmp_path, first):
    assert len(posts(events_in(saved(tmp_path, lines([first, x.v1_tweet(TWEETS[0])]))))) == 1


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        pytest.param({"created_at": "soon"}, "`created_at` is neither", id="a bad time"),
        pytest.param({"author_id": None}, "`author_id` is missing", id="no author"),
        pytest.param({"id": 9.1e17}, "`id` is a rounded", id="a rounded id"),
        pytest.param({"entities": []}, "`entities`: expected", id="a field of another type"),
        pytest.param({"text": "a" * 250_001}, "`text` is longer", id="over a limit"),
        pytest.param({"text": "LATIN"}, "the text is not UTF-8", id="a stray byte"),
    ],
)
def test_a_faulty_post_costs_its_page_nothing_else(tmp_path, fault, reason):
    page = x.v2_page(TWEETS)
    extra = {"id": "7", "author_id": ANN.id, "text": "a", "created_at": "2026-03-01T09:00:00Z"} | fault
    spoilt = page | {"data": [page["data"][0], extra, *page["data"][1:]]}
    found = parsed(saved(tmp_path, lines([spoilt]).replace(b"LATIN", b"caf\xe9")))
    assert found.events == events_of(page)
    (bad,) = found.rejected
    assert bad.reason.startswith(f"in `data[1]`, {reason}")


@pytest.mark.parametrize("fault", [{"created_at": "soon"}, {"public_metrics": 3}])
def test_a_faulty_author_costs_only_the_profile(tmp_path, fault):
    page = x.v2_page(TWEETS)
    kept = [event for event in events_of(page) if not (type(event) is Profile and event.account == ANN.id)]
    page["includes"]["users"] = [
        user | fault if user["id"] == ANN.id else user for user in page["includes"]["users"]
    ]
    found = parsed(saved(tmp_path, lines([page])))
    assert (found.events, len(found.rejected)) == (kept, 1)
