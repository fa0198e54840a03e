"""Rows as JSON Lines or CSV."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, BinaryIO, Literal

import msgspec

from monitoring.errors import MonitoringError

Format = Literal["jsonl", "csv"]

_CHUNK_ROWS = 1_000
_EPOCH = datetime(1970, 1, 1)
# Some spreadsheets trim white space first, or read the full-width signs as the plain ones.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
# Where the list separator is a semicolon or a tab, either would start a new cell unless quoted.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')

_json = msgspec.json.Encoder()


def write_rows(
    rows: Iterable[Mapping[str, Any]], columns: Sequence[str], format: Format, out: BinaryIO
) -> None:
    """Write these columns of each row, a chunk at a time. A missing value or NaN is null, or empty in CSV."""
    if format not in ("jsonl", "csv"):
        raise MonitoringError(f"the format is 'jsonl' or 'csv', not {format!r}")
    if format == "csv":
        out.write(_csv_line(columns).encode())
    rows = iter(rows)
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        if format == "csv":
            out.write("".join([_csv_line(map(row.get, columns)) for row in chunk]).encode())
        else:
            out.write(_json.encode_lines([{name: row.get(name) for name in columns} for row in chunk]))


def iso(seconds: float) -> str:
    """Unix seconds as ISO 8601 in UTC, to the microsecond.

    >>> iso(1772355600), iso(1772355600.25)
    ('2026-03-01T09:00:00Z', '2026-03-01T09:00:00.25Z')
    """
    text = (_EPOCH + timedelta(seconds=seconds)).isoformat()
    return f"{text.rstrip('0') if '.' in text else text}Z"


def encodable(text: str) -> str:
    r"""With lone surrogates written out. A file name or a request can hold them, and UTF-8 cannot.

    >>> print(encodable("a\udcff"))
    a\udcff
    """
    return text.encode(errors="backslashreplace").decode()


def _csv_line(values: Iterable[object]) -> str:
    # Readers skip a blank line, so a lone empty cell is quoted.
    return (",".join(map(_cell, values)) or '""') + "\n"


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return _json.encode(float(value)).decode() if math.isfinite(value) else ""
    if isinstance(value, str):
        text = f"'{value}" if _FORMULA.match(value) and not _NEGATIVE_NUMBER.fullmatch(value) else value
    else:
        text = _json.encode(value).decode()
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
