"""Hands a sweep's jobs to an executor, and gives local processes as one."""

import os
import pickle
import sys
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from subprocess import PIPE, Popen
from typing import Any

import cloudpickle

from bigtwo_agents.external.reaper import in_own_group
from bigtwo_env import BigTwoError
from bigtwo_env.compiling.jit import GLANCE
from bigtwo_train.sweeps.jobs import Job, Outcome, do_on_worker, reason_of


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
        for future in waiting.values():
            future.cancel()


class LocalProcesses(ThreadPoolExecutor):
    """Each thread has a process. `ProcessPoolExecutor` would kill them all, with their runs unsaved, when one ends."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._workers: dict[int, Any] = {}
        self._changing = threading.Lock()
        self._is_closed = False

    def submit(self, *call: Any) -> Future[Any]:  # type: ignore[override]
        return super().submit(self._ask, call)

    def __exit__(self, *_: object) -> None:
        """Waits until the runs are saved, or until a second Ctrl-C."""
        with self._changing:
            self._is_closed = True
        try:
            for worker in self._workers.values():
                with suppress(OSError):
                    worker.stdin.close()
            self.shutdown(cancel_futures=True)
        finally:
            for worker in self._workers.values():
                with worker:
                    worker.kill()

    def _ask(self, call: tuple[Any, ...]) -> Any:
        worker = self._own_worker()
        try:
            pickle.dump(call, worker.stdin)
            worker.stdin.flush()
            return pickle.load(worker.stdout)
        except (EOFError, OSError) as error:
            with suppress(OSError), worker:
                worker.wait()
            raise BigTwoError(f"its process exited with status {worker.returncode}") from error

    def _own_worker(self) -> Any:
        thread = threading.get_ident()
        with self._changing:
            if not self._is_closed and (thread not in self._workers or self._workers[thread].poll() is not None):
                words = [sys.executable, "-P", "-m", "bigtwo_train.sweeps.worker_program"]
                variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
                self._workers[thread] = Popen(words, stdin=PIPE, stdout=PIPE, env=variables, **in_own_group())
            return self._workers[thread]
