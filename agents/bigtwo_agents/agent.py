"""What an agent is."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from bigtwo_env import Play, View, Views
from bigtwo_env.support.seeds import Purpose, stream_key


class Verdict(NamedTuple):
    """An agent's opinion of each legal play in one position. A score is NaN where it has none."""

    actions: np.ndarray
    probabilities: np.ndarray
    scores: np.ndarray


class Agent:
    """A player. Subclasses define `act`, which moves in many positions at once."""

    name = "agent"
    thread_safe = False  # True if several threads may call `act` at once, and its choices depend on `views` alone.
    batch_size = 1024  # About how many positions it likes at a time. Slow agents ask for few, to share out the work.
    _key = 0
    _calls = 0

    def __init__(self, seed: int = 0) -> None:
        self._key = stream_key(seed, Purpose.AGENTS)

    def act(self, views: Views) -> np.ndarray:
        """A legal action for each view."""
        raise NotImplementedError

    def choose(self, view: View) -> Play:
        return view.play_of(int(self.act(self._alone(view))[0]))

    def weigh_plays(self, view: View) -> Verdict:
        return self._weigh(self._alone(view))

    def close(self) -> None:
        """Releases whatever the agent holds, such as a process."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Agent {self.name}>"

    def _weigh(self, view: Views) -> Verdict:
        actions = view.legal()[0]
        return Verdict(actions, 1.0 * (actions == self.act(view)[0]), np.full(len(actions), np.nan))

    def _alone(self, view: View) -> Views:
        self._calls += 1
        return Views.of([view], [stream_key(self._calls, Purpose.MOVES)])

    def _streams(self, views: Views) -> np.ndarray:
        """A random stream for each view, for kernels to `branch` or `draw` from."""
        return views.streams(self._key)


AgentLike = Agent | Callable[[View], Play | str] | str
