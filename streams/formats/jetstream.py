"""Bluesky's Jetstream, in both protocols.

Times are the server's: a record's own `createdAt` is whatever its client wrote.
"""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec import Raw, field

from streams.events import (
    Block,
    Delete,
    Edit,
    Erase,
    Event,
    Follow,
    Id,
    Like,
    Post,
    Profile,
    Status,
    Unblock,
    Unfollow,
    Unlike,
)
from streams.formats.base import Foreign, Format, misshapen, untyped_fields
from streams.formats.bluesky_records import AboutAccount, AboutPost, PostRecord, ProfileRecord, author_of
from streams.values import Malformed, named, plausible, read_count, read_time


class _Commit(msgspec.Struct, gc=False):
    operation: str | None = None
    collection: str | None = None
    rkey: str | None = None
    record: Raw = Raw()


class _Identity(msgspec.Struct, gc=False):
    handle: str | None = None


class _Account(msgspec.Struct, gc=False):
    active: bool
    status: str | None = None


class _Message(_Commit):
    """A v1 message, a v2 frame, or that frame's payload, which holds the fields of a commit itself."""

    type: Any = None  # Marks a native event, whatever else it holds.
    schema: str | None = field(default=None, name="$type")
    payload: "_Message | None" = None
    did: Id | None = None
    kind: str | None = None
    time_us: int | float | str | None = None
    time: str | None = None
    commit: _Commit | None = None
    identity: _Identity | None = None
    account: _Account | None = None


_decode = msgspec.json.Decoder(_Message).decode
_decode_post = msgspec.json.Decoder(PostRecord).decode
_decode_profile = msgspec.json.Decoder(ProfileRecord).decode
_decode_about_post = msgspec.json.Decoder(AboutPost).decode
_decode_about_account = msgspec.json.Decoder(AboutAccount).decode


def read(line: bytes) -> Sequence[Event]:
    try:
        return _events(_decode(line))
    except msgspec.ValidationError as error:
        raise (misshapen(error) if untyped_fields(line) & {"did", "time_us", "$type"} else Foreign) from None
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise Foreign from None


def _events(message: _Message) -> Sequence[Event]:
    if message.type is not None:
        raise Foreign
    if message.schema == "error":
        return ()
    if message.schema == "message" and message.payload:
        message = message.payload
    commit: _Commit | None
    if message.schema and message.schema.startswith("network.bsky.jetstream."):
        kind, commit = message.schema.rpartition("#")[2], message
    elif message.kind and (message.did or message.time_us):
        kind, commit = message.kind, message.commit
    elif message.did and message.time_us:
        raise Malformed("`kind` is missing")
    else:
        raise Foreign
    if kind not in ("commit", "identity", "account"):
        if message.commit:
            raise Malformed("holds a commit, but its `kind` is not `commit`")
        return ()
    if message.did is None:
        raise Malformed("`did` is missing")
    at = _server_time(message)
    if kind == "commit" and commit:
        return _commit(at, message.did, commit)
    if kind == "identity" and message.identity:
        handle = message.identity.handle
        return (Profile(at, message.did, handle=handle),) if handle and handle != "handle.invalid" else ()
    if kind == "account" and message.account:
        return (_account(at, message.did, message.account),)
    raise Malformed(f"`{kind}` is missing")


def _server_time(message: _Message) -> float:
    if message.time_us is not None:
        return named("time_us", _from_microseconds, message.time_us)
    if message.time is None:
        raise Malformed(f"`{'time' if message.schema else 'time_us'}` is missing")
    return named("time", read_time, message.time)


def _from_microseconds(value: float | str) -> float:
    return plausible(read_count(value) / 1_000_000)


def _account(at: float, did: str, account: _Account) -> Event:
    if account.active:
        return Status(at, did, "active")
    if account.status == "deleted":
        return Erase(at, did)
    return Status(at, did, "suspended" if account.status in ("takendown", "suspended") else "deactivated")


def _commit(at: float, did: str, commit: _Commit) -> Sequence[Event]:
    if not commit.collection or not commit.operation or not commit.rkey:
        raise Malformed("a commit needs `collection`, `operation` and `rkey`")
    if commit.collection not in COLLECTIONS or commit.operation not in ("create", "update", "delete"):
        return ()
    written, deleted = COLLECTIONS[commit.collection]
    uri = f"at://{did}/{commit.collection}/{commit.rkey}"
    if commit.operation == "delete":
        return (deleted(at=at, account=did, id=uri),)
    if not commit.record:
        raise Malformed("`record` is missing")
    return (written(at, did, uri, commit),)


def _post(at: float, did: str, uri: str, commit: _Commit) -> Event:
    post = (Edit if commit.operation == "update" else Post)(at, did, uri)
    _decode_post(commit.record).fill(post)
    return post


def _repost(at: float, did: str, uri: str, commit: _Commit) -> Event:
    original = _decode_about_post(commit.record).subject.uri
    kind = Edit if commit.operation == "update" else Post
    return kind(at, did, uri, repost_of=original, target=author_of(original))


def _like(at: float, did: str, uri: str, commit: _Commit) -> Event:
    post = _decode_about_post(commit.record).subject.uri
    return Like(at, did, author_of(post), post, uri)


def _follow(at: float, did: str, uri: str, commit: _Commit) -> Event:
    return Follow(at, did, _decode_about_account(commit.record).subject, uri)


def _block(at: float, did: str, uri: str, commit: _Commit) -> Event:
    return Block(at, did, _decode_about_account(commit.record).subject, id=uri)


def _profile(at: float, did: str, uri: str, commit: _Commit) -> Event:
    return _decode_profile(commit.record).profile(at, did)


def _blank_profile(at: float, account: str, id: str) -> Event:
    return ProfileRecord().profile(at, account)


# The event for a record that was written, and for one that was deleted.
COLLECTIONS: dict[str, tuple[Callable[[float, str, str, _Commit], Event], Callable[..., Event]]] = {
    "app.bsky.feed.post": (_post, Delete),
    "app.bsky.feed.repost": (_repost, Delete),
    "app.bsky.feed.like": (_like, Unlike),
    "app.bsky.graph.follow": (_follow, Unfollow),
    "app.bsky.graph.block": (_block, Unblock),
    "app.bsky.actor.profile": (_profile, _blank_profile),
}

JETSTREAM = Format("Jetstream", read)
