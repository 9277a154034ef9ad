"""Notes when this process compiles or loads a kernel, or waits for a program to start. No move is timed then."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event


class SetUps(event.Listener):
    """It counts for all threads together, since a compiler on one thread slows the others."""

    def __init__(self) -> None:
        self._begun = self.ended = 0
        self._lock = threading.RLock()

    def on_start(self, _: object = None) -> None:
        with self._lock:
            self._begun += 1

    def on_end(self, _: object = None) -> None:
        with self._lock:
            self.ended = min(self.ended + 1, self._begun)  # One may have begun before this module was imported.

    def none_since(self, ended: int) -> bool:
        """Whether none has been under way since `self.ended` had this value."""
        return self._begun == ended

    @contextmanager
    def under_way(self) -> Iterator[None]:
        self.on_start()
        try:
            yield
        finally:
            self.on_end()


set_ups = SetUps()
event.register("numba:compiler_lock", set_ups)
