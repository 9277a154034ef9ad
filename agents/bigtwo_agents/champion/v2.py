"""The second champion, which reads its opponents: it guesses hands with which their plays would have been likely."""

import time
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
_TIMED_ROUND = 12


class Reader(Searcher):
    """Takes the other seats to play much as `opponents` does. It stops at `samples` deals, or after `ms` if given."""

    def __init__(self, seed: int, policy: Policy, opponents: Agent, depth: int, samples: int, ms: float = 0) -> None:
        super().__init__(seed, policy, opponents, depth)
        self._samples, self._seconds = whole_number(samples, "samples", _FEWEST_SAMPLES, MOST_SAMPLES), ms / 1000
        self._together = 1 if ms else self._together

    def _guesses(self, view: Views) -> Iterator[np.ndarray]:
        start, stream = time.perf_counter(), int(self._streams(view)[0])
        guesser = Guesser(view, self._opponents, self._policy.belief, _STEPS, stream)
        rounds = shares(self._samples, -(-self._samples // (_TIMED_ROUND if self._seconds else _ROUND)))
        for done, part in enumerate(rounds, 1):
            yield guesser.deals(part.stop - part.start)
            if self._seconds and (time.perf_counter() - start) * (done + 1) / done > self._seconds:
                return


def exploiter(model: Agent, rules: Rules, seed: int, samples: int) -> Reader:
    """The search against a known opponent. The critic foresees only how policies play, so others are played out."""
    reader = Reader(seed, shipped_policy(rules), model, _DEPTH if isinstance(model, Policy) else MOST_TURNS, samples)
    reader.name = "exploiter"
    return reader
