"""One kind of directed link between accounts: follows, interactions or blocks."""

from enum import IntEnum

import numpy as np
from numba import njit

from graphstore import memory
from graphstore.batch import NO_KEY
from graphstore.forgetting import Horizon, Renumbering
from graphstore.index import ABSENT, KeyIndex
from graphstore.ordering import distinct, supersede
from graphstore.pasts import Pasts
from graphstore.ragged import Ragged
from graphstore.snapshot import Stored
from graphstore.table import NEVER, Table
from graphstore.timelines import Entries, Timelines

FOREVER = np.inf
_ALL = 1 << 31


class Side(IntEnum):
    """An end of a link: OUT is the account that made it."""

    OUT = 0
    IN = 1


class Relation(Stored):
    """A link stands when its newest opening is later than every closing, by key or by that opening's record.

    The rule looks only at times, so the order of arrival and repeats change nothing. An update is
    amortised O(1), and a batch that makes links again costs one pass over their accounts' lists.
    A link that has ended keeps its row, which remembers when it was first made.
    """

    def __init__(self) -> None:
        self.index = KeyIndex()
        self.links = Table(
            ends=np.full(2, ABSENT, np.int32),  # Accounts, by Side.
            at=np.float64(NEVER),
            live=np.bool_(False),
            record=np.uint64(NO_KEY),
            has_past=np.bool_(False),  # Every link has, unless it was made once and stands.
        )
        self.pasts = Pasts()
        self.record_index = KeyIndex()
        self.records = Table(
            closed_at=np.float64(NEVER),
            link=np.int32(ABSENT),  # The first that it named.
            reused_by=np.int32(ABSENT),  # Its account, once it has named another link too.
            touched=np.float64(NEVER),
        )
        self.accounts = Table(
            degree=np.zeros(2, np.int32),
            changes=np.int64(0),  # How often one of its links was opened or has ended.
        )
        self.outgoing = Timelines(self.links, self.index)
        self.incoming = Timelines(self.links, self.index)
        self.now = 0.0  # What `touched` is set to.

    def grow_to(self, accounts: int) -> None:
        for part in (self.accounts, *self._lists, *self.pasts.lists):
            part.grow_to(accounts)

    def open(
        self, keys: np.ndarray, source: np.ndarray, target: np.ndarray, at: np.ndarray, records: np.ndarray
    ) -> np.ndarray:
        """Record links, and return their rows."""
        if not len(keys):
            return np.empty(0, np.int64)
        rows, links = self._rows(keys), self.links
        if not (allowed := self.closed_at(rows) < FOREVER).all():
            self._remember(rows[~allowed])
            rows, source, target, at, records = (
                part[allowed] for part in (rows, source, target, at, records)
            )
        source, target = source.astype(np.int64, copy=False), target.astype(np.int64, copy=False)
        _join(rows, source, target, links["ends"], links["has_past"], self.accounts["changes"])
        if (again := links["has_past"][rows]).any():
            self.pasts.note_made(self._remember(rows[again]), at[again], links["ends"])
        won = supersede(rows, at, records, links["at"], links["record"])
        if (named := won & (records != NO_KEY)).any():
            self._name(rows[named], records[named], source[named])
        self._review(rows[won], opened=True)
        return rows

    def close(self, keys: np.ndarray, at: np.ndarray | float) -> None:
        rows = self._rows(keys)
        pasts = self._remember(rows)
        np.maximum.at(self.pasts.table["closed_at"], pasts, at)
        self._review(distinct(rows))

    def close_records(self, records: np.ndarray, at: np.ndarray) -> None:
        rows = self._record_rows(records)
        np.maximum.at(self.records["closed_at"], rows, at)
        links, reusers = self.records["link"][rows], self.records["reused_by"][rows]
        if len(reusers := reusers[reusers != ABSENT]):
            links = np.concatenate([links, self.history(distinct(reusers))])
        self._review(distinct(links[links != ABSENT]))

    def erase(self, accounts: np.ndarray) -> None:
        """End and blank every link that these accounts ever had."""
        rows = self.history(accounts)
        pasts = self._remember(rows)
        self.pasts.table["closed_at"][pasts] = FOREVER
        self._review(rows)
        self.links.blank(rows, "ends", "at", "record")
        self.pasts.table.blank(pasts, "at", "live")
        for lists in (*self._lists, *self.pasts.lists):
            lists.clear(accounts)

    def keep(self, accounts: Renumbering, lasting: np.ndarray, traces: Horizon) -> None:
        """Keep these accounts' links: the standing ones marked in `lasting`, and ended ones for a while."""
        links = self.links
        whole = ~np.logical_or(*accounts.drops(links["ends"]).T)
        stays, ended = whole & links["live"] & lasting, np.flatnonzero(whole & ~links["live"])
        stays[ended] = ~traces.outlived(self._of_past(ended, "touched"), self.index.keys[ended])
        rows = Renumbering(stays)
        self.accounts.keep(accounts.stays)
        accounts.rewrite(links["ends"])
        ends, stood, size = links["ends"][~stays], links["live"][~stays], len(self.accounts)
        for side, lists in enumerate(self._lists):
            lists.keep(accounts, rows)
            if (lost := ends[:, side] != ABSENT).any():
                self.accounts["changes"][:] += np.bincount(ends[lost, side], minlength=size)
                self.accounts["degree"][:, side] -= np.bincount(ends[lost & stood, side], minlength=size)
        self.pasts.keep(accounts, rows)
        self.index.keep(stays)
        links.keep(stays)
        if len(self.records):
            self._keep_records(accounts, rows, traces)

    def newest(
        self, accounts: np.ndarray, side: Side, limit: int, before: np.ndarray | None = None
    ) -> Entries:
        """The newest standing links that have each account at this side."""
        return self._lists[side].newest(accounts, limit, before)

    def neighbours(self, accounts: np.ndarray, side: Side, limit: int) -> Ragged:
        """The accounts at the other end of those links."""
        rows = self._lists[side].newest_rows(accounts, limit)
        return Ragged(self.links["ends"].reshape(-1).take(2 * rows.values + (1 - side)), rows.offsets)

    def standing(self) -> np.ndarray:
        return np.flatnonzero(self.links["live"])

    def history(self, accounts: np.ndarray) -> np.ndarray:
        """Rows of all links to or from these accounts, standing or not."""
        if not len(accounts):
            return np.empty(0, np.int64)
        standing = [lists.newest_rows(accounts, _ALL).values for lists in self._lists]
        others = [lists.newest_rows(accounts, _ALL).values for lists in self.pasts.lists]
        return distinct(np.concatenate([*standing, *(self.pasts.table["link"][rows] for rows in others)]))

    def made_before(self, accounts: np.ndarray, side: Side, limit: int, before: np.ndarray) -> Entries:
        """The newest links first made before each account's moment, standing or not, with those times."""
        standing = self.newest(accounts, side, limit, before)
        others = self.pasts.lists[side].newest(accounts, limit, before)
        if not len(others.refs):
            return standing
        others = others._replace(refs=self.pasts.table["link"][others.refs].astype(np.int64))
        return standing.merged(others, self.links["has_past"], limit)

    def made_at(self, rows: np.ndarray) -> np.ndarray:
        """When each link was first made: UNDATED if ever without a time, FOREVER if never or ABSENT."""
        made_at, known = np.full(len(rows), FOREVER), np.flatnonzero(rows != ABSENT)
        rows = rows[known]
        made_at[known] = self._unless_past(self.links["at"][rows], rows, "at")
        return made_at

    def closed_at(self, rows: np.ndarray) -> np.ndarray:
        """When each link was last closed by its key, or NEVER."""
        return self._unless_past(np.full(len(rows), NEVER), rows, "closed_at")

    @property
    def _lists(self) -> tuple[Timelines, Timelines]:
        return self.outgoing, self.incoming

    def _rows(self, keys: np.ndarray) -> np.ndarray:
        rows = self.index.intern(keys)
        self.links.grow_to(len(self.index))
        return rows

    def _remember(self, rows: np.ndarray) -> np.ndarray:
        """Give these links a past, and return its rows."""
        self.links["has_past"][rows] = True
        pasts = self.pasts.touch(self.index.keys[rows], rows, self.now)
        self.pasts.note_made(pasts, self.links["at"][rows], self.links["ends"])
        return pasts

    def _of_past(self, rows: np.ndarray, name: str) -> np.ndarray:
        return self.pasts.table[name][self.pasts.index.find(self.index.keys[rows])]

    def _unless_past(self, values: np.ndarray, rows: np.ndarray, name: str) -> np.ndarray:
        if (past := self.links["has_past"][rows]).any():
            values[past] = self._of_past(rows[past], name)
        return values

    def _record_rows(self, records: np.ndarray) -> np.ndarray:
        rows = self.record_index.intern(records)
        self.records.grow_to(len(self.record_index))
        self.records["touched"][rows] = self.now
        return rows

    def _keep_records(self, accounts: Renumbering, links: Renumbering, traces: Horizon) -> None:
        """Those that a link goes by, and for a while those closed, in case their opening is yet to come."""
        records, in_use = self.records, np.zeros(len(self.records), np.bool_)
        for block in memory.blocks(self.links["record"]):
            named = self.record_index.find(self.links["record"][block])
            in_use[named[named != ABSENT]] = True
        closed = ~in_use & (records["closed_at"] > NEVER)
        rows = in_use | traces.spares(closed, records["touched"], self.record_index.keys)
        self.record_index.keep(rows)
        records.keep(rows)
        links.rewrite(records["link"])
        accounts.rewrite(records["reused_by"])

    def _name(self, rows: np.ndarray, records: np.ndarray, source: np.ndarray) -> None:
        """Note which links a closing by record must look at. Reuse is rare, so it just costs a wider look."""
        record_rows = self._record_rows(records)
        link = self.records["link"]
        unused = link[record_rows] == ABSENT
        link[record_rows[unused]] = rows[unused]
        reused = link[record_rows] != rows
        self.records["reused_by"][record_rows[reused]] = source[reused]

    def _review(self, rows: np.ndarray, *, opened: bool = False) -> None:
        """Bring degrees and neighbour lists up to date with these distinct links."""
        if not len(rows):
            return
        links, closed_at = self.links, self.closed_at(rows)
        if len(self.records):
            records = self.record_index.find(links["record"][rows])
            named = records != ABSENT
            closed_at[named] = np.maximum(closed_at[named], self.records["closed_at"][records[named]])
        stands, stood, ends = links["at"][rows] > closed_at, links["live"][rows], links["ends"][rows]
        _count(ends, stands, stood, self.accounts["degree"], self.accounts["changes"])
        if (ended := ~stands & (stood | opened)).any():
            self._remember(rows[ended])
        if opened:
            links["live"][rows] = False
            again = ends[stands & links["has_past"][rows]]
            for side, lists in enumerate(self._lists):
                lists.sweep(again[:, side])
                lists.extend(ends[stands, side], rows[stands])
        links["live"][rows] = stands


@njit(cache=True, nogil=True)
def _join(
    rows: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    ends: np.ndarray,
    has_past: np.ndarray,
    changes: np.ndarray,
) -> None:
    for i, row in enumerate(rows):
        if ends[row, 0] == ABSENT:
            ends[row, 0], ends[row, 1] = source[i], target[i]
        else:
            has_past[row] = True
        changes[source[i]] += 1
        changes[target[i]] += 1


@njit(cache=True, nogil=True)
def _count(
    ends: np.ndarray, stands: np.ndarray, stood: np.ndarray, degree: np.ndarray, changes: np.ndarray
) -> None:
    for i in range(len(ends)):
        if stands[i] != stood[i]:
            for side in range(2):
                degree[ends[i, side], side] += 1 if stands[i] else -1
                changes[ends[i, side]] += stood[i]
