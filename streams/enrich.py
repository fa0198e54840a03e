"""Events to the columnar batch, text signals included. It keeps no state, so any worker can run it."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, repeat
from operator import attrgetter
from typing import Any, get_args

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from graphstore.batch import (
    EVENT,
    FACTS,
    LABELS,
    NO_KEY,
    POST,
    SIGNALS,
    STATUSES,
    TEXTS,
    UNDATED,
    Batch,
    Kind,
    PostBody,
    PostFlag,
    ProfileTexts,
    TickRole,
    key_of,
    mix,
)
from graphstore.ragged import Ragged
from models.text import analyse
from monitoring.records import Rejected
from streams.chunks import Chunk
from streams.events import Content, Event, Label, Profile, Status
from streams.links import link_keys
from streams.parsing import parse

_KINDS = {kind: int(Kind[kind.__name__.upper()]) for kind in get_args(Event)}
_PROFILE_FACTS = FACTS[: FACTS.index("status")]
_NO_TEXTS: ProfileTexts = (None, None, None, None)
_pack = msgspec.msgpack.Encoder().encode


@dataclass(frozen=True, slots=True)
class Enriched:
    batch: Batch
    chunk: Chunk
    rejected: list[Rejected]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Events hold no cycles, yet their lists would set off searches for some, at a fifth of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def enrich(chunk: Chunk) -> Enriched:
    """The batch has a row for each event and for each skipped or rejected line, in line order."""
    parsed = parse(chunk)
    batch = to_batch(parsed.events, parsed.lines)
    if parsed.skipped or parsed.rejected:
        unused = np.zeros(len(parsed.skipped) + len(parsed.rejected), EVENT)
        unused["at"], unused["detail"] = UNDATED, -1
        unused["line"] = parsed.skipped + [rejected.line for rejected in parsed.rejected]
        unused["kind"] = np.repeat([Kind.SKIPPED, Kind.REJECTED], [len(parsed.skipped), len(parsed.rejected)])
        rows = np.concatenate([batch.events, unused], dtype=EVENT)
        batch = replace(batch, events=rows.take(np.argsort(rows["line"], kind="stable")))
    return Enriched(batch, chunk, parsed.rejected)


def to_batch(events: Sequence[Event], lines: Sequence[int] | None = None) -> Batch:
    """One row for each event. `lines` gives each one's line, and defaults to 1, 2, 3 and so on."""
    rows = np.zeros(len(events), EVENT)
    kinds = np.frombuffer(bytes(map(_KINDS.__getitem__, map(type, events))), np.uint8)
    rows["kind"] = kinds
    rows["line"] = np.arange(1, len(events) + 1) if lines is None else np.fromiter(lines, np.int64)
    rows["at"] = np.fromiter([UNDATED if event.at is None else event.at for event in events], np.float64)

    names: dict[int, str] = {}
    accounts = _column(events, "account")
    for row in np.flatnonzero(kinds == Kind.DELETE).tolist():
        accounts[row] = None  # A notice must not bring an account into being.
    rows["account"] = _account_keys(accounts, names)
    rows["target"] = _account_keys(_column(events, "target"), names)
    rows["record"] = _keys(_column(events, "id"))

    tick_rows, ticks = _pick(events, kinds == Kind.TICK)
    rows["record"][tick_rows] = [TickRole[(tick.role or "plain").upper()] for tick in ticks]

    post_rows, posts = _pick(events, kinds <= Kind.EDIT)
    fact_rows, facts = _pick(events, (kinds >= Kind.PROFILE) & (kinds <= Kind.LABEL))
    reaction_rows, reactions = _pick(events, (kinds >= Kind.LIKE) & (kinds <= Kind.UNBLOCK))
    rows["post"][post_rows] = _keys([post.repost_of or post.quote_of or post.reply_to for post in posts])
    rows["post"][reaction_rows] = _keys([reaction.post for reaction in reactions])
    rows["detail"] = -1
    rows["detail"][post_rows] = np.arange(len(posts))
    rows["detail"][fact_rows] = np.arange(len(facts))
    rows["fingerprint"] = _fingerprints(events, rows)

    measured, words = _measure(posts)
    mentioned = [post.mentions or () for post in posts]
    mention_keys = _account_keys(list(chain.from_iterable(mentioned)), names)
    return Batch(
        events=rows,
        names=names,
        posts=measured,
        bodies=_bodies(posts),
        words=words,
        links=_links(posts),
        mentions=Ragged.from_lengths(mention_keys, list(map(len, mentioned))),
        facts=_facts(facts),
        texts=_texts(facts),
    )


def _column(events: Sequence[Event], field: str) -> list[Any]:
    return list(map(getattr, events, repeat(field), repeat(None)))


def _pick(events: Sequence[Event], chosen: np.ndarray) -> tuple[np.ndarray, list[Any]]:
    rows = np.flatnonzero(chosen)
    return rows, list(map(events.__getitem__, rows.tolist()))


def _keys(ids: list[str | None]) -> np.ndarray:
    return _spread(map(xxh3_64_intdigest, map(str.encode, filter(None, ids))), ids)


