"""Files from X's APIs that give no event as they stand: lists that name no owner, and counts of posts."""

import io
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import cast

import msgspec

from monitoring.records import Rejected
from streams.events import Event
from streams.formats import x_v1, x_v2
from streams.formats.base import Foreign, mend
from streams.formats.x_common import AnyId, identity
from streams.layouts import Hints, Layout, Opened, Parsed, Unusable
from streams.reading.lines import FAULT, read_lines
from streams.values import Malformed

_SIGNS = (b'"username"', b'"tweet_count"', b'"friends"', b'"friends_str"', b'"ids"')
_LINES_A_BATCH = 20
_LINES_PROBED = 20
_COUNTS = (
    "it holds only the number of posts in each period, so there are no events to replay: "
    "collect the posts themselves, as with `twarc2 search`"
)


class _Ids(msgspec.Struct, gc=False):
    """A v1.1 list: a page of ids, or the opening message of a user stream."""

    ids: list[AnyId] | None = None
    next_cursor: int | None = None
    friends: list[AnyId] | None = None
    friends_str: list[AnyId] | None = None


_decode_ids = msgspec.json.Decoder(_Ids).decode


def _open(opened: Opened) -> Callable[[], Iterator[Parsed]] | None:
    if not opened.head.lstrip(b"\xef\xbb\xbf \t\r\n[").startswith(b"{"):
        return None
    if not any(sign in opened.head for sign in _SIGNS):
        return None
    with closing(_lines(opened)) as lines:
        _, first = next(lines, (0, b""))
        reason = _why_useless(first)
        if reason is None:
            return None
        if reason != _COUNTS and (opened.hints.followers_of or opened.hints.followed_by):
            return partial(_read, opened)
        for _, line in islice(lines, _LINES_PROBED):
            if _gives_events(line):
                return None
    raise Unusable(reason)


def _lines(opened: Opened) -> Generator[tuple[int, bytes], None, None]:
    with opened.from_top() as stream:
        for number, line in enumerate(chain.from_iterable(read_lines(cast(io.BufferedReader, stream))), 1):
            if line.strip():
                yield number, line


def _why_useless(line: bytes) -> str | None:
    try:
        if not _events(line, Hints()) and x_v2.is_counts(mend(line)):
            return _COUNTS
    except Malformed as error:
        return str(error) if isinstance(error, x_v2.Ownerless) else None
    return None


def _gives_events(line: bytes) -> bool:
    try:
        return bool(_events(line, Hints()))
    except Malformed:
        return False


def _read(opened: Opened) -> Iterator[Parsed]:
    with closing(_lines(opened)) as lines:
        while batch := list(islice(lines, _LINES_A_BATCH)):
            parsed = Parsed()
            for number, line in batch:
                try:
                    parsed.add(opened.name, number, _events(line, opened.hints))
                except Malformed as error:
                    parsed.rejected.append(Rejected(opened.name, number, str(error)))
            yield parsed


def _events(line: bytes, hints: Hints) -> Sequence[Event]:
    if line.startswith(FAULT):
        raise Malformed(line.removeprefix(FAULT).decode())
    line = mend(line)
    for read in (partial(x_v2.read, hints=hints), partial(_read_ids, hints=hints), x_v1.read):
        try:
            return read(line)
        except (Foreign, RecursionError):
            continue
    raise Malformed("is cut off, or is not a response of X's API")


def _read_ids(line: bytes, hints: Hints) -> Sequence[Event]:
    try:
        page = _decode_ids(line)
    except (msgspec.DecodeError, ValueError):
        raise Foreign from None
    if friends := page.friends_str or page.friends:
        if not hints.followed_by:
            raise x_v2.Ownerless(
                "this list of friends does not say who follows them: name that account with --followed-by ID"
            )
        hints = Hints(followed_by=hints.followed_by)
    elif page.ids is None or page.next_cursor is None:
        raise Foreign
    return x_v2.listed_follows([identity("ids", id) for id in friends or page.ids or ()], hints)


X_LISTS = Layout("X list of accounts", _open)
