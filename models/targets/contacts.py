"""Who has met a known bot, and what came of it."""

from enum import IntEnum

import numpy as np

from graphstore.batch import UNDATED, mix
from graphstore.forgetting import Horizon, Renumbering
from graphstore.index import ABSENT, KeyIndex
from graphstore.relation import FOREVER, Side
from graphstore.snapshot import Stored
from graphstore.store import GraphStore
from graphstore.table import NEVER, Table
from models.defaults import WAITING_DAYS
from models.features.rolling import DAY

LOOK_BACK = 30 * DAY
"""A contact older than this still gives a class, but teaches nothing: too little remains from before it."""


class TargetClass(IntEnum):
    """A greater class outranks a lesser one."""

    NONE = 0
    INACTIVE = 1
    REACTIVE = 2
    ACTIVE = 3

    @property
    def title(self) -> str | None:
        return self.name.lower() if self else None


def spaced(person: np.ndarray, at: np.ndarray, taught_at: np.ndarray, waiting: float) -> np.ndarray:
    """Of contacts in time order, each person's first that is a waiting period from their last lesson.

    Contacts that overlap share their outcome, so learning one would give the other away.
    """
    chosen = np.flatnonzero(abs(at - taught_at[person]) >= waiting)
    chosen = chosen[np.sort(np.unique(person[chosen], return_index=True)[1])]
    taught_at[person[chosen]] = at[chosen]
    return chosen


