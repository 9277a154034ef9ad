"""The second champion, which reads its opponents: it guesses hands with which their plays would have been likely."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.champion.guesses import Guesser, belief_of
from bigtwo_agents.champion.rollouts import MOST_SAMPLES, Candidates, RolloutSearch, own_policy
from bigtwo_agents.neural.dense import Layers
from bigtwo_agents.neural.policy import Policy
from bigtwo_agents.neural.shipped import ppo_v2
from bigtwo_env import BigTwoError, Rules, Views
from bigtwo_env.engine.position import MOST_TURNS
from bigtwo_env.errors import quoted
from bigtwo_env.support.threads import shares
from bigtwo_env.support.validation import whole_number

_FEWEST_SAMPLES, _ROUND = 6, 24
_STEPS_IF_KNOWN = 12  # Fitting the guesses pays more when the opponents are known.
_TRUST = 0.012
_LONGEST = 3600  # Seconds.


class Settings(NamedTuple):
    """Of the search for one move."""

    samples: int = 96  # The most guessed deals.
    steps: int = 6  # They fit each guess to the opponents' plays.
    depth: int = 14
    candidates: Candidates = Candidates(8, 10.0)
    seconds: float = 0.0  # A limit, if above 0.


DEFAULTS = Settings()


class ChampionV2(RolloutSearch):
    """Takes the other seats to play much as `opponents` does."""

    def __init__(self, seed: int, policy: Policy, opponents: Agent, belief: Layers | None, settings: Settings) -> None:
        super().__init__(seed, policy, opponents, settings.depth)
        samples = whole_number(settings.samples, "samples", _FEWEST_SAMPLES, MOST_SAMPLES)
        self._belief, self._settings = belief, settings
        self._candidates = self._endgame_candidates = settings.candidates
        self._trust = _TRUST * max(1, DEFAULTS.samples / samples)  # With few samples, luck would overrule the policy.
        if settings.seconds:
            self._together = 1  # Each search needs the clock to itself.

    def _guesses(self, view: Views) -> Iterator[np.ndarray]:
        samples, seconds, start = self._settings.samples, self._settings.seconds, time.perf_counter()
        guesser = Guesser(view, self._opponents, self._belief, self._settings.steps, int(self._streams(view)[0]))
        for done, part in enumerate(shares(samples, -(-samples // _ROUND)), 1):
            yield guesser.deals(part.stop - part.start)
            if seconds and (time.perf_counter() - start) * (done + 1) / done > seconds:
                return


def champion_v2(
    rules: Rules,
    seed: int = 0,
    policy: str = "",
    samples: int | None = None,
    depth: int = DEFAULTS.depth,
    code: str = "",
    seconds: float | None = None,
) -> ChampionV2:
    """With `seconds`, it starts no round of guesses that would end later, but it always plays the first round."""
    if seconds is not None and not 0 < seconds <= _LONGEST:
        raise BigTwoError(f"seconds must be a number above 0 and up to {_LONGEST:,}, not {quoted(seconds)}")
    samples = (MOST_SAMPLES if seconds else DEFAULTS.samples) if samples is None else samples
    searched = own_policy(policy, rules, code) or ppo_v2(rules)
    settings = Settings(samples, depth=depth, seconds=seconds or 0.0)
    return ChampionV2(seed, searched, searched, belief_of(searched, rules), settings)


def exploiter(model: Agent, rules: Rules, seed: int, samples: int) -> ChampionV2:
    """The search against a known opponent. The critic foresees only how policies play, so others are played out."""
    depth = DEFAULTS.depth if isinstance(model, Policy) else MOST_TURNS
    policy = ppo_v2(rules)
    search = ChampionV2(seed, policy, model, policy.belief, Settings(samples, _STEPS_IF_KNOWN, depth))
    search.name = "exploiter"
    return search
