"""Who the accounts are: ids, profiles, statuses and verdicts."""

from collections.abc import Mapping, Sequence

import numpy as np

from graphstore.batch import FACTS, LABELS, STATUSES, TEXTS, ProfileTexts, key_of
from graphstore.index import ABSENT, KeyIndex
from graphstore.past_counts import PastCounts
from graphstore.snapshot import Stored
from graphstore.stamps import Stamps
from graphstore.table import NEVER, Table

_LABEL = FACTS.index("label")


class Accounts(Stored):
    """One row an account. Each field holds the value from the newest event that gave it."""

    def __init__(self) -> None:
        self.index = KeyIndex()
        self.names: list[str | None] = []  # None once erased: its key alone stays, as the tombstone.
        self.texts: list[str | None] = []  # TEXTS for each account in turn.
        self.table = Table(
            facts=np.full(len(FACTS), np.nan),
            verdict=np.int8(0),  # The label's code plus one, to be quick to scan.
            described_at=np.float64(np.inf),  # Its earliest profile.
            first_seen=np.float64(np.inf),  # Its own earliest event.
            last_seen=np.float64(NEVER),  # Its own latest event.
            events=np.int64(0),  # How often its own data has changed.
            profiles=np.int32(0),  # How often that was by a profile.
            erased=np.bool_(False),
            touched=np.float64(NEVER),  # When an event last named it, in any role.
        )
        self.stamps = Stamps()
        self.past_counts = PastCounts()
        # An erasure or a verdict outlives the account's row, and applies again if it returns.
        self.former_index = KeyIndex()
        self.former = Table(erased=np.bool_(False), label=np.float64(np.nan), label_at=np.float64(NEVER))

    def __len__(self) -> int:
        return len(self.index)

    def intern(self, keys: np.ndarray, names: Mapping[int, str]) -> np.ndarray:
        rows = self.index.intern(keys)
        known = len(self.names)
        if new := self.index.keys[known:].tolist():
            self.names.extend([names[key] for key in new])
            self.texts.extend([None] * (len(new) * len(TEXTS)))
            for table in (self.table, self.stamps.accounts, self.past_counts.accounts):
                table.grow_to(len(self.index))
            if len(self.former):
                self._recall(np.arange(known, len(self)))
        return rows

    def find(self, names: Sequence[str]) -> np.ndarray:
        """Rows by id, ABSENT where there is none."""
        return self.index.find(np.array([key_of(name) for name in names], np.uint64))

    def present(self) -> np.ndarray:
        return np.flatnonzero(~self.table["erased"])

    def name(self, row: int) -> str:
        name = self.names[row]
        if name is None:
            raise KeyError(f"account {row} is erased")
        return name

    def fact(self, name: str) -> np.ndarray:
        return self.table["facts"][:, FACTS.index(name)]

    def fact_at(self, name: str, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The time of the event that gave the fact, or NEVER."""
        return self.stamps.at(FACTS.index(name), rows)

    def text(self, row: int, name: str) -> str | None:
        return self.texts[row * len(TEXTS) + TEXTS.index(name)]

    def labelled(self, label: str, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.table["verdict"][rows] == LABELS.index(label) + 1

    def label(self, row: int) -> str | None:
        code = self.fact("label")[row]
        return LABELS[int(code)] if code < LABELS.index("none") else None

    def judged(self, rows: np.ndarray) -> np.ndarray:
        return self.fact("label")[rows] < LABELS.index("none")

    def status(self, row: int) -> str | None:
        code = self.fact("status")[row]
        return None if np.isnan(code) else STATUSES[int(code)]

    def in_play(self, rows: np.ndarray) -> np.ndarray:
        """An account that is suspended or deactivated is shown to nobody."""
        return ~(self.fact("status")[rows] > STATUSES.index("active"))

    def describe(
        self,
        rows: np.ndarray,
        at: np.ndarray,
        rank: np.ndarray,
        facts: np.ndarray,
        texts: Sequence[ProfileTexts],
    ) -> None:
        flat = [text for profile in texts for text in profile]
        given = np.array([text is not None for text in flat], np.bool_).reshape(len(rows), len(TEXTS))
        won = self.stamps.supersede(rows, at, rank, facts, given, self.table["facts"])
        self.table["verdict"][rows] = np.nan_to_num(self.fact("label")[rows] + 1)
        self.past_counts.note(rows, at, facts)
        event, field = np.nonzero(won)
        cells, sources = rows[event] * len(TEXTS) + field, event * len(TEXTS) + field
        for cell, source in zip(cells.tolist(), sources.tolist(), strict=True):
            self.texts[cell] = flat[source]

    def erase(self, rows: np.ndarray) -> None:
        self.table.blank(rows)
        self.stamps.erase(rows)
        self.past_counts.erase(rows)
        self.table["erased"][rows] = True
        for row in rows.tolist():
            self.names[row] = None
            self.texts[row * len(TEXTS) : (row + 1) * len(TEXTS)] = [None] * len(TEXTS)

    def keep(self, rows: np.ndarray) -> None:
        """Drop every other account, and renumber."""
        if len(rows) == len(self):
            return
        table, labels = self.table, self.fact("label")
        lasting = table["erased"] | ~np.isnan(labels)
        lasting[rows] = False
        former = self.former_index.intern(self.index.keys[lasting])
        self.former.grow_to(len(self.former_index))
        self.former["erased"][former] = table["erased"][lasting]
        self.former["label"][former] = labels[lasting]
        self.former["label_at"][former] = self.fact_at("label", lasting)

        for part in (self.index, table, self.stamps, self.past_counts):
            part.keep(rows)
        self.names = [self.names[row] for row in rows.tolist()]
        cells = rows[:, None] * len(TEXTS) + np.arange(len(TEXTS))
        self.texts = [self.texts[cell] for cell in cells.reshape(-1).tolist()]

    def _recall(self, rows: np.ndarray) -> None:
        former = self.former_index.find(self.index.keys[rows])
        rows, former = rows[former != ABSENT], former[former != ABSENT]
        facts = np.full((len(rows), len(FACTS)), np.nan)
        facts[:, _LABEL] = self.former["label"][former]
        ranks, texts = np.zeros(len(rows), np.uint64), [(None, None, None, None)] * len(rows)
        self.describe(rows, self.former["label_at"][former], ranks, facts, texts)
        self.erase(rows[self.former["erased"][former]])
        self.former.blank(former)
