"""Which event gave each field of a profile, so that the newest wins whatever the order of arrival."""

import numpy as np
from numba import njit

from graphstore.batch import FACTS, TEXTS
from graphstore.forgetting import Renumbering
from graphstore.snapshot import Stored
from graphstore.table import NEVER, Table

_FACTS, _FIELDS = len(FACTS), len(FACTS) + len(TEXTS)


class Stamps(Stored):
    """Mostly one event gave all of an account's fields. Only other accounts get a stamp for each."""

    def __init__(self) -> None:
        self.accounts = Table(
            at=np.float64(0),
            rank=np.uint64(0),
            fields=np.int32(0),  # A bit for each that the event gave.
            mixed=np.int32(0),  # If not 0, its row below, which stands in for the rest.
        )
        self.mixed = Table(at=np.full(_FIELDS, NEVER), rank=np.zeros(len(TEXTS), np.uint64))
        self.mixed.grow_to(1)

    def at(self, field: int, rows: np.ndarray | slice) -> np.ndarray:
        own = self.accounts
        shared = (own["fields"][rows] >> field) & 1 > 0
        return np.where(shared, own["at"][rows], self.mixed["at"][own["mixed"][rows], field])

    def supersede(
        self,
        rows: np.ndarray,
        at: np.ndarray,
        rank: np.ndarray,
        facts: np.ndarray,
        texts: np.ndarray,
        stored: np.ndarray,
    ) -> np.ndarray:
        """Put the facts that win in `stored`. Of the `texts` given, mark those that won in their turn.

        A number breaks a tie by its own bits, and a text by the rank of its event.
        """
        own, mixed, count = self.accounts, self.mixed, len(self.mixed)
        given = np.concatenate([~np.isnan(facts), texts], axis=1)
        mixed.grow_to(count + len(rows))
        count = _supersede(
            (rows, np.ascontiguousarray(at), np.ascontiguousarray(rank), facts.view(np.uint64), given),
            (own["at"], own["rank"], own["fields"], own["mixed"], stored.view(np.uint64)),
            (mixed["at"], mixed["rank"]),
            count,
        )
        mixed.shrink_to(count, written=False)
        return given[:, _FACTS:]

    def erase(self, rows: np.ndarray) -> None:
        self.mixed.blank(self.accounts["mixed"][rows])
        self.accounts.blank(rows)

    def keep(self, rows: np.ndarray) -> None:
        self.accounts.keep(rows)
        used = np.zeros(len(self.mixed), np.bool_)
        used[self.accounts["mixed"]] = used[0] = True
        Renumbering(used).rewrite(self.accounts["mixed"])
        self.mixed.keep(used)


@njit(cache=True, nogil=True)
def _supersede(
    events: tuple[np.ndarray, ...],
    accounts: tuple[np.ndarray, ...],
    mixed: tuple[np.ndarray, ...],
    count: int,
) -> int:
    """Unmarks the fields that lose. Returns how many rows of `mixed` are in use."""
    rows, at, rank, facts, given = events
    own_at, own_rank, own_fields, own_mixed, stored = accounts
    mixed_at, mixed_rank = mixed
    for i, row in enumerate(rows):
        fields, held = 0, own_fields[row]
        for field in range(_FIELDS):
            fields |= given[i, field] << field
        if not own_mixed[row]:
            if not held or (at[i] > own_at[row] and not held & ~fields):
                own_at[row], own_rank[row], own_fields[row] = at[i], rank[i], fields
                for field in range(_FACTS):
                    if given[i, field]:
                        stored[row, field] = facts[i, field]
                continue
            if at[i] < own_at[row] and not fields & ~held:
                for field in range(_FIELDS):
                    given[i, field] = False
                continue
            for field in range(_FIELDS):
                if held >> field & 1:
                    mixed_at[count, field] = own_at[row]
                    if field >= _FACTS:
                        mixed_rank[count, field - _FACTS] = own_rank[row]
            own_mixed[row], own_fields[row] = count, 0
            count += 1
        own = own_mixed[row]
        for field in range(_FIELDS):
            is_fact, was = field < _FACTS, mixed_at[own, field]
            new = facts[i, field] if is_fact else rank[i]
            old = stored[row, field] if is_fact else mixed_rank[own, field - _FACTS]
            given[i, field] &= at[i] > was or (at[i] == was and new > old)
            if given[i, field]:
                mixed_at[own, field] = at[i]
                if is_fact:
                    stored[row, field] = new
                else:
                    mixed_rank[own, field - _FACTS] = new
    return count
