"""Read recordings as one log in time order, in chunks, from where an earlier run stopped."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

from graphstore.errors import LurewatchError
from streams.chunks import Chunk, Position
from streams.layouts import Hints
from streams.reading.apart import ReaderProcess
from streams.reading.finding import UnreadableRecording, blamed_on, find
from streams.reading.inputs import Pipe
from streams.reading.merging import Merger, Request
from streams.reading.sources import Lines
from streams.reading.spans import ALWAYS, Span
from streams.workers import WORTH_A_PROCESS

__all__ = ["Recordings", "UnreadableRecording"]

_NO_HINTS = Hints()


class Recordings:
    """Files, folders, pipes and `-`. All are checked before any is read.

    `on_skip` is told the path and the reason for each file in a folder that is not a recording.
    """

    def __init__(
        self,
        paths: Sequence[str],
        on_skip: Callable[[str, str], None],
        hints: Hints = _NO_HINTS,
        span: Span = ALWAYS,
    ) -> None:
        self._sources, self._span = find(paths, hints, on_skip), span
        self.simulated = any(source.simulated for source in self._sources)
        sizes = [source.size for source in self._sources]
        self.total_bytes: int | None = None if None in sizes else sum(size or 0 for size in sizes)
        self._reader: ReaderProcess[Request] | None = None

    def chunks(
        self, positions: Mapping[str, Position], read_size: int = 4 << 20, *, split_pages: bool = True
    ) -> Iterator[Chunk]:
        """Yield whole lines, about `read_size` bytes at a time, leaving out what `positions` covers."""
        # The caller may move its own positions on as it consumes the chunks.
        request = Request(dict(positions), read_size, split_pages)
        reader, self._reader = self._reader, None
        return reader.chunks(request) if reader else self._read(lambda: request)

    @contextmanager
    def reading_ahead(self) -> Iterator[None]:
        """Leave the next `chunks` to another process, if they take more than cutting a file into lines."""
        if (self.total_bytes or 0) < WORTH_A_PROCESS or self._is_one_plain_stream():
            yield
            return
        with closing(ReaderProcess(self._read)) as self._reader:
            yield

    def _is_one_plain_stream(self) -> bool:
        source, *others = self._sources
        with blamed_on(source.name):
            return not others and self._span == ALWAYS and isinstance(source, Lines) and source.plain

    def _read(self, request: Callable[[], Request]) -> Iterator[Chunk]:
        merger = Merger(request, self._span)
        yield from merger.files([source for source in self._sources if source.size is not None])
        for source in self._sources:
            if isinstance(source.input, Pipe):
                with closing(source.input):
                    yield from merger.streamed(source)
        if self._span != ALWAYS and not merger.any_in_span:
            raise LurewatchError(self._span.missed(merger.earliest, merger.latest))
