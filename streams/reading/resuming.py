"""Lines in runs of the size that was asked for, from where an earlier run stopped."""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import accumulate, chain
from pathlib import Path

from zlib_ng.zlib_ng import crc32

from streams.chunks import START, Position
from streams.reading.inputs import File, Pipe

_BLOCK = 1 << 20
_PIPE_PATIENCE = 0.1  # Seconds that a line from a pipe may wait for company.


def runs(
    from_top: Callable[[], Iterator[list[bytes]]], position: Position, read_size: int, pipe: Pipe | None
) -> Iterator[tuple[Position, list[bytes]]]:
    """Runs of lines, each with the position before it. If the lines up to `position` changed, all of them."""
    reads = from_top()
    rest = _skip(reads, position)
    if rest is None:
        reads, rest, position = from_top(), [], START
    if pipe:
        pipe.last_pass()
    for lines in _regroup(chain([rest], reads), pipe, read_size):
        yield position, lines
        position = position.after(lines)


def is_consumed(file: File, position: Position) -> bool:
    """A quick yes for a plain file that has not changed since its end was reached. It splits no lines."""
    if not position.lines:
        return False
    digest, last = 0, b""
    with Path(file.name).open("rb", buffering=0) as stream:
        while block := stream.read(_BLOCK):
            digest, last = crc32(block, digest), block[-1:]
    return position.digest == (digest if last == b"\n" else crc32(b"\n", digest))


def _skip(reads: Iterator[list[bytes]], position: Position) -> list[bytes] | None:
    """Consume the lines up to `position`. Give those read beyond it, or None if these are other lines."""
    reached, rest = START, []
    while reached.lines < position.lines:
        lines = next(reads, None)
        if lines is None:
            return None
        wanted = position.lines - reached.lines
        reached, rest = reached.after(lines[:wanted]), lines[wanted:]
    return rest if reached.digest == position.digest or not position.lines else None


def _regroup(reads: Iterator[list[bytes]], pipe: Pipe | None, read_size: int) -> Iterator[list[bytes]]:
    held: list[bytes] = []
    room, deadline = read_size, 0.0
    for lines in reads:
        if not held:
            deadline = time.monotonic() + _PIPE_PATIENCE
        size = sum(map(len, lines)) + len(lines)
        if size < room:
            held += lines
            room -= size
        else:
            ends = list(accumulate(len(line) + 1 for line in lines))
            taken, goal = 0, room
            while (last := bisect_left(ends, goal, taken)) < len(lines):
                yield held + lines[taken : last + 1]
                held, taken, goal = [], last + 1, ends[last] + max(read_size, 1)
            held, room = held + lines[taken:], goal - size
        if held and pipe and not pipe.has_more(until=deadline):
            yield held
            held, room = [], read_size
    if held:
        yield held
