"""From the names that a user gives to checked sources."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from graphstore.errors import LurewatchError
from streams.keeping import DATABASE
from streams.layouts import Hints, Unusable
from streams.reading.inputs import STDIN, File, Input, Pipe
from streams.reading.sources import Records, Source, open_source

_NOTES = re.compile(r"(readme|licen[cs]e)(\.(txt|rst|html))?|.*\.md", re.IGNORECASE)


class UnreadableRecording(LurewatchError):
    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"Cannot read {'standard input' if path == STDIN else path}: {reason}")
        self.reason = reason


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except Unusable as error:
        raise UnreadableRecording(name, str(error)) from error
    except OSError as error:
        raise UnreadableRecording(name, (error.strerror or str(error)).lower()) from error


def find(paths: Sequence[str], hints: Hints, on_skip: Callable[[str, str], None]) -> list[Source]:
    """In natural name order, whatever that of `paths`."""
    sources: list[Source] = []
    for path in paths:
        if path != STDIN and os.path.isdir(path):  # noqa: PTH112 (Path("") is the current folder)
            sources += _folder(path, hints, on_skip)
        elif not any(isinstance(source.input, Pipe) and source.name == path for source in sources):
            sources.append(_checked(path, hints))
    return sorted(sources, key=lambda source: _natural(source.id))


def _folder(folder: str, hints: Hints, on_skip: Callable[[str, str], None]) -> list[Source]:
    found: list[Source] = []
    skipped: list[tuple[str, str]] = []

    def visit(path: Path, ancestors: frozenset[Path]) -> None:
        try:
            with blamed_on(str(path)):
                if path.is_file():
                    found.append(_checked(str(path), hints))
                elif not path.is_dir():
                    raise Unusable("not a file or folder that can be opened")
                elif path.resolve() in ancestors or (ancestors and (path / DATABASE).exists()):
                    return  # A link that leads back up, or the state of a replay of this folder.
                elif (whole := Records(str(path), None, hints)).read:
                    found.append(whole.checked())
                else:
                    for entry in sorted(path.iterdir(), key=lambda entry: _natural(entry.name)):
                        if not (entry.name.startswith(".") or _NOTES.fullmatch(entry.name)):
                            visit(entry, ancestors | {path.resolve()})
        except UnreadableRecording as error:
            if not ancestors:
                raise
            skipped.append((str(path), error.reason))

    visit(Path(folder), frozenset())
    for name, reason in skipped if found else skipped[1:]:  # With nothing found, the error names the first.
        on_skip(name, reason)
    if not found:
        why = (
            f"no file in it is a recording ({': '.join(skipped[0])})"
            if skipped
            else "it holds no files to read"
        )
        raise UnreadableRecording(folder, why)
    return found


def _natural(name: str) -> tuple[list[str | int], str]:
    """
    >>> sorted(["10.json", "9.json", "B", "a"], key=_natural)
    ['9.json', '10.json', 'a', 'B']
    """
    parts = re.split(r"(\d+)", name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _checked(path: str, hints: Hints) -> Source:
    with blamed_on(path):
        source: Input = File(path) if path != STDIN and Path(path).is_file() else Pipe(path)
        try:
            return open_source(source, hints)
        except BaseException:
            source.close()
            raise
