"""The plain build's state: networkx graphs and a deque of posts for each account.

It trusts events to come once and in time order, as the simulator's do, and keeps only what scoring reads.
"""

import heapq
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from typing import Any

import networkx as nx

from benchmarks.plain.features import ACTIONS_READ, NEVER, UNDATED, History, Post, Tie, measure

WINDOW = 200

Event = dict[str, Any]
Edge = tuple[str, str, float]


@dataclass
class Account:
    last_seen: float = UNDATED
    profile: Event = field(default_factory=dict)
    posts: deque[Post] = field(default_factory=partial(deque, maxlen=WINDOW))
    times: dict[str, deque[float]] = field(default_factory=dict)


class PlainGraph:
    def __init__(self) -> None:
        self.accounts: dict[str, Account] = defaultdict(Account)
        self.follows, self.interactions = nx.MultiDiGraph(), nx.MultiDiGraph()
        self.changed: set[str] = set()  # Accounts whose features are out of date...
        self.relinked: set[str] = set()  # ...and those whose neighbours are.
        self._first_followed: dict[tuple[str, str], float] = {}
        self._authors: dict[str, str] = {}
        self._links: dict[Hashable, tuple[str, str, Hashable]] = {}  # By whatever an undoing may name.

    def apply(self, event: Event) -> None:
        """`at` is in Unix seconds, or UNDATED."""
        kind, name = event["type"], event.get("account", "")
        if kind in ("delete", "edit"):
            self._delete(event["id"])
        if kind == "erase":
            self._erase(name)
        if kind in ("delete", "erase", "tick", "status", "label"):
            return

        account = self.accounts[name]
        account.last_seen = max(account.last_seen, event["at"])
        self.changed.add(name)
        if kind in ("follow", "unfollow", "like") and event["at"] != UNDATED:
            account.times.setdefault(kind, deque(maxlen=ACTIONS_READ)).append(event["at"])
        if kind == "profile":
            account.profile |= event
        elif kind in ("post", "edit"):
            self._post(event)
        elif kind in ("follow", "like") and "target" in event:
            self._open(event)
        elif kind in ("unfollow", "unlike"):
            self._close(event)

    def history(self, name: str) -> History:
        def tie(source: str, target: str, at: float) -> Tie:
            first, mutual = self._first_followed, self.follows.has_edge(target, source)
            return Tie(at, first[source, target], first.get((target, source), NEVER), mutual)

        account = self.accounts[name]
        followers, following = ([tie(*edge) for edge in side] for side in _sides(self.follows, name))
        return History(account.profile, account.posts, account.times, followers, following)

    def neighbours(self, name: str, limit: int) -> list[list[str]]:
        """The newest of each channel: follows, then interactions, each outgoing and then incoming."""
        channels = []
        for graph in (self.follows, self.interactions):
            incoming, outgoing = _sides(graph, name)
            for side, other in ((outgoing, 1), (incoming, 0)):
                channels.append([edge[other] for edge in heapq.nlargest(limit, side, key=itemgetter(2))])
        return channels

    def _post(self, event: Event) -> None:
        posts = self.accounts[event["account"]].posts
        if len(posts) == WINDOW:
            self._delete(posts[0].event["id"])
        posts.append(measure(event))
        self._authors[event["id"]] = event["account"]
        for other in _addressed(event):
            self._link(self.interactions, event["account"], other, event["id"], event["at"])

    def _delete(self, post_id: str) -> None:
        if (author := self._authors.pop(post_id, None)) is None:
            return
        posts = self.accounts[author].posts
        post = next(post for post in posts if post.event["id"] == post_id)
        posts.remove(post)
        self.changed.add(author)
        for other in _addressed(post.event):
            self._unlink(self.interactions, author, other, post_id)

    def _open(self, event: Event) -> None:
        kind, source, target = event["type"], event["account"], event["target"]
        key = (kind, source, event.get("post", target))
        self._links[key] = (source, target, key)
        if "id" in event:
            self._links[kind, source, event["id"]] = self._links[key]
        if kind == "follow":
            self._first_followed.setdefault((source, target), event["at"])
        self._link(self.follows if kind == "follow" else self.interactions, source, target, key, event["at"])

    def _close(self, event: Event) -> None:
        kind = event["type"].removeprefix("un")
        for named in (event.get("post", event.get("target")), event.get("id")):
            if link := self._links.pop((kind, event["account"], named), None):
                self._unlink(self.follows if kind == "follow" else self.interactions, *link)

    def _erase(self, name: str) -> None:
        for post in self.accounts[name].posts:
            del self._authors[post.event["id"]]
        self.accounts[name] = Account()
        self.changed.add(name)
        for graph in (self.follows, self.interactions):
            if name in graph:
                for other in list(nx.all_neighbors(graph, name)):
                    self._touch(graph, name, other)
                graph.remove_node(name)

    def _link(self, graph: nx.MultiDiGraph, source: str, target: str, key: Hashable, at: float) -> None:
        if source != target:
            graph.add_edge(source, target, key, at=at)
            self._touch(graph, source, target)

    def _unlink(self, graph: nx.MultiDiGraph, source: str, target: str, key: Hashable) -> None:
        if graph.has_edge(source, target, key):
            graph.remove_edge(source, target, key)
            self._touch(graph, source, target)

    def _touch(self, graph: nx.MultiDiGraph, *names: str) -> None:
        self.relinked.update(names)
        if graph is self.follows:
            self.changed.update(names)


def _addressed(post: Mapping[str, Any]) -> set[str]:
    return {post.get("target"), *post.get("mentions", [])} - {None}


def _sides(graph: nx.MultiDiGraph, name: str) -> tuple[Iterable[Edge], Iterable[Edge]]:
    """Incoming and outgoing."""
    if name not in graph:
        return [], []
    return graph.in_edges(name, data="at"), graph.out_edges(name, data="at")
