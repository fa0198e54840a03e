"""lurewatch's own layout: accounts, posts and follows in CSV."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from streams.datasets.base import IS_BOT, Dataset, Roster
from streams.datasets.folder import Folder
from streams.events import Event, Follow, Post, Profile
from streams.formats.native import FIELD_READERS
from streams.formats.table_events import NO_POST, REFERENCES
from streams.formats.table_names import Places, recognised
from streams.tabular.tables import Table

_READERS = {**FIELD_READERS, "observed_at": FIELD_READERS["at"]}
_PROFILE_COLUMNS = tuple(name for name in Profile.__struct_fields__ if name not in ("at", "account"))
_POST_COLUMNS = ("text", "lang", "media", "target", *REFERENCES)


def read(folder: Folder) -> Dataset:
    profiles = _table(folder, "accounts.csv", ("id",), ("label", "observed_at", *_PROFILE_COLUMNS))
    posts = follows = None
    if "posts.csv" in folder.names:
        posts = _table(folder, "posts.csv", ("id", "account", "at"), _POST_COLUMNS)
    if "follows.csv" in folder.names:
        follows = _table(folder, "follows.csv", ("account", "target"), ("at",))

    roster = Roster()
    observed: set[float | None] = set()
    blanks: dict[str, Any] = {}
    for line, row in profiles.rows(only=("id", "label", "observed_at", "bio", "url")):
        roster.add_row(profiles, line, row["id"], IS_BOT.get(row.get("label", "none")))
        observed.add(row.get("observed_at"))
        # Only where some account has a bio or a link does an empty cell say that this one has none.
        blanks.update((name, "") for name in ("bio", "url") if name in row)
    accounts, undated = roster.accounts(profiles.path), None in observed

    later = (
        row.get("at") for table in (posts, follows) if table and undated for _, row in table.rows(["at"])
    )
    latest = max((at for at in chain(observed, later) if at is not None), default=time.time())

    def events() -> Iterator[Event]:
        for _, row in profiles.rows(only=("id", "observed_at", *_PROFILE_COLUMNS)):
            yield Profile(row.pop("observed_at", latest), row.pop("id"), **(blanks | row))
        if posts:
            yield from (_post(row) for _, row in posts.rows())
        if follows:
            yield from (Follow(row.pop("at", None), **row) for _, row in follows.rows())

    return Dataset(accounts, roster.labels, events)


def _table(folder: Folder, name: str, required: Sequence[str], optional: Sequence[str]) -> Table:
    readers = {column: _READERS[column] for column in (*required, *optional)}
    return Table(folder.file(name), readers, required, recognise=_usual_names)


def _usual_names(names: list[str]) -> Places:
    places = recognised(names)
    places.pop("label", None)  # What a model learns from is never guessed.
    if "clock" in places:  # By its date alone, a day's events would be one burst.
        del places["at"]
    for field, other in (("at", "created_at"), ("created_at", "joined")):
        if other in places:
            places.setdefault(field, places[other])
    return places


def _post(row: dict[str, Any]) -> Post:
    return Post(**{name: value for name, value in row.items() if value != NO_POST or name not in REFERENCES})
