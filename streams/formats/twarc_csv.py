"""Posts as twarc-csv writes them, in any of its sets of columns."""

import ast
import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import msgspec

from streams.events import Event, Post, Profile
from streams.formats.base import mend
from streams.formats.native import FIELD_READERS
from streams.formats.table_source import TableSource, Values, places_of
from streams.formats.x_common import STALE_COUNTS, unwrap_repost, versioned
from streams.layouts import Layout, Opened, Parsed
from streams.tabular.cells import read_language
from streams.tabular.headers import candidates, top_lines
from streams.values import Malformed, read_id, read_text

_TITLES = {
    "id": "id",
    "account": "author_id",
    "at": "created_at",
    "text": "text",
    "lang": "lang",
    "reply_to": "referenced_tweets.replied_to.id",
    "repost_of": "referenced_tweets.retweeted.id",
    "quote_of": "referenced_tweets.quoted.id",
    "replied": "in_reply_to_user_id",
    "reposted": "retweeted_user_id",
    "quoted": "quoted_user_id",
    "replied_handle": "in_reply_to_username",
    "reposted_handle": "retweeted_username",
    "quoted_handle": "quoted_username",
    "versions": "edit_history_tweet_ids",
    "counted_at": "__twarc.retrieved_at",
    "references": "referenced_tweets",  # The first versions have this in place of the three above,
    "inlined_as": "type",  # and give each post that is referred to a row of its own.
    "urls": "entities.urls",
    "hashtags": "entities.hashtags",
    "mentions": "entities.mentions",
    "media": "attachments.media_keys",
    "handle": "author.username",
    "name": "author.name",
    "bio": "author.description",
    "created_at": "author.created_at",
    "followers": "author.public_metrics.followers_count",
    "following": "author.public_metrics.following_count",
    "posts": "author.public_metrics.tweet_count",
    "likes": "author.public_metrics.like_count",
    "listed": "author.public_metrics.listed_count",
    "verified": "author.verified",
    "avatar": "author.profile_image_url",
    "url": "author.url",
}
_REFERENCES = {"replied_to": "reply_to", "retweeted": "repost_of", "quoted": "quote_of"}


class _Item(msgspec.Struct, gc=False):
    """A link, hashtag, mention or reference. Later versions write the first three as plain strings."""

    id: str | None = None
    type: str | None = None
    tag: str | None = None
    username: str | None = None
    author_id: str | None = None
    url: str | None = None
    expanded_url: str | None = None


_Items = list[_Item | str]
_decode = msgspec.json.Decoder(_Items).decode


def _items(cell: str) -> _Items:
    try:
        return _decode(cell)
    except (ValueError, msgspec.DecodeError, RecursionError):
        try:
            if cell.startswith(("['", "[{'")):  # Written with --no-json-encode-lists.
                cell = json.dumps(ast.literal_eval(cell))
            return _decode(mend(cell.encode()))
        except (ValueError, msgspec.DecodeError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise Malformed("is not a list as twarc-csv writes them") from None


def _urls(cell: str) -> list[str]:
    links = (item if isinstance(item, str) else item.expanded_url or item.url for item in _items(cell))
    return [link for link in links if link and not _is_media(link)]


def _is_media(link: str) -> bool:
    own = link.startswith(("https://twitter.com/", "https://x.com/", "http://twitter.com/"))
    return link.startswith(("pic.twitter.com/", "pic.x.com/")) or (
        own and link[-8:-1] in ("/photo/", "/video/")
    )


def _hashtags(cell: str) -> list[str]:
    return [item.removeprefix("#") if isinstance(item, str) else item.tag or "" for item in _items(cell)]


def _mentions(cell: str) -> list[str]:
    """Ids, or handles after an @ where the file has no id."""
    named = (item if isinstance(item, str) else item.id or f"@{item.username}" for item in _items(cell))
    return [account.lower() for account in named if account]


_READERS: dict[str, Callable[[Any], Any]] = {
    **FIELD_READERS,
    **dict.fromkeys(("replied", "reposted", "quoted"), read_id),
    **dict.fromkeys(
        ("replied_handle", "reposted_handle", "quoted_handle", "inlined_as", "avatar"), read_text
    ),
    "lang": read_language,
    "versions": lambda cell: next((item for item in _items(cell) if isinstance(item, str)), None),
    "references": _items,
    "urls": _urls,
    "hashtags": _hashtags,
    "mentions": _mentions,
    "media": lambda cell: len(_items(cell)),
}


def _open(opened: Opened) -> Callable[[], Iterator[Parsed]] | None:
    if opened.head.lstrip()[:1] in b"{[" or b"author" not in opened.head.lower():
        return None
    for header in candidates(top_lines(opened.head)):
        places = places_of(header, _TITLES)
        if "account" not in places:
            places |= places_of(header, {"account": "author.id"})
        dotted = any("." in header.names[place] for place in places.values())
        if dotted and places.keys() >= {"id", "account", "at"}:
            source = TableSource(opened, header, places, _READERS, required=("id", "account", "at"))
            return partial(source.read, partial(_events, frozenset(places)))
    return None


def _events(present: frozenset[str], rows: Values) -> Sequence[Sequence[Event | None]]:
    for name in ("text", "name", "bio"):
        rows[name] = [text and text.replace("\\n", "\n") for text in rows[name]]
    # In a column that is there, an empty cell says that there is none.
    for name in present & {"urls", "hashtags", "mentions"}:
        rows[name] = [items or [] for items in rows[name]]
    for name in present & {"bio", "url"}:
        rows[name] = [text or "" for text in rows[name]]
    if "media" in present:
        rows["media"] = [count or 0 for count in rows["media"]]
    rows["default_avatar"] = [link and "default_profile" in link for link in rows["avatar"]]
    rows["target"] = [
        reposted if repost_of else quoted or (replied if reply_to else None)
        for repost_of, reply_to, reposted, quoted, replied in zip(
            *(rows[name] for name in ("repost_of", "reply_to", "reposted", "quoted", "replied")), strict=True
        )
    ]
    rows["counted_at"] = [
        fetched if fetched and fetched > at + STALE_COUNTS else None
        for fetched, at in zip(rows["counted_at"], rows["at"], strict=True)
    ]
    profiles = map(Profile, *(rows[name] for name in Profile.__struct_fields__))
    posts = map(Post, *(rows[name] for name in Post.__struct_fields__))
    events: list[tuple[Event | None, ...]] = []
    for row, (profile, post) in enumerate(zip(profiles, posts, strict=True)):
        _complete(post, rows, row)
        own = (profile if profile.handle else None, *versioned(post, rows["versions"][row]), None)
        events.append((None,) * 3 if rows["inlined_as"][row] in _REFERENCES else own[:3])
    return list(zip(*events, strict=True))


def _complete(post: Post, rows: Values, row: int) -> None:
    for item in rows["references"][row] or ():
        if isinstance(item, _Item) and item.type in _REFERENCES:
            setattr(post, _REFERENCES[item.type], item.id or None)
            replied = post.target or rows["replied"][row]
            post.target = (replied if item.type == "replied_to" else item.author_id) or None
    if post.mentions and "@" in "".join(post.mentions):
        ids = {
            f"@{handle.lower()}": rows[role][row]
            for role in ("replied", "reposted", "quoted")
            if (handle := rows[f"{role}_handle"][row])
        }
        mentions = [ids.get(name) if name.startswith("@") else name for name in post.mentions]
        post.mentions = [account for account in mentions if account] if all(mentions) else None
    if post.repost_of:
        post.quote_of = post.reply_to = None
        unwrap_repost(post)


TWARC_CSV = Layout("twarc-csv", _open)
