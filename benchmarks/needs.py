"""What some benchmarks cannot run without."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from benchmarks import SKIPPED

NO_DATA = "set LUREWATCH_DATA to the folder of real recordings and labelled sets"


def skip(reason: str) -> NoReturn:
    print(f"skipped: {reason}")
    sys.exit(SKIPPED)


def has_data() -> bool:
    return bool(os.environ.get("LUREWATCH_DATA"))


def data(part: str) -> Path:
    """A file or folder of the real data, without which the benchmark is skipped."""
    if not has_data():
        skip(NO_DATA)
    if not (path := Path(os.environ["LUREWATCH_DATA"], part)).exists():
        skip(f"LUREWATCH_DATA has no {part}")
    return path
