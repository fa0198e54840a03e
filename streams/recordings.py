"""Find recordings, tell their formats, and read them in chunks from where an earlier run stopped."""

import codecs
import os
import re
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import accumulate, chain
from pathlib import Path

from graphstore.errors import LurewatchError
from streams.chunks import START, Chunk, Position
from streams.formats import read_any
from streams.formats.base import Format
from streams.inputs import STDIN, File, Input, Pipe
from streams.lines import read_lines
from streams.values import Malformed

__all__ = ["Chunk", "Position", "Recordings", "UnreadableRecording"]

PROBE_LINES = 100_000
PROBE_BYTES = 64 << 20
_PIPE_PATIENCE = 0.1  # Seconds that a line from a pipe may wait for company.


class UnreadableRecording(LurewatchError):
    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"Cannot read {'standard input' if path == STDIN else path}: {reason}")
        self.reason = reason


class Recordings:
    """Files, folders, pipes and `-`, in the order given. All are checked before any is read.

    `on_skip` is told the path and the reason for each file in a folder that is not a recording.
    """

    def __init__(self, paths: Sequence[str], on_skip: Callable[[str, str], None]) -> None:
        self._sources: list[tuple[Input, Format]] = []
        for path in paths:
            if path != STDIN and os.path.isdir(path):  # noqa: PTH112 (Path("") is the current folder)
                self._sources += _folder(path, on_skip)
            elif not any(isinstance(source, Pipe) and source.name == path for source, _ in self._sources):
                self._sources.append(_checked(path))
        sizes = [source.size for source, _ in self._sources]
        self.total_bytes: int | None = None if None in sizes else sum(size or 0 for size in sizes)

    def chunks(self, positions: Mapping[str, Position], read_size: int = 4 << 20) -> Iterator[Chunk]:
        """Yield whole lines, about `read_size` bytes at a time, leaving out what `positions` covers."""
        positions = dict(positions)  # The caller may move its own on as it consumes the chunks.
        finished = 0
        for source, source_format in self._sources:
            try:
                with closing(source):
                    for start, lines in _runs(source, positions.get(source.id, START), read_size):
                        yield Chunk(
                            source.name, source.id, lines, source_format, start, finished + source.consumed
                        )
            except OSError as error:
                raise UnreadableRecording(source.name, _reason(error)) from error
            finished += source.consumed


def _folder(folder: str, on_skip: Callable[[str, str], None]) -> list[tuple[Input, Format]]:
    found, skipped = [], []
    for path in _walk(Path(folder), frozenset()):
        try:
            if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises without permission)
                raise UnreadableRecording(str(path), "not a file or folder that can be opened")
            found.append(_checked(str(path)))
        except UnreadableRecording as error:
            skipped.append(f"{path}: {error.reason}")
            on_skip(str(path), error.reason)
    if not found:
        why = f"no file in it is a recording ({skipped[0]})" if skipped else "the folder holds no files"
        raise UnreadableRecording(folder, why)
    return found


def _walk(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    if folder.resolve() in ancestors:  # A link that leads back up.
        return
    try:
        entries = [(path, path.is_dir()) for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError:
        yield folder
        return
    for path, is_folder in sorted(entries, key=lambda entry: _natural(entry[0].name)):
        yield from _walk(path, ancestors | {folder.resolve()}) if is_folder else [path]


def _natural(name: str) -> tuple[list[str | int], str]:
    """
    >>> sorted(["10.json", "9.json", "B", "a"], key=_natural)
    ['9.json', '10.json', 'a', 'B']
    """
    parts = re.split(r"(\d+)", name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _checked(path: str) -> tuple[Input, Format]:
    try:
        source: Input = File(path) if path != STDIN and Path(path).is_file() else Pipe(path)
        try:
            return source, _detect(source)
        except BaseException:
            source.close()
            raise
    except OSError as error:
        raise UnreadableRecording(path, _reason(error)) from error


def _reason(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


def _detect(source: Input) -> Format:
    """The format of the first readable record."""
    first_fault, size = "", 0
    with source.from_top() as stream:
        if stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise UnreadableRecording(source.name, "it is UTF-16 text; save it as UTF-8")
        for number, line in enumerate(chain.from_iterable(read_lines(stream)), 1):
            if line.strip():
                try:
                    return read_any(line)[0]
                except Malformed as error:
                    first_fault = first_fault or f" (line {number}: {error})"
            size += len(line)
            if number >= PROBE_LINES or size >= PROBE_BYTES:
                reason = f"no readable record in its first {number:,} lines{first_fault}"
                raise UnreadableRecording(source.name, reason)
    raise UnreadableRecording(
        source.name, f"no readable record{first_fault}" if first_fault else "it is empty"
    )


def _runs(source: Input, position: Position, read_size: int) -> Iterator[tuple[Position, list[bytes]]]:
    """Runs of lines, each with the position before it."""
    with source.from_top() as stream:
        reads = read_lines(stream)
        rest = _skip(reads, position)
        if rest is not None:
            source.last_pass()
            for lines in _regroup(chain([rest], reads), source, read_size):
                yield position, lines
                position = position.after(lines)
            return
    yield from _runs(source, START, read_size)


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


def _regroup(reads: Iterator[list[bytes]], source: Input, read_size: int) -> Iterator[list[bytes]]:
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
        if held and isinstance(source, Pipe) and not source.has_more(until=deadline):
            yield held
            held, room = [], read_size
    if held:
        yield held
