"""Turns ordinary simulated people into a family of bots, by giving them one thing in common."""

import json
from collections import defaultdict

import numpy as np

from graphstore.store import GraphStore
from models.features.table import FeatureTable
from streams.chunks import Chunk
from streams.enrich import enrich
from streams.simulator import Scenario, Simulation

START = 1_767_571_200
DAY = 86_400
SPAN = 12 * DAY


class World:
    """A simulated recording. A family keeps all that its members did as people, so it looks like people."""

    def __init__(self, seed, accounts=3000, events=90_000):
        simulation = Simulation(Scenario(accounts, events, seed))
        self.lines = b"".join(simulation.lines()).splitlines()
        self.truth = [row for row in simulation.truth() if not row["erased"]]
        self.random = np.random.default_rng(seed)
        self.people = [row["account"] for row in self.truth if row["kind"] == "human"]
        self._unused = self.random.permutation(self.people).tolist()
        self.families = {}
        self.added = []

    def groups(self, *kinds):
        groups = defaultdict(list)
        for row in self.truth:
            if row["kind"] in kinds and row["group"]:
                groups[row["group"]].append(row["account"])
        return list(groups.values())

    def plant(self, shape):
        members = self.recruit(self.random.integers(30, 61))
        self.families[shape.__name__] = shape(self, members) or members

    def recruit(self, count):
        return [self._unused.pop() for _ in range(count)]

    def pick(self, items, count):
        return [items[place] for place in self.random.permutation(len(items))[:count]]

    def word(self, length=8):
        return "".join(self.random.choice(list("abcdefghiklmnoprstuvz"), length))

    def chatter(self):
        """The text of a random post."""
        while True:
            if text := json.loads(self.lines[self.random.integers(len(self.lines))]).get("text"):
                return text

    def add(self, type, account, at=None, **fields):
        at = START + self.random.uniform(0, SPAN) if at is None else at
        named = {"id": f"planted{len(self.added)}"} if type != "profile" else {}
        self.added.append({"type": type, "at": at, "account": account, **named, **fields})
        return at

    def describe(self, account, **fields):
        self.add("profile", account, START + 16 * DAY, **fields)

    def recording(self):
        added = sorted(self.added, key=lambda event: event["at"])
        return self.lines + [json.dumps(event).encode() for event in added]

    def load(self):
        """The store and its features."""
        store, lines = GraphStore(), self.recording()
        for start in range(0, len(lines), 100_000):
            store.apply(enrich(Chunk("world", "world", lines[start : start + 100_000])).batch)
        return store, FeatureTable(store).current(np.arange(len(store.accounts)))


def follow_each_other(world, members):
    for member in members:
        for other in world.pick(members, 8):
            world.add("follow", member, target=other)


def like_each_other(world, members):
    for member in members:
        for other in world.pick(members, 10):
            world.add("like", member, target=other, post=world.word())


def same_follows(world, members):
    customers = world.pick(world.people, 12)
    for member in members:
        for customer in world.pick(customers, 7):
            world.add("follow", member, target=customer)


def same_reposts(world, members):
    posts = [(author, world.word()) for author in world.pick(world.people, 15)]
    for member in members:
        for author, post in world.pick(posts, 6):
            world.add("post", member, target=author, repost_of=post)


def same_sites(world, members):
    sites = [world.word() for _ in range(3)]
    for member in members:
        for site in world.random.choice(sites, 4):
            world.add("post", member, text=world.chatter(), urls=[f"https://{site}.example/{world.word()}"])


def rare_words(world, members):
    words = [world.word() for _ in range(12)]
    for member in members:
        for word in world.pick(words, 6):
            world.add("post", member, text=f"{world.chatter()} {word}", lang="en")


def template(world, members):
    text = f"{world.chatter()} {{}} {world.chatter()}"
    for member in members:
        for _ in range(2):
            world.add("post", member, text=text.replace("{}", world.word()), lang="en")


def same_bio(world, members):
    words = [world.word() for _ in range(6)]
    for member in members:
        world.describe(member, bio=f"Coffee and {' '.join(world.pick(words, 4))}")


