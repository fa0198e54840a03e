"""Things that an account has or lacks, each named by a 64-bit key within its channel."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphstore.batch import NO_KEY, SIGNALS, TEXTS, mix
from graphstore.index import ABSENT
from graphstore.ragged import Ragged
from graphstore.relation import Side
from graphstore.store import GraphStore
from models.features.rolling import owners
from models.kinship.links import links_of, unprompted_follows
from models.text import analyse

_HOLDERS_READ = 5000
_FILTER_BITS = 20
_HANDLE_WIDTH = 20
_HOST_WIDTH = 64
_HOST_CODES = np.array(  # Lower case, and 0 for a byte that ends a host.
    [code if code in b"abcdefghijklmnopqrstuvwxyz0123456789.-" else 0 for code in bytes(range(256)).lower()],
    np.uint8,
)
_ID_SCHEME = 9  # A body begins with the post's id, which on some networks is itself a link.
_URLS = SIGNALS.index("urls")


class Held(NamedTuple):
    """Account `rows[i]` has trait `keys[i]`. Pairs can repeat."""

    rows: np.ndarray
    keys: np.ndarray

    def among(self, keys: np.ndarray) -> "Held":
        chosen = positions_of(self.keys, keys)
        return Held(self.rows[chosen], self.keys[chosen])


class Channel(NamedTuple):
    wording: str  # Takes a count of traits, and is followed by "as 5 confirmed bots".
    of: Callable[[GraphStore, np.ndarray], Held]  # All traits of some accounts.
    scan: Callable[[GraphStore, np.ndarray], Held] | None = None  # A faster way to all holders of some keys.
    names_accounts: bool = False

    def holders(self, store: GraphStore, keys: np.ndarray) -> Held:
        if self.scan:
            return self.scan(store, keys)
        return self.of(store, store.accounts.present()).among(keys)


def positions_of(values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """`flatnonzero(isin(values, wanted))` for hashes, in one pass through a table of their low bits."""
    low = values.dtype.type((1 << _FILTER_BITS) - 1)
    table = np.zeros(1 << _FILTER_BITS, bool)
    table[wanted & low] = True
    likely = np.flatnonzero(table.take((values & low).astype(np.intp)))
    return likely[np.isin(values[likely], wanted)]


def _targets(source: np.ndarray, target: np.ndarray) -> Held:
    return Held(source, target.astype(np.uint64))


def _window(store: GraphStore, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Authors and slots."""
    window = store.posts.window(rows)
    return rows[owners(window.offsets)], window.refs


def _by_author(store: GraphStore, slots: np.ndarray, keys: np.ndarray) -> Held:
    posts = store.posts.content["post"][slots]
    return Held(store.posts.ids["author"][posts[posts != ABSENT]], keys[posts != ABSENT].astype(np.uint64))


def _subjects(store: GraphStore, rows: np.ndarray) -> Held:
    authors, slots = _window(store, rows)
    about = store.posts.content["about"][slots]
    return Held(authors[about != NO_KEY], about[about != NO_KEY])


def _scan_subjects(store: GraphStore, keys: np.ndarray) -> Held:
    about = store.posts.content["about"]
    slots = positions_of(about, keys)
    return _by_author(store, slots, about[slots])


def _single(words: Ragged) -> np.ndarray:
    return words.values


def _paired(words: Ragged) -> np.ndarray:
    """Each word with the next of its post, in hash order. A template keeps most when its blanks change."""
    pairs = words.values * np.uint32(0x9E3779B1)
    pairs[:-1] += words.values[1:]
    pairs[words.offsets[1:][words.lengths > 0] - 1] = NO_KEY
    return pairs


def _word_channel(wording: str, keys_of: Callable[[Ragged], np.ndarray]) -> Channel:
    def of(store: GraphStore, rows: np.ndarray) -> Held:
        authors, slots = _window(store, rows)
        words = store.posts.measures.words(slots)
        keys = keys_of(words)
        return Held(np.repeat(authors, words.lengths)[keys != NO_KEY], keys[keys != NO_KEY].astype(np.uint64))

    def scan(store: GraphStore, wanted: np.ndarray) -> Held:
        words = store.posts.measures.words(np.arange(len(store.posts.content)))
        keys = keys_of(words)
        found = positions_of(keys, wanted.astype(np.uint32))
        return _by_author(store, np.searchsorted(words.offsets, found, "right") - 1, keys[found])

    return Channel(wording, of, scan)


