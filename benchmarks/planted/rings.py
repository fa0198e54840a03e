"""Rings and harmless look-alikes as native events, to plant in any recording."""

import json
from dataclasses import dataclass
from random import Random
from typing import Any

from graphstore.batch import Batch
from streams.chunks import Chunk
from streams.enrich import enrich

Event = dict[str, Any]
DEEDS = ("text", "near_text", "link", "repost", "like", "follow")


def batch_of(events: list[Event]) -> Batch:
    return enrich(Chunk("planted", "planted", [json.dumps(event).encode() for event in events])).batch


def in_order(events: list[Event]) -> list[Event]:
    return sorted(events, key=lambda event: event["at"])


def words(rng: Random, count: int) -> list[str]:
    return ["".join(rng.choices("bdfgklmnprstvaeiou", k=7)) for _ in range(count)]


def act(rng: Random, deed: str, at: float, account: str, subject: str, author: str = "") -> Event:
    """One of DEEDS. All who act on one subject have it in common."""
    event: Event = {"type": "post", "at": at, "account": account, "id": f"{rng.getrandbits(64):x}"}
    if deed == "follow":
        return event | {"type": "follow", "target": subject}
    if deed == "like":
        return event | {"type": "like", "post": subject, "target": author or f"by-{subject}"}
    if deed == "repost":
        return event | {"repost_of": subject, "target": author or f"by-{subject}"}
    if deed == "link":
        url = f"https://example.com/{subject}?utm_source={account}"
        return event | {"text": " ".join(words(rng, 8)), "urls": [url]}
    text = words(Random(subject), 14)
    if deed == "near_text":
        text[rng.randrange(len(text))], extra = words(rng, 2)
        text.append(extra)
    return event | {"text": " ".join(text)}


@dataclass(frozen=True)
class Ring:
    name: str
    deed: str = "repost"
    size: int = 12
    rounds: int = 6
    window: float = 30
    turnout: float = 1

    @property
    def members(self) -> list[str]:
        return [f"{self.name}-{number}" for number in range(self.size)]

    def events(self, rng: Random, start: float, seconds: float) -> list[Event]:
        """Its rounds begin at even steps through the span."""
        step = (seconds - self.window) / self.rounds
        return [
            act(
                rng,
                self.deed,
                start + step * round + rng.uniform(0, self.window),
                member,
                f"{self.name}/{round}",
            )
            for round in range(self.rounds)
            for member in self.members
            if rng.random() < self.turnout
        ]


def random_ring(rng: Random, name: str, longest_window: float) -> Ring:
    return Ring(
        name,
        deed=rng.choice(DEEDS),
        size=round(10 * 50 ** rng.random() ** 2),
        rounds=rng.randint(4, 10),
        window=3 * (longest_window / 3) ** rng.random(),
        turnout=rng.uniform(0.6, 1),
    )


def viral_posts(rng: Random, people: list[str], start: float, seconds: float) -> list[Event]:
    """Six posts, each reposted by a fifth of everyone, half of them within ten minutes."""
    return [
        act(rng, "repost", start + seconds * post / 6 + rng.lognormvariate(6.4, 1), person, f"viral/{post}")
        for post in range(6)
        for person in rng.sample(people, len(people) // 5)
    ]


def fan_club(rng: Random, name: str, start: float, seconds: float, *, fans: int, delay: float) -> list[Event]:
    """Half the club reposts each of its star's twelve posts, after `delay` seconds on average."""
    return [
        act(rng, "repost", at + rng.expovariate(1 / delay), f"{name}-{fan}", f"{name}/{at}", f"{name}-star")
        for at in (start + seconds * post / 12 for post in range(12))
        for fan in range(fans)
        if rng.random() < 0.5
    ]


def starter_pack(rng: Random, name: str, start: float, seconds: float) -> list[Event]:
    """Sixty newcomers, twenty at a time, each follow the same thirty accounts within a minute."""
    events: list[Event] = []
    for newcomer in range(60):
        at, account = start + seconds * (newcomer // 20) / 3, f"{name}-{newcomer}"
        events.append({"type": "profile", "at": at, "account": account, "created_at": at})
        events += [act(rng, "follow", at + rng.uniform(0, 60), account, f"{name}/{n}") for n in range(30)]
    return events
