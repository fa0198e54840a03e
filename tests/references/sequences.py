"""Random native events over a few accounts, and random ways for them to arrive."""

from itertools import pairwise
from random import Random

import msgspec
from hypothesis import strategies as st

from streams.enrich import to_batch
from streams.events import Event

START = 1_772_323_200.0  # 2026-03-01T00:00:00Z
HOUR, DAY, WEEK = 3600, 86_400, 604_800
ACCOUNTS = [f"account-{name}" for name in ("ada", "bea", "cyd", "dov", "eli")]
TEXTS = [
    "Buy now, FREE shipping on every order! https://example.com/deal",
    "free shipping on every order, buy now",
    "I love this wonderful sunny morning with my family 😀😀",
    "What a terrible, disgusting lie. I hate it and I am afraid of Boris Johnson",
    "We watched the football game in New York with @bea #sport",
    "the and of",
    "Achetez maintenant, livraison gratuite",
    "",
]

# Few enough to tie often, and placed on the edges of the hour, day and week windows.
_ROUND_TIMES = [0, 60, HOUR, DAY, DAY + HOUR, WEEK, WEEK + HOUR, WEEK + DAY]
_WEIGHTS = {
    **{"post": 30, "edit": 6, "delete": 4, "follow": 22, "unfollow": 7, "like": 8, "unlike": 4},
    **{"block": 3, "unblock": 2, "profile": 9, "status": 2, "label": 2, "erase": 0.7},
}
_PROFILE_VALUES = {
    "handle": ["ada_1815", "martha", "dixon.bsky.online", "ユキ9"],
    "name": ["Ada Lovelace", "marhta", "dicksonx", "ユキ 🌸", ""],
    "bio": ["Maths & engines!", "naïve_café ☕\n#1", ""],
    "url": ["https://example.com", ""],
    "created_at": [START - 400 * DAY, START - HOUR, START + 3 * DAY],
    **{count: [0, 1, 37, 120_000] for count in ("followers", "following", "posts", "likes", "listed")},
    **{flag: [True, False] for flag in ("verified", "default_avatar", "geo_enabled", "automated")},
}


def batch_of(events):
    return to_batch(msgspec.convert(events, list[Event]))


def event(type, at, account=None, **fields):
    """A native event, `at` seconds after START. Fields that are None are left out."""
    given = {name: value for name, value in {"account": account, **fields}.items() if value is not None}
    return {"type": type, "at": None if at is None else START + at, **given}


def random_event(seed):
    random = Random(seed)

    def maybe(value, chance=0.5):
        return value if random.random() < chance else None

    (kind,) = random.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
    # Uneven, so that even a short sequence gives some account a long history.
    account, target = random.choices(ACCOUNTS, [8, 4, 2, 1, 1], k=2)
    if random.random() < 0.7:
        target = random.choice([other for other in ACCOUNTS if other != account])
    at = maybe(random.randrange(9 * DAY * 4) / 4) or random.choice(_ROUND_TIMES)
    own_post, their_post = (
        f"{account}/post-{random.randrange(14):02}",
        f"{target}/post-0{random.randrange(2)}",
    )
    record = f"record-{random.randrange(3)}"
    match kind:
        case "post" | "edit":
            reference = random.choice([None, None, "repost_of", "quote_of", "reply_to"])
            fields = {
                "id": own_post,
                "text": maybe(random.choice(TEXTS), 0.85),
                "lang": random.choice(["en", "en", "en-GB", "fr", "und", None]),
                "urls": maybe(["https://example.com/a", "https://example.com/b"][: random.randrange(3)], 0.3),
                "hashtags": maybe(["sport"], 0.2),
                "mentions": maybe(random.choices(ACCOUNTS, k=random.randrange(3)), 0.3),
                "media": maybe(random.randrange(3), 0.3),
                **({reference: their_post, "target": maybe(target, 0.9)} if reference else {}),
            }
        case "delete":
            at, account, fields = maybe(at), maybe(account), {"id": own_post}
        case "follow":
            at, fields = maybe(at, 0.85), {"target": target, "id": maybe(record)}
        case "like":
            fields = {"target": maybe(target, 0.9), "post": maybe(their_post, 0.7), "id": maybe(record)}
        case "block":
            fields = {"target": target, "id": maybe(record)}
        case "unfollow" | "unblock":
            fields = random.choice([{"target": target}, {"id": record}, {"target": target, "id": record}])
        case "unlike":
            fields = random.choice(
                [{"target": target}, {"id": record}, {"target": target, "post": their_post}]
            )
        case "profile":
            fields = {name: maybe(random.choice(values), 0.7) for name, values in _PROFILE_VALUES.items()}
        case "status":
            fields = {"status": random.choice(["active", "deactivated", "suspended"])}
        case "label":
            fields = {"label": random.choice(["bot", "human"])}
        case _:
            fields = {}
    return event(kind, at, account, **fields)


def _first_of_each(events, subject_of):
    """Where unequal events share a subject, keep the first and its repeats."""
    first = {}
    return [each for each in events if first.setdefault(subject_of(each) or id(each), each) == each]


def _post_id(each):
    return each["type"] == "post" and each["id"]


def _simultaneous_claim(each):
    kind = each["type"]
    if kind in ("edit", "profile", "status", "label"):
        return kind, each["at"], each["account"], each.get("id")
    if kind in ("follow", "like", "block"):
        return kind, each["at"], each["account"], each.get("post") or each.get("target")
    return None


@st.composite
def sequences(draw, *, rivals=False):
    """Events in no order of time. Each comes from one drawn seed, so a failure shrinks by dropping events.

    Rivals are unequal claims about one thing at one instant. The store may pick any of them, as long as it
    always picks the same, so no reference can predict it.
    """
    least = draw(st.sampled_from([0, 20, 60, 120]))
    seeds = draw(st.lists(st.integers(0, 2**32), min_size=least, max_size=150, unique=True))
    events = _first_of_each([random_event(seed) for seed in seeds], _post_id)
    return events if rivals else _first_of_each(events, _simultaneous_claim)


@st.composite
def arrivals(draw, events):
    """The events shuffled or in time order, some of them twice, cut into batches that may be empty."""
    random = Random(draw(st.integers(0, 2**32)))
    arriving = events + random.choices(events, k=len(events) // 4)
    random.shuffle(arriving)
    if draw(st.booleans()):
        arriving.sort(key=lambda each: each["at"] or START)
    cuts = sorted(random.choices(range(len(arriving) + 1), k=draw(st.sampled_from([0, 2, 6, 15]))))
    return [arriving[start:stop] for start, stop in pairwise([0, *cuts, len(arriving)])]
