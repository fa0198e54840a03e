"""Native events as dictionaries, timed in seconds from START."""

import json

START = 1_767_571_200  # Midnight UTC.
HOUR, DAY = 3600, 86_400


def event(type, at, account=None, **fields):
    named = {} if account is None else {"account": account}
    return {"type": type, "at": None if at is None else START + at, **named, **fields}


def follow(at, account, target):
    return event("follow", at, account, target=target)


def post(at, account, text="Good morning", **fields):
    return event("post", at, account, **{"id": f"{account}-{at}", "text": text, **fields})


def label(at, account, verdict):
    return event("label", at, account, label=verdict)


def profile(at, account, **fields):
    usual = {"created_at": START - 400 * DAY, "followers": 200, "following": 200, "posts": 900}
    return event("profile", at, account, **(usual | fields))


def lines_of(events):
    """Bytes stand for themselves."""
    return [each if isinstance(each, bytes) else json.dumps(each).encode() for each in events]


def write(path, events):
    path.write_bytes(b"".join(line + b"\n" for line in lines_of(events)))
    return path
