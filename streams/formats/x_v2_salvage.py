"""Take the faulty posts and users out of a page of X's API v2, so that the rest can be read."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import msgspec
from msgspec import Raw

from streams.formats.base import decode_fields, mend, misshapen
from streams.formats.x_common import identity
from streams.formats.x_v2_objects import Context, Item, Original, User, post_events, profile
from streams.limits import check_sizes
from streams.values import Malformed

T = TypeVar("T")

_FAULTS_NAMED = 3
_decode_list = msgspec.json.Decoder(list[Raw]).decode


class SoundPage(NamedTuple):
    line: bytes
    reason: str  # What was taken out, and why.


def without_faults(line: bytes) -> SoundPage | None:
    """None if this is no page, or if the fault does not lie in one of its items."""
    if b'"data"' not in line:
        return None
    sieve = _Sieve()
    try:
        page = decode_fields(mend(line))
        includes = decode_fields(page.get("includes", b"{}"))
        users = sieve.sound(includes, "includes.", "users", User, _check_user)
        originals = sieve.sound(includes, "includes.", "tweets", Original, lambda _: None)
        context = Context({user.id: user for user in users}, {post.id: post for post in originals}, None)
        sieve.sound(page, "", "data", Item, lambda item: _check_item(item, context))
    except (msgspec.DecodeError, ValueError):
        return None
    if not sieve.faults:
        return None
    page["includes"] = Raw(msgspec.json.encode(includes))
    more = len(sieve.faults) - _FAULTS_NAMED
    named = "; ".join(sieve.faults[:_FAULTS_NAMED]) + (f"; and {more:,} more" if more > 0 else "")
    return SoundPage(msgspec.json.encode(page), f"{named}. The rest of the page is read")


class _Sieve:
    def __init__(self) -> None:
        self.faults: list[str] = []

    def sound(
        self, fields: dict[str, Raw], path: str, name: str, kind: type[T], check: Callable[[T], None]
    ) -> list[T]:
        """The sound items of a list in `fields`, which is left with only those. Bad JSON still raises."""
        items, kept = [], []
        for place, raw in enumerate(_decode_list(fields.get(name, b"[]"))):
            try:
                check(item := _decoded(raw, kind))
            except Malformed as error:
                self.faults.append(f"in `{path}{name}[{place}]`, {error}")
            else:
                items.append(item)
                kept.append(raw)
        fields[name] = Raw(msgspec.json.encode(kept))
        return items


def _decoded(raw: Raw, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(bytes(raw).decode(), type=kind, strict=False)
    except msgspec.ValidationError as error:
        raise misshapen(error) from None
    except UnicodeDecodeError:
        raise Malformed("the text is not UTF-8") from None


def _check_user(user: User) -> None:
    check_sizes([profile(0.0, identity("id", user.id), user)])


def _check_item(item: Item, context: Context) -> None:
    if item.is_post:
        check_sizes(post_events(item, context))
    elif item.username is not None:
        _check_user(item)
