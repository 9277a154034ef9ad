"""The shards of one rank, shared out among its threads."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import torch

from bigtwo_env.support.threads import side_by_side
from bigtwo_train.rollouts.shards import Shard

Outcome = TypeVar("Outcome")


class _Turn(threading.local):
    after: threading.Event | None = None
    taken: threading.Event | None = None


_turn = _Turn()


@contextmanager
def in_turn() -> Iterator[None]:
    """Shards enter one at a time and always in the same order, so users' code with state is safe and repeatable."""
    if _turn.after:
        _turn.after.wait()
    yield
    if _turn.taken:
        _turn.taken.set()


class Teams:
    """Each team of shards has a thread of its own, if the run's parts allow that."""

    def __init__(self, shards: Sequence[Shard], teams: int, threaded: bool) -> None:
        self.shards, self.threads = shards, teams if threaded else 1
        self._teams = [range(first, len(shards), teams) for first in range(teams)]

    def each(self, work: Callable[[Shard], Outcome]) -> list[list[Outcome]]:
        """The outcomes by team and shard."""
        if self.threads == 1:
            return [[work(self.shards[place]) for place in team] for team in self._teams]
        turns = [threading.Event() for _ in self.shards]

        def on_its_thread(team: range) -> list[Outcome]:
            torch.init_num_threads()  # A new thread would multiply on every core, and round differently.
            try:
                return [work_in_turn(place) for place in team]
            finally:
                _turn.after = _turn.taken = None
                for place in team:
                    turns[place].set()

        def work_in_turn(place: int) -> Outcome:
            _turn.after, _turn.taken = turns[place - 1] if place else None, turns[place]
            outcome = work(self.shards[place])
            turns[place].set()
            return outcome

        return side_by_side(on_its_thread, self._teams)
