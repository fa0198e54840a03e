"""Sharing work among the cores. It pays for compiled loops, which let go of the interpreter."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

_LEAST, _MOST = 384, 2048  # Accounts in a block: fewer are not worth a thread, and more leave a core's cache.

Result = TypeVar("Result")


@cache
def core_count() -> int:
    """Those that this process's affinity and container allow."""
    from joblib import cpu_count

    return int(cpu_count())


def on_all_cores(work: Callable[[slice], Result], size: int) -> list[Result]:
    """Run `work` on blocks of `range(size)`. Its results must not depend on where the blocks end."""
    cores = min(size // _LEAST, core_count()) if size >= 2 * _LEAST else 1
    count = cores * math.ceil(size / _MOST / cores)
    return each(work, [(slice(size * part // count, size * (part + 1) // count),) for part in range(count)])


def each(work: Callable[..., Result], jobs: Sequence[tuple[Any, ...]]) -> list[Result]:
    """Call `work` with each job's arguments."""
    if len(jobs) < 2 or core_count() == 1:
        return [work(*job) for job in jobs]
    return list(_pool().map(lambda job: work(*job), jobs))


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(core_count(), "score")