def _hosts(texts: Ragged, skipped: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """For each link past the first bytes of a text: that text, and keys of its host and its domain."""
    codes = texts.values
    at = np.flatnonzero(codes[:-3] == ord(":"))
    at = at[(codes[at + 1] == ord("/")) & (codes[at + 2] == ord("/"))]
    text = np.searchsorted(texts.offsets, at, "right") - 1
    wanted = at - texts.offsets[text] >= skipped
    text, at = text[wanted], at[wanted] + 3
    host, domain, label = np.zeros((3, len(at)), np.uint64)
    going, ends = np.arange(len(at)), texts.offsets[text + 1]
    for step in range(_HOST_WIDTH):
        going = going[at[going] + step < ends[going]]
        code = _HOST_CODES[codes[at[going] + step]]
        going, code = going[code > 0], code[code > 0]
        dots = going[code == ord(".")]
        domain[dots] = label[dots]
        for key in (host, domain, label):
            key[going] = key[going] * np.uint64(257) + code
        label[dots] = 0
    keys = np.concatenate([host, domain[domain != host]])
    return np.concatenate([text, text[domain != host]]), mix(keys, keys)


def _post_hosts(store: GraphStore, rows: np.ndarray) -> Held:
    slots = _window(store, rows)[1]
    slots = slots[store.posts.measures.signals(slots)[:, _URLS] > 0]
    text, keys = _hosts(store.posts.bodies.rows.take(slots), _ID_SCHEME)
    return _by_author(store, slots[text], keys)


def _scan_post_hosts(store: GraphStore, keys: np.ndarray) -> Held:
    return _by_author(store, *_hosts(store.posts.bodies.rows, _ID_SCHEME)).among(keys)


def _profile_texts(store: GraphStore, rows: np.ndarray, name: str) -> list[str]:
    texts = store.accounts.texts
    return [texts[cell] or "" for cell in (rows * len(TEXTS) + TEXTS.index(name)).tolist()]


def _profile_hosts(store: GraphStore, rows: np.ndarray) -> Held:
    urls = [url.encode(errors="replace") for url in _profile_texts(store, rows, "url")]
    text, keys = _hosts(Ragged.from_bytes(urls))
    return Held(rows[text], keys)


def _bio_words(store: GraphStore, rows: np.ndarray) -> Held:
    words = analyse(_profile_texts(store, rows, "bio"), [None] * len(rows)).words
    rows, keys = np.tile(np.repeat(rows, words.lengths), 2), np.concatenate([words.values, _paired(words)])
    return Held(rows[keys != NO_KEY], keys[keys != NO_KEY].astype(np.uint64))


def _handle_patterns(store: GraphStore, rows: np.ndarray) -> Held:
    """Runs of four characters with all digits alike, and the outline: `Ann_Lee42` is `Aa_Aa00`."""
    handles = np.array(_profile_texts(store, rows, "handle"), f"U{_HANDLE_WIDTH}")
    codes = handles.view(np.uint32).reshape(len(rows), _HANDLE_WIDTH).astype(np.uint8)
    codes[(codes >= ord("0")) & (codes <= ord("9"))] = ord("0")
    upper, lower = ((codes >= ord(first)) & (codes <= ord(last)) for first, last in ("AZ", "az"))
    classes = np.where(upper, ord("A"), np.where(lower, ord("a"), codes))
    classes[:, 1:][lower[:, 1:] & lower[:, :-1]] = 0
    outline = np.zeros(len(rows), np.uint64)
    for column in classes.T.astype(np.uint64):
        outline = np.where(column > 0, outline * np.uint64(257) + column, outline)
    codes[upper] += ord("a") - ord("A")
    runs = np.lib.stride_tricks.sliding_window_view(codes, 4, axis=1)
    owner, start = np.nonzero(runs[:, :, -1])
    keys = np.concatenate([runs[owner, start].view(np.uint32)[:, 0], ~outline[outline > 0]])
    return Held(np.concatenate([rows[owner], rows[outline > 0]]), mix(keys, keys))


CHANNELS = (
    Channel(
        "follows {} of the same little-known accounts",
        lambda store, rows: _targets(*unprompted_follows(store, rows, Side.OUT)),
        lambda store, keys: _targets(*unprompted_follows(store, keys, Side.IN, _HOLDERS_READ)),
        names_accounts=True,
    ),
    Channel(
        "likes, reposts or addresses {} of the same little-known accounts",
        lambda store, rows: _targets(*links_of(store.interactions, rows, Side.OUT)),
        lambda store, keys: _targets(*links_of(store.interactions, keys, Side.IN, _HOLDERS_READ)),
        names_accounts=True,
    ),
    Channel("reposts or answers {} of the same little-known posts", _subjects, _scan_subjects),
    Channel("links to {} of the same uncommon sites", _post_hosts, _scan_post_hosts),
    _word_channel("uses {} of the same rare words", _single),
    _word_channel("uses {} of the same rare pairs of words", _paired),
    Channel("links from its profile to {} of the same uncommon sites", _profile_hosts),
    Channel("has in its bio {} of the same uncommon words or pairs of words", _bio_words),
    Channel("has in its handle {} of the same uncommon patterns", _handle_patterns),
)
