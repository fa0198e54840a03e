"""Rings and look-alikes for evaluation only. Whoever tunes the detector on them must write new ones."""

from random import Random

from benchmarks.planted.rings import DEEDS, Event, act, words

SHAPES = (
    "bell-shaped jitter",
    "exponential jitter",
    "a relay at fixed steps",
    "another deed each round",
    "a rotating half",
    "one link again and again",
    "one client",
    "hijacked accounts",
    "amid passers-by",
    "recruiting as it goes",
)


def ring(
    rng: Random, shape: str, people: list[str], start: float, seconds: float
) -> tuple[list[str], list[Event]]:
    """Its members and their events, with rounds at irregular times."""
    size, rounds = round(10 * 50 ** rng.random() ** 2), rng.randint(4, 8)
    rounds *= 2 if shape == "a rotating half" else 1
    step = seconds / rounds
    window, deed, turnout = (
        3 * (min(900, step / 2) / 3) ** rng.random(),
        rng.choice(DEEDS),
        rng.uniform(0.7, 1),
    )
    deed = {"one link again and again": "link", "one client": "repost"}.get(shape, deed)
    members = (
        rng.sample(people, size) if shape == "hijacked accounts" else [f"{shape}-{n}" for n in range(size)]
    )
    events = []
    for number in range(rounds):
        at, subject = start + step * (number + rng.random() / 3), f"{shape}/{number}".replace(" ", "-")
        subject = "the-one-link" if shape == "one link again and again" else subject
        deed = rng.choice(DEEDS) if shape == "another deed each round" else deed
        acting = {
            "a rotating half": rng.sample(members, size // 2),
            "recruiting as it goes": members[: size * min(rounds, number + 3) // rounds],
        }.get(shape, [member for member in members if rng.random() < turnout])
        for seat, member in enumerate(acting):
            delay = {
                "bell-shaped jitter": abs(rng.gauss(window / 2, window / 5)),
                "exponential jitter": rng.expovariate(3 / window),
                "a relay at fixed steps": window * seat / size,
            }.get(shape, rng.uniform(0, window))
            events.append(act(rng, deed, at + delay, member, subject, "client" * (shape == "one client")))
        for person in rng.sample(people, size) if shape == "amid passers-by" else ():
            events.append(act(rng, deed, at + rng.expovariate(1 / (10 * window)), person, subject))
    return members, events


def look_alikes(rng: Random, people: list[str], start: float, seconds: float) -> list[Event]:
    events = []
    for club, stars in ("fans of one star", 1), ("fans of a band", 4):
        fans, median = rng.randint(30, 300), rng.uniform(600, 3600)
        for post in range(10):
            at, star = start + rng.uniform(0, seconds), f"{club}/{rng.randrange(stars)}"
            for fan in rng.sample(range(fans), fans * 2 // 5):
                when, deed = at + median * rng.lognormvariate(0, 1), rng.choice(("repost", "like"))
                events.append(act(rng, deed, when, f"{club}-{fan}", f"{club}/post{post}", star))
    for story in range(8):  # Breaking news: other strangers each time, within a minute or two.
        at, deed = start + rng.uniform(0, seconds), rng.choice(("link", "text", "repost"))
        for person in rng.sample(people, 200):
            events.append(act(rng, deed, at + rng.expovariate(1 / 60), person, f"story/{story}"))
    for person in rng.sample(people, 500):
        text = " ".join(["#cup #final #tonight", *words(rng, rng.randrange(4))])
        events.append(
            act(rng, "text", start + rng.uniform(0, min(seconds, 3600)), person, "") | {"text": text}
        )
    for newcomer in range(150):  # A rush of sign-ups, who each take one of three overlapping packs.
        at, first = start + rng.uniform(0, 600), 10 * rng.randrange(3)
        events.append({"type": "profile", "at": at, "account": f"rush-{newcomer}", "created_at": at})
        for seat in range(40):
            events.append(act(rng, "follow", at + 1.5 * seat, f"rush-{newcomer}", f"pack/{first + seat}"))
    return events
