"""The two lowest rungs of the ladder."""

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_env import Views
from bigtwo_env.compiling.jit import kernel
from bigtwo_env.engine.random import draw
from bigtwo_env.engine.tables import PASS


class Random(Agent):
    """Draws evenly from the legal plays, the pass included."""

    name = "random"
    thread_safe = True

    def act(self, views: Views) -> np.ndarray:
        actions, offsets = views.legal()
        places = np.empty(len(views), np.int64)
        _draw_places(offsets, self._streams(views), places)
        return actions[places]

    def _chances(self, views: Views) -> np.ndarray:
        counts = np.diff(views.legal()[1])
        return (1 / counts).repeat(counts)


@kernel
def _draw_places(offsets: np.ndarray, streams: np.ndarray, places: np.ndarray) -> None:
    for row in range(len(places)):
        places[row] = offsets[row] + draw(streams[row], offsets[row + 1] - offsets[row])[1]


class Greedy(Agent):
    """Makes the lowest play, and passes only when it must."""

    name = "greedy"
    thread_safe = True

    def act(self, views: Views) -> np.ndarray:
        actions, offsets = views.legal()
        first = offsets[:-1]
        return actions[first + ((actions[first] == PASS) & (np.diff(offsets) > 1))]
