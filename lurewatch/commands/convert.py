"""`convert`."""

import sys

from lurewatch import options
from lurewatch.commands.recordings import NO_HINTS, Reading, open_recordings
from lurewatch.terminal import say

_REJECTIONS_SHOWN = 20


def convert(files: options.Recordings, reading: Reading = NO_HINTS) -> None:
    """Write any recording as native events, to standard output."""
    from streams.reading.converting import native_lines

    rejected = 0
    for lines, faults in native_lines(open_recordings(files, reading)):
        sys.stdout.buffer.write(lines)
        sys.stdout.flush()
        for bad in faults[: max(0, _REJECTIONS_SHOWN - rejected)]:
            say(f"{bad.source}, line {bad.line}: {bad.reason}", "yellow")
        rejected += len(faults)
    if rejected:
        say(f"Malformed lines left out: {rejected:,}.", "yellow")
