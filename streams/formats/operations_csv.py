"""Posts in the archives of information operations that Twitter published."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from streams.events import Event, Post, Profile
from streams.formats.native import FIELD_READERS
from streams.formats.table_source import TableSource, Values, places_of
from streams.formats.x_common import mark_repost, time_in_id
from streams.layouts import Layout, Opened, Parsed
from streams.tabular.cells import read_language, read_list
from streams.tabular.headers import candidates, top_lines
from streams.values import read_flag, read_id

_TITLES = {
    "id": "tweetid",
    "account": "userid",
    "at": "tweet_time",
    "text": "tweet_text",
    "lang": "tweet_language",
    "urls": "urls",
    "hashtags": "hashtags",
    "mentions": "user_mentions",
    "is_repost": "is_retweet",
    "repost_of": "retweet_tweetid",
    "reposted": "retweet_userid",
    "quote_of": "quoted_tweet_tweetid",
    "reply_to": "in_reply_to_tweetid",
    "target": "in_reply_to_userid",
    "handle": "user_screen_name",
    "name": "user_display_name",
    "bio": "user_profile_description",
    "url": "user_profile_url",
    "created_at": "account_creation_date",
    "followers": "follower_count",
    "following": "following_count",
}
_REQUIRED = ("id", "account", "at")


_READERS: dict[str, Callable[[Any], Any]] = {
    **FIELD_READERS,
    **dict.fromkeys(("urls", "hashtags", "mentions"), read_list),
    "lang": read_language,
    "is_repost": read_flag,
    "reposted": read_id,
}


def _open(opened: Opened) -> Callable[[], Iterator[Parsed]] | None:
    if opened.head.lstrip()[:1] in b"{[" or b"tweetid" not in opened.head.lower():
        return None
    for header in candidates(top_lines(opened.head)):
        places = places_of(header, _TITLES)
        if places.keys() >= set(_REQUIRED):
            source = TableSource(opened, header, places, _READERS, _REQUIRED)
            return partial(source.read, partial(_events, frozenset(places)))
    return None


def exact_time(minute: float, post: str) -> float:
    """The time that the id holds, if it lies in the stated minute. Ids before November 2010 hold none.

    >>> exact_time(1498147380.0, "877919995476496385") - 1498147380 > 0, exact_time(60.0, "20")
    (True, 60.0)
    """
    exact = time_in_id(post)
    return exact if exact and 0 <= exact - minute < 60 and not minute % 60 else minute


def _events(present: frozenset[str], rows: Values) -> Sequence[Sequence[Event | None]]:
    rows["at"] = list(map(exact_time, rows["at"], rows["id"]))
    for name in present & {"bio", "url"}:
        rows[name] = [text or "" for text in rows[name]]
    for name in ("handle", "name"):  # Those of small accounts were replaced by the hashed id.
        rows[name] = [
            None if text == id_ else text for text, id_ in zip(rows[name], rows["account"], strict=True)
        ]
    posts = list(map(Post, *(rows[name] for name in Post.__struct_fields__)))
    for post, is_repost, reposted in zip(posts, rows["is_repost"], rows["reposted"], strict=True):
        if is_repost or post.repost_of:
            post.target = reposted
            mark_repost(post)
        elif not post.reply_to:
            post.target = None
    return list(map(Profile, *(rows[name] for name in Profile.__struct_fields__))), posts


OPERATIONS_CSV = Layout("X information operations", _open)
