"""Sharing work among the cores. It pays for compiled loops, which let go of the interpreter."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_POOL = ThreadPoolExecutor(CORES, "score")
_LEAST, _MOST = 384, 2048  # Accounts in a block: fewer are not worth a thread, and more leave a core's cache.

Result = TypeVar("Result")


def on_all_cores(work: Callable[[slice], Result], size: int) -> list[Result]:
    """Run `work` on blocks of `range(size)`. Its results must not depend on where the blocks end."""
    cores = min(max(size // _LEAST, 1), CORES)
    count = cores * math.ceil(size / _MOST / cores)
    return each(work, [(slice(size * part // count, size * (part + 1) // count),) for part in range(count)])


def each(work: Callable[..., Result], jobs: Sequence[tuple[Any, ...]]) -> list[Result]:
    """Call `work` with each job's arguments."""
    return list((_POOL.map if len(jobs) > 1 and CORES > 1 else map)(lambda job: work(*job), jobs))
