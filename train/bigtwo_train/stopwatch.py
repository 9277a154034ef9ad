"""Where the time goes."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager


class Stopwatch:
    def __init__(self) -> None:
        self._seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def __call__(self, job: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._seconds[job] += time.perf_counter() - start

    def take(self) -> dict[str, float]:
        """The seconds spent on each job since the last time."""
        seconds, self._seconds = self._seconds, defaultdict(float)
        return seconds
