"""What is remembered of the few links that have been closed, or made more than once."""

import numpy as np

from graphstore.forgetting import Renumbering
from graphstore.index import ABSENT, KeyIndex
from graphstore.ordering import distinct
from graphstore.snapshot import Stored
from graphstore.table import NEVER, Table
from graphstore.timelines import Timelines


class Pasts(Stored):
    def __init__(self) -> None:
        self.index = KeyIndex()  # By the link's key.
        self.table = Table(
            link=np.int32(ABSENT),
            at=np.float64(np.inf),  # When it was first made.
            live=np.bool_(False),  # Is it in the lists? It is from then on, unless it is erased.
            closed_at=np.float64(NEVER),
            touched=np.float64(NEVER),
        )
        self.outgoing = Timelines(self.table, self.index)
        self.incoming = Timelines(self.table, self.index)

    @property
    def lists(self) -> tuple[Timelines, Timelines]:
        return self.outgoing, self.incoming

    def touch(self, keys: np.ndarray, links: np.ndarray, now: float) -> np.ndarray:
        """Returns the links' rows here."""
        rows = self.index.intern(keys)
        self.table.grow_to(len(self.index))
        self.table["link"][rows], self.table["touched"][rows] = links, now
        return rows

    def note_made(self, rows: np.ndarray, at: np.ndarray, ends: np.ndarray) -> None:
        """`ends` has those of every link."""
        table = self.table
        if not (earlier := (at > NEVER) & (at < table["at"][rows])).any():
            return
        np.minimum.at(table["at"], rows[earlier], at[earlier])
        moved = distinct(rows[earlier])
        ends, listed = ends[table["link"][moved]], table["live"][moved]
        table["live"][moved] = False
        for side, lists in enumerate(self.lists):
            lists.sweep(ends[listed, side])
            lists.extend(ends[:, side], moved)
        table["live"][moved] = True

    def keep(self, accounts: Renumbering, links: Renumbering) -> None:
        rows = Renumbering(links.stays[self.table["link"]])
        for lists in self.lists:
            lists.keep(accounts, rows)
        self.index.keep(rows.stays)
        self.table.keep(rows.stays)
        links.rewrite(self.table["link"])
