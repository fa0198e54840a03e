"""Reads a table's cells a column at a time: in bulk where all are plain, else each spelling once."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache, partial
from itertools import repeat
from operator import add, itemgetter, sub
from typing import Any

from streams import values
from streams.events import EPOCH
from streams.tabular import cells
from streams.tabular.zeroed import ZeroWatch
from streams.values import Malformed

_WORDS = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "\\n", "[]")
NOTHING = frozenset(case(word) for word in _WORDS for case in (str, str.upper, str.title)) | {"NaN", "NaT"}
_MISSING = "stands for a missing value"
_NOT_IN_PLAIN_IDS = (" ", "\t", "\xa0", "\u202f", "’", "+", "'", "=", "#", ",")
_DECIMAL = re.compile(r"\.\d")
_X_TIMES = re.compile(r"(?:.{13}:[0-5]\d:[0-5]\d [+-].{9})*+", re.ASCII)
_INTO_THE_HOUR = {f"{second // 60:02}:{second % 60:02}": second for second in range(3600)}
_DATE_AND_CLOCK = re.compile(r"\d\d?[/.]\d\d?[/.]\d{2,4} \d\d?:\d\d(?::[0-5]\d)?", re.ASCII)
_MOST_REMEMBERED = 50_000
_LONGEST_REMEMBERED = 200
_NAIVE_EPOCH = EPOCH.replace(tzinfo=None)


class Column(dict[str, Any]):
    """Maps a cell to its value, or to None if it is empty."""

    def __init__(
        self,
        read: Callable[[Any], Any],
        required: bool,
        separator: str,
        times: cells.TimeColumn,
    ) -> None:
        self._required, self._is_id = required, read is values.read_id
        self._is_text = read is values.read_text
        self._bulk: Callable[[Sequence[str]], list[Any] | None] = lambda _: None
        if self._is_text:
            self._bulk = self._texts
        elif self._is_id:
            read, self._bulk = cells.read_id, self._ids
        elif read is values.read_count:
            read, self._bulk = partial(cells.read_count, decimal_comma=separator == ";"), _counts
        elif read is values.read_time:
            read, self._bulk = times.read, partial(_times, times)
        elif read is cells.read_list:
            self._bulk = _lists
        self._read, self._zeros = read, ZeroWatch()

    def __missing__(self, cell: str) -> Any:
        text = cell if self._is_text else cell.strip()
        literal = self._is_text or (self._is_id and self._required)  # See `_missing_ids`.
        value = None if not text or (not literal and text in NOTHING) else self._read(text)
        if value is None and self._required:
            raise Malformed("is empty")
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        if len(cell) <= _LONGEST_REMEMBERED:
            self[cell] = value
        return value

    def read_all(self, column: Sequence[str]) -> tuple[list[Any], dict[int, str]]:
        """The values, and the reason for each position whose cell has none. It may raise `Zeroed`."""
        found, faults = self._read_all(column)
        if self._is_id and self._required and not _all_digits(column):
            for position in _missing_ids(found):
                found[position], faults[position] = None, _MISSING
        if self._is_id:
            self._zeros.check(found)
        return found, faults

    def _read_all(self, column: Sequence[str]) -> tuple[list[Any], dict[int, str]]:
        with suppress(ValueError, TypeError, IndexError, OverflowError):
            return self._bulk(column) or list(map(self.__getitem__, column)), {}
        found, faults = [], {}
        for position, cell in enumerate(column):
            try:
                found.append(self[cell])
            except Malformed as error:
                found.append(None)
                faults[position] = str(error)
        return found, faults

    def _texts(self, column: Sequence[str]) -> list[Any] | None:
        if all(column):
            return list(column)
        return None if self._required else [cell or None for cell in column]

    def _ids(self, column: Sequence[str]) -> list[Any] | None:
        joined = "".join(column)
        if _all_digits([joined]):  # Most are, and none of these needs looking up.
            return self._texts(column)
        if any(map(joined.__contains__, _NOT_IN_PLAIN_IDS)) or ("." in joined and _DECIMAL.search(joined)):
            return None
        if self._required or NOTHING.isdisjoint(column):
            return self._texts(column)
        return [None if cell in NOTHING else cell for cell in column]


def _missing_ids(ids: Sequence[str | None]) -> list[int]:
    """The places of words for nothing. "null" may be someone's handle, but not among numbers."""
    if NOTHING.isdisjoint(ids):
        return []
    numbered = _all_digits(id for id in ids if id and id not in NOTHING)
    return [place for place, id in enumerate(ids) if id and id in NOTHING and (numbered or not id.isalpha())]


def _lists(column: Sequence[str]) -> list[Any] | None:
    """Most hold one item or none."""
    lists: list[Any] = []
    for cell in map(str.strip, column):
        if cell in NOTHING or not (item := cell.strip("[]{}'\"")):
            lists.append([])
        elif " " in item or "," in item or ";" in item or "|" in item:
            lists.append(cells.read_list(cell))
        else:
            lists.append([item])
    return lists


def _all_digits(column: Iterable[str]) -> bool:
    joined = "".join(column)
    return joined.encode(errors="replace").isdigit()


def _counts(column: Sequence[str]) -> list[Any] | None:
    if not _all_digits(column) or max(map(len, column)) > 15:
        return None
    return list(map(int, column)) if all(column) else [int(cell) if cell else None for cell in column]


@lru_cache(_MOST_REMEMBERED)
def _x_hour(before: str, after: str) -> float:
    return values.read_time(f"{before}:00:00{after}")


def _clock_times(clocks: Sequence[str]) -> Iterable[float]:
    """Reads hours and minutes once each. The pattern above has checked the seconds."""
    if set(map(len, clocks)) != {8}:
        return map(cells.since_midnight, clocks)
    return [cells.since_midnight(clock[:5]) + int(clock[6:]) for clock in clocks]


def _times(times: cells.TimeColumn, column: Sequence[str]) -> list[Any] | None:
    if not column or not all(column):
        return None
    if column[0].isdigit() and _all_digits(column):
        seconds = list(map(float, column))
        if min(seconds) >= 1e12 and max(seconds) < 1e13:
            seconds = [value / 1e3 for value in seconds]
    elif column[0][4:5] != "-" and _all_digits(["".join(column).replace(".", "")]):
        seconds = list(map(float, column))
        if max(map(len, column)) > 16:  # Finer than a microsecond.
            seconds = [round(value * 1e6) / 1e6 for value in seconds]
    elif set(map(itemgetter(4), column)) == {"-"}:
        moments = list(map(datetime.fromisoformat, column))
        epoch = EPOCH if moments[0].tzinfo else _NAIVE_EPOCH  # A mix of the two raises TypeError.
        seconds = list(map(timedelta.total_seconds, map(sub, moments, repeat(epoch))))
    elif set(map(len, column)) == {30} and _X_TIMES.fullmatch("".join(column)):
        seconds = [_x_hour(cell[:13], cell[19:]) + _INTO_THE_HOUR[cell[14:19]] for cell in column]
    elif all(map(_DATE_AND_CLOCK.fullmatch, column)):
        parts = " ".join(column).split(" ")
        seconds = list(map(add, map(times.midnight, parts[::2]), _clock_times(parts[1::2])))
    else:
        return None
    # Smaller numbers may be dates or a spreadsheet's day numbers.
    return seconds if min(seconds) >= 1e8 and max(seconds) < values.LATEST else None
