"""Agents that choose one play at a time, in Python."""

from collections.abc import Callable, Iterator

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.errors import AgentError, crash, illegal_choice, position_text
from bigtwo_agents.external.protocol import chosen_action
from bigtwo_env import BigTwoError, Play, View, Views
from bigtwo_env.deals.arrays import Seen


class Function(Agent):
    """A function from a view to a play, as an agent."""

    batch_size = 256

    def __init__(
        self, choose: Callable[[View], Play | str], name: str, close: Callable[[], None] | None = None
    ) -> None:
        self._choose, self.name, self._close = choose, name, close

    def act(self, views: Views) -> np.ndarray:
        return np.array(list(self.one_by_one(views)), np.int64)

    def one_by_one(self, views: Views) -> Iterator[int]:
        seen = views.raw
        return (self._action(view, seen, row) for row, view in enumerate(views))

    def close(self) -> None:
        if self._close:
            self._close()

    def _action(self, view: View, seen: Seen, row: int) -> int:
        try:
            play = self._choose(view)
        except (Exception, SystemExit) as error:
            raise AgentError(f"{self.name} raised {crash(error)}\nposition: {position_text(view)}") from error
        try:
            return chosen_action(seen, row, play)
        except BigTwoError as error:
            raise illegal_choice(self.name, error, view) from None