def _account_keys(ids: list[Any], names: dict[int, str]) -> np.ndarray:
    keys = list(map(xxh3_64_intdigest, map(str.encode, filter(None, ids))))
    names.update(zip(keys, filter(None, ids), strict=True))
    return _spread(keys, ids)


def _spread(keys: Iterable[int], ids: list[str | None]) -> np.ndarray:
    """`keys` has what `key_of` gives for each id that is there, made without a Python call for each."""
    column = np.full(len(ids), NO_KEY, np.uint64)
    column[np.fromiter(ids, np.bool_, len(ids))] = np.fromiter(keys, np.uint64)
    return column


def _fingerprints(events: Sequence[Event], rows: np.ndarray) -> np.ndarray:
    kinds = rows["kind"]
    by_id = mix(kinds.astype(np.uint64) + np.uint64(1), rows["record"])
    content = np.zeros(len(rows), np.uint64)
    detailed_rows, detailed = _pick(events, (rows["detail"] >= 0) & (kinds != Kind.POST))
    content[detailed_rows] = np.fromiter(map(xxh3_64_intdigest, map(_pack, detailed)), np.uint64)
    by_fields = by_id
    for column in (rows["at"].view(np.uint64), rows["account"], rows["target"], rows["post"], content):
        by_fields = mix(by_fields, column)
    return np.where((kinds == Kind.POST) | (kinds == Kind.DELETE), by_id, by_fields)


@lru_cache(maxsize=1024)
def primary_language(tag: str | None) -> str | None:
    """None for the tags that name no language, among them X's private ones for links or media alone.

    >>> [primary_language(tag) for tag in ("en-GB", "PT_br", "qu", "und", "qme")]
    ['en', 'pt', 'qu', None, None]
    """
    primary = (tag or "").strip().lower().replace("_", "-").partition("-")[0]
    private = len(primary) == 3 and "qaa" <= primary <= "qtz"
    return None if private or primary in ("", "und", "zxx") else primary


def _measure(posts: list[Content]) -> tuple[np.ndarray, Ragged]:
    languages = list(map(primary_language, map(attrgetter("lang"), posts)))
    found = analyse([post.text for post in posts], languages)
    measured = np.zeros(len(posts), POST)
    measured["signals"] = found.signals
    measured["style"], measured["word_tenths"] = found.style, found.word_tenths
    _overwrite(measured, "urls", [-1 if post.urls is None else len(post.urls) for post in posts])
    _overwrite(measured, "hashtags", [-1 if post.hashtags is None else len(post.hashtags) for post in posts])
    _overwrite(measured, "mentions", [-1 if post.mentions is None else len(post.mentions) for post in posts])
    _overwrite(measured, "media", [-1 if post.media is None else post.media for post in posts])
    codes = {language: key_of(language) & 0xFFFFFFFF if language else 0 for language in set(languages)}
    measured["language"] = list(map(codes.__getitem__, languages))
    repost, reply, quote = int(PostFlag.REPOST), int(PostFlag.REPLY), int(PostFlag.QUOTE)
    measured["flags"] = [
        (repost if post.repost_of else 0) | (reply if post.reply_to else 0) | (quote if post.quote_of else 0)
        for post in posts
    ]
    return measured, found.words


def _overwrite(measured: np.ndarray, signal: str, counts: list[int]) -> None:
    """What the event says outranks what was found in its text. A count of -1 says nothing."""
    given = np.fromiter(counts, np.int64, len(counts))
    np.copyto(measured["signals"][:, SIGNALS.index(signal)], given, where=given >= 0)


def _links(posts: list[Content]) -> Ragged:
    keys = [() if post.repost_of or post.urls == [] else link_keys(post) for post in posts]
    return Ragged.from_lengths(np.fromiter(chain.from_iterable(keys), np.uint64), list(map(len, keys)))


def _bodies(posts: list[Content]) -> Ragged:
    return Ragged.from_bytes(
        [
            _pack(
                PostBody(post.id, None, [])
                if post.repost_of
                else PostBody(post.id, post.text, post.urls or [])
            )
            for post in posts
        ]
    )


def _facts(events: list[Profile | Status | Label]) -> np.ndarray:
    facts = np.full((len(events), len(FACTS)), np.nan)
    profiles = []
    for row, event in enumerate(events):
        if isinstance(event, Profile):
            profiles.append(row)
        elif isinstance(event, Status):
            facts[row, FACTS.index("status")] = STATUSES.index(event.status)
        else:
            facts[row, FACTS.index("label")] = LABELS.index(event.label)
    values = chain.from_iterable(map(attrgetter(*_PROFILE_FACTS), map(events.__getitem__, profiles)))
    numbers = np.array([np.nan if value is None else value for value in values], np.float64)
    facts[profiles, : len(_PROFILE_FACTS)] = numbers.reshape(-1, len(_PROFILE_FACTS))
    return facts


def _texts(events: list[Profile | Status | Label]) -> list[ProfileTexts]:
    texts_of = attrgetter(*TEXTS)
    return [texts_of(event) if isinstance(event, Profile) else _NO_TEXTS for event in events]
