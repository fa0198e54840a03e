"""Whom to rescore at a tick: the accounts whose score may have drifted too far.

Each change since an account was scored adds to an estimate of the variance of its log-odds. A score near 0
or 1 hardly moves with its log-odds, so the accounts in doubt are rescored the most. The variances were
measured on simulated streams, and `python -m benchmarks staleness` measures the result on another.
"""

import numpy as np
from numba import njit

from graphstore.snapshot import Stored
from graphstore.store import CHANNELS, GraphStore
from graphstore.table import Table
from models.features.rolling import owners

TOLERANCE = 0.022
"""An account is due once its score is expected to be off by this much."""

SWEEP_TICKS = 100
"""Every account also takes its turn once in this many ticks."""

LARGE_MOVE = 1.0
"""Log-odds that move this far are passed on to the account's neighbours."""

_LEAST_SLOPE = 0.03  # Of a score against its log-odds. A sure score can jump, and its neighbours read it.
_OF_EVENT, _SHORT_HISTORY, _FEW_FOLLOWS = 0.25, 24, 4  # Past these counts, one more changes less.
_OF_NEIGHBOUR = 0.15  # The share of a neighbour's squared move that carries over.
_OF_CROWD = 0.008  # For each event per account in the whole stream: all that is not followed one by one.
_GROWTH, _LEAST_NEW, _BURST = 0.5, 3, 25  # However sure its score, an account that grows this much is due.
_MOST_DEGREE = 255
_SURE = 1e-4

RESCORE, REFRESH, ROUTINE = 1, 2, 3
"""Why an account is due. The first two are for drift. The last two also compute its features again."""


class Schedule(Stored):
    def __init__(self, store: GraphStore, neighbours: int) -> None:
        self._store, self._limit = store, neighbours
        self.table = Table(
            events=np.uint32(0),  # These two are the store's counts when its features were last encoded...
            follow_changes=np.uint32(0),
            link_changes=np.uint32(0),  # ...and these two when it was last scored.
            degrees=np.zeros(CHANNELS, np.uint8),
            routine_events=np.uint32(0),  # Its count at its last routine turn.
            drift=np.float32(0),  # The variance that others have caused since.
        )
        self.events = 0  # All accounts' at the last tick.

    def due(self, tick: int, scores: np.ndarray, reworded: np.ndarray) -> np.ndarray:
        """For each account: 0, or why it is due. The sweep, growth and a new profile bring a routine turn."""
        store, table, accounts = self._store, self.table, self._store.accounts
        if not self.events:  # What a warm-up has scored is no news at the first tick.
            table["routine_events"][:], self.events = table["events"], int(table["events"].sum())
        earlier, self.events = self.events, int(accounts.table["events"].sum())
        table["drift"][:] += _OF_CROWD * max(self.events - earlier, 0) / max(len(table), 1)
        swept = accounts.index.keys % np.uint64(SWEEP_TICKS) == tick % SWEEP_TICKS
        now = (
            accounts.table["events"],
            store.follows.accounts["changes"],
            store.interactions.accounts["changes"],
        )
        degrees = store.follows.accounts["degree"], store.interactions.accounts["degree"]
        due = _due(scores, swept | reworded, now, degrees, tuple(column for _, column in table.dump()))
        due[accounts.table["erased"]] = 0
        return due

    def changed(self, rows: np.ndarray | slice) -> np.ndarray:
        """Has anything that its features read changed since each was encoded?"""
        events, follow_changes = self._own_counts(rows)
        return (events != self.table["events"][rows]) | (follow_changes != self.table["follow_changes"][rows])

    def note_encoded(self, rows: np.ndarray) -> None:
        self.table["events"][rows], self.table["follow_changes"][rows] = self._own_counts(rows)

    def note_scored(self, rows: np.ndarray) -> None:
        self.table["link_changes"][rows] = self._store.link_changes(rows)
        self.table["degrees"][rows] = np.minimum(self._degrees(rows), _MOST_DEGREE)
        self.table["drift"][rows] = 0

    def pass_on(self, rows: np.ndarray, before: np.ndarray, after: np.ndarray) -> None:
        """Tell the neighbours of those whose scores have moved far. A first score counts as such a move."""
        moves = np.where(
            np.isnan(before) & ~np.isnan(after), 2 * LARGE_MOVE, _log_odds(after) - _log_odds(before)
        )
        far = abs(moves) > LARGE_MOVE
        if not far.any():
            return
        bags = self._store.neighbours(rows[far], self._limit)
        channel, mover = np.divmod(owners(bags.offsets), np.count_nonzero(far))
        among = self.table["degrees"][bags.values, channel ^ 1].clip(min=1)  # The link's other direction.
        np.add.at(self.table["drift"], bags.values, _OF_NEIGHBOUR * moves[far][mover] ** 2 / among)

    def _own_counts(self, rows: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        counts = self._store.accounts.table["events"], self._store.follows.accounts["changes"]
        return counts[0][rows].astype(np.uint32), counts[1][rows].astype(np.uint32)

    def _degrees(self, rows: np.ndarray) -> np.ndarray:
        relations = self._store.follows, self._store.interactions
        return np.hstack([relation.accounts["degree"][rows] for relation in relations])


def _log_odds(scores: np.ndarray) -> np.ndarray:
    return -np.log(1 / scores.clip(_SURE, 1 - _SURE) - 1)


@njit(cache=True, nogil=True, error_model="numpy")
def _due(scores: np.ndarray, called: np.ndarray, now: tuple, degrees: tuple, then: tuple) -> np.ndarray:
    (events, follow_changes, other_changes), due = now, np.zeros(len(scores), np.uint8)
    events_then, follow_changes_then, link_changes_then, degrees_then, routine_events, drift = then
    for i, score in enumerate(scores):
        new_events = np.uint32(events[i] - events_then[i])
        new_follows = np.uint32(follow_changes[i] - follow_changes_then[i])
        new_links = np.uint32(follow_changes[i] + other_changes[i] - link_changes_then[i])
        slope = score * (1 - score) if score * (1 - score) > _LEAST_SLOPE else _LEAST_SLOPE
        own = linked = 0.0
        if new_events or new_follows:
            follows = degrees[0][i, 0] + degrees[0][i, 1]
            own += _OF_EVENT * new_events * min(1, _SHORT_HISTORY / (events_then[i] + 1))
            own += _OF_EVENT * new_follows * min(1, _FEW_FOLLOWS / (follows + 1))
        if new_links:
            for channel in range(CHANNELS):
                degree, was = (
                    min(degrees[channel // 2][i, channel % 2], _MOST_DEGREE),
                    degrees_then[i, channel],
                )
                linked += abs(degree - was) / (min(degree, was) + 1) ** 2
        growth = 1 if np.isnan(score) else min(max(_GROWTH * routine_events[i], _LEAST_NEW), _BURST)
        if called[i] or np.uint32(events[i] - routine_events[i]) >= growth:
            due[i], routine_events[i] = ROUTINE, events[i]
        elif (own + linked + drift[i]) * slope**2 > TOLERANCE**2:
            due[i] = REFRESH if 4 * own * slope**2 > TOLERANCE**2 else RESCORE
        elif new_links >= max(_GROWTH * link_changes_then[i], 2 * _LEAST_NEW):
            due[i] = RESCORE
    return due
