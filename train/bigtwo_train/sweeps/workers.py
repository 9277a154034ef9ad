"""Hands a sweep's jobs to an executor, and gives local processes as one."""

import multiprocessing
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import cloudpickle
import psutil

from bigtwo_env import BigTwoError
from bigtwo_env.compiling.jit import GLANCE
from bigtwo_train.sweeps.jobs import ONE_AT_A_TIME, Job, Outcome, do_on_worker, reason_of

# The sweep hears Ctrl-C and closes the pipe. A worker must ignore it even during the seconds that our imports take.
_START = f"""
import signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
from {__name__} import stop_with
stop_with(listener)
"""


class _LocalPool(ProcessPoolExecutor):
    """Its jobs end with its workers. If one had been cancelled, Python 3.11 would then print a traceback."""

    stop_all: Callable[[], None]

    def submit(self, *arguments: Any, **options: Any) -> Future[Any]:
        """When one worker ends, the pool terminates the rest, and on Windows they could not save their runs."""
        others = set(multiprocessing.active_children())
        future = super().submit(*arguments, **options)
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate = self.stop_all  # type: ignore[method-assign]
        return future


def outcomes_from(executor: Executor, jobs: Sequence[Job]) -> Generator[tuple[int, Outcome], None, None]:
    """Each job's number and outcome, as they end. It asks only `done` and `result`, which submitit's jobs have too."""
    try:
        pickles = [cloudpickle.dumps(job) for job in jobs]
    except Exception as error:
        raise BigTwoError(f"the code cannot be sent to workers: {reason_of(error)}. Give it as a file") from error
    waiting = {number: executor.submit(do_on_worker, pickled) for number, pickled in enumerate(pickles)}
    try:
        while waiting:
            time.sleep(GLANCE)
            for number in [number for number, future in waiting.items() if future.done()]:
                try:
                    outcome = waiting.pop(number).result()
                except Exception as error:
                    outcome = reason_of(error)
                yield number, outcome
    finally:
        if not isinstance(executor, _LocalPool):
            for future in waiting.values():
                future.cancel()


@contextmanager
def local_processes(count: int) -> Iterator[Executor]:
    """When the sweep stops or dies, they save their runs and end."""
    context = multiprocessing.get_context("spawn")
    listener, held = context.Pipe(duplex=False)
    with _LocalPool(count, context, exec, (_START, {"listener": listener})) as pool, held:
        pool.stop_all = held.close
        yield pool


def stop_with(listener: Any) -> None:
    def watch() -> None:
        with suppress(EOFError, OSError):
            listener.recv()
        if callable(signal.getsignal(signal.SIGTERM)):  # A run is training, and will save itself.
            signal.raise_signal(signal.SIGTERM)
            ONE_AT_A_TIME.acquire()
        psutil.Process().kill()  # On Windows, an exit can hang if the main thread exits too.

    threading.Thread(target=watch, daemon=True).start()
