"""The events of a plain table, once its columns are placed."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress
from typing import Any
from zlib import crc32

from streams.events import Block, Event, Follow, Label, Like, Post, Profile, Status, Unblock, Unfollow, Unlike
from streams.formats.native import FIELD_READERS
from streams.formats.table_names import Places
from streams.formats.table_source import TableSource, Values, first_rows
from streams.formats.x_common import mark_repost
from streams.layouts import Opened, Parsed, Unusable
from streams.tabular import cells
from streams.tabular.rows import Header
from streams.values import Malformed, read_choice, read_flag

Events = Sequence[Sequence[Event | None]]

REFERENCES = ("reply_to", "repost_of", "quote_of")
NO_POST = "0"  # As database dumps write a reference to none.

_LINKS: dict[str, Any] = {
    **dict.fromkeys(("follow", "follows", "followed", "following", "friend", "directed"), Follow),
    **{kind.__name__.lower(): kind for kind in (Unfollow, Like, Unlike, Block, Unblock)},
}
_LABELS = {"bot": "bot", "spambot": "bot", "human": "human", "genuine": "human"}
_PROFILE = Profile.__struct_fields__[2:]
_AUTHOR = ("handle", "bio", "created_at", "followers", "following", "verified")
_FIELDS = {
    "follows": ("at", "clock", "account", "target", "type"),
    "posts": (*Post.__struct_fields__, "clock", "is_repost", *_AUTHOR),
    "accounts": ("at", "clock", "account", "label", "is_bot", *_PROFILE),
}


def _label(cell: str) -> str | None:
    if cell.lower() in ("0", "1", "0.0", "1.0", "true", "false"):
        raise Malformed("is not `bot` or `human`: if 1 or true means bot, add `--columns is_bot=COLUMN`")
    return None if cell.lower() == "unknown" else _LABELS[read_choice(_LABELS, cell)]


_READERS: dict[str, Callable[[Any], Any]] = {
    **FIELD_READERS,
    **dict.fromkeys(("urls", "hashtags", "mentions"), cells.read_list),
    "type": lambda cell: _LINKS[read_choice(_LINKS, cell)],
    "clock": cells.since_midnight,
    "lang": cells.read_language,
    "is_repost": lambda cell: cell.lower() in ("true", "t", "yes", "1", "1.0"),
    "label": _label,
    "is_bot": lambda cell: _LABELS.get(cell.lower()) or ("bot" if read_flag(cell) else "human"),
}


def reader_of(
    opened: Opened, header: Header, kind: str, found: Places, moment: float | None = None
) -> Callable[[], Iterator[Parsed]]:
    """`moment` dates the rows of a table of accounts that have no time of their own."""
    ours = ("status",) if "bot_score" in header.names else ()
    places = {name: found[name] for name in (*_FIELDS[kind], *ours) if name in found}
    if kind == "follows":
        plain = "type" not in places
        required = ("account", "target")
        source = TableSource(opened, header, places, _READERS, required)
        return partial(source.read, _follows if plain else _links)
    if kind == "posts":
        if "type" in found and {*first_rows(opened, header).columns[found["type"]]} & _LINKS.keys():
            raise Unusable("it mixes posts with other events: give each kind a table of its own")
        source = TableSource(opened, header, places, _READERS, ("account", "at", "id"))
        return partial(source.read, partial(_posts, frozenset(places)))
    source = TableSource(opened, header, places, _READERS, ("account",))
    blanks = []
    for name in places.keys() & {"bio", "url"}:
        # Only where some account has a bio or a link does an empty cell say that this one has none.
        blanks += [name] * any(any(rows[name]) for rows in source.values(name))
    if moment is None and places.keys() & {"at", "created_at"}:
        columns = (column for rows in source.values("at", "created_at") for column in rows.values())
        moment = max((max(filter(None, column), default=0.0) for column in columns), default=0.0)
    return partial(source.read, partial(_accounts, frozenset(places), blanks, moment or 0.0))


def _times(rows: Values) -> list[Any]:
    """A date that has a time of day of its own needs no other."""
    if not any(rows["clock"]):
        return rows["at"]
    moments = zip(rows["at"], rows["clock"], strict=True)
    return [
        round((at + clock) * 1e6) / 1e6 if at and clock and not at % 86_400 else at for at, clock in moments
    ]


def _follows(rows: Values) -> Events:
    return [list(map(Follow, _times(rows), rows["account"], rows["target"]))]


def _links(rows: Values) -> Events:
    """Only a follow can do without a time."""
    links = zip(rows["type"], _times(rows), rows["account"], rows["target"], strict=True)
    return [[kind(*link) if kind is Follow or (kind and link[0]) else None for kind, *link in links]]


def _posts(present: frozenset[str], rows: Values) -> Events:
    rows["at"] = _times(rows)
    if "id" not in present:
        rows["id"] = [
            f"{account}-{int(at)}-{crc32((text or '').encode()):x}"
            for account, at, text in zip(rows["account"], rows["at"], rows["text"], strict=True)
        ]
    for name in present.intersection(REFERENCES):
        rows[name] = [None if post == NO_POST else post for post in rows[name]]
    posts = list(map(Post, *(rows[name] for name in Post.__struct_fields__)))
    for post in compress(posts, rows["is_repost"]):
        mark_repost(post)
    return [_profiles(rows), posts] if present.intersection(_AUTHOR) else [posts]


def _profiles(rows: Values) -> list[Profile]:
    return list(map(Profile, *(rows[name] for name in Profile.__struct_fields__)))


def _accounts(present: frozenset[str], blanks: list[str], moment: float, rows: Values) -> Events:
    times = _times(rows)
    rows["at"] = [moment if at is None else at for at in times] if "at" in present else [moment] * len(times)
    for name in blanks:
        rows[name] = [text or "" for text in rows[name]]
    events: list[Sequence[Event | None]] = [_profiles(rows)] if present.intersection(_PROFILE) else []
    if present & {"label", "is_bot"}:
        said = zip(
            rows["at"], rows["account"], rows["label" if "label" in present else "is_bot"], strict=True
        )
        events.append([label and Label(at, account, label) for at, account, label in said])
    if "status" in present:
        said = zip(rows["at"], rows["account"], rows["status"], strict=True)
        events.append([None if row[2] in (None, "active") else Status(*row) for row in said])
    return events
