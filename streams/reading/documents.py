"""JSON that is not one record a line: arrays of any size, and objects pretty-printed or run together."""

import json
import re
from collections.abc import Iterator
from itertools import chain

_OPENING = re.compile(rb'\s*(?:\{[ \t]*\n\s*"|\[(?:\s*\n([ \t]*)|[ \t]*)[{\]])')
_BETWEEN = re.compile(r"(?:[ \t\r\n,\[\]]|\xef\xbb\xbf)*+")
_PATIENT = 1 << 20  # A longer record is tried again only once the text has doubled.
_TAIL = 64  # A fault this near the end of the text may only be the end of a block.
_find_end = json.JSONDecoder(parse_int=len, parse_float=len, strict=False).raw_decode


def indent_of(top: bytes) -> int | None:
    """That of the records in a file that starts so. None if they are its lines."""
    if opening := _OPENING.match(top[:1024].replace(b"\r", b"\n")):
        return len(opening[1] or b"")
    run_together = top.startswith(b'{"') and b'}{"' in top.partition(b"\n")[0]  # As `curl >>` leaves pages.
    return 0 if run_together else None


def records(blocks: Iterator[bytes], indent: int, longest: int, fault: bytes) -> Iterator[list[bytes]]:
    """The records that each block completes, each on one line. Memory follows the longest.

    A broken one gives `fault` and a reason, and reading goes on at a line that opens a record at `indent`.
    """
    next_record = re.compile(rf"\n[ \t]{{0,{indent}}}[{{\[]")
    text, tried, lost = "", 0, False
    for block in chain(filter(None, blocks), [b""]):
        text += block.decode("latin-1")  # A character for a byte, whatever it holds.
        if block and tried >= _PATIENT and len(text) <= min(2 * tried, longest):
            continue
        found, start = [], 0
        while True:
            if lost:
                if not (opening := next_record.search(text, start)):
                    start = max(start, len(text) - indent - 1)
                    break
                start, lost = opening.start(), False
            gap = _BETWEEN.match(text, start)
            if (start := gap.end() if gap else start) == len(text):
                break
            end = _end_of(text, start, longest, ended=not block)
            if end is None:
                break
            if isinstance(end, str):
                found.append(fault + end.encode())
                lost = True
            else:
                found.append(text[start:end].encode("latin-1").replace(b"\n", b" "))
                start = end
        text = text[start:]
        tried = len(text)
        yield found


def _end_of(text: str, start: int, longest: int, *, ended: bool) -> int | str | None:
    """Where the record ends, or what is wrong with it, or None if more is needed."""
    too_long = f"longer than {longest >> 20} MB"
    try:
        end = _find_end(text, start)[1]
    except RecursionError:
        return "nested too deeply"
    except json.JSONDecodeError as error:
        if error.pos < len(text) - _TAIL and not error.msg.startswith("Unterminated"):
            return "not valid JSON; nothing is read up to the next line that opens a record"
        if len(text) - start > longest:
            return too_long
        return "not valid JSON: the file is cut off or damaged here" if ended else None
    return too_long if end - start > longest else end
