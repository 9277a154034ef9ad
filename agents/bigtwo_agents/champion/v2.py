"""The second champion, which reads its opponents: it guesses hands with which their plays would have been likely."""

from collections.abc import Iterator

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.champion.guesses import Guesser
from bigtwo_agents.champion.searcher import MOST_SAMPLES, Searcher
from bigtwo_agents.neural.policy import Policy
from bigtwo_agents.neural.shipped import shipped_policy
from bigtwo_env import Rules, Views
from bigtwo_env.engine.position import MOST_TURNS
from bigtwo_env.support.threads import shares
from bigtwo_env.support.validation import whole_number

_FEWEST_SAMPLES, _ROUND = 6, 48
_STEPS, _DEPTH = 6, 6


class Reader(Searcher):
    """Takes the other seats to play much as `opponents` does, and guesses at most `samples` deals."""

    def __init__(self, seed: int, policy: Policy, opponents: Agent, depth: int, samples: int) -> None:
        super().__init__(seed, policy, opponents, depth)
        self._samples = whole_number(samples, "samples", _FEWEST_SAMPLES, MOST_SAMPLES)

    def _guesses(self, view: Views) -> Iterator[np.ndarray]:
        guesser = Guesser(view, self._opponents, self._policy.belief, _STEPS, int(self._streams(view)[0]))
        rounds = shares(self._samples, -(-self._samples // _ROUND))
        return (guesser.deals(part.stop - part.start) for part in rounds)


def exploiter(model: Agent, rules: Rules, seed: int, samples: int) -> Reader:
    """The search against a known opponent. The critic foresees only how policies play, so others are played out."""
    reader = Reader(seed, shipped_policy(rules), model, _DEPTH if isinstance(model, Policy) else MOST_TURNS, samples)
    reader.name = "exploiter"
    return reader
