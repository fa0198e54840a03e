"""One kind of directed link between accounts: follows, interactions or blocks."""

from enum import IntEnum

import numpy as np

from graphstore import linking, memory
from graphstore.batch import NO_KEY
from graphstore.forgetting import Horizon, Renumbering
from graphstore.index import ABSENT, KeyIndex
from graphstore.ordering import distinct, supersede
from graphstore.ragged import Ragged
from graphstore.snapshot import Stored
from graphstore.table import NEVER, Table
from graphstore.timelines import Entries, Timelines

FOREVER = np.inf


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
            previous=np.full(2, ABSENT, np.int32),  # Chains all links that an account ever had, by Side.
            past=np.int32(0),
        )
        # Only for links that were closed or made again. The rest share row 0, which stays blank.
        self.pasts = Table(
            first_at=np.float64(FOREVER), closed_at=np.float64(NEVER), touched=np.float64(NEVER)
        )
        self.pasts.grow_to(1)
        self.record_index = KeyIndex()
        self.records = Table(
            closed_at=np.float64(NEVER),
            link=np.int32(ABSENT),  # The first that it named.
            reused_by=np.int32(ABSENT),  # Its account, once it has named another link too.
            touched=np.float64(NEVER),
        )
        self.accounts = Table(
            last=np.zeros(2, np.int32),  # Plus one, so that a relation with no links takes no memory.
            degree=np.zeros(2, np.int32),
            changes=np.int64(0),  # How often one of its links was opened or has ended.
        )
        self.outgoing = Timelines(self.links, self.index)
        self.incoming = Timelines(self.links, self.index)
        self.now = 0.0  # What `touched` is set to.

    def grow_to(self, accounts: int) -> None:
        for part in (self.accounts, self.outgoing, self.incoming):
            part.grow_to(accounts)

    def open(
        self, keys: np.ndarray, source: np.ndarray, target: np.ndarray, at: np.ndarray, records: np.ndarray
    ) -> np.ndarray:
        """Record links, and return their rows."""
        if not len(keys):
            return np.empty(0, np.int64)
        rows, links = self._rows(keys), self.links
        if not (allowed := self.closed_at(rows) < FOREVER).all():
            rows, source, target, at, records = (
                part[allowed] for part in (rows, source, target, at, records)
            )
        ends = np.empty((len(rows), 2), np.int32)
        ends[:, 0], ends[:, 1] = source, target
        again = linking.chain(rows, ends, links["ends"], links["previous"], self.accounts["last"])
        if again.any():
            pasts = self._pasts(rows[again])
            self.pasts["first_at"][pasts] = self.made_at(rows[again])
        if (remembered := np.flatnonzero(pasts := links["past"][rows])).size:
            np.minimum.at(self.pasts["first_at"], pasts[remembered], at[remembered])
        np.add.at(self.accounts["changes"], ends.reshape(-1), 1)
        won = supersede(rows, at, records, links["at"], links["record"])
        if (named := won & (records != NO_KEY)).any():
            self._name(rows[named], records[named], source[named])
        self._review(rows[won], opened=True)
        return rows

    def close(self, keys: np.ndarray, at: np.ndarray | float) -> None:
        rows = self._rows(keys)
        pasts = self._pasts(rows)
        np.maximum.at(self.pasts["closed_at"], pasts, at)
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
        pasts = self._pasts(rows)
        self.pasts["closed_at"][pasts] = FOREVER
        self._review(rows)
        self.links.blank(rows, "ends", "at", "record")
        self.pasts.blank(pasts, "first_at")
        self.outgoing.clear(accounts)
        self.incoming.clear(accounts)
        self.accounts.blank(accounts, "last")

    def keep(self, accounts: Renumbering, lasting: np.ndarray, traces: Horizon) -> None:
        """Keep these accounts' links: the standing ones marked in `lasting`, and ended ones for a while."""
        links = self.links
        whole = ~np.logical_or(*accounts.drops(links["ends"]).T)
        stays, ended = whole & links["live"] & lasting, np.flatnonzero(whole & ~links["live"])
        stays[ended] = ~traces.outlived(self.pasts["touched"][links["past"][ended]], self.index.keys[ended])
        rows = Renumbering(stays)
        self.accounts.keep(accounts.stays)
        accounts.rewrite(links["ends"])
        ends, stood, size = links["ends"][~stays], links["live"][~stays], len(self.accounts)
        for side, lists in enumerate((self.outgoing, self.incoming)):
            lists.keep(accounts, rows)
            if (lost := ends[:, side] != ABSENT).any():
                self.accounts["changes"][:] += np.bincount(ends[lost, side], minlength=size)
                self.accounts["degree"][:, side] -= np.bincount(ends[lost & stood, side], minlength=size)
        if rows.drops_any:
            self.index.keep(stays)
            links.keep(stays)
            self.pasts.keep_named(links["past"])
            self.accounts["last"][:] = 0
            linking.chain_anew(links["ends"], links["previous"], self.accounts["last"])
        if len(self.records):
            self._keep_records(accounts, rows, traces)

    def newest(
        self, accounts: np.ndarray, side: Side, limit: int, before: np.ndarray | None = None
    ) -> Entries:
        """The newest standing links that have each account at this side."""
        lists = self.incoming if side else self.outgoing
        return lists.newest(accounts, limit, before)

    def neighbours(self, accounts: np.ndarray, side: Side, limit: int) -> Ragged:
        """The accounts at the other end of those links."""
        return self.newest(accounts, side, limit).column(self.links["ends"][:, 1 - side])

    def standing(self) -> np.ndarray:
        return np.flatnonzero(self.links["live"])

    def history(self, accounts: np.ndarray) -> np.ndarray:
        """Rows of all links to or from these accounts, standing or not."""
        rows = distinct(linking.walk(self.accounts["last"][accounts] - 1, self.links["previous"]))
        return rows[self.links["ends"][rows, Side.OUT] != ABSENT]

    def made_before(self, accounts: np.ndarray, side: Side, limit: int, before: np.ndarray) -> Entries:
        """The links last learned of that were first made before each account's moment, standing or not."""
        links, last = self.links, self.accounts["last"][accounts, side] - 1
        times = links["at"], links["past"], self.pasts["first_at"]
        offsets, rows = linking.walk_before(last, links["previous"][:, side], *times, before, limit)
        return Entries(offsets, self.made_at(rows), rows)

    def made_at(self, rows: np.ndarray) -> np.ndarray:
        """When each link was first made: UNDATED if ever without a time, FOREVER if never or ABSENT."""
        rows = np.ascontiguousarray(rows, np.int64)
        return linking.made_at(rows, self.links["at"], self.links["past"], self.pasts["first_at"])

    def closed_at(self, rows: np.ndarray) -> np.ndarray:
        """When each link was last closed by its key, or NEVER."""
        return self.pasts["closed_at"][self.links["past"][rows]]

    def _rows(self, keys: np.ndarray) -> np.ndarray:
        rows = self.index.intern(keys)
        self.links.grow_to(len(self.index))
        pasts = self.links["past"][rows]
        self.pasts["touched"][pasts[pasts > 0]] = self.now
        return rows

    def _pasts(self, rows: np.ndarray) -> np.ndarray:
        """Give each of these links a row of its own in `pasts`, and return those."""
        past = self.links["past"]
        if len(new := rows[past[rows] == 0]):
            new = distinct(new)
            past[new] = self.pasts.append(touched=np.full(len(new), self.now))
        return past[rows]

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
        linking.count(ends, stands, stood, self.accounts["degree"], self.accounts["changes"])
        if not stands.all():
            ended = self._pasts(rows[~stands])
            self.pasts["touched"][ended[stood[~stands]]] = self.now
        if opened:
            links["live"][rows] = False
            again = ends[stands & (links["past"][rows] > 0)]
            for side, lists in enumerate((self.outgoing, self.incoming)):
                if len(again):
                    lists.sweep(again[:, side])
                lists.extend(ends[stands, side], rows[stands])
        links["live"][rows] = stands
