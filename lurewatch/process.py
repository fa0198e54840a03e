"""Setting up the process: its imports, its output and its cache of compiled code."""

import gc
import os
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path


@contextmanager
def loading() -> Iterator[None]:
    """For imports. What they make lasts as long as the process, so the collector need never look at it."""
    loaded = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > loaded:
            gc.freeze()
        gc.enable()


@contextmanager
def buffered_output() -> Iterator[None]:
    """Under PYTHONUNBUFFERED a write may fall short with no error, and a full disk would cut results off."""
    given = sys.stdout
    out = os.fdopen(given.fileno(), "w", encoding=given.encoding, errors=given.errors, closefd=False)
    try:
        with redirect_stdout(out):
            yield
    finally:
        with suppress(OSError):  # The command has flushed it, and has reported a failure.
            out.close()


def keep_kernels_apart(site: Path = Path(__file__).parents[1]) -> None:
    """Give an installed build a numba cache of its own, in the user's cache folder.

    Numba watches only a kernel's own file, so after an upgrade it would keep what the old build's other
    files had put into that kernel. A checkout has no RECORD beside it, and caches next to its source
    if it may write there.
    """
    records = [record.read_bytes() for record in site.glob("lurewatch-*.dist-info/RECORD")]
    if records or not os.access(site, os.W_OK):
        base = os.environ.get("NUMBA_CACHE_DIR") or _cache_folder()
        os.environ["NUMBA_CACHE_DIR"] = str(Path(base, f"{zlib.crc32(b''.join(records)):08x}"))


def _cache_folder() -> Path:
    """A service's user often has no home. Numba runs what it finds there, so a spare must be private."""
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (never raises)
    usual = Path(caches, "lurewatch")
    with suppress(OSError):
        usual.mkdir(parents=True, exist_ok=True)
    if not os.access(usual, os.W_OK):
        spare = Path(os.environ.get("TMPDIR") or "/tmp", f"lurewatch-{os.getuid()}")
        with suppress(OSError):
            spare.mkdir(0o700, exist_ok=True)
            if (found := spare.lstat()).st_uid == os.getuid() and found.st_mode == stat.S_IFDIR | 0o700:
                return spare
    return usual
