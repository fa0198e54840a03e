"""A recording that a live run appends to."""

import io
from typing import BinaryIO

from xopen import xopen


class _Member(io.BytesIO):
    def __init__(self, name: str) -> None:
        self.name = name  # Its suffix tells xopen how to compress.

    def close(self) -> None:
        """It is read after xopen is done with it."""


def append_lines(recording: BinaryIO, lines: list[bytes]) -> None:
    """Compress them as a whole member, in one write. A kill would tear an open one, and hide all after it."""
    member = _Member(recording.name)
    with xopen(member, "wb", compresslevel=3, threads=0) as packing:
        packing.write(b"\n".join([*lines, b""]))
    recording.write(member.getvalue())
    recording.flush()
