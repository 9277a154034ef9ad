"""Runs parts of a job side by side, and keeps threads apart. Kernels release the GIL, so threads use every core."""

import copy
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

from bigtwo_env.compiling.jit import GLANCE, give_up_compiling_on
from bigtwo_env.support.validation import whole_number

Part = TypeVar("Part")
Outcome = TypeVar("Outcome")
MOST_THREADS = 256


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def read_workers(workers: int | None) -> int:
    """One for each core, unless given."""
    return min(cores(), MOST_THREADS) if workers is None else whole_number(workers, "workers", 1, MOST_THREADS)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="bigtwo")


def side_by_side(work: Callable[[Part], Outcome], parts: Sequence[Part]) -> list[Outcome]:
    if len(parts) == 1:
        return [work(parts[0])]
    failed = threading.Event()

    def work_aside(part: Part) -> Outcome:
        give_up_compiling_on(failed)
        return work(part)

    others = [_pool(os.getpid()).submit(work_aside, part) for part in parts[1:]]
    try:
        first = work(parts[0])
        wait_for(others)
    except BaseException:
        failed.set()
        wait_for(others)
        raise
    return [first, *(other.result() for other in others)]


def shares(n: int, threads: int) -> list[slice]:
    """Cuts `n` rows into a stretch for each thread."""
    return [slice(*ends) for ends in pairwise(n * part // threads for part in range(threads + 1))]


def wait_for(futures: Iterable[Future[Any]]) -> None:
    """In short waits, so that Ctrl-C works on Windows."""
    for future in futures:
        while not future.done():
            with suppress(TimeoutError):
                future.exception(GLANCE)


class Guarded:
    """Its methods hold `lock` while they use its arrays, since kernels trust what was checked a moment before.

    A copy or a pickle gets the arrays as they stood between two calls, and a lock of its own.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        with self.lock:
            return {name: copy.copy(value) for name, value in vars(self).items() if name != "lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=threading.RLock())
