"""Recordings of X's v1.1 streams, REST results and Account Activity webhooks."""

from collections.abc import Sequence
from typing import Any

import msgspec

from streams.events import Delete, Event, Follow, Post, Unfollow
from streams.formats.base import Foreign, Format, misshapen, untyped_fields
from streams.formats.x_common import versioned
from streams.formats.x_v1_objects import Body, Identified, User, fill_content, profile
from streams.values import Malformed, named, plausible, read_count, read_time

_NOTICES = frozenset(
    {"limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "control"}
    | {"friends", "friends_str", "direct_message", "for_user_id"}
)


class _Original(Body):
    user: Identified | None = None
    extended_tweet: Body | None = None
    lang: str | None = None


class _Quoted(msgspec.Struct, gc=False):
    user: Identified | None = None


class _DeletedStatus(Identified):
    user_id_str: str | None = None


class _Deletion(msgspec.Struct, gc=False):
    status: _DeletedStatus | None = None
    timestamp_ms: str | int | None = None


class _FollowEvent(msgspec.Struct, gc=False):
    type: str
    created_timestamp: str | int
    source: Identified
    target: Identified


class _History(msgspec.Struct, gc=False):
    initial_tweet_id: str | None = None


class _Message(Body):
    """A tweet or a notice: one schema for both, so that a line is decoded once."""

    type: Any = None  # Marks a native event, whatever else it holds.
    user: User | None = None
    created_at: str | None = None
    timestamp_ms: str | int | None = None
    lang: str | None = None
    extended_tweet: Body | None = None
    retweeted_status: _Original | None = None
    quoted_status: _Quoted | None = None
    quoted_status_id_str: str | None = None
    in_reply_to_status_id_str: str | None = None
    in_reply_to_user_id_str: str | None = None
    edit_history: _History | None = None
    delete: _Deletion | None = None
    follow_events: list[_FollowEvent] | None = None
    event: str | None = None
    source: Identified | str | None = None  # In a tweet, the name of the app.
    target: Identified | str | None = None


_decode = msgspec.json.Decoder(_Message, strict=False).decode  # Tools turn counts into "12" or 12.0.


def read(line: bytes) -> Sequence[Event]:
    try:
        message = _decode(line)
    except msgspec.ValidationError as error:
        if untyped_fields(line) & {"id_str", "delete", "follow_events"}:
            raise misshapen(error) from None
        raise Foreign from None
    except (msgspec.DecodeError, ValueError):
        raise Foreign from None
    if message.type is not None:
        raise Foreign
    if message.delete:
        return _deletion(message.delete)
    if message.user or (message.id_str and (message.text or message.full_text)):
        return _tweet(message)
    if message.follow_events is not None:
        return [event for item in message.follow_events for event in _webhook_follow(item)]
    if message.event and isinstance(message.source, Identified) and isinstance(message.target, Identified):
        at = named("created_at", read_time, message.created_at)
        return _follow(message.event, at, message.source, message.target)
    if untyped_fields(line) & _NOTICES:
        return ()
    raise Foreign


def _deletion(notice: _Deletion) -> Sequence[Event]:
    status = notice.status
    if status is None:  # Of a like or a private message.
        return ()
    at = named("timestamp_ms", _from_milliseconds, notice.timestamp_ms) if notice.timestamp_ms else None
    return (Delete(at, status.identity("delete.status.id_str"), status.user_id_str or None),)


def _tweet(tweet: _Message) -> Sequence[Event]:
    if tweet.user is None:
        raise Malformed("`user` is missing from this tweet")
    if tweet.timestamp_ms:
        at = named("timestamp_ms", _from_milliseconds, tweet.timestamp_ms)
    else:
        at = named("created_at", read_time, tweet.created_at)
    post = Post(at, tweet.user.identity("user.id_str"), tweet.identity("id_str"), lang=tweet.lang)
    if original := tweet.retweeted_status:
        # The outer text is cut short, and its entities add a mention of the original's author.
        fill_content(post, original.extended_tweet or original)
        post.lang = original.lang or tweet.lang
        post.repost_of = original.identity("retweeted_status.id_str")
        post.target = original.user.identity("retweeted_status.user.id_str") if original.user else None
    else:
        fill_content(post, tweet.extended_tweet or tweet)
        post.quote_of = tweet.quoted_status_id_str or None
        post.reply_to = tweet.in_reply_to_status_id_str or None
        if tweet.quoted_status and tweet.quoted_status.user:
            post.target = tweet.quoted_status.user.identity("quoted_status.user.id_str")
        elif post.reply_to:
            post.target = tweet.in_reply_to_user_id_str or None
    first_id = tweet.edit_history.initial_tweet_id if tweet.edit_history else None
    return profile(at, post.account, tweet.user), *versioned(post, first_id)


def _webhook_follow(item: _FollowEvent) -> Sequence[Event]:
    at = named("created_timestamp", _from_milliseconds, item.created_timestamp)
    return _follow(item.type, at, item.source, item.target)


def _follow(action: str, at: float, source: Identified, target: Identified) -> Sequence[Event]:
    if action not in ("follow", "unfollow"):
        return ()
    kind = Follow if action == "follow" else Unfollow
    return (kind(at, source.identity("source.id"), target.identity("target.id")),)


def _from_milliseconds(value: str | int) -> float:
    plain = type(value) is str and len(value) == 13 and value.isdecimal()
    return plausible((int(value) if plain else read_count(value)) / 1000)


X_V1 = Format("X v1.1", read, skips_unknown=True)
