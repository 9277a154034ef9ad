"""Plays guessed deals on, for many searches at once, since small batches spend most of their time in Python."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.driver import Driver
from bigtwo_agents.neural.policy import Policy
from bigtwo_env import Batch, Views
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.engine.position import joined_positions
from bigtwo_env.support.seeds import move_seeds

Found = TypeVar("Found")
_MIXERS = np.array([1, 3, 5, 7])


class Trial(NamedTuple):
    """Each of `actions` is made in each of `deals`, which is (deals, seats), and `depth` decisions follow."""

    view: Views
    deals: np.ndarray
    actions: np.ndarray
    depth: int


# It yields each trial that it needs, and is sent the seat's scores: (actions, deals).
Search = Generator[Trial, np.ndarray, Found]


def run_together(searches: Sequence[Search[Found]], policy: Policy, opponents: Agent, at_once: int = 1) -> list[Found]:
    """What each search finds, which does not depend on the others. `policy` holds its seat, and is the critic."""
    groups = (searches[first : first + at_once] for first in range(0, len(searches), at_once))
    return [found for group in groups for found in _run_group(group, policy, opponents)]


def _run_group(searches: Sequence[Search[Found]], policy: Policy, opponents: Agent) -> list[Found]:
    found: dict[int, Found] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(searches)))
    while answers:
        by_depth: dict[int, dict[int, Trial]] = defaultdict(dict)
        for number, answer in answers.items():
            try:
                trial = searches[number].send(answer)
                by_depth[trial.depth][number] = trial
            except StopIteration as end:
                found[number] = end.value
        answers = {}
        for trials in by_depth.values():
            answers |= zip(trials, _scores_of(list(trials.values()), policy, opponents), strict=True)
    return [found[number] for number in range(len(searches))]


def _scores_of(trials: Sequence[Trial], policy: Policy, opponents: Agent) -> list[np.ndarray]:
    sizes = [len(trial.actions) * len(trial.deals) for trial in trials]
    positions = joined_positions(trial.view.raw.positions for trial in trials).repeat(sizes)
    hands = np.concatenate([np.tile(trial.deals, (len(trial.actions), 1)) for trial in trials])
    actions = np.concatenate([trial.actions.repeat(len(trial.deals)) for trial in trials])
    seats = positions["turn"].copy()
    scores = _played_on(Deals(trials[0].view.raw.book, positions, hands), actions, trials[0].depth, policy, opponents)
    own = np.split(scores[np.arange(len(seats)), seats].astype(np.float64), np.cumsum(sizes[:-1]))
    return [part.reshape(len(trial.actions), -1) for part, trial in zip(own, trials, strict=True)]


def _played_on(deals: Deals, actions: np.ndarray, depth: int, policy: Policy, opponents: Agent) -> np.ndarray:
    """Every seat's score, or the critic's estimate where the deal goes on."""
    batch, turns = Batch.from_raw(deals, skip_forced=True), deals.positions["turns"]
    seated = (np.arange(deals.rules.players) != batch.turn[:, None]) * int(opponents is not policy)
    luck = deals.hands @ _MIXERS  # Every action meets the same luck in a deal, whatever is played beside it.
    scores, over = batch.step(actions)
    steps = Driver(batch, [policy, opponents]).play(
        np.flatnonzero(~over), seated, lambda rows: move_seeds(0, luck[rows], turns[rows])
    )
    for ended, paid in islice(steps, depth):
        scores[ended], over[ended] = paid, True
    if len(live := np.flatnonzero(~over)):
        scores[live] = policy.values(Batch.from_raw(batch.raw.take(live)))
    return scores
