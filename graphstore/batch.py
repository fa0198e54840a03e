"""The columnar batch in which events travel from the readers to the store."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, IntFlag, auto

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from graphstore.ragged import Ragged

UNDATED = -1e18
"""The time of an event that has none. It sorts before every real time."""

NO_KEY = 0


def key_of(identifier: str) -> int:
    """The 64-bit key that stands for an account, post, record or link everywhere in the store."""
    return xxh3_64_intdigest(identifier.encode())


def mix(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Derive one key from an ordered pair of keys (the SplitMix64 finaliser)."""
    mixed = left * np.uint64(0x9E3779B97F4A7C15) + right
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


class Kind(IntEnum):
    """Event types, named as in the native format."""

    POST = 0
    EDIT = 1
    DELETE = 2
    FOLLOW = 3
    UNFOLLOW = 4
    LIKE = 5
    UNLIKE = 6
    BLOCK = 7
    UNBLOCK = 8
    PROFILE = 9
    STATUS = 10
    LABEL = 11
    ERASE = 12
    TICK = 13
    # Lines that gave no event keep a row, so that their counts stay in step with a checkpoint.
    SKIPPED = 14
    REJECTED = 15


class TickRole(IntEnum):
    """In a tick's `record`. Only a plain one moves the clock. LIVE and SENT act only if events have come."""

    PLAIN = 0
    LIVE = 1  # From a watcher. It adds to the ticks that event time brings, and yields to a feed's own.
    SENT = 2  # From `publish`, where a replay would tick.
    LAST = 3  # The end of a published recording: every score is made exact, and the feed's ticks are over.


EVENT = np.dtype(
    [
        ("at", "f8"),  # Unix seconds, or UNDATED.
        ("account", "u8"),  # This and the next three are keys, or NO_KEY.
        ("target", "u8"),
        ("record", "u8"),  # The event's `id`.
        ("post", "u8"),  # The post that is liked or, failing a repost, quoted, or failing that, answered.
        # Equal for repeats of one event: a post or delete by kind and id, any other by all its fields.
        ("fingerprint", "u8"),
        ("line", "i8"),  # From 1, in its source. One line can give several events.
        ("detail", "i4"),  # Row of `posts` (POST, EDIT) or `facts` (PROFILE, STATUS, LABEL), else -1.
        ("kind", "u1"),
    ],
    align=True,
)


class PostFlag(IntFlag):
    REPOST = 1
    REPLY = 2
    QUOTE = 4


class Style(IntFlag):
    """Marks of how a post is written. docs/reference/features.md defines each."""

    # Numba freezes these into its cache: touch models/text/tokens.py after a change.
    CAPITAL_START = auto()
    CLOSED_END = auto()
    HASHTAG_END = auto()
    EXCLAMATION = auto()
    QUESTION = auto()
    COMMA = auto()
    DASH = auto()
    ELLIPSIS = auto()
    QUOTATION = auto()
    STRAIGHT_QUOTES = auto()
    CURLY_QUOTES = auto()
    LINE_BREAK = auto()
    LOOSE_SPACING = auto()


SIGNALS = (
    "length",
    "ad_words",
    "topics",
    "topic_weight",
    "entities",
    "entity_weight",
    "sentiment",
    "anger",
    "fear",
    "joy",
    "sadness",
    "disgust",
    "openness",
    "conscientiousness",
    "extraversion",
    "agreeableness",
    "neuroticism",
    "uppercase_share",
    "punctuation_share",
    "emoji",
    "urls",
    "hashtags",
    "mentions",
    "media",
)
"""What is measured of each post. NaN is unknown. The two weights are sums over its topics or entities."""

POST = np.dtype(
    [
        ("signals", "f4", (len(SIGNALS),)),
        ("language", "u4"),  # Low bits of the key of its lower-case primary tag; 0 when unknown.
        ("style", "u2"),  # Style
        ("word_tenths", "u1"),  # Mean letters in a word, in tenths; 0 without words.
        ("flags", "u1"),
    ],
    align=True,
)


class PostBody(msgspec.Struct, array_like=True, gc=False):
    """What a moderator is shown of a post, stored as MessagePack.

    A repost keeps no text or links: they are another account's, and must go when that account does.
    """

    id: str
    text: str | None
    urls: list[str]


FACTS = (
    "created_at",
    "followers",
    "following",
    "posts",
    "likes",
    "listed",
    "verified",
    "default_avatar",
    "geo_enabled",
    "automated",
    "counted_at",
    "status",
    "label",
)
"""Numbers that describe an account. NaN is unknown; `status` and `label` index the two tuples below."""

STATUSES = ("active", "deactivated", "suspended")
LABELS = ("bot", "human", "none")  # The last withdraws a verdict.
TEXTS = ("handle", "name", "bio", "url")
ProfileTexts = tuple[str | None, str | None, str | None, str | None]


@dataclass(frozen=True, slots=True)
class Batch:
    """Events in log order. The other columns may hold rows that no event points to."""

    events: np.ndarray  # EVENT
    names: dict[int, str]  # The id behind each account key in `events` and `mentions`.
    posts: np.ndarray  # POST
    bodies: Ragged  # uint8: a PostBody for each post.
    words: Ragged  # uint32: each post's distinct word hashes, without stop words.
    links: Ragged  # uint64: keys of each post's normalised links. A repost has none.
    mentions: Ragged  # uint64: keys of the accounts that each post mentions.
    facts: np.ndarray  # float64 [profiles, FACTS]
    texts: list[ProfileTexts]  # Beside `facts`; None is unknown.

    def __len__(self) -> int:
        return len(self.events)

    def cut(self, start: int, stop: int) -> "Batch":
        return replace(self, events=self.events[start:stop])

    @classmethod
    def join(cls, parts: Sequence["Batch"]) -> "Batch":
        if len(parts) == 1:
            return parts[0]
        events, names = [], {}
        posts = facts = 0
        for part in parts:
            moved = part.events.copy()
            shift = np.where(moved["kind"] <= Kind.EDIT, posts, facts)
            moved["detail"] += np.where(moved["detail"] >= 0, shift, 0)
            events.append(moved)
            names.update(part.names)
            posts += len(part.posts)
            facts += len(part.facts)
        return cls(
            events=np.concatenate(events, dtype=EVENT),
            names=names,
            posts=np.concatenate([part.posts for part in parts], dtype=POST),
            bodies=Ragged.join([part.bodies for part in parts]),
            words=Ragged.join([part.words for part in parts]),
            links=Ragged.join([part.links for part in parts]),
            mentions=Ragged.join([part.mentions for part in parts]),
            facts=np.concatenate([part.facts for part in parts]),
            texts=[texts for part in parts for texts in part.texts],
        )
