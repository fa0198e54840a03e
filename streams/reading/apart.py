"""Reads in a process of its own. In a thread, parsing would fight the detector for the interpreter."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator
from functools import cache
from multiprocessing.connection import Connection
from typing import Generic, TypeVar

from graphstore.errors import LurewatchError
from streams.chunks import Chunk
from streams.workers import follow_parent

Request = TypeVar("Request")


class ReaderProcess(Generic[Request]):
    """`read` starts at once, and calls its argument when it can go no further without the request.

    It is a fork, which keeps the checked sources, so make it before any thread starts.
    """

    def __init__(self, read: Callable[[Callable[[], Request]], Iterator[Chunk]]) -> None:
        context = multiprocessing.get_context("fork")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(read, theirs), name="reader")
        with theirs:
            self._process.start()

    def chunks(self, request: Request) -> Iterator[Chunk]:
        """The process works one chunk ahead, and then waits."""
        try:
            self._connection.send(request)
            while isinstance(answer := self._connection.recv(), Chunk):
                yield answer
        except (EOFError, OSError):
            raise LurewatchError(
                "The process that reads the recordings died, perhaps for lack of memory."
                " With --state, the same command resumes from the last checkpoint."
            ) from None
        if answer is not None:
            raise LurewatchError(answer)

    def close(self) -> None:
        self._process.kill()
        self._process.join()


def _serve(read: Callable[[Callable[[], Request]], Iterator[Chunk]], connection: Connection) -> None:
    follow_parent()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # The parent is signalled too, and stops in good order.
    request, failure = cache(connection.recv), None
    try:
        for chunk in read(request):
            connection.send(chunk)
    except LurewatchError as error:
        failure = str(error)
    request()  # Or the parent would write to a closed connection.
    connection.send(failure)
