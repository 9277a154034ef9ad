"""The threads on which requests are answered, so that one that waits holds up no other."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from anyio import CancelScope, CapacityLimiter, current_time, to_thread

from bigtwo_cli.web.tables.lobby import MOST_OPEN
from bigtwo_cli.web.tables.refusals import Stopping
from bigtwo_cli.web.tables.table import Table

Answer = TypeVar("Answer")
_GRACE = 1.0  # Seconds in which requests may still end, once the server stops.


class RequestThreads:
    """Only the event loop uses this. A request that waits for its turn holds no thread."""

    def __init__(self) -> None:
        self._at_table: dict[Table, CapacityLimiter] = defaultdict(lambda: CapacityLimiter(1))
        # Every table that may be open can wait to begin, and one more thread is left to refuse the next.
        self._at_path: dict[str, CapacityLimiter] = defaultdict(lambda: CapacityLimiter(MOST_OPEN + 1))
        self._scopes: set[CancelScope] = set()
        self._deadline = math.inf

    async def run(self, work: Callable[[], Answer], queue: Table | str) -> Answer:
        """A table takes one request at a time. Any other request shares threads only with those for its path."""
        limiter = self._at_table[queue] if isinstance(queue, Table) else self._at_path[queue]
        return await to_thread.run_sync(work, limiter=limiter, abandon_on_cancel=True)

    @contextmanager
    def until_stopped(self) -> Iterator[None]:
        with CancelScope(deadline=self._deadline) as scope:
            self._scopes.add(scope)
            try:
                yield
            finally:
                self._scopes.remove(scope)
        if scope.cancelled_caught:
            raise Stopping

    def stop(self) -> None:
        """Work that does not end soon is abandoned. Its threads are daemons, so the process does not wait for them."""
        self._deadline = current_time() + _GRACE
        for scope in self._scopes:
            scope.deadline = self._deadline
