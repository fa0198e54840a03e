"""A folder of accounts, posts and follows in CSV, read as events so that training sees what serving does."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from graphstore.errors import LurewatchError
from streams.events import Event, Follow, Post, Profile
from streams.formats.native import FIELD_READERS
from streams.tables import Table, UnreadableTable

EVENTS_PER_LIST = 20_000

_SUFFIXES = (".csv", ".tsv")
_COMPRESSIONS = ("", ".gz", ".bz2", ".xz", ".zst")
_READERS = {**FIELD_READERS, "observed_at": FIELD_READERS["at"]}
_PROFILE_COLUMNS = tuple(name for name in Profile.__struct_fields__ if name not in ("at", "account"))
_POST_COLUMNS = (
    "id",
    "account",
    "at",
    "text",
    "lang",
    "media",
    "target",
    "reply_to",
    "repost_of",
    "quote_of",
)


class UnreadableDataset(LurewatchError):
    """The folder is not laid out as a data set."""


@dataclass(frozen=True, slots=True)
class Dataset:
    accounts: list[str]  # In file order.
    labels: dict[str, str]  # "bot" or "human", for the accounts that have one.
    _profiles: Table
    _posts: Table | None
    _follows: Table | None
    _default_time: float  # For the profiles that do not say when they were observed.
    _blanks: dict[str, Any]

    def events(self) -> Iterator[list[Event]]:
        """Profiles, then posts, then follows, each in file order. Labels are never among them."""
        posts = (Post(**row) for _, row in self._posts.rows()) if self._posts else ()
        follows = (
            (Follow(row.pop("at", None), **row) for _, row in self._follows.rows()) if self._follows else ()
        )
        events: Iterator[Event] = chain(self._profile_events(), posts, follows)
        while some := list(islice(events, EVENTS_PER_LIST)):
            yield some

    def _profile_events(self) -> Iterator[Profile]:
        for _, row in self._profiles.rows(only=("id", "observed_at", *_PROFILE_COLUMNS)):
            at, account = row.pop("observed_at", self._default_time), row.pop("id")
            yield Profile(at, account, **(self._blanks | row))


def read_dataset(folder: str | Path) -> Dataset:
    """Read the accounts and their labels. Posts and follows stay on disk until `events` asks for them."""
    folder = Path(folder)
    if not folder.is_dir():
        problem = "it is not a folder" if folder.exists() else "no such folder"
        raise UnreadableDataset(f"Cannot read {folder}: {problem}. A data set is a folder with accounts.csv.")
    profiles = _table(folder, "accounts", ("id", "label", "observed_at", *_PROFILE_COLUMNS), required=("id",))
    if profiles is None:
        raise UnreadableDataset(f"Cannot read {folder}: it holds neither accounts.csv nor accounts.csv.gz.")
    posts = _table(folder, "posts", _POST_COLUMNS, required=("id", "account", "at"))
    follows = _table(folder, "follows", ("account", "target", "at"), required=("account", "target"))

    observed: dict[str, float | None] = {}
    labels: dict[str, str] = {}
    blanks: dict[str, str] = {}
    undated = False
    for line, row in profiles.rows(only=("id", "label", "observed_at", "bio", "url")):
        account = row["id"]
        observed[account] = row.get("observed_at")
        undated |= "observed_at" not in row
        if row.get("label", "none") != "none" and labels.setdefault(account, row["label"]) != row["label"]:
            raise UnreadableTable(profiles.path, f"account {account} is labelled both bot and human", line)
        # Only where some account has a bio or a link does an empty cell say that this one has none.
        blanks.update((name, "") for name in ("bio", "url") if name in row)
    if not observed:
        raise UnreadableTable(profiles.path, "it lists no accounts")

    later = (
        row.get("at") for table in (posts, follows) if table and undated for _, row in table.rows(["at"])
    )
    latest = max((at for at in chain(observed.values(), later) if at is not None), default=time.time())
    return Dataset(list(observed), labels, profiles, posts, follows, latest, blanks)


def _table(folder: Path, stem: str, columns: Sequence[str], required: Sequence[str]) -> Table | None:
    names = {stem + suffix + compression for suffix in _SUFFIXES for compression in _COMPRESSIONS}
    try:
        paths = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    except OSError as error:
        raise UnreadableDataset(f"Cannot read {folder}: {error.strerror}") from error
    if len(paths) > 1:
        raise UnreadableDataset(f"{folder} holds both {paths[0].name} and {paths[1].name}: keep one of them.")
    return Table(paths[0], {name: _READERS[name] for name in columns}, required) if paths else None
