"""The policy that is being trained, as an agent."""

from collections.abc import Callable

import numpy as np

from bigtwo_agents import Agent
from bigtwo_env import Batch, BigTwoError, Views


def _not_yet() -> Agent:
    raise BigTwoError("a learner's agent can play from the first rollout on, and not in __init__")


class CurrentPolicy(Agent):
    name = "policy"
    latest: Callable[[], Agent] = staticmethod(_not_yet)

    def follow(self, latest: Callable[[], Agent], thread_safe: bool) -> None:
        self.latest, self.thread_safe = latest, thread_safe

    def act(self, views: Views) -> np.ndarray:
        return self.latest().act(views)

    def probabilities(self, views: Views) -> np.ndarray:
        return self.latest().probabilities(views)

    def values(self, batch: Batch) -> np.ndarray:
        return self.latest().values(batch)
