"""Every English term that the word lists know, as arrays that a kernel can search."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numba import njit

from graphstore.ragged import Ragged
from models.text.lexicons import empath_categories, vader_valences
from models.text.tokens import OPENS_CLAUSE, Tokens, keys_of
from models.text.wordlists import AD_WORDS, NEGATORS, STOP_WORDS

# Numba freezes these into its cache and watches only the kernel's file: touch scoring.py after a change.
STOP = 1
NEGATOR = 2
ADVERTISING = 4
COMMON = 8  # In a word list, rather than merely seen in training, where names are seen too.

UNKNOWN = 0
"""The row of every token outside the vocabulary."""

NEGATION_REACH = 3
_BUCKET_BITS = 16


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """One row a term, ordered by key."""

    keys: np.ndarray  # uint64
    buckets: np.ndarray  # int32: the first row for each value of a key's high bits.
    roles: np.ndarray  # uint8: a sum of the flags above.
    valences: np.ndarray  # float32: VADER's, or 0.
    categories: Ragged  # Indices into `category_names`.
    category_names: list[str]
    fitted_rows: np.ndarray  # The row of each term given to `build`.

    @classmethod
    def build(cls, fitted_terms: Sequence[str]) -> "Vocabulary":
        vader, empath = vader_valences(), empath_categories()
        lists = (fitted_terms, vader, list(chain(*empath.values())), STOP_WORDS, NEGATORS, AD_WORDS)
        # The empty term has key 0, like every phrase and emoticon, and so makes the UNKNOWN row.
        keys, rows = np.unique(keys_of(["", *chain(*lists)]), return_inverse=True)
        fitted, rated, members, stop, negators, ads = np.split(
            rows[1:], np.cumsum([len(terms) for terms in lists[:-1]])
        )

        roles, valences = np.zeros(len(keys), np.uint8), np.zeros(len(keys), np.float32)
        roles[np.concatenate([rated, members, ads])] = COMMON
        roles[stop] |= STOP
        roles[negators] |= NEGATOR
        roles[ads] |= ADVERTISING
        valences[rated] = list(vader.values())
        roles[UNKNOWN] = valences[UNKNOWN] = 0

        category = np.repeat(np.arange(len(empath)), [len(words) for words in empath.values()])
        topical = (members != UNKNOWN) & (roles[members] & STOP == 0)
        members, category = members[topical], category[topical]
        categories = Ragged.from_lengths(
            category[np.argsort(members, kind="stable")], np.bincount(members, minlength=len(keys))
        )
        buckets = np.searchsorted(
            keys >> (64 - _BUCKET_BITS), np.arange(2**_BUCKET_BITS + 1, dtype=np.uint64)
        )
        return cls(keys, buckets.astype(np.int32), roles, valences, categories, list(empath), fitted)

    def __len__(self) -> int:
        return len(self.keys)

    def look_up(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """Each token's row, and whether a negator comes shortly before it in its clause."""
        rows, negated = np.zeros(len(tokens.keys), np.int32), np.empty(len(tokens.keys), np.uint8)
        _look_up(tokens.keys, tokens.marks, self.keys, self.buckets, self.roles, rows, negated)
        return rows, negated


@njit(cache=True, nogil=True)
def _look_up(
    keys: np.ndarray,
    marks: np.ndarray,
    known: np.ndarray,
    buckets: np.ndarray,
    roles: np.ndarray,
    rows: np.ndarray,
    negated: np.ndarray,
) -> None:
    reach = 0
    for token in range(len(keys)):
        bucket = np.int64(keys[token] >> (64 - _BUCKET_BITS))
        for row in range(buckets[bucket], buckets[bucket + 1]):
            if known[row] == keys[token]:
                rows[token] = row
                break
        if marks[token] & OPENS_CLAUSE:  # Every post opens with one, so negation never crosses posts.
            reach = 0
        negated[token] = reach > 0
        reach = NEGATION_REACH if roles[rows[token]] & NEGATOR else reach - 1
