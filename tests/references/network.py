"""What a set of events adds up to, in networkx. It sees them all at once, so it knows no order of arrival."""

from collections import defaultdict
from math import inf

import networkx as nx

from graphstore.batch import key_of

UNDATED = -inf


def time_of(event):
    return UNDATED if event["at"] is None else event["at"]


class Network:
    def __init__(self, events, window=200):
        events = list({repr(event): event for event in events}.values())
        erased = {event["account"] for event in events if event["type"] == "erase"}
        self.accounts = {name for event in events for name in _named(event)} - erased
        self.deleted = {event["id"] for event in events if event["type"] == "delete"}
        self._own = defaultdict(list)
        for event in sorted(events, key=time_of):
            self._own[event.get("account")].append(event)

        self.posts = {account: self._window(account, window) for account in self.accounts}
        self.follows = self._links("follow", "unfollow")
        self.blocks = self._links("block", "unblock")
        self.interactions = self._links("like", "unlike")
        for author, posts in self.posts.items():
            for post in posts:
                for other in ({post.get("target"), *post.get("mentions", [])} & self.accounts) - {author}:
                    self.interactions.add_edge(author, other, at=post["at"])

    def own(self, account, *types):
        """Oldest first."""
        return [event for event in self._own[account] if event["type"] in types]

    def profile(self, account):
        fields = {}
        for event in self.own(account, "profile", "status", "label"):
            fields |= event
        return {name: value for name, value in fields.items() if name not in ("type", "at", "account")}

    def last_seen(self, account):
        """A delete, status or label is a notice about the account, not something that it was seen to do."""
        acts = [event for event in self._own[account] if event["type"] not in ("delete", "status", "label")]
        return max(map(time_of, acts), default=UNDATED)

    def first_followed(self, source, target):
        follows = [event for event in self.own(source, "follow") if event["target"] == target != source]
        return min(map(time_of, follows), default=inf)

    def _window(self, account, size):
        """Newest first. Posts of one instant rank by the hash of their id."""
        versions = sorted(
            self.own(account, "post", "edit"), key=lambda each: (each["at"], each["type"] == "edit")
        )
        latest = {version["id"]: version for version in versions}.values()
        newest = sorted(latest, key=lambda post: (post["at"], key_of(post["id"])), reverse=True)[:size]
        return [post for post in newest if post["id"] not in self.deleted]

    def _links(self, opening, closing):
        graph = nx.MultiDiGraph()
        graph.add_nodes_from(self.accounts)
        for account in self.accounts:
            made = [event for event in self.own(account, opening) if "target" in event]
            for subject, link in {_subject(event): event for event in made}.items():
                undone = any(
                    undo["at"] >= time_of(link)
                    and (_subject(undo) == subject or ("id" in link and undo.get("id") == link["id"]))
                    for undo in self.own(account, closing)
                )
                if not undone and link["target"] in self.accounts and link["target"] != account:
                    graph.add_edge(account, link["target"], at=time_of(link))
        return graph


def _subject(event):
    return ("post", event["post"]) if "post" in event else ("account", event.get("target"))


def _named(event):
    if event["type"] == "delete":
        return []
    return filter(None, [event["account"], event.get("target"), *event.get("mentions", [])])
