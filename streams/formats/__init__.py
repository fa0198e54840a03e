"""The formats that recordings come in. To add one, write its module and list it in `FORMATS`."""

from collections.abc import Sequence

import msgspec

from streams.events import Event
from streams.formats import jetstream, mastodon, native, x_v1, x_v2
from streams.formats.base import Foreign, Format, decode_fields, mend
from streams.formats.mastodon_files import MASTODON_FILES
from streams.formats.operations_csv import OPERATIONS_CSV
from streams.formats.table_plain import PLAIN_TABLE
from streams.formats.twarc_csv import TWARC_CSV
from streams.formats.x_archive import X_ARCHIVE
from streams.formats.x_compliance import X_COMPLIANCE
from streams.formats.x_lists import X_LISTS
from streams.layouts import Layout
from streams.reading.lines import FAULT
from streams.values import Malformed

# Mastodon is first because its notifications have a `type`, and would pass for faulty native events.
FORMATS = (mastodon.MASTODON, native.NATIVE, x_v1.X_V1, x_v2.X_V2, X_COMPLIANCE, jetstream.JETSTREAM)

LAYOUTS: tuple[Layout, ...] = (
    X_ARCHIVE,
    X_LISTS,
    MASTODON_FILES,
    TWARC_CSV,
    OPERATIONS_CSV,
    PLAIN_TABLE,  # Last, as it also claims the tables that it cannot place.
)


def read_any(line: bytes, expected: Format | None = None) -> tuple[Format, Sequence[Event]]:
    """Read a line in whichever format it has, or raise `Malformed`. `expected` is that of its source."""
    if line.startswith(FAULT):
        raise Malformed(line.removeprefix(FAULT).decode())
    line = mend(line)
    try:
        for candidate in FORMATS:
            try:
                return candidate, candidate.read(line)
            except Foreign:
                continue
        _check_json_object(line)
    except RecursionError:
        raise Malformed("nested too deeply") from None
    if expected and expected.skips_unknown:
        return expected, ()
    names = ", ".join(candidate.name for candidate in FORMATS)
    raise Malformed(f"has no `type`, and is in no format that lurewatch reads ({names})")


def _check_json_object(line: bytes) -> None:
    try:
        line.decode()
        decode_fields(line)
    except UnicodeDecodeError:
        raise Malformed("not UTF-8 text") from None
    except msgspec.DecodeError as error:
        if not line.lstrip().startswith(b"{"):
            raise Malformed("not a JSON object") from None
        if "truncated" in str(error):
            raise Malformed("not valid JSON: the line is cut off") from None
        raise Malformed(f"not valid JSON: {str(error).removeprefix('JSON is malformed: ')}") from None
