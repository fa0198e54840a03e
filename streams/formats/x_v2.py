"""Responses of X's API v2, raw or as twarc2 writes them: pages, streams and flattened lines."""

import re
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import Raw

from streams.events import Event, Follow
from streams.formats import x_compliance
from streams.formats.base import Foreign, Format, misshapen, untyped_fields
from streams.formats.x_common import identity
from streams.formats.x_v2_objects import Context, Item, Original, User, post_events, profile
from streams.formats.x_v2_salvage import without_faults
from streams.layouts import Hints, Salvaged
from streams.limits import check_sizes
from streams.values import Malformed, named, read_time

_LIST_URL = re.compile(r"/2/users/(\d+)/(followers|following)\b")
_MARKS = frozenset({"includes", "__twarc", "author_id", "edit_history_tweet_ids"})
_NO_HINTS = Hints()


class Ownerless(Malformed):
    """A list of accounts that is of use only once the user says whose it is."""


class _Includes(msgspec.Struct, gc=False):
    users: tuple[User, ...] = ()
    tweets: tuple[Original, ...] = ()


class _Request(msgspec.Struct, gc=False):
    url: str = ""
    retrieved_at: str | None = None


class _Meta(msgspec.Struct, gc=False):
    result_count: int | None = None
    total_tweet_count: int | None = None


class _Line(Item):
    """A response, or one item of it after flattening: one schema, so that a line is decoded once."""

    type: Any = None  # Marks a native event, whatever else it holds.
    data: list[Item] | Item | None = None
    includes: _Includes | None = None
    errors: list[Raw] | None = None
    meta: _Meta | None = None
    twarc: _Request | None = msgspec.field(default=None, name="__twarc")


_decode = msgspec.json.Decoder(_Line, strict=False).decode  # Tools turn counts into "12" or 12.0.


def read(line: bytes, hints: Hints = _NO_HINTS) -> Sequence[Event]:
    """A faulty post or user costs a page nothing else."""
    try:
        return _read_whole(line, hints)
    except Ownerless:
        raise
    except (Malformed, Foreign):
        if (page := without_faults(line)) and (events := _read_whole(page.line, hints)):
            return Salvaged(events, page.reason)
        raise


def _read_whole(line: bytes, hints: Hints) -> Sequence[Event]:
    try:
        response = _decode(line)
    except msgspec.ValidationError as error:
        if _is_marked(line):
            raise misshapen(error) from None
        raise Foreign from None
    except (msgspec.DecodeError, ValueError):
        raise Foreign from None
    if response.type is not None:
        raise Foreign
    if isinstance(response.data, list):
        check_sizes(events := _items(response.data, response, hints))  # Here, so that the rest is salvaged.
        return events
    if response.data is not None:
        return _items([response.data], response, hints) if response.data.id else _notice(line)
    if response.id is not None and _is_flattened(response):
        return _items([response], response, hints)
    if response.errors or response.twarc or (response.meta and response.meta.result_count == 0):
        return ()
    raise Foreign


def is_counts(line: bytes) -> bool:
    try:
        meta = _decode(line).meta
    except (msgspec.DecodeError, ValueError, RecursionError):
        return False
    return meta is not None and meta.total_tweet_count is not None


def listed_follows(accounts: Sequence[str], hints: Hints) -> list[Event]:
    """A list does not say when its follows were made."""
    if hints.followers_of:
        return [Follow(None, account, hints.followers_of) for account in accounts]
    if hints.followed_by:
        return [Follow(None, hints.followed_by, account) for account in accounts]
    raise Ownerless(
        "this list of accounts has no time, and does not say whose it is: give --followers-of ID if they "
        "follow that account, or --followed-by ID if it follows them"
    )


def _is_marked(line: bytes) -> bool:
    fields = untyped_fields(line)
    return bool(fields & _MARKS) or fields >= {"data", "meta"}


def _is_flattened(item: _Line) -> bool:
    if item.text is not None:
        return bool(item.author_id or item.author or item.edit_history_tweet_ids or item.twarc)
    return item.username is not None and bool(item.twarc or item.public_metrics)


def _notice(line: bytes) -> Sequence[Event]:
    if b'"event_at"' not in line:
        raise Foreign
    try:
        return x_compliance.streamed(line)
    except msgspec.ValidationError as error:
        raise misshapen(error) from None


def _items(items: list[Item], response: _Line, hints: Hints) -> Sequence[Event]:
    request, includes = response.twarc or _Request(), response.includes or _Includes()
    at = named("__twarc.retrieved_at", read_time, request.retrieved_at) if request.retrieved_at else None
    if tweets := [item for item in items if item.is_post]:
        users = {user.id: user for user in includes.users}
        context = Context(users, {tweet.id: tweet for tweet in includes.tweets}, at)
        events = [event for tweet in reversed(tweets) for event in post_events(tweet, context)]
        return sorted(events, key=attrgetter("at"))
    if listed := [item for item in items if item.username is not None]:
        return _users(listed, request.url, at, hints)
    if response.twarc or response.meta or not items:
        return ()
    raise Foreign


def _users(users: list[Item], url: str, at: float | None, hints: Hints) -> Sequence[Event]:
    accounts = [identity("id", user.id) for user in users]
    profiles = [] if at is None else [profile(at, id, user) for id, user in zip(accounts, users, strict=True)]
    if request := _LIST_URL.search(url):
        owner, side = request.groups()
        hints = Hints(followers_of=owner) if side == "followers" else Hints(followed_by=owner)
    elif profiles:
        return profiles
    return [*profiles, *listed_follows(accounts, hints)]


X_V2 = Format("X v2", read, skips_unknown=True)
