"""What an event has that another account's event could have in common with it."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numba import njit

from graphstore.accounts import Accounts
from graphstore.batch import NO_KEY, UNDATED, Batch, Kind, PostFlag, mix

FEWEST_WORDS = 3
"""A shorter text, stop words aside, is a greeting, a tag or a placeholder."""

_SHUFFLES = np.array([0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35], np.uint64)


class Signal(IntEnum):
    SAME_TEXT = 0
    SAME_LINK = 1
    CO_REPOST = 2
    CO_LIKE = 3
    CO_FOLLOW = 4


class Actions(NamedTuple):
    """Columns of equal length. One event can give several actions, which have the same deed."""

    subject: np.ndarray  # Key of the signal together with the text, link, post or account acted on.
    signal: np.ndarray
    at: np.ndarray
    account: np.ndarray
    target: np.ndarray  # The account followed, or the post's author, or ABSENT.
    deed: np.ndarray  # Key of the account's own post, or of the post or account acted on.


def actions_in(batch: Batch, fresh: np.ndarray, accounts: Accounts) -> Actions:
    """The actions in the fresh, dated events of a batch that the store has taken in."""
    kind = batch.events["kind"]
    wanted = (kind == Kind.POST.value) | (kind == Kind.FOLLOW.value) | (kind == Kind.LIKE.value)
    events = batch.events.take(np.flatnonzero(fresh & wanted & (batch.events["at"] != UNDATED)))
    account = accounts.index.find(events["account"])
    kind, present = events["kind"], ~accounts.table["erased"][account]

    posts = np.flatnonzero(present & (kind == Kind.POST.value))
    details = events["detail"][posts].astype(np.int64)
    reposted = batch.posts["flags"][details] & int(PostFlag.REPOST) != 0
    reposts, written, details = posts[reposted], posts[~reposted], details[~reposted]
    likes = np.flatnonzero(present & (kind == Kind.LIKE.value) & (events["post"] != NO_KEY))
    follows = np.flatnonzero(present & (kind == Kind.FOLLOW.value))
    words, links = batch.words.take(details), batch.links.take(details)
    worded = np.flatnonzero(words.lengths >= FEWEST_WORDS)
    sketches = np.empty((len(worded), len(_SHUFFLES)), np.uint64)
    _sketch(words.values, words.offsets, worded, _SHUFFLES, sketches)

    by_signal = [np.repeat(written[worded], len(_SHUFFLES)), np.repeat(written, links.lengths)]
    by_signal += [reposts, likes, follows]
    signal = np.repeat(np.arange(len(Signal), dtype=np.uint8), [len(rows) for rows in by_signal])
    rows = np.concatenate(by_signal)
    aimed = np.concatenate([events["post"][reposts], events["post"][likes], events["target"][follows]])
    subject = np.concatenate([sketches.reshape(-1), links.values, aimed])
    own = len(rows) - len(aimed)
    return Actions(
        subject=mix(subject, signal.astype(np.uint64)),
        signal=signal,
        at=events["at"][rows],
        account=account[rows],
        target=np.concatenate([np.full(own, -1), accounts.index.find(events["target"][rows[own:]])]),
        deed=np.concatenate([events["record"][rows[:own]], aimed]),
    )


@njit(cache=True, nogil=True)
def _sketch(
    words: np.ndarray, offsets: np.ndarray, posts: np.ndarray, shuffles: np.ndarray, sketches: np.ndarray
) -> None:
    """MinHash: a text's first three words in each shuffled order. A near copy is likely to share one."""
    low, top = np.uint64(0xFFFFFFFF), np.uint64(1 << 32)
    for row in range(len(posts)):
        for column in range(len(shuffles)):
            first = second = third = top
            for place in range(offsets[posts[row]], offsets[posts[row] + 1]):
                rank = (np.uint64(words[place]) * shuffles[column]) & low
                if rank < first:
                    first, second, third = rank, first, second
                elif rank < second:
                    second, third = rank, second
                elif rank < third:
                    third = rank
            sketches[row, column] = (first * top + second) * shuffles[column] + third
