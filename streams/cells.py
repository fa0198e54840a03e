"""The spellings of ids, counts and dates that spreadsheets add to those of `streams.values`."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from streams import values
from streams.values import Malformed

_ROUNDED_ID = re.compile(r"\d([.,]\d+)?[eE]\+\d+|\d{16,}[.,]0+")
_WRAPPED_ID = re.compile(r'(\d+)[.,]0{1,2}|="(.+)"|\'(\d+)')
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


def read_id(cell: str) -> str:
    """
    >>> [read_id(cell) for cell in ("12.0", '="007"', "12e34")]
    ['12', '007', '12e34']
    """
    if _ROUNDED_ID.fullmatch(cell):
        raise Malformed("was rounded and has lost digits: export the ids again, as text")
    if wrapped := _WRAPPED_ID.fullmatch(cell):
        return wrapped[1] or wrapped[2] or wrapped[3]
    return values.read_id(cell)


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


class TimeColumn:
    """Reads one column's times. Any date in it with a day over 12 settles the order of day and month."""

    def __init__(self, cells: Callable[[], Iterable[str]]) -> None:
        self._cells = cells

    def read(self, cell: str) -> float:
        if _DAY_NUMBER.fullmatch(cell):
            raise Malformed("looks like a spreadsheet's day number: format the column as YYYY-MM-DD")
        try:
            return values.read_time(cell)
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
        if mark == "." or int(first) == int(second) or self._orders == {"day first"}:
            return third, second, first
        if self._orders == {"month first"}:
            return third, first, second
        raise Malformed("may have the day or the month first: write dates as YYYY-MM-DD")

    @cached_property
    def _orders(self) -> set[str]:
        orders = set()
        for cell in self._cells():
            if (date := _NUMERIC_DATE.fullmatch(cell.strip())) and len(date[1]) <= 2:
                if int(date[1]) > 12:
                    orders.add("day first")
                elif int(date[3]) > 12:
                    orders.add("month first")
        return orders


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
