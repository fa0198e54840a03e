"""Read ids, times, counts and flags in any spelling that has only one meaning.

A reason never quotes the value: reasons are stored, and users' text must not outlive an erasure.
"""

import math
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Any, TypeVar

from streams.events import MAX_COUNT

EARLIEST = -86_400.0  # A day's grace, as a zeroed date in local time falls just before 1970.
LATEST = 1e11  # The year 5138 in seconds, but 1973 in milliseconds.

_MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTHS = {name: f"{number:02}" for number, name in enumerate(_MONTH_NAMES, 1)}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|[+-]?(nan|inf|infinity)", re.I | re.A)
_BASIC_DATE = re.compile(r"(19|20)\d\d[01]\d[0-3]\d")
_ZONE = re.compile(r"\s*(?:UTC|GMT|Z)$|\s+(?=[+-]\d\d:?\d\d$)")
_MAX_SPELLING = 64
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}

T = TypeVar("T")


class Malformed(ValueError):
    """A value or record that cannot be used. The message is the reason."""


def named(field: str, read: Callable[[Any], T], value: object) -> T:
    """Read a value, putting the name of its field in front of any reason."""
    try:
        return read(value)
    except Malformed as error:
        raise Malformed(f"`{field}` {error}") from None


def read_id(value: object) -> str:
    if isinstance(value, str):
        if not value:
            raise Malformed("is empty")
        return value
    if type(value) is int:
        return str(value)
    if type(value) is float:
        if value.is_integer() and abs(value) < 1e15:
            return str(int(value))
        raise Malformed("is a rounded or fractional number: write ids as strings")
    raise Malformed("is not a string")


def read_text(value: object) -> str:
    if isinstance(value, str) or type(value) is int:
        return str(value)
    raise Malformed("is not a string")


def read_count(value: object) -> int:
    """
    >>> read_count(" 12.0 ")
    12
    """
    number = _number(value)
    if number is None:
        raise Malformed("is not a number")
    if number < 0:
        raise Malformed("is negative")
    if number > MAX_COUNT:
        raise Malformed("is too large for a count")
    if number % 1 != 0:
        raise Malformed("is not a whole number")
    return int(number)


def read_flag(value: object) -> bool:
    flag = _FLAGS.get(str(value).strip().lower()) if isinstance(value, str | int | float) else None
    if flag is None:
        raise Malformed("is neither true nor false")
    return flag


def read_choice(choices: Collection[str], value: object) -> str:
    word = value.strip().lower() if isinstance(value, str) else ""
    if word in choices:
        return word
    if nearest := get_close_matches(word[:_MAX_SPELLING], choices, n=1):
        raise Malformed(f"is unknown: did you mean `{nearest[0]}`?")
    raise Malformed(f"is not one of {', '.join(choices)}")


def read_time(value: object) -> float:
    """Give Unix seconds, to the microsecond. A time without a zone is in UTC.

    >>> read_time("2026-03-01 10:00 +01:00") == read_time("1772355600") == 1772355600
    True
    """
    if type(value) is str and value.endswith("Z"):  # As the networks write it.
        try:
            return plausible(datetime.fromisoformat(value).timestamp())
        except ValueError:
            pass
    if isinstance(value, str) and (moment := _moment(value.strip())):
        return seconds_of(moment)
    number = _number(value)
    if number is None:
        raise Malformed("is neither an ISO 8601 time nor Unix seconds")
    if isinstance(number, float) and not math.isfinite(number):
        raise Malformed("is not a finite number")
    for unit, scale in (("milliseconds", 1e3), ("microseconds", 1e6), ("nanoseconds", 1e9)):
        if LATEST * scale / 1e3 <= number < LATEST * scale:
            raise Malformed(f"looks like {unit}: give Unix seconds")
    return round(plausible(number) * 1e6) / 1e6


def seconds_of(moment: datetime) -> float:
    return plausible((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())


def plausible(seconds: float) -> float:
    if seconds < EARLIEST:
        raise Malformed("is before 1970")
    if seconds >= LATEST:
        raise Malformed("is thousands of years ahead")
    return seconds


def _number(value: object) -> float | None:
    if type(value) is int or type(value) is float:
        return value
    if isinstance(value, str) and len(value) <= _MAX_SPELLING and _NUMBER.fullmatch(value := value.strip()):
        return float(value)
    return None


def _moment(text: str) -> datetime | None:
    if len(text) == 30 and (month := _MONTHS.get(text[4:7])):  # X's "Wed Jul 03 06:29:00 +0000 2019".
        text = f"{text[26:]}-{month}-{text[8:10]}T{text[11:19]}{text[20:25]}"
    elif len(text) > _MAX_SPELLING or (_NUMBER.fullmatch(text) and not _BASIC_DATE.fullmatch(text)):
        return None  # `fromisoformat` would take some Unix times for dates.
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        with suppress(ValueError):
            return datetime.fromisoformat(_ZONE.sub("", text.upper()))
    return None
