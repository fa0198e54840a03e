"""How long a busy server asks to be left alone."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime

LONGEST_PAUSE = 3600.0
_A_UNIX_TIME = 1e9


def asked_pause(status: int, headers: Mapping[str, str], now: float) -> float:
    """It may be given as seconds, a Unix time or a date. Names are in lower case.

    >>> asked_pause(503, {"retry-after": "7"}, 0), asked_pause(429, {"ratelimit-reset": "1800000030"}, 1.8e9)
    (7.0, 30.0)
    >>> asked_pause(503, {"retry-after": "Thu, 01 Jan 1970 00:01:00 GMT"}, now=15)
    45.0
    >>> asked_pause(429, {"x-ratelimit-reset": "1970-01-01T00:05:00.000000Z"}, now=60)
    240.0
    >>> [asked_pause(429, {"retry-after": value}, now=0) for value in ("", "soon", "-5", "nan", "99999999")]
    [0.0, 0.0, 0.0, 0.0, 3600.0]
    """
    # These come with every answer, but ask for a pause only once the limit is reached.
    reset = (headers.get("ratelimit-reset") or headers.get("x-ratelimit-reset")) if status == 429 else None
    value, seconds = headers.get("retry-after") or reset or "", 0.0
    with suppress(ValueError, OverflowError):
        if not value[:1].isdigit():
            seconds = parsedate_to_datetime(value).timestamp() - now
        elif "T" in value:
            seconds = datetime.fromisoformat(value).timestamp() - now
        elif (seconds := float(value)) > _A_UNIX_TIME:
            seconds -= now
    return min(max(seconds, 0.0), LONGEST_PAUSE)
