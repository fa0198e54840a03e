"""The graph store: what a stream of events adds up to."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from graphstore.accounts import Accounts
from graphstore.batch import EVENT, NO_KEY, UNDATED, Batch, Kind, mix
from graphstore.forgetting import Horizon, Horizons, Renumbering
from graphstore.index import ABSENT
from graphstore.ordering import distinct
from graphstore.posts import Addressed, Posts
from graphstore.ragged import Ragged
from graphstore.relation import FOREVER, Relation, Side
from graphstore.sightings import Sightings
from graphstore.snapshot import Stored
from graphstore.times import Times

ACTIONS_KEPT = 2000
"""How many times are kept of an account's follows, of its unfollows and of its likes.

A compaction also cuts the interactions that it has made down to this many.
"""

CHANNELS = 4
"""Kinds of neighbour: follows and interactions, each outgoing and incoming."""


def _no_rows() -> np.ndarray:
    return np.empty(0, np.int64)


@dataclass
class Applied:
    """What a batch did."""

    fresh: np.ndarray  # For each of its rows: is it an event that was not seen before?
    follows: np.ndarray = field(default_factory=_no_rows)  # Links that it opened.
    interactions: np.ndarray = field(default_factory=_no_rows)
    labelled: np.ndarray = field(default_factory=_no_rows)  # Accounts.
    status_changed: np.ndarray = field(default_factory=_no_rows)
    erased: np.ndarray = field(default_factory=_no_rows)
    erased_names: list[str] = field(default_factory=list)


@dataclass
class _Events:
    """Events with their accounts as rows."""

    columns: np.ndarray
    account: np.ndarray
    target: np.ndarray

    def where(self, chosen: np.ndarray) -> "_Events":
        rows = np.flatnonzero(chosen)
        return _Events(self.columns.take(rows), self.account[rows], self.target[rows])

    def of(self, *kinds: Kind) -> "_Events":
        """Takes kinds that are numbered in a row."""
        first, last = kinds[0].value, kinds[-1].value
        if not self._counts[first : last + 1].any():
            return _NO_EVENTS
        kind = self.columns["kind"]
        return self.where((kind >= first) & (kind <= last))

    @cached_property
    def _counts(self) -> np.ndarray:
        return np.bincount(self.columns["kind"], minlength=len(Kind))

    def __len__(self) -> int:
        return len(self.columns)


_NO_EVENTS = _Events(np.empty(0, EVENT), _no_rows(), _no_rows())


class GraphStore(Stored):
    """Its content depends on the set of events applied, not on their order, batching or repeats.

    The exception is input that contradicts itself, where the first to arrive wins: unequal posts with one id,
    or two accounts given as the author of one post. After a `keep`, it holds within the horizons given there.

    An interaction is a standing like, or a post in a window that reposts, answers, quotes or mentions.
    """

    def __init__(self) -> None:
        self.seen = Sightings()
        self.accounts = Accounts()
        self.posts = Posts()
        self.follows = Relation()
        self.interactions = Relation()
        self.blocks = Relation()
        self.follow_times = Times()
        self.unfollow_times = Times()
        self.like_times = Times()
        self.now = 0.0  # What `touched` is set to: the clock at the last tick.

    @property
    def size(self) -> int:
        """Rows of every kind, which is what a `keep` costs."""
        links = sum(len(relation.links) for relation in self._relations)
        return len(self.seen) + len(self.accounts) + len(self.posts.ids) + links

    def advance(self, clock: float) -> None:
        """Mark a tick. `now` rises even if the clock does not, so it also orders what came undated."""
        self.now = self.posts.now = max(clock, math.nextafter(self.now, math.inf))
        for relation in self._relations:
            relation.now = self.now

    def apply(self, batch: Batch) -> Applied:
        """Take in a batch, at a cost that follows its size and not the graph's."""
        fresh = batch.events["kind"] < Kind.TICK.value
        fresh[fresh] = self.seen.add(batch.events["fingerprint"][fresh], self.now)
        applied = Applied(fresh)
        columns = batch.events.take(np.flatnonzero(fresh))
        events = _Events(columns, self._rows(columns["account"], batch), self._rows(columns["target"], batch))
        posts = events.of(Kind.POST, Kind.EDIT)
        mentions = self._mentions(posts, batch)
        if len(self.accounts) > len(self.follows.accounts):
            self._grow()

        if erasures := events.of(Kind.ERASE):
            self._erase(distinct(erasures.account), applied)
        if deletes := events.of(Kind.DELETE):
            authors, addressed = self.posts.delete(deletes.columns["record"])
            np.add.at(self.accounts.table["events"], authors[~self.accounts.table["erased"][authors]], 1)
            self._withdraw(addressed)
            events = events.where(columns["kind"] != Kind.DELETE.value)
        if (erased := self.accounts.table["erased"][events.account]).any():
            mentions = mentions.take(np.flatnonzero(~erased[events.columns["kind"] <= Kind.EDIT.value]))
            events = events.where(~erased)
            posts = events.of(Kind.POST, Kind.EDIT)

        self._note_activity(events)
        if described := events.of(Kind.PROFILE, Kind.STATUS, Kind.LABEL):
            self._describe(described, batch, applied)
        applied.follows = self._link(self.follows, events, Kind.FOLLOW, Kind.UNFOLLOW)
        applied.interactions = self._link(self.interactions, events, Kind.LIKE, Kind.UNLIKE)
        self._link(self.blocks, events, Kind.BLOCK, Kind.UNBLOCK)
        if posts:
            added, displaced = self.posts.add(posts.columns, posts.account, posts.target, mentions, batch)
            applied.interactions = np.concatenate([applied.interactions, self._address(added)])
            self._withdraw(displaced)
        return applied

    def keep(self, accounts: Renumbering, horizons: Horizons) -> None:
        """Drop the other accounts, with their posts and links, and whatever is past its horizon."""
        self.seen.keep(horizons.traces)
        authors, addressed = self.posts.expire(accounts, horizons.content)
        self.accounts.table["events"][authors] += 1
        self._withdraw(addressed)
        self.posts.keep(accounts, self.accounts.index.keys, horizons.traces)
        self.interactions.keep(accounts, self._recent(accounts, horizons.content), horizons.traces)
        for relation in (self.follows, self.blocks):
            relation.keep(accounts, relation.links["live"], horizons.traces)
        self.accounts.keep(accounts.kept)
        for times in self._times.values():
            self.accounts.table["events"][
                times.keep(accounts, self.accounts.index.keys, horizons.content)
            ] += 1

    def neighbours(self, accounts: np.ndarray, limit: int) -> Ragged:
        """The other ends of each account's newest links: row `channel * len(accounts) + i` is the i-th's."""
        relations = (self.follows, self.interactions)
        return Ragged.join([each.neighbours(accounts, side, limit) for each in relations for side in Side])

    def link_changes(self, accounts: np.ndarray | slice) -> np.ndarray:
        """A count that rises whenever an account's neighbours change, short of being renumbered."""
        return self.follows.accounts["changes"][accounts] + self.interactions.accounts["changes"][accounts]

    def follow_rows(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The link by which each source follows or once followed its target, or ABSENT."""
        keys = self.accounts.index.keys
        return self.follows.index.find(mix(keys[source], keys[target]))

    def first_followed(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """When each source first followed its target: UNDATED if ever without a time, FOREVER if never."""
        return self.follows.made_at(self.follow_rows(source, target))

    def _grow(self) -> None:
        for relation in self._relations:
            relation.grow_to(len(self.accounts))
        for lists in (self.posts.windows, *self._times.values()):
            lists.grow_to(len(self.accounts))

    def _rows(self, keys: np.ndarray, batch: Batch) -> np.ndarray:
        rows = np.full(len(keys), ABSENT)
        named = keys != NO_KEY
        if named.any():
            rows[named] = found = self.accounts.intern(keys[named], batch.names)
            self.accounts.table["touched"][found] = self.now
        return rows

    @property
    def _relations(self) -> tuple[Relation, ...]:
        return self.follows, self.interactions, self.blocks

    @property
    def _times(self) -> dict[Kind, Times]:
        return {
            Kind.FOLLOW: self.follow_times,
            Kind.UNFOLLOW: self.unfollow_times,
            Kind.LIKE: self.like_times,
        }

    def _recent(self, accounts: Renumbering, horizon: Horizon) -> np.ndarray:
        """Mark the interactions that are among their maker's newest, and within the horizon."""
        relation = self.interactions
        links, degree = relation.links, relation.accounts["degree"][:, Side.OUT]
        newest = links["live"] & ~accounts.drops(links["ends"][:, Side.OUT])
        busy = np.flatnonzero(degree > ACTIONS_KEPT)
        newest[relation.newest(busy, Side.OUT, int(degree.max(initial=0))).refs] = False
        newest[relation.newest(busy[accounts.stays[busy]], Side.OUT, ACTIONS_KEPT).refs] = True
        return horizon.spares(newest, links["at"], relation.index.keys)

    def _mentions(self, posts: _Events, batch: Batch) -> Ragged:
        keys = batch.mentions.take(posts.columns["detail"].astype(np.int64))
        return Ragged(self._rows(keys.values, batch), keys.offsets)

    def _erase(self, accounts: np.ndarray, applied: Applied) -> None:
        accounts = accounts[~self.accounts.table["erased"][accounts]]
        applied.erased = accounts
        applied.erased_names = [self.accounts.name(row) for row in accounts.tolist()]
        for part in (self.accounts, self.posts):
            part.erase(accounts)
        for relation in self._relations:
            relation.erase(accounts)
        for times in self._times.values():
            times.clear(accounts)

    def _note_activity(self, events: _Events) -> None:
        kind, at, table = events.columns["kind"], events.columns["at"], self.accounts.table
        own = kind <= Kind.PROFILE.value
        np.add.at(table["events"], events.account[own], 1)
        own &= at != UNDATED
        np.minimum.at(table["first_seen"], events.account[own], at[own])
        np.maximum.at(table["last_seen"], events.account[own], at[own])
        for timed, times in self._times.items():
            if len(chosen := np.flatnonzero(own & (kind == timed.value))):
                owners = events.account[chosen]
                times.extend(owners, at[chosen])
                times.trim(owners[times.sizes(owners) > 2 * ACTIONS_KEPT], ACTIONS_KEPT)

    def _describe(self, events: _Events, batch: Batch, applied: Applied) -> None:
        columns, details = events.columns, events.columns["detail"]
        texts = [batch.texts[detail] for detail in details.tolist()]
        self.accounts.describe(
            events.account, columns["at"], columns["fingerprint"], batch.facts[details], texts
        )
        profiles = columns["kind"] == Kind.PROFILE.value
        np.add.at(self.accounts.table["profiles"], events.account[profiles], 1)
        np.minimum.at(self.accounts.table["described_at"], events.account[profiles], columns["at"][profiles])
        applied.labelled = distinct(events.account[columns["kind"] == Kind.LABEL.value])
        applied.status_changed = distinct(events.account[columns["kind"] == Kind.STATUS.value])

    def _link(self, relation: Relation, events: _Events, opening: Kind, closing: Kind) -> np.ndarray:
        events = events.of(opening, closing)
        if not events:
            return _no_rows()
        columns = events.columns
        at, closes = columns["at"], columns["kind"] == closing.value
        subject = columns["target"]
        if opening == Kind.LIKE:
            # Inverted, since a post and an account can have the same id.
            subject = np.where(columns["post"] != NO_KEY, ~columns["post"], subject)
        keys = mix(columns["account"], subject)
        # A record id need only be unique within its account.
        records = np.where(columns["record"] != NO_KEY, mix(columns["account"], columns["record"]), NO_KEY)
        if (by_key := closes & (subject != NO_KEY)).any():
            relation.close(keys[by_key], at[by_key])
        if (by_record := closes & (records != NO_KEY)).any():
            relation.close_records(records[by_record], at[by_record])
        opens = ~closes & self._linkable(events.account, events.target)
        return relation.open(
            keys[opens], events.account[opens], events.target[opens], at[opens], records[opens]
        )

    def _linkable(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        return (target != ABSENT) & (target != source) & ~self.accounts.table["erased"][target]

    def _address(self, addressed: Addressed) -> np.ndarray:
        if not len(addressed.account):
            return _no_rows()
        linkable = self._linkable(addressed.author, addressed.account)
        version, author, account, at = (column[linkable] for column in addressed)
        keys = mix(version, self.accounts.index.keys[account])
        return self.interactions.open(keys, author, account, at, np.zeros_like(keys))

    def _withdraw(self, addressed: Addressed) -> None:
        if len(addressed.account):
            self.interactions.close(
                mix(addressed.version, self.accounts.index.keys[addressed.account]), FOREVER
            )
