"""Files that are one JSON array of records."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from xopen import xopen

from streams.datasets.arrays import array_items
from streams.datasets.base import UnreadableDataset
from streams.formats.base import misshapen
from streams.values import Malformed

Record = TypeVar("Record")
T = TypeVar("T")


def read_records(path: Path, shape: type[Record], read: Callable[[Record], T]) -> Iterator[T]:
    """What `read` makes of each record. Any fault stops with the file, the record's number and the cause."""
    for number, item in enumerate(_items(path), 1):
        try:
            yield read(msgspec.convert(item, shape))
        except (msgspec.ValidationError, Malformed) as error:
            reason = misshapen(error) if isinstance(error, msgspec.ValidationError) else error
            raise UnreadableDataset(f"Cannot read {path}, record {number}: {reason}") from None


def _items(path: Path) -> Iterator[Any]:
    whole = 0
    try:
        stream: Any = xopen(path, "rb", threads=0)
        with stream:
            for item in array_items(stream):
                yield item
                whole += 1
    except Exception as error:  # Each decompressor has error classes of its own.
        reason = "the file is cut off" if isinstance(error, EOFError) else error
        place = f" after record {whole}" if whole else ""
        raise UnreadableDataset(f"Cannot read {path}{place}: {reason}") from error
