"""The spellings of ids, counts and dates that spreadsheets add to those of `streams.values`."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from functools import cache, lru_cache

from streams import values
from streams.values import Malformed

_ROUNDED_ID = re.compile(r"\d([.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d\d|\d{16,}[.,]0+")
_WRAPPED_ID = re.compile(r'(\d+)[.,]0{1,2}|="(.+)"|\'(\d+|[=+@-].*)')
_GROUPED_ID = re.compile(r"[1-9]\d{0,2}(?:([, ’\xa0\u202f])\d{3}(?:\1\d{3})*|(?:\.\d{3}){2,})")
_IP_ADDRESS = re.compile(r"\d+(\.[12]\d\d){3}")
_ERROR = re.compile(r"#(DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!)")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.' ’\xa0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]0+)?")
_NUMERIC_DATE = re.compile(r"(\d{1,4})([/.-])(\d{1,2})\2(\d{1,4})(?!\d)(.*)")
_WORDED_DATE = re.compile(
    r"(?:[a-z]{3,9},? +)??(?:(\d{1,2})(?:st|nd|rd|th|\.)?[ -]([a-z]{3,9})\.?"
    r"|([a-z]{3,9})\.? (\d{1,2})(?:st|nd|rd|th)?),?[ -](\d{4}|\d\d)(?![\d:])(.*)",
    re.IGNORECASE,
)
_CLOCK = re.compile(
    r"(?:[T, ]+(?:at )?(\d{1,2})(:\d\d(?::\d\d(?:[.,]\d+)?)?)\s*([ap]m)?(.*))?", re.IGNORECASE
)
_DAY_NUMBER = re.compile(r"[34]\d{4}([.,]\d+)?")  # 1982 to 2036, as a spreadsheet counts days.
_ROUNDED_TIME = re.compile(r"\d([.,]\d{1,8})?[eE]\+\d+")
_FINE_TIME = re.compile(r"(?!0)(\d{12,13}|\d{15,16}|\d{18,19})")  # Milli-, micro- and nanoseconds.
_COMPACT_TIME = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})")  # As milliseconds, 12 digits would be 1976.
_GROUPED_TIME = re.compile(r"\d([,.' ’\xa0\u202f])\d{3}\1\d{3}\1\d{3}")
_COMMA_TIME = re.compile(r"\d{9,10},\d+")
_ITEM = re.compile(r"""[^\s,;|'"\[\]{}]+""")
_BETWEEN_LINKS = re.compile(r"""\s|(?<=[,;|'"])(?=https?://)""")
_AROUND_LINKS = ",;|'\"[]{}"
_REMEMBERED = 100_000


def read_id(cell: str) -> str:
    """
    >>> [read_id(cell) for cell in ("12.0", '="007"', "12e34")]
    ['12', '007', '12e34']
    """
    if is_rounded(cell):
        raise Malformed("was rounded and has lost digits: export the ids again, as text")
    if wrapped := _WRAPPED_ID.fullmatch(cell):
        return wrapped[1] or wrapped[2] or wrapped[3]
    if _ERROR.fullmatch(cell):
        raise Malformed("is a spreadsheet's error")
    return values.read_id(_ungrouped(cell))


def _ungrouped(cell: str) -> str:
    return (
        re.sub(r"\D", "", cell) if _GROUPED_ID.fullmatch(cell) and not _IP_ADDRESS.fullmatch(cell) else cell
    )


def read_count(cell: str, *, decimal_comma: bool) -> int:
    """
    >>> read_count("1,234", decimal_comma=False), read_count("12,0", decimal_comma=True)
    (1234, 12)
    """
    if grouped := _GROUPED.fullmatch(cell):
        mark = grouped[1]
        if cell.partition(mark)[2] == "000" and (mark == "." or (mark == "," and decimal_comma)):
            raise Malformed("may have a decimal mark or a thousands mark: write plain digits")
        if mark != "." or decimal_comma or cell.count(".") > 1:
            cell = cell.replace(mark, "")
    return values.read_count(cell.replace(",", "."))


def read_list(cell: str) -> list[str] | None:
    """A list of objects is unknown, as each tool gives them other fields.

    >>> read_list("[a, b]"), read_list("['a', 'b']"), read_list('["a","b"]'), read_list("[]")
    (['a', 'b'], ['a', 'b'], ['a', 'b'], [])
    """
    if cell.startswith("[{"):
        return None
    if "://" not in cell:
        return _ITEM.findall(cell)
    return [link for part in _BETWEEN_LINKS.split(cell) if (link := part.strip(_AROUND_LINKS))]


def read_language(cell: str) -> str:
    """Some tables name the language. English is the one whose tag the word lists need."""
    return "en" if cell.lower() == "english" else cell


def is_rounded(cell: str) -> bool:
    """Is this id in scientific notation, or was it once a float?"""
    return bool(_ROUNDED_ID.fullmatch(cell))


def unordered(cell: str) -> bool:
    """Is this a date whose day and month may stand either way round?"""
    date = _NUMERIC_DATE.fullmatch(cell.strip())
    return date is not None and len(date[1]) <= 2 and date[2] != "." and int(date[1]) != int(date[3])


def day_first(cells: Iterable[str]) -> bool | None:
    """What the days over 12 say of the order. None if there are none, or if they disagree."""
    orders = set()
    for cell in cells:
        date = _NUMERIC_DATE.fullmatch(cell.strip())
        if date and len(date[1]) <= 2 and max(int(date[1]), int(date[3])) > 12:
            orders.add(int(date[1]) > 12)
    return orders.pop() if len(orders) == 1 else None


class TimeColumn:
    """Reads one column's times. `day_first` is asked once, when a date needs it."""

    def __init__(self, day_first: Callable[[], bool | None]) -> None:
        self._day_first = cache(day_first)
        self.midnight = lru_cache(_REMEMBERED)(self.read)  # Days and clock times repeat; their pairs do not.

    def read(self, cell: str) -> float:
        if _DAY_NUMBER.fullmatch(cell):
            raise Malformed("looks like a spreadsheet's day number: format the column as YYYY-MM-DD")
        if _ROUNDED_TIME.fullmatch(cell):
            raise Malformed("was rounded and has lost digits: export the times again, as text")
        if compact := _COMPACT_TIME.fullmatch(cell):
            return values.read_time(f"{compact[1]}T{compact[2]}")
        if _FINE_TIME.fullmatch(cell):
            return values.read_time(int(cell) / 1000 ** ((len(cell) - 9) // 3))
        if _GROUPED_TIME.fullmatch(cell):
            return values.read_time(re.sub(r"\D", "", cell))
        try:
            return values.read_time(cell.replace(",", ".") if _COMMA_TIME.fullmatch(cell) else cell)
        except Malformed:
            if date := _NUMERIC_DATE.fullmatch(cell):
                return _time(*self._year_month_day(date), date[5])
            if (date := _WORDED_DATE.fullmatch(cell)) and (month := _month(date[2] or date[3])):
                return _time(date[5], month, date[1] or date[4], date[6])
            raise

    def _year_month_day(self, date: re.Match[str]) -> tuple[str, str, str]:
        first, mark, second, third, _ = date.groups()
        if len(first) == 4:
            return first, second, third
        if int(first) == int(second) or self._day_first():
            return third, second, first
        if self._day_first() is not None:
            return third, first, second
        if mark != ".":
            raise Malformed("may have the day or the month first: write dates as YYYY-MM-DD")
        return third, second, first


@lru_cache(_REMEMBERED)
def since_midnight(clock: str) -> float:
    return _time("1970", "1", "2", f" {clock}") - 86_400


def _month(name: str) -> str | None:
    with suppress(ValueError):
        return str(datetime.strptime(name[:3], "%b").month)
    return None


def _time(year: str, month: str, day: str, rest: str) -> float:
    clock = _CLOCK.fullmatch(rest)
    if clock is None:
        raise Malformed("has a time of day that is not HH:MM or HH:MM:SS")
    if len(year) == 2:
        year = ("19" if int(year) >= 70 else "20") + year
    hour = int(clock[1] or 0)
    if clock[3]:
        hour = hour % 12 + (12 if clock[3].lower() == "pm" else 0)
    return values.read_time(f"{year}-{month:0>2}-{day:0>2}T{hour:02}{clock[2] or ':00'}{clock[4] or ''}")