class Contacts(Stored):
    """A row for each pair of a bot and another account. Once the bot is cleared, it counts no more."""

    def __init__(self, store: GraphStore, waiting_days: float = WAITING_DAYS) -> None:
        self._store, self._waiting = store, waiting_days * DAY
        self.index = KeyIndex()
        self.pairs = Table(
            bot=np.int32(ABSENT),
            person=np.int32(ABSENT),
            approached_at=np.float64(FOREVER),  # The bot's first follow.
            followed_at=np.float64(FOREVER),  # The person's.
            answered_at=np.float64(NEVER),  # The person's latest reply, repost, mention or like.
            engaged=np.bool_(False),  # Did any of those fall within the wait?
            taught=np.bool_(False),
        )
        self.accounts = Table(
            known=np.bool_(False), taught_at=np.float64(NEVER), trapped_at=np.float64(FOREVER)
        )
        self.news = np.empty(0, np.int64)
        self.retracted = False

    @property
    def known(self) -> np.ndarray:
        return self.accounts["known"]

    def update(self, known: np.ndarray, follows: np.ndarray, interactions: np.ndarray) -> None:
        """Take in the known bots and the links just opened."""
        store = self._store
        self.accounts.grow_to(len(known))
        changed = np.flatnonzero(known != self.known)
        found, cleared = changed[known[changed]], changed[~known[changed]]
        if len(cleared):
            self.retracted = True
            self._take_lessons_back(self.known & ~known)
        self.known[changed] = known[changed]
        follows = follows[known[store.follows.links["ends"][follows]].any(1)]
        interactions = interactions[known[store.interactions.links["ends"][interactions, Side.IN]]]
        if not len(changed) + len(follows):
            self._note_answers(interactions)
            return

        ends = store.follows.links["ends"][np.concatenate([follows, store.follows.history(found)])]
        bot, person = np.concatenate([ends, ends[:, ::-1]]).T
        with_bot = known[bot] & (bot != ABSENT)
        bot, person = bot[with_bot], person[with_bot]
        rows = self._rows(bot, person)
        approached_at = store.first_followed(bot, person)
        # An approach that arrives late moves the wait, so answers already seen are placed again.
        moved = approached_at < self.pairs["approached_at"][rows]
        moved &= self.pairs["answered_at"][rows] > NEVER
        self.pairs["engaged"][rows[moved]] = False
        # The store may have forgotten a follow that has ended.
        np.minimum.at(self.pairs["approached_at"], rows, approached_at)
        earlier = store.interactions.history(np.union1d(found, person[moved]))
        self._note_answers(np.concatenate([interactions, earlier]))
        np.minimum.at(self.pairs["followed_at"], rows, store.first_followed(person, bot))
        self.news = np.union1d(self.news, rows)
        if len(cleared):
            self._note_all_trapped()
        else:
            np.minimum.at(self.accounts["trapped_at"], person, self.pairs["followed_at"][rows])

    def wait_for(self, days: float) -> None:
        self._waiting = days * DAY

    def place_answers_anew(self) -> None:
        """After the wait has changed its length. Lessons already given stand."""
        if len(self.pairs):
            self.pairs["engaged"][:] = False
            self._note_answers(self._store.interactions.history(np.flatnonzero(self.known)))

    def take_news(self) -> np.ndarray:
        """The pairs whose follows have changed since this was last asked."""
        news, self.news = self.news, self.news[:0]
        return news

    def take_retraction(self) -> bool:
        """Has a known bot been cleared since this was last asked?"""
        retracted, self.retracted = self.retracted, False
        return retracted

    def erase(self, accounts: np.ndarray) -> None:
        pairs = self.pairs
        pairs.blank(np.flatnonzero(np.isin(pairs["bot"], accounts) | np.isin(pairs["person"], accounts)))
        self.accounts.blank(accounts[accounts < len(self.accounts)])  # An erased bot was not cleared.
        self._note_all_trapped()

    def keep(self, accounts: Renumbering, horizon: Horizon) -> Renumbering:
        """Follow the store's `keep`. A pair stays while the store has a follow of it, or it is recent."""
        pairs, store = self.pairs, self._store
        bot, person = pairs["bot"], pairs["person"]
        bot[:], person[:] = accounts(bot), accounts(person)
        whole = (bot != ABSENT) & (person != ABSENT)
        linked = whole.copy()
        ends = bot[whole], person[whole]
        linked[whole] = np.minimum(store.first_followed(*ends), store.first_followed(*ends[::-1])) < FOREVER
        began_at = self.began_at(slice(None))
        at = np.maximum(pairs["answered_at"], np.where(began_at < FOREVER, began_at, NEVER))
        rows = Renumbering(linked | horizon.spares(whole & ~linked, at, self.index.keys))
        self.index.keep(rows.kept)
        pairs.keep(rows.kept)
        self.accounts.keep(accounts.kept)
        self.news = rows(self.news[rows.stays[self.news]]).astype(np.int64)
        return rows

    def erased(self, rows: np.ndarray) -> np.ndarray:
        return self.pairs["bot"][rows] == ABSENT

    def counted(self, rows: np.ndarray) -> np.ndarray:
        """Is each pair still one of a known bot and a person? Bots are not targets."""
        bot, person = self.pairs["bot"][rows], self.pairs["person"][rows]
        return (bot != ABSENT) & self.known[bot] & ~self.known[person]

    def outcomes(self, rows: np.ndarray, clock: float) -> np.ndarray:
        """The TargetClass of each pair."""
        approached, followed = self.pairs["approached_at"][rows], self.pairs["followed_at"][rows]
        ignored = (approached + self._waiting <= clock) & ~self.pairs["engaged"][rows]
        unordered = np.minimum(approached, followed) == UNDATED
        return np.select(
            [unordered | ~self.counted(rows), followed < approached, followed < FOREVER, ignored],
            [TargetClass.NONE, TargetClass.ACTIVE, TargetClass.REACTIVE, TargetClass.INACTIVE],
            TargetClass.NONE,
        )

    def outcomes_in_time(self, rows: np.ndarray) -> np.ndarray:
        """For lessons, as the wait ended. A bot found late would otherwise be given longer than the rest."""
        approached, followed = self.pairs["approached_at"][rows], self.pairs["followed_at"][rows]
        return np.select(
            [followed < approached, followed <= approached + self._waiting],
            [TargetClass.ACTIVE, TargetClass.REACTIVE],
            TargetClass.INACTIVE,
        )

    def classes(self, clock: float) -> np.ndarray:
        """The TargetClass of every account."""
        outcomes = self.outcomes(np.arange(len(self.pairs)), clock)
        classed = outcomes != TargetClass.NONE
        classes = np.zeros(len(self.accounts), np.int64)
        np.maximum.at(classes, self.pairs["person"][classed], outcomes[classed])
        return classes

    def class_of(self, account: int, clock: float) -> TargetClass:
        return TargetClass(
            self.outcomes(np.flatnonzero(self.pairs["person"] == account), clock).max(initial=0)
        )

    def undecided(self, rows: np.ndarray, clock: float) -> np.ndarray:
        """Those of these pairs in which the person is being approached now, and has not followed back."""
        waiting = self.pairs["approached_at"][rows] + self._waiting > clock
        approached = self.pairs["approached_at"][rows] < FOREVER
        return rows[self.counted(rows) & approached & waiting & (self.pairs["followed_at"][rows] == FOREVER)]

    def began_at(self, rows: np.ndarray | slice) -> np.ndarray:
        return np.minimum(self.pairs["approached_at"][rows], self.pairs["followed_at"][rows])

    def take_lessons(self, clock: float) -> np.ndarray:
        """Pairs to learn from now, oldest first: at most one for a person in each waiting period.

        Every pair waits out the period. A follow-back is known in minutes and its absence only after
        days, so learning each as soon as it is known would tilt the model towards following.
        """
        pairs, taught_at = self.pairs, self.accounts["taught_at"]
        rows = np.flatnonzero(~pairs["taught"] & (self.began_at(slice(None)) + self._waiting <= clock))
        if not len(rows := rows[self.counted(rows)]):
            return rows
        pairs["taught"][rows] = True
        rows = rows[
            (self.outcomes(rows, clock) != TargetClass.NONE) & (self.began_at(rows) >= clock - LOOK_BACK)
        ]
        rows = rows[np.lexsort((self.index.keys[rows], self.began_at(rows)))]
        return rows[spaced(pairs["person"][rows], self.began_at(rows), taught_at, self._waiting)]

    def _note_all_trapped(self) -> None:
        pairs, trapped_at = self.pairs, self.accounts["trapped_at"]
        rows = np.flatnonzero((pairs["bot"] != ABSENT) & self.known[pairs["bot"]])
        trapped_at[:] = FOREVER
        np.minimum.at(trapped_at, pairs["person"][rows], pairs["followed_at"][rows])

    def _take_lessons_back(self, cleared: np.ndarray) -> None:
        """A cleared bot's pairs may teach again if it is found again, and its people may teach meanwhile."""
        pairs, taught_at = self.pairs, self.accounts["taught_at"]
        rows = np.flatnonzero(pairs["taught"] & cleared[pairs["bot"]])
        pairs["taught"][rows] = False
        person = pairs["person"][rows]
        taught_at[person[taught_at[person] == self.began_at(rows)]] = NEVER

    def _note_answers(self, interactions: np.ndarray) -> None:
        if not len(interactions):
            return
        links = self._store.interactions.links
        person, bot = links["ends"][interactions].T
        to_bot = self.known[bot] & (bot != ABSENT)
        rows, interactions = self._rows(bot[to_bot], person[to_bot]), interactions[to_bot]
        np.maximum.at(self.pairs["answered_at"], rows, links["at"][interactions])
        approached = self.pairs["approached_at"][rows]
        for at in (self._store.interactions.made_at(interactions), links["at"][interactions]):
            self.pairs["engaged"][rows[(approached <= at) & (at < approached + self._waiting)]] = True

    def _rows(self, bot: np.ndarray, person: np.ndarray) -> np.ndarray:
        keys = self._store.accounts.index.keys
        rows = self.index.intern(mix(keys[bot], keys[person]))
        self.pairs.grow_to(len(self.index))
        self.pairs["bot"][rows], self.pairs["person"][rows] = bot, person
        return rows
