"""Times, names and addresses as the pages show them."""

import re
from collections.abc import Container
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from urllib.parse import urlencode

from monitoring.wording import duration

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DID = re.compile(r"did:(plc:[a-z2-7]{24}|web:[a-zA-Z0-9.-]{1,253})")
_X_ID = re.compile(r"[0-9]{1,20}")
_FIRST_LONG_X_ID = 6 * 10**17  # Those given since 2016. Mastodon's are a fifth of that, and grow slowly.
_DIRECTION_CONTROLS = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)], "\ufffd")


class Profile(NamedTuple):
    site: str
    url: str


def moment(at: float, pattern: str = "%d %b %Y, %H:%M UTC") -> str:
    """
    >>> moment(0), moment(1e18)
    ('1 Jan 1970, 00:00 UTC', 'an impossible date')
    """
    try:
        return (_EPOCH + timedelta(seconds=at)).strftime(pattern).lstrip("0")
    except (OverflowError, ValueError):
        return "an impossible date"


def ago(at: float, clock: float | None) -> str:
    """By the stream's clock, so that a replay of last year reads as it did then.

    >>> ago(0, 7_300), ago(90, 100)
    ('2 hours ago', 'just now')
    """
    if clock is None:
        return moment(at)
    return f"{duration(clock - at)} ago" if clock - at >= 60 else "just now"


def display_name(account: str, handle: str | None) -> str:
    r"""Direction overrides are made visible, since they let one handle pass for another.

    >>> display_name("a1", "eve"), display_name("a1", None), display_name("a1", "x\u202ey") == "@x\ufffdy"
    ('@eve', 'a1', True)
    """
    return (f"@{handle}" if handle else account).translate(_DIRECTION_CONTROLS)


def address(path: str, **query: object) -> str:
    """Ids go in the query, because a browser would rewrite one such as `..` in a path.

    >>> address("/account", id="a/b?", after=None), address("/queue", q="")
    ('/account?id=a%2Fb%3F', '/queue')
    """
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


def real_profile(account: str, features: Container[str]) -> Profile | None:
    """Only for an id whose network is plain. Mastodon and edge lists have ids of digits too.

    >>> real_profile("783214", {"listed"}).url, real_profile("783214", {}), real_profile("did:plc:../x", {})
    ('https://x.com/i/user/783214', None, None)
    """
    if _DID.fullmatch(account):
        return Profile("Bluesky", f"https://bsky.app/profile/{account}")
    # X alone says how many lists hold an account.
    if _X_ID.fullmatch(account) and ("listed" in features or int(account) >= _FIRST_LONG_X_ID):
        return Profile("X", f"https://x.com/i/user/{account}")
    return None
