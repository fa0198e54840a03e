"""What a run has found so far. Reading it back needs no model, and so no torch."""

import numpy as np

from graphstore.batch import Batch, Kind
from graphstore.snapshot import Stored
from graphstore.store import GraphStore
from graphstore.table import NEVER, Table
from models.features.table import FeatureTable
from models.targets.contacts import TargetClass


class Tally(Stored):
    def __init__(self) -> None:
        self.rows = np.zeros(len(Kind), np.int64)  # By Kind, repeats included.
        self.accepted = np.zeros(len(Kind), np.int64)
        self.post_flags = np.zeros(8, np.int64)  # Accepted posts, by their PostFlag bits.
        self.duplicates = 0
        self.redated = 0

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
        self.findings = Table(
            bot_score=np.float32(np.nan),
            susceptibility=np.float32(np.nan),
            target_class=np.uint8(TargetClass.NONE),
            bot_alert=np.bool_(False),
            susceptible_alert=np.bool_(False),
        )
        self.tally = Tally()
        self.clock = float(NEVER)
        self.ticks = 0
        self.marked = False  # Does the log bring its own ticks?
        self.positions: dict[str, list[int]] = {}  # For each source, its Position's fields.
        self.simulated = False
