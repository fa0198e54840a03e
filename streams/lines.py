"""Turn plain or compressed bytes into lines, in bounded memory."""

import codecs
import gzip
import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec
from xopen import xopen

MAX_LINE = 16 << 20

FAULT = b"\n"
"""Starts the stand-in for a line that could not be had; the reason follows. No real line holds one."""

_TOO_LONG = FAULT + f"longer than {MAX_LINE >> 20} MB".encode()
_CUT_OFF = FAULT + b"the compressed data is cut off here"
_DAMAGED = FAULT + b"the data is damaged from here on"
_BLOCK = 256 << 10  # Fixed, so that a damaged file gives the same lines at any read size.
_DOCUMENT_START = re.compile(rb"\s*(\{\s*$|\[\s*(\{|$))")


def read_lines(stream: io.BufferedReader) -> Iterator[list[bytes]]:
    """Yield the lines that each read completes, which may be none, without their line feeds."""
    return _unfold_document(_split(stream))


def _decompressed(stream: io.BufferedReader) -> Any:
    # Both xopen's gzip reader and its buffer around zstd drop the last data before a cut.
    if stream.peek(2).startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=stream)
    opened: Any = xopen(stream, "rb", threads=0)
    return opened.detach() if opened is not stream and isinstance(opened, io.BufferedReader) else opened


def _split(stream: io.BufferedReader) -> Iterator[list[bytes]]:
    data = _decompressed(stream)
    unfinished = bytearray()
    while True:
        try:
            block = data.read1(_BLOCK)
        except Exception as error:  # Each decompressor has error classes of its own.
            if isinstance(error, OSError) and error.errno:  # The disk is at fault, not the data.
                raise
            yield [_CUT_OFF if isinstance(error, EOFError) else _DAMAGED]
            return
        if not block:
            break
        *lines, rest = block.split(b"\n")
        if lines:
            unfinished += lines[0]
            lines[0] = _finish(unfinished)
            unfinished.clear()
        if len(unfinished) <= MAX_LINE:
            unfinished += rest
        yield lines
    if unfinished:
        yield [_finish(unfinished)]


def _finish(line: bytearray) -> bytes:
    return _TOO_LONG if len(line) > MAX_LINE else bytes(line)


def _unfold_document(reads: Iterator[list[bytes]]) -> Iterator[list[bytes]]:
    """Give each record of a JSON array or of pretty-printed JSON as a line. Pass all else through."""
    held: list[bytes] = []
    size = 0
    opening = None
    for lines in reads:
        if lines and not held:
            lines[0] = lines[0].removeprefix(codecs.BOM_UTF8)
        held += lines
        size += sum(map(len, lines)) + len(lines)
        if opening is None:
            opening = next((line for line in lines if line.strip()), None)
        if size > MAX_LINE or (opening and not _DOCUMENT_START.match(opening)):
            yield from chain([held], reads)
            return
    yield _records(b"\n".join(held)) or held


def _records(document: bytes) -> list[bytes]:
    try:
        values = msgspec.json.Decoder(msgspec.Raw).decode_lines(document)
        if len(values) == 1 and document.lstrip().startswith(b"["):
            values = msgspec.json.decode(document, type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError):
        return []
    return [bytes(value).replace(b"\n", b" ") for value in values]
