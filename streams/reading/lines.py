"""Turn plain or compressed bytes into lines, in bounded memory."""

import codecs
import gzip
import io
from collections.abc import Iterator
from itertools import chain
from typing import Any

from xopen import xopen

from streams.reading import documents
from streams.reading.bombs import Meter

MAX_LINE = 16 << 20

FAULT = b"\n"
"""Starts the stand-in for a line that could not be had; the reason follows. No real line holds one."""

TOO_LONG = FAULT + f"longer than {MAX_LINE >> 20} MB".encode()
_BLOCK = 256 << 10  # Fixed, so that a damaged file gives the same lines at any read size.


class Damaged(Exception):
    """No more can be unpacked."""


def read_lines(stream: io.BufferedReader) -> Iterator[list[bytes]]:
    """Yield the lines that each read completes, which may be none, without their line feeds.

    Each record of a JSON array, of pretty-printed JSON or of objects run together is given as a line.
    """
    blocks, opening = read_blocks(stream), b""
    try:
        for block in blocks:
            opening += block
            if len(opening) > _BLOCK or opening.strip(b"{[ \t\r\n" + codecs.BOM_UTF8):
                break
        opening = opening.removeprefix(codecs.BOM_UTF8)
        blocks = chain([opening], blocks)
        if (indent := documents.indent_of(opening)) is not None:
            yield from documents.records(blocks, indent, MAX_LINE, FAULT)
        else:
            yield from _split(blocks)
    except Damaged as error:
        yield [FAULT + str(error).encode()]


def read_blocks(stream: io.BufferedReader) -> Iterator[bytes]:
    """The unpacked bytes as they come, and then `Damaged` if they end too soon."""
    meter, excess = Meter(stream), None
    data = _decompressed(io.BufferedReader(meter))
    try:
        while (block := data.read1(_BLOCK)) and not (excess := meter.excess(block)):
            yield block
    except EOFError:
        raise Damaged("the compressed data is cut off here") from None
    except Exception as error:  # Each decompressor has error classes of its own.
        if isinstance(error, OSError) and error.errno:  # The disk is at fault, not the data.
            raise
        raise Damaged("the data is damaged from here on") from None
    if excess:
        raise Damaged(excess)


class Unpacked(io.RawIOBase):
    """Damaged data ends after its last whole line, so that half a cell is never taken for a value."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self.damage: str | None = None
        self.lines = 0
        self._pieces = self._whole_lines(read_blocks(stream))
        self._ready = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._ready = self._ready or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(self._ready))
        buffer[:size], self._ready = self._ready[:size], self._ready[size:]
        return size

    def _whole_lines(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        rest = b""
        try:
            for block in blocks:
                rest += block
                if end := rest.rfind(b"\n") + 1 or rest.rfind(b"\r") + 1 or len(rest) * (len(rest) > _BLOCK):
                    self.lines += rest.count(b"\n")
                    yield rest[:end]
                    rest = rest[end:]
            yield rest
        except Damaged as error:
            self.damage = str(error)


def _decompressed(stream: io.BufferedReader) -> Any:
    # Both xopen's gzip reader and its buffer around zstd drop the last data before a cut.
    if stream.peek(2).startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=stream)
    opened: Any = xopen(stream, "rb", threads=0)
    return opened.detach() if opened is not stream and isinstance(opened, io.BufferedReader) else opened


def _split(blocks: Iterator[bytes]) -> Iterator[list[bytes]]:
    unfinished, ending = bytearray(), None
    for block in blocks:
        ending = ending or (b"\n" if b"\n" in block else b"\r" if b"\r" in block[:-1] else None)
        *lines, rest = (block.replace(b"\r", b"\n") if ending == b"\r" else block).split(b"\n")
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
    return TOO_LONG if len(line) > MAX_LINE else bytes(line)
