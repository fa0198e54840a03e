"""What a run has found so far. Reading it back needs no model, and so no torch."""

import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager

import msgspec
import numpy as np

from graphstore.batch import Batch, Kind
from graphstore.index import ABSENT
from graphstore.snapshot import Stored
from graphstore.store import Applied, GraphStore
from graphstore.table import NEVER, Table
from models.evidence import has_counts
from models.features.names import COLUMN
from models.features.rolling import DAY
from models.features.table import FeatureTable
from models.targets.contacts import Contacts, TargetClass
from streams.detecting.lineup import Lineup
from streams.policy import Rules

_CAVEAT_SAMPLE = 5000


class Tally(Stored):
    def __init__(self) -> None:
        self.rows = np.zeros(len(Kind), np.int64)  # By Kind, repeats included.
        self.accepted = np.zeros(len(Kind), np.int64)
        self.post_flags = np.zeros(8, np.int64)  # Accepted posts, by their PostFlag bits.
        self.duplicates = 0
        self.redated = 0
        self.evicted = 0  # Accounts.
        self.erased_by_class = np.zeros(len(TargetClass), np.int64)  # All that an erased target leaves.

    def add(self, batch: Batch, fresh: np.ndarray) -> None:
        events = batch.events
        kind = events["kind"]
        self.rows += np.bincount(kind, minlength=len(Kind))
        self.accepted += np.bincount(kind[fresh], minlength=len(Kind))
        flags = batch.posts["flags"][events["detail"][fresh & (kind == Kind.POST)]]
        self.post_flags += np.bincount(flags, minlength=len(self.post_flags))
        # A profile that rides on a repeated post is part of that one repeat.
        rides = np.append(events["line"][1:] == events["line"][:-1], False)[: len(kind)] & (
            kind == Kind.PROFILE
        )
        self.duplicates += int((~fresh & ~rides & (kind < Kind.TICK)).sum())

    @property
    def events(self) -> int:
        return int(self.accepted.sum())


class Standing(Stored):
    def __init__(self) -> None:
        self.store = GraphStore()
        self.features = FeatureTable(self.store)
        self.contacts = Contacts(self.store)
        self.findings = Table(
            bot_score=np.float32(np.nan),
            shadow_score=np.float32(np.nan),
            susceptibility=np.float32(np.nan),
            bot_alert=np.bool_(False),
            susceptible_alert=np.bool_(False),
            alerted_at=np.float64(NEVER),
        )
        self.lineup = Lineup()
        self.rules, self._allowed = Rules(), np.empty(0, np.uint64)
        self.tally = Tally()
        self.clock = float(NEVER)
        self.ticks = 0
        self.log_clock = float(NEVER)  # The clock without the journal's events.
        self.marked = False  # Does the log bring its own ticks?
        self.unticked = 0  # The log's events since its last tick.
        self.positions: dict[str, list[int]] = {}  # For each source, its Position's fields.
        self.journalled = False  # Has the journal brought anything?
        self.simulated = False
        self._changing = threading.RLock()

    def held_still(self) -> AbstractContextManager[object]:
        """While this is held no table grows or shrinks, so another thread can read them together."""
        return self._changing

    @property
    def now(self) -> float:
        """A log of nothing but undated follows has no clock."""
        return 0.0 if self.clock == NEVER else self.clock

    @property
    def waiting(self) -> float:
        """The waiting period, in seconds."""
        return self.rules.waiting_days * DAY

    def allows(self, keys: np.ndarray) -> np.ndarray:
        if not len(self._allowed):
            return np.zeros(len(keys), np.bool_)
        return self._allowed.take(np.searchsorted(self._allowed, keys), mode="clip") == keys

    def allowed_rows(self) -> np.ndarray:
        rows = self.store.accounts.index.find(self._allowed)
        return rows[rows != ABSENT]

    def restore(self, arrays: Mapping[str, np.ndarray], prefix: str = "") -> None:
        super().restore(arrays, prefix)
        self._follow(msgspec.convert(self.rules, Rules))

    def _follow(self, rules: Rules) -> None:
        self.rules, self._allowed = rules, np.array(rules.allowed, np.uint64)
        self.contacts.wait_for(rules.waiting_days)

    def absorb(self, batch: Batch) -> Applied:
        with self._changing:
            applied = self.store.apply(batch)
            self.tally.add(batch, applied.fresh)
            for table in (self.findings, self.features.table):
                table.grow_to(len(self.store.accounts))
            if len(applied.erased):
                self.features.erase(applied.erased)
                classes = self.contacts.classes(self.clock)
                gone = classes[applied.erased[applied.erased < len(classes)]]
                np.add.at(self.tally.erased_by_class, gone[gone != TargetClass.NONE], 1)
                self.contacts.erase(applied.erased)
                self.findings.blank(applied.erased)
            self.meet_bots(applied.follows, applied.interactions)
        return applied

    def meet_bots(self, follows: np.ndarray, interactions: np.ndarray) -> None:
        """A bot is known by a verdict, or by an alert that no verdict has overruled, unless it is allowed."""
        accounts = self.store.accounts
        known = accounts.labelled("bot") | (self.findings["bot_alert"] & ~accounts.labelled("human"))
        known[self.allowed_rows()] = False
        with self._changing:
            self.contacts.update(known, follows, interactions)

    def caveats(self, learned: bool) -> list[str]:
        """What the source lacks that the models lean on."""
        tally, caveats = self.tally, []
        authors = np.flatnonzero(self.store.accounts.table["events"] > 0)
        x = self.features.values[authors[:: 1 + len(authors) // _CAVEAT_SAMPLE]]
        if len(x) and has_counts(x).mean() < 0.5:
            caveats.append(
                "Most accounts here have no follower counts, so their scores rest on behaviour alone."
            )
        if len(x) and (x[:, COLUMN["posts_seen"]] >= 2).mean() < 0.1 and has_counts(x).any():
            caveats.append(
                "Most accounts here show one post or none, so their scores rest mainly on profiles."
            )
        if not tally.accepted[Kind.FOLLOW]:
            caveats.append("There are no follows here, so nobody can be seen being approached by a bot.")
        elif not learned:
            caveats.append(
                "Susceptibility is ranked by a prior from published findings, until enough is learned."
            )
        if tally.redated:
            caveats.append(
                f"Events with an implausible date, applied at the stream's time: {tally.redated:,}."
            )
        return caveats
