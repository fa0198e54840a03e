"""The log of recent actions, and the waves in it."""

import numpy as np
from numba import njit

from graphstore import memory
from graphstore.forgetting import Renumbering
from graphstore.index import ABSENT, KeyIndex
from graphstore.ordering import distinct
from graphstore.snapshot import Stored
from graphstore.table import NEVER, Table
from models.campaigns import episodes
from models.campaigns.actions import Actions
from models.campaigns.bursts import FLANK, find_bursts
from models.campaigns.chains import UNLIMITED, push, walk
from models.defaults import CAMPAIGN_DAYS

RETENTION = CAMPAIGN_DAYS * 86_400
MOST_ACTIONS = 8_000_000
"""The log is cut back to the retention, and to two thirds of this, when it is half as much again."""

UNSEEN_ACCOUNTS = 2_000
"""Added to the accounts seen, so that a ring is still a surprise in a recording of little else."""

_SMALL_SUBJECT = 64
_WAIT_PER_ACTION = 20.0
_UNLISTED = -2


class Waves(Stored):
    """A wave is a burst of accounts on one subject. It goes by the row of its first action.

    Adding an action is amortised O(1). A subject's waves are worked out anew from the whole episode, so the
    order of arrival does not matter.
    """

    def __init__(self) -> None:
        self.actions = Table(
            at=np.float64(NEVER),
            latest=np.float64(NEVER),
            deed=np.uint64(0),
            account=np.int32(ABSENT),  # ABSENT once erased or evicted.
            target=np.int32(ABSENT),
            subject=np.int32(ABSENT),
            signal=np.uint8(0),
            wave=np.int32(ABSENT),
            next_on_subject=np.int32(ABSENT),
            next_in_wave=np.int32(ABSENT),
            next_of_account=np.int32(_UNLISTED),  # Chains the actions that have ever been in a wave.
            size=np.int32(0),  # The accounts in the wave that it begins.
        )
        self.index = KeyIndex()
        self.subjects = Table(head=np.int32(ABSENT), actions=np.int32(0), reading=np.int32(ABSENT))
        self.readings = Table(  # Only for subjects that have had unread actions, which most never do.
            unread=np.int32(0),
            unread_from=np.int32(np.iinfo(np.int32).max),  # A row.
            last_read=np.int32(0),  # How many actions that took.
            read_at=np.float64(NEVER),
        )
        self.accounts = Table(head=np.int32(ABSENT), actions=np.int32(0))
        self.waiting = Table(subject=np.int32(ABSENT))  # Has unread actions. May repeat.
        self.active = 0  # Accounts with an action.
        self.trimmed_at = float(NEVER)

    def add(self, new: Actions, accounts: int) -> None:
        self._append(new._replace(subject=self.index.intern(new.subject)), accounts)

    def _append(self, new: Actions, accounts: int) -> None:
        """Takes subjects as rows."""
        self.accounts.grow_to(accounts)
        self.subjects.grow_to(len(self.index))
        subject, rows = np.asarray(new.subject, np.int64), self.actions.append(**new._asdict())
        log, pause = self.actions, np.empty(len(rows))
        episodes.extend(
            self.subjects["head"], log["next_on_subject"], log["latest"], log["at"], subject, pause
        )
        self.active += _count(self.accounts["actions"], np.asarray(new.account, np.int64))
        _count(self.subjects["actions"], subject)
        self._mark_unread(rows[pause <= FLANK])  # One long after all others makes no wave, and alters none.

    def erase(self, accounts: np.ndarray) -> None:
        log, accounts = self.actions, accounts[accounts < len(self.accounts)]
        if not self.accounts["actions"][accounts].any():
            return
        stays = np.ones(len(self.accounts), np.bool_)
        stays[accounts] = False
        rows = np.flatnonzero(Renumbering(stays).drops(log["account"]))
        self._mark_unread(rows)
        log.blank(rows, "at", "deed", "account", "target", "signal")
        self.accounts.blank(accounts)

    def keep(self, accounts: Renumbering) -> None:
        """The others' actions stay nameless until the next trim, so that no wave has to be read again."""
        for named in (self.actions["account"], self.actions["target"]):
            accounts.rewrite(named)
        self.accounts.keep(accounts.kept)

    def trim(self, clock: float, most: int = UNLIMITED, retention: float = RETENTION) -> None:
        """Forget old actions when it is time to. The rest count as unread."""
        if self.trimmed_at == NEVER:
            self.trimmed_at = clock
        log, most = self.actions, min(most, MOST_ACTIONS)
        if len(log) <= most and not clock > self.trimmed_at + retention / 2:
            return
        self.trimmed_at = clock
        stays = (log["at"] >= clock - retention) & (log["account"] != ABSENT)
        if (surplus := int(np.count_nonzero(stays)) - 2 * most // 3) > 0:
            _drop_oldest(log["at"], stays, surplus)
        if stays.all():
            return
        # What can be worked out again goes first, to make room.
        accounts, nothing, self.active = len(self.accounts), np.empty(0, np.int64), 0
        for table in (self.subjects, self.readings, self.accounts, self.waiting):
            table.keep(nothing)
        self.accounts.grow_to(accounts)
        columns = {name: log[name] for name in Actions._fields}
        log.keep(nothing)
        kept = Actions(*(columns.pop(name)[stays] for name in Actions._fields))
        used = np.zeros(len(self.index), np.bool_)
        used[kept.subject] = True
        self.index.keep(used)
        Renumbering(used).rewrite(kept.subject)
        for block in memory.blocks(kept.at):
            self._append(Actions(*(column[block] for column in kept)), accounts)

    def refresh(self, clock: float, *, everything: bool) -> np.ndarray:
        """Read the subjects that have new actions, and return the waves that are new or have changed."""
        log, subjects = self.actions, self._take_due(clock, everything)
        readings = self.subjects["reading"][subjects]
        heads, since = self.subjects["head"][subjects], self.readings["unread_from"][readings]
        lengths, rows = episodes.touched(
            heads, since, log["next_on_subject"], log["latest"], log["at"], FLANK
        )
        self.readings.blank(readings, "unread", "unread_from")
        self.readings["last_read"][readings], self.readings["read_at"][readings] = lengths, clock
        subject, rows = np.repeat(-subjects, lengths)[::-1], rows[::-1]
        size_before = log["size"][rows]
        log.blank(rows, "wave", "next_in_wave", "size")
        order = _by_subject_and_time(subject, log["at"][rows])
        order = order[log["account"][rows[order]] != ABSENT]
        rows = rows[order]
        leader, size = find_bursts(subject[order], log["at"][rows], log["account"][rows])

        log["size"][rows] = size
        joined, wave = rows[leader >= 0], rows[leader[leader >= 0]]
        log["wave"][joined] = wave
        followed = np.flatnonzero(wave[1:] == wave[:-1])
        log["next_in_wave"][joined[followed]] = joined[followed + 1]
        new = joined[log["next_of_account"][joined] == _UNLISTED]
        new = new[np.argsort(log["at"][new], kind="stable")]
        push(self.accounts["head"], log["next_of_account"], log["account"][new].astype(np.int64), new)
        return rows[(size > 0) & (size != size_before[order])]

    def within(self, waves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The actions in these waves, in time order, as (position in `waves`, row)."""
        which, rows = walk(waves, self.actions["next_in_wave"])
        present = self.actions["account"][rows] != ABSENT
        return which[present], rows[present]

    def joined_by(self, accounts: np.ndarray, limit: int = UNLIMITED) -> tuple[np.ndarray, np.ndarray]:
        """These accounts' latest actions in waves, as (position in `accounts`, row)."""
        which, rows = walk(self.accounts["head"][accounts], self.actions["next_of_account"], limit)
        standing = self.actions["wave"][rows] != ABSENT
        return which[standing], rows[standing]

    @property
    def population(self) -> int:
        return self.active + UNSEEN_ACCOUNTS

    def crowd(self, waves: np.ndarray) -> np.ndarray:
        """Each wave's popularity: the geometric mean of its accounts and of all actions on its subject."""
        overall = self.subjects["actions"][self.actions["subject"][waves]]
        return np.sqrt(self.actions["size"][waves].astype(np.float64) * overall)

    def surprise(self, accounts: np.ndarray, crowd: np.ndarray) -> np.ndarray:
        """Nats of meeting each account in such a crowd, if crowds drew accounts by their activity alone."""
        usual = len(self.actions) / max(self.active, 1)
        # An account that has hardly been seen is not thereby unlikely to act.
        activity = np.maximum(self.accounts["actions"][accounts] / usual, 1)
        return -np.log(-np.expm1(-crowd * activity / self.population))

    def _mark_unread(self, rows: np.ndarray) -> None:
        if not len(rows):
            return
        subjects = self.actions["subject"][rows]
        reading, known = self.subjects["reading"], len(self.readings)
        new = distinct(subjects[reading[subjects] == ABSENT])
        reading[new] = np.arange(known, known + len(new))
        self.readings.grow_to(known + len(new))
        np.add.at(self.readings["unread"], reading[subjects], np.int32(1))
        np.minimum.at(self.readings["unread_from"], reading[subjects], rows.astype(np.int32))
        self.waiting.append(subject=subjects)

    def _take_due(self, clock: float, everything: bool) -> np.ndarray:
        """A busy subject waits until it has grown by a quarter, or for a time in step with its size."""
        table, waiting = self.readings, distinct(self.waiting["subject"])
        readings = self.subjects["reading"][waiting]
        size = table["last_read"][readings]
        due = (size <= _SMALL_SUBJECT) | (4 * table["unread"][readings] >= size) | everything
        due |= table["read_at"][readings] + _WAIT_PER_ACTION * size <= clock
        self.waiting.shrink_to(0)
        self.waiting.append(subject=waiting[~due])
        return waiting[due]


@njit(cache=True, nogil=True)
def _count(counts: np.ndarray, rows: np.ndarray) -> int:
    """Add one for each row, and return how many were zero."""
    new = 0
    for row in rows:
        new += counts[row] == 0
        counts[row] += 1
    return new


def _drop_oldest(at: np.ndarray, stays: np.ndarray, count: int) -> None:
    """Unmark so many. Of equal times, the first to arrive go first."""
    times = at[stays]
    times.partition(count - 1)
    edge = times[count - 1]
    stays[np.flatnonzero(stays & (at == edge))[: np.count_nonzero(times[:count] == edge)]] = False
    stays &= at >= edge


def _by_subject_and_time(subject: np.ndarray, at: np.ndarray) -> np.ndarray:
    """As `np.lexsort`, but linear on input that is in order: complex numbers sort by their parts in turn."""
    pairs = np.empty(len(at), np.complex128)
    pairs.real, pairs.imag = subject, at
    return np.argsort(pairs, kind="stable")
