"""Reads who is what from a table or from JSON Lines."""

import json
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from graphstore.errors import LurewatchError
from monitoring.records import BOT, HUMAN, NO_LABEL
from monitoring.tables import encodable
from streams.reading.lines import read_lines
from streams.tabular.tables import Table
from streams.values import Malformed, named, read_choice, read_flag, read_id, read_text


class Listed(NamedTuple):
    is_bot: bool
    kind: str | None = None
    erased: bool = False


Truth = dict[str, Listed]


class UnreadableAnswers(LurewatchError):
    def __init__(self, path: Path, reason: object, line: int | None = None) -> None:
        super().__init__(f"Cannot read {path}{f', line {line}' if line else ''}: {reason}")


def _read_label(value: object) -> str:
    try:
        return BOT if read_flag(value) else HUMAN
    except Malformed:
        return read_choice((BOT, HUMAN, NO_LABEL, "unknown"), value)


_READERS: dict[str, Callable[[Any], Any]] = {
    "account": read_id,
    "label": _read_label,
    "kind": read_text,
    "erased": read_flag,
}


def read_truth(path: Path) -> Truth:
    truth: Truth = {}
    for line, account, listed in read_rows(path):
        if truth.setdefault(account, listed).is_bot != listed.is_bot:
            raise UnreadableAnswers(path, f"account {account} is labelled both bot and human", line)
    if not truth:
        raise UnreadableAnswers(path, "it labels no account as `bot` or `human`")
    return truth


def read_rows(path: Path) -> Iterator[tuple[int, str, Listed]]:
    """Each labelled row, with its line number."""
    if path.exists() and not path.is_file():
        raise UnreadableAnswers(path, "it is a folder or a pipe, and must be a file")
    is_json = next(_lines(path), (0, b""))[1].lstrip().startswith(b"{")
    rows = _json_rows(path) if is_json else Table(path, _READERS, ("account",), sparse=("label",)).rows()
    for line, row in rows:
        if row.get("label") in (BOT, HUMAN):
            account, kind = encodable(row["account"]), encodable(row.get("kind", "")).strip() or None
            yield line, account, Listed(row["label"] == BOT, kind, row.get("erased", False))


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    with path.open("rb") as stream:
        yield from (pair for pair in enumerate(chain.from_iterable(read_lines(stream)), 1) if pair[1].strip())


def _json_rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, text in _lines(path):
        try:
            record = json.loads(text)
        except (ValueError, RecursionError):
            raise UnreadableAnswers(path, "this is not JSON", line) from None
        if not isinstance(record, dict) or record.get("account") in (None, "") or "label" not in record:
            raise UnreadableAnswers(path, "a row needs an `account` and a `label`", line)
        given = [name for name in _READERS if record.get(name) not in (None, "")]
        try:
            yield line, {name: named(name, _READERS[name], record[name]) for name in given}
        except Malformed as error:
            raise UnreadableAnswers(path, error, line) from None
