"""What holds for X's ids, counts, edits and reposts, in whichever form they were saved."""

import re

from msgspec.structs import astuple

from streams.events import MAX_COUNT, Edit, Event, Post
from streams.values import Malformed, named, read_id

STALE_COUNTS = 86_400.0
"""A profile that was fetched more than this many seconds after its post says when it was counted."""

REPOST_PREFIX = re.compile(r"RT @\w+: ")
LAST_SERIAL_POST_ID = 3 * 10**10  # Since November 2010, a post's id holds its time.

AnyId = str | int | float


def identity(field: str, value: AnyId | None) -> str:
    if value and type(value) is str:
        return value
    if value is None:
        raise Malformed(f"`{field}` is missing")
    return named(field, read_id, value)


def time_in_id(id: str) -> float | None:
    """
    >>> time_in_id("1212092628029698048"), time_in_id("20")
    (1577820376.771, None)
    """
    if not (id.isdecimal() and len(id) < 20 and (number := int(id)) > LAST_SERIAL_POST_ID):
        return None
    return ((number >> 22) + 1_288_834_974_657) / 1000


def known_count(count: int | None) -> int | None:
    """A count that X got wrong is unknown, and no reason to lose the tweet."""
    return count if count is not None and 0 <= count <= MAX_COUNT else None


def versioned(post: Post, first_id: str | None) -> tuple[Event, ...]:
    """X gives each version of a post a new id. Here all have the first, so that they count once.

    A later version is a post as well as an edit, since a search finds no earlier one.
    """
    if not first_id or first_id == post.id or post.repost_of:
        return (post,)
    post.id = first_id
    return post, Edit(*astuple(post))


def unwrap_repost(post: Post) -> None:
    """With no original to hand, take away what reposting added: a prefix, and the mention in it."""
    if prefix := REPOST_PREFIX.match(post.text or ""):
        post.text = prefix.string[prefix.end() :]
        if post.mentions:
            author, *post.mentions = post.mentions  # Not in place: equal cells of a table share one list.
            post.target = post.target or author


def mark_repost(post: Post) -> None:
    """An original that the record does not name gets an id that no other post shares."""
    post.repost_of = post.repost_of or f"original-of-{post.id}"
    post.quote_of = post.reply_to = None
    unwrap_repost(post)
