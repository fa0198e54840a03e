"""The one ordered log of a live run: deliveries and ticks, on disk before anything acts on them."""

import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
from xxhash import xxh3_64_digest

from graphstore.snapshot import replacing
from streams.keeping.state import StateError
from streams.live.source import Delivery

_CHECKSUM = 8


class Frame(msgspec.Struct, frozen=True):
    number: int
    source: str
    arrived: float
    delivery: Delivery
    positions: dict[str, int]  # All of them, so that the last frame alone says where to resume.


_encode, _decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(Frame).decode


class Log:
    """A file for each frame, so that a frame is whole or absent, and leaves the disk as soon as it may.

    One thread appends while another follows. Only the process that may write the state may open it.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for unfinished in folder.glob("*.partial"):
            unfinished.unlink()
        self._folder, self._changed, self._closed = folder, threading.Condition(), False
        self._sizes = {int(path.stem): path.stat().st_size for path in sorted(folder.glob("*.frame"))}
        self.last = max(self._sizes, default=0)
        self.positions: Mapping[str, int] = self._read(self.last).positions if self.last else {}
        self.unread_frames = self.unread_bytes = 0

    def append(self, source: str, arrived: float, delivery: Delivery) -> None:
        with self._changed:
            number, positions = self.last + 1, {**self.positions, **delivery.positions}
            size = self._write(Frame(number, source, arrived, delivery, positions))
            self.last, self.positions, self._sizes[number] = number, positions, size
            self.unread_frames, self.unread_bytes = self.unread_frames + 1, self.unread_bytes + size
            self._changed.notify_all()

    def close(self) -> None:
        """Nothing more will come, so `follow` ends once it has caught up."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def follow(self, number: int) -> Iterator[Frame]:
        with self._changed:
            unread = [size for held, size in self._sizes.items() if held >= number]
            self.unread_frames, self.unread_bytes = len(unread), sum(unread)
        while True:
            with self._changed:
                while number > self.last and not self._closed:
                    self._changed.wait()
                if number > self.last:
                    return
                self.unread_frames -= 1
                self.unread_bytes -= self._sizes.get(number, 0)
            yield self._read(number)
            number += 1

    def prune(self, first_needed: int) -> None:
        """Remove the frames that every checkpoint holds. The positions in the last move to an empty one."""
        with self._changed:
            if self.last and first_needed > self.last:
                self._write(msgspec.structs.replace(self._read(self.last), delivery=Delivery()))
            for number in [held for held in self._sizes if held < min(first_needed, self.last)]:
                self._path(number).unlink()
                del self._sizes[number]

    def _write(self, frame: Frame) -> int:
        body = _encode(frame)
        with replacing(self._path(frame.number)) as file:
            file.writelines((xxh3_64_digest(body), body))
        return len(body)

    def _read(self, number: int) -> Frame:
        path = self._path(number)
        content = path.read_bytes() if path.exists() else b""
        if xxh3_64_digest(content[_CHECKSUM:]) != content[:_CHECKSUM]:
            raise StateError(f"{path} is missing or damaged, and no checkpoint holds it. Restore a backup.")
        return _decode(content[_CHECKSUM:])

    def _path(self, number: int) -> Path:
        return self._folder / f"{number:012}.frame"
