"""The items of a JSON array of any size, one at a time."""

import codecs
import io
from collections.abc import Iterator
from typing import Any

import ijson

from streams.values import Malformed


def array_items(stream: io.BufferedIOBase) -> Iterator[Any]:
    """Memory follows the largest item. A fault raises `Malformed`, after the items before it.

    >>> list(array_items(io.BytesIO(b'[{"id": 1}, null]')))
    [{'id': 1}, None]
    """
    _pass_opening(stream)
    try:
        yield from ijson.items(_Reopened(stream), "item", use_float=True)
    except ijson.JSONError as error:
        # The parser's own message quotes the text around the fault.
        cut_off = "premature EOF" in str(error).partition("\n")[0]
        raise Malformed("the file is cut off" if cut_off else "it is not valid JSON in UTF-8") from None
    except UnicodeDecodeError:
        raise Malformed("a string holds half of a character") from None


def _pass_opening(stream: io.BufferedIOBase) -> None:
    """ijson would refuse a byte-order mark, and find no items in an object without saying so."""
    while (byte := stream.read(1)) and (byte.isspace() or byte in codecs.BOM_UTF8):
        pass
    if byte != b"[":
        raise Malformed("it is not a JSON array in UTF-8" if byte else "the file is empty")


class _Reopened:
    """Puts the opening bracket back."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream, self._opening = stream, io.BytesIO(b"[")

    def read(self, size: int) -> bytes:
        return self._opening.read(size) or self._stream.read(size)