def same_handles(world, members):
    stem = world.word(5)
    for member in members:
        world.describe(member, handle=f"{world.word(4)}_{stem}{world.random.integers(10, 99)}")


def created_together(world, members):
    day = START - world.random.uniform(200, 2000) * DAY
    for member in members:
        world.describe(member, created_at=day + world.random.uniform(0, DAY))


def same_habits(world, members):
    """New accounts with like counts, posting rate and length, and no links at all."""
    members = [f"{member}-twin" for member in members]
    counts = dict(
        zip(("followers", "following", "posts", "likes"), world.random.uniform(200, 3000, 4), strict=True)
    )
    posts, length = world.random.integers(10, 25), world.random.integers(40, 90)
    for member in members:
        own = {name: int(count * world.random.uniform(0.85, 1.15)) for name, count in counts.items()}
        created = START - world.random.uniform(300, 3000) * DAY
        world.add(
            "profile",
            member,
            START,
            handle=world.word(world.random.integers(6, 13)),
            created_at=created,
            **own,
        )
        for _ in range(posts + world.random.integers(-2, 3)):
            text = " ".join(world.chatter() for _ in range(4))[: length + world.random.integers(-5, 6)]
            world.add("post", member, text=text, lang="en")
    return members


def farmers(world, members):
    """They work one list of victims, of whom many follow several back, answer, or follow first."""
    victims = world.pick(world.people, 150)
    for member in members:
        for victim in world.pick(victims, 60):
            if victim not in members:
                at = world.add("follow", member, target=victim)
                if world.random.random() < 0.4:
                    world.add(
                        "follow", victim, at + world.random.choice([600, 600, 600, -600]), target=member
                    )


def in_a_fan_club(world, members):
    """They pose as fans, and also push a site of their own."""
    fans = max(world.groups("fan_club"), key=len)
    for member in members:
        for fan in world.pick(fans, 8):
            at = world.add("follow", member, target=fan)
            if world.random.random() < 0.4:
                world.add("follow", fan, at + 600, target=member)
    same_sites(world, members)


def own_subdomains(world, members):
    site = world.word()
    for member in members:
        for _ in range(2):
            world.add("post", member, text=world.chatter(), urls=[f"https://{world.word()}.{site}.example/"])


DEVELOPED_ON = (
    follow_each_other,
    like_each_other,
    same_follows,
    same_reposts,
    same_sites,
    rare_words,
    template,
    same_bio,
    same_handles,
    created_together,
    same_habits,
    farmers,
    in_a_fan_club,
    own_subdomains,
)


def sparse_mutual_follows(world, members):
    for member in members:
        for other in world.pick(members, 4):
            world.add("follow", other, world.add("follow", member, target=other) + 60, target=member)


def boost_three_leaders(world, members):
    for member in members:
        for leader in members[:3]:
            world.add("like", member, target=leader, post=world.word())
            world.add("post", member, target=leader, repost_of=f"{leader}-{world.random.integers(8)}")


def one_hashtag(world, members):
    tag = world.word(10)
    for member in members:
        if world.random.random() < 0.9:
            world.add("post", member, text=f"{world.chatter()} #{tag}", hashtags=[tag], lang="en")


def one_profile_link(world, members):
    site = world.word()
    for member in members:
        world.describe(member, url=f"https://{site}.example/{world.word()}")


def same_counts(world, members):
    for member in members:
        followers, following, posts = (
            int(usual * world.random.lognormal(0, 0.1)) for usual in (310, 880, 2400)
        )
        world.describe(member, followers=followers, following=following, posts=posts)


def faint_in_three_ways(world, members):
    words, customers = [world.word() for _ in range(10)], world.pick(world.people, 20)
    month = START - world.random.uniform(200, 2000) * DAY
    for member in members:
        world.describe(member, created_at=month + world.random.uniform(0, 60 * DAY))
        world.add("post", member, text=f"{world.chatter()} {' '.join(world.pick(words, 3))}", lang="en")
        for customer in world.pick(customers, 5):
            world.add("follow", member, target=customer)


HELD_OUT = (
    sparse_mutual_follows,
    boost_three_leaders,
    one_hashtag,
    one_profile_link,
    same_counts,
    faint_in_three_ways,
)
"""Written once the method was set, and never tuned on."""
