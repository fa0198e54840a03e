"""The archive of their own account that X gives a user: its posts, followers and followed accounts."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain

import msgspec

from monitoring.records import Rejected
from streams.events import Event, Follow, Post, Profile
from streams.formats.base import mend, misshapen
from streams.formats.x_archive_files import ASSIGNMENT, Part, parts_of
from streams.formats.x_common import REPOST_PREFIX, AnyId, identity, mark_repost, versioned
from streams.formats.x_v1_objects import Body, fill_content
from streams.layouts import Layout, Opened, Parsed, Unusable
from streams.values import Malformed, named, read_time

MAX_RECORD = 1 << 20

_BLOCK = 1 << 20
_NOBODY = "-1"  # The id of a mentioned account that has since gone.


class _Account(msgspec.Struct, gc=False, rename="camel"):
    """Has no field for the e-mail address, so that is never decoded."""

    account_id: AnyId
    username: str | None = None
    account_display_name: str | None = None
    created_at: str | None = None


class _Edit(msgspec.Struct, gc=False, rename="camel"):
    initial_tweet_id: str | None = None


class _EditInfo(msgspec.Struct, gc=False):
    edit: _Edit | None = None


class _Tweet(Body):
    created_at: str | None = None
    lang: str | None = None
    in_reply_to_status_id_str: str | None = None
    in_reply_to_user_id_str: str | None = None
    edit_info: _EditInfo | None = None


class _Record(msgspec.Struct, gc=False):
    tweet: _Tweet | None = None
    account: _Account | None = None
    follower: _Account | None = None
    following: _Account | None = None


_decode_record = msgspec.json.Decoder(_Record).decode


def _open(opened: Opened) -> Callable[[], Iterator[Parsed]] | None:
    parts = parts_of(opened)
    if not parts:
        return None
    if parts[0].kind != "account":
        raise Unusable("an X archive names its owner only in account.js: put that file beside the others")
    try:
        account = _decode(next(chain.from_iterable(_records(parts[0])), b"{}")).account
        if account is None:
            raise Malformed("it names no account")
        owner = _profile(account)
    except Malformed as error:
        raise Unusable(f"the account.js of this X archive is faulty ({error}): download it again") from None
    if not (parts := [part for part in parts if part.kind != "account"]):
        raise Unusable("this X archive has no tweets.js, follower.js or following.js: unpack all of it")
    return partial(_read, opened.name, owner, parts)


def _read(source: str, owner: Profile, parts: list[Part]) -> Iterator[Parsed]:
    """Records are numbered on through the files. The profile has no time, so it takes the first post's."""
    number, described = 0, False
    for part in parts:
        for records in _records(part):
            parsed = Parsed()
            for record in records:
                number += 1
                try:
                    events = _events(_decode(record), owner.account)
                except Malformed as error:
                    parsed.rejected.append(Rejected(source, number, f"{part.name}: {error}"))
                    continue
                if not described and isinstance(events[0], Post):
                    events, described = (msgspec.structs.replace(owner, at=events[0].at), *events), True
                parsed.add(source, number, events)
            yield parsed


def _records(part: Part) -> Iterator[list[bytes | Malformed]]:
    """Cut the array before each wrapper. Its bare quotes cannot occur inside a string."""
    boundary = re.compile(rb'\{(?=\s*"%s"\s*:)' % part.kind.encode())
    try:
        with part.open() as stream:
            block = stream.read(_BLOCK)
            if not (assignment := ASSIGNMENT.match(block)):
                raise Malformed("does not start with `window.YTD.` in UTF-8")
            rest = block[assignment.end() :].lstrip()
            if rest.rstrip(b"; \t\r\n") == b"]":
                return
            if not boundary.match(rest):
                raise Malformed(f"its records are not wrapped in `{part.kind}`: ask X for a new archive")
            while True:
                *whole, last = boundary.split(rest)[1:]
                yield [b"{" + record.rstrip(b", \t\r\n") for record in whole]
                if len(last) > MAX_RECORD:
                    raise Malformed(f"a record is longer than {MAX_RECORD >> 20} MB; the rest is left out")
                if not (block := stream.read(_BLOCK)):
                    break
                rest = b"{" + last + block
            yield [b"{" + last.rstrip(b"; \t\r\n").removesuffix(b"]")]
    except Malformed as error:
        yield [error]
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        yield [Malformed("the data is damaged from here on")]


def _decode(record: bytes | Malformed) -> _Record:
    if isinstance(record, Malformed):
        raise record
    try:
        return _decode_record(mend(record))
    except msgspec.ValidationError as error:
        raise misshapen(error) from None
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise Malformed("the record is cut off, or is not valid JSON") from None


def _profile(account: _Account) -> Profile:
    created = named("createdAt", read_time, account.created_at) if account.created_at else None
    id = identity("accountId", account.account_id)
    return Profile(0.0, id, handle=account.username, name=account.account_display_name, created_at=created)


def _events(record: _Record, owner: str) -> Sequence[Event]:
    if record.tweet:
        return _post(record.tweet, owner)
    if record.follower:
        return (Follow(None, identity("accountId", record.follower.account_id), owner),)
    if record.following:
        return (Follow(None, owner, identity("accountId", record.following.account_id)),)
    raise Malformed("the record is empty")


def _post(tweet: _Tweet, owner: str) -> Sequence[Event]:
    at = named("created_at", read_time, tweet.created_at)
    post = Post(at, owner, tweet.identity("id_str"), lang=tweet.lang)
    fill_content(post, tweet)
    if REPOST_PREFIX.match(post.text or ""):
        mark_repost(post)  # The archive does not keep the original's id.
    elif tweet.in_reply_to_status_id_str:
        post.reply_to, post.target = tweet.in_reply_to_status_id_str, tweet.in_reply_to_user_id_str or None
    if post.target == _NOBODY:
        post.target = None
    if post.mentions:
        post.mentions = [id for id in post.mentions if id != _NOBODY]
    edit = tweet.edit_info.edit if tweet.edit_info else None
    return versioned(post, edit.initial_tweet_id if edit else None)


X_ARCHIVE = Layout("X archive", _open)
