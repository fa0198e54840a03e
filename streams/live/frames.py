"""The log's frames as chunks, so that a live run takes the same path as a replay."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import itemgetter

from streams.chunks import START, Chunk, Position, opens_as_simulated
from streams.formats import read_any
from streams.formats.base import Format
from streams.formats.native import NATIVE
from streams.live.log import Log
from streams.values import Malformed

LOG = "log"
"""The source id of the log. Its Position is a line, and in place of a digest, the number of a frame."""


@dataclass(frozen=True)
class FrameChunk(Chunk):
    frame: int = 0
    origins: list[tuple[int, str]] = field(default_factory=list)

    @property
    def marks_simulated(self) -> bool:
        return opens_as_simulated(self.lines)

    def position(self, line: int) -> Position:
        return Position(0, self.frame + 1) if line == len(self.lines) else Position(line, self.frame)

    def place_of(self, line: int) -> tuple[str, int]:
        if not self.origins:
            return f"{self.source}, delivery {self.frame}", line
        first, message = self.origins[bisect_right(self.origins, line - 1, key=itemgetter(0)) - 1]
        return message, line - first


def frame_chunks(log: Log, position: Position | None) -> Iterator[Chunk]:
    first = max((position or START).digest, 1)
    for frame in log.follow(first):
        delivery = frame.delivery
        if delivery.lines or delivery.batches:
            yield FrameChunk(
                frame.source,
                LOG,
                delivery.lines,
                guess_format(delivery.lines),
                packed=delivery.batches,
                consumed=position.lines if position and frame.number == first else 0,
                arrived=frame.arrived,
                frame=frame.number,
                origins=delivery.origins,
            )


def guess_format(lines: list[bytes]) -> Format:
    """Only a guess at what to try first: a line in any other format is still read."""
    try:
        return read_any(lines[0], NATIVE)[0] if lines else NATIVE
    except Malformed:
        return NATIVE
