"""Each account's newest posts."""

from typing import NamedTuple

import msgspec
import numpy as np

from graphstore.batch import NO_KEY, Batch, Kind, PostBody, mix
from graphstore.forgetting import Horizon, Renumbering
from graphstore.index import ABSENT, KeyIndex
from graphstore.measures import Measures
from graphstore.ordering import supersede
from graphstore.ragged import Ragged
from graphstore.snapshot import Stored
from graphstore.table import NEVER, Arena, Table
from graphstore.timelines import Entries, Timelines

WINDOW = 200

_PLAIN = ("language", "style", "word_tenths", "flags")


class Addressed(NamedTuple):
    """One element for each account that a version of a post is aimed at or mentions."""

    version: np.ndarray
    author: np.ndarray
    account: np.ndarray
    at: np.ndarray


_NOBODY = Addressed(np.empty(0, np.uint64), np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))


class Posts(Stored):
    """A window holds the newest 200 ids. A deleted post keeps its place there, though not its content.

    That way the window is the same whether the delete or the post comes first.
    """

    def __init__(self) -> None:
        self.index = KeyIndex()
        self.ids = Table(
            author=np.int32(ABSENT),
            at=np.float64(NEVER),
            rank=np.uint64(0),
            deleted=np.bool_(False),
            live=np.bool_(False),  # Is it in a window?
            slot=np.int32(ABSENT),  # Its row in `content` and the arenas, while it is held.
            touched=np.float64(0),  # Set only for those that are deleted or in no window.
        )
        self.windows = Timelines(self.ids, self.index)
        self.content = Table(
            post=np.int32(ABSENT),
            edit=np.uint64(0),  # The rank of this version.
            target=np.int32(ABSENT),  # Below ABSENT once that account has no row: see `keep`.
            about=np.uint64(NO_KEY),  # The post that it reposts, quotes or answers.
            language=np.uint32(0),
            style=np.uint16(0),
            word_tenths=np.uint8(0),
            flags=np.uint8(0),
        )
        self.measures = Measures()
        self.bodies = Arena(np.uint8, cold=True)
        self.mentions = Arena(np.int32, cold=True)
        self.released = 0
        self.now = 0.0  # What `touched` is set to.

    def add(
        self, events: np.ndarray, authors: np.ndarray, targets: np.ndarray, mentions: Ragged, batch: Batch
    ) -> tuple[Addressed, Addressed]:
        """Take in posts and edits. Returns whom the new ones address, and whom the displaced ones did."""
        rows, ids = self._rows(events["record"]), self.ids
        unclaimed = ids["author"][rows] == ABSENT
        ids["author"][rows[unclaimed][::-1]] = authors[unclaimed][::-1]
        own = np.flatnonzero(ids["author"][rows] == authors)  # Nobody edits another's post.
        rank = np.where(events["kind"] == Kind.EDIT, events["fingerprint"] | np.uint64(1), np.uint64(0))
        known = ids["at"][rows] > NEVER
        won = own[supersede(rows[own], events["at"][own], rank[own], ids["at"], ids["rank"])]
        if len(again := won[known[won]]):
            ids["live"][rows[again]] = False
            self.windows.sweep(authors[again])
        ids["live"][rows[won]] = True
        self.windows.extend(authors[won], rows[won])
        ids["touched"][rows[~ids["live"][rows]]] = self.now

        replaced = ids["slot"][rows[won]]
        shown = won[~ids["deleted"][rows[won]]]
        details = events["detail"][shown].astype(np.int64)
        slots = self.content.append(
            post=rows[shown],
            edit=rank[shown],
            target=targets[shown],
            about=events["post"][shown],
            **{name: batch.posts[name][details] for name in _PLAIN},
        )
        self.measures.append(batch.posts["signals"][details], batch.words.take(details))
        self.bodies.append(batch.bodies.take(details))
        self.mentions.append(mentions.take(shown))
        ids["slot"][rows[shown]] = slots
        added, evicted = self._addressed(slots), self.windows.trim(authors[won], WINDOW)
        self._leave(evicted)
        return added, self._release(np.concatenate([replaced, ids["slot"][evicted]]))

    def delete(self, keys: np.ndarray) -> tuple[np.ndarray, Addressed]:
        """Drop posts, or bar those yet to come. Returns the authors known, and whom the posts addressed."""
        rows = self._rows(keys)
        self.ids["deleted"][rows], self.ids["touched"][rows] = True, self.now
        authors = self.ids["author"][rows]
        return authors[authors != ABSENT], self._release(self.ids["slot"][rows])

    def erase(self, accounts: np.ndarray) -> None:
        rows = self.windows.newest(accounts, WINDOW).refs
        self._release(self.ids["slot"][rows])
        self._leave(rows)
        self.ids.blank(rows, "at")
        self.windows.clear(accounts)

    def expire(self, accounts: Renumbering, horizon: Horizon) -> tuple[np.ndarray, Addressed]:
        """Take old posts out of these accounts' windows. Returns their authors, and whom they addressed."""
        ids = self.ids
        windowed = ids["live"] & ~accounts.drops(ids["author"])
        rows = np.flatnonzero(windowed & ~horizon.spares(windowed, ids["at"], self.index.keys))
        addressed = self._release(ids["slot"][rows])
        self._leave(rows)
        ids.blank(rows, "at")
        self.windows.sweep(ids["author"][rows])
        return ids["author"][rows], addressed

    def keep(self, accounts: Renumbering, keys: np.ndarray, traces: Horizon) -> None:
        """Keep these accounts' windows, and for a while the ids that have left them or were deleted.

        A dropped target gets a negative number from its key. Were it forgotten, the author would seem to aim
        only at the few accounts that are left.
        """
        ids = self.ids
        accounts.rewrite(ids["author"])
        owned = ids["author"] != ABSENT
        windowed = ids["live"] & owned
        traced = ~windowed & (ids["deleted"] | owned)
        rows = Renumbering(windowed | traces.spares(traced, ids["touched"], self.index.keys))
        self.windows.keep(accounts, rows)
        orphans = np.flatnonzero(~owned)
        held = ids["slot"][orphans]
        self.content.blank(held[held != ABSENT], "post")
        ids.blank(orphans, "at", "rank", "live", "slot")
        self.index.keep(rows.stays)
        ids.keep(rows.stays)
        rows.rewrite(self.content["post"])
        self._pack()
        accounts.rewrite(self.mentions.rows.values)
        if accounts.drops_any:
            target, stand_ins = self.content["target"], ABSENT - 1 - (keys >> np.uint64(34)).astype(np.int32)
            old = target[target > ABSENT]
            target[target > ABSENT] = np.where(accounts.stays[old], accounts(old), stand_ins[old])

    def window(self, accounts: np.ndarray, before: np.ndarray | None = None) -> Entries:
        """The accounts' posts, newest first, as references to slots."""
        offsets, at, rows = self.windows.newest(accounts, WINDOW, before)
        slots = self.ids["slot"][rows].astype(np.int64)
        if (held := slots != ABSENT).all():
            return Entries(offsets, at, slots)
        return Entries(np.concatenate([[0], np.cumsum(held)])[offsets], at[held], slots[held])

    def body(self, slot: int) -> PostBody:
        return msgspec.msgpack.decode(self.bodies.rows[slot].data, type=PostBody)

    def _rows(self, keys: np.ndarray) -> np.ndarray:
        rows = self.index.intern(keys)
        self.ids.grow_to(len(self.index))
        return rows

    def _leave(self, rows: np.ndarray) -> None:
        self.ids["live"][rows], self.ids["touched"][rows] = False, self.now

    def _addressed(self, slots: np.ndarray) -> Addressed:
        mentions = self.mentions.rows.take(slots)
        accounts = np.concatenate([self.content["target"][slots], mentions.values])
        slots = np.concatenate([slots, np.repeat(slots, mentions.lengths)])[accounts > ABSENT]
        rows = self.content["post"][slots]
        return Addressed(
            mix(self.index.keys[rows], self.content["edit"][slots]),
            self.ids["author"][rows],
            accounts[accounts > ABSENT],
            self.ids["at"][rows],
        )

    def _release(self, slots: np.ndarray) -> Addressed:
        """Wipe content at once, and win its space back when half of it is waste."""
        slots = slots[slots != ABSENT].astype(np.int64)
        if not len(slots):
            return _NOBODY
        addressed = self._addressed(slots)
        rows = self.content["post"][slots]
        self.ids["slot"][rows[self.ids["slot"][rows] == slots]] = ABSENT
        for part in self._parts:
            part.blank(slots)
        self.released += len(slots)
        if 2 * self.released > len(self.content):
            self._pack()
        return addressed

    @property
    def _parts(self) -> tuple[Table | Measures | Arena, ...]:
        return self.content, self.measures, self.bodies, self.mentions

    def _pack(self) -> None:
        slots = Renumbering(self.content["post"] != ABSENT)
        for part in self._parts if slots.drops_any else ():
            part.keep(slots.kept)
        slots.rewrite(self.ids["slot"])
        self.released = 0
