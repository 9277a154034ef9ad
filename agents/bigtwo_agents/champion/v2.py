"""The second champion, which reads its opponents: it guesses hands with which their plays would have been likely."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.champion.guesses import Guesser
from bigtwo_agents.champion.searcher import MOST_SAMPLES, Candidates, Searcher, own_policy
from bigtwo_agents.neural.policy import Policy
from bigtwo_agents.neural.shipped import ppo_v2
from bigtwo_env import BigTwoError, Rules, Views
from bigtwo_env.engine.position import MOST_TURNS
from bigtwo_env.errors import quoted
from bigtwo_env.support.threads import shares
from bigtwo_env.support.validation import whole_number

_SAMPLES, _FEWEST_SAMPLES, _ROUND = 96, 6, 24
_DEPTH, _STEPS, _STEPS_IF_KNOWN = 14, 6, 12  # Fitting the guesses pays more when the opponents are known.
_TRUST = 0.012
_LONGEST = 3600  # Seconds.


class Budget(NamedTuple):
    """For one move: the most guessed deals, the steps that fit each to the plays, and the seconds, if above 0."""

    samples: int
    steps: int
    seconds: float = 0.0


class Reader(Searcher):
    """Takes the other seats to play much as `opponents` does."""

    _candidates = _endgame_candidates = Candidates(8, 10.0)

    def __init__(self, seed: int, policy: Policy, opponents: Agent, depth: int, budget: Budget) -> None:
        super().__init__(seed, policy, opponents, depth)
        whole_number(budget.samples, "samples", _FEWEST_SAMPLES, MOST_SAMPLES)
        self._budget = budget
        self._trust = _TRUST * max(1, _SAMPLES / budget.samples)  # With few samples, luck would overrule the policy.
        if budget.seconds:
            self._together = 1  # Each search needs the clock to itself.

    def _guesses(self, view: Views) -> Iterator[np.ndarray]:
        (samples, steps, seconds), start = self._budget, time.perf_counter()
        guesser = Guesser(view, self._opponents, self._policy.belief, steps, int(self._streams(view)[0]))
        for done, part in enumerate(shares(samples, -(-samples // _ROUND)), 1):
            yield guesser.deals(part.stop - part.start)
            if seconds and (time.perf_counter() - start) * (done + 1) / done > seconds:
                return


def champion_v2(
    rules: Rules,
    seed: int = 0,
    policy: str = "",
    samples: int | None = None,
    depth: int = _DEPTH,
    code: str = "",
    seconds: float | None = None,
) -> Reader:
    """With `seconds`, it starts no round of guesses that would end later, but it always plays the first round."""
    if seconds is not None and not 0 < seconds <= _LONGEST:
        raise BigTwoError(f"seconds must be a number above 0 and up to {_LONGEST:,}, not {quoted(seconds)}")
    samples = (MOST_SAMPLES if seconds else _SAMPLES) if samples is None else samples
    searched = own_policy(policy, rules, code) or ppo_v2(rules)
    return Reader(seed, searched, searched, depth, Budget(samples, _STEPS, seconds or 0.0))


def exploiter(model: Agent, rules: Rules, seed: int, samples: int) -> Reader:
    """The search against a known opponent. The critic foresees only how policies play, so others are played out."""
    depth = _DEPTH if isinstance(model, Policy) else MOST_TURNS
    reader = Reader(seed, ppo_v2(rules), model, depth, Budget(samples, _STEPS_IF_KNOWN))
    reader.name = "exploiter"
    return reader
