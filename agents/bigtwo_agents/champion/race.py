"""Finds the best of some plays, and spends few deals on those that clearly trail."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from bigtwo_agents.champion.trials import Search, Trial


class Standings(NamedTuple):
    values: np.ndarray  # Of each action. One that dropped out keeps its gap to the leader of that time.
    running: np.ndarray  # The places of the actions that never dropped out.
    scores: np.ndarray  # Theirs in every deal: (running, deals).


def race(
    rounds: Iterable[Trial],
    bonus: np.ndarray,
    margins: Callable[[np.ndarray], np.ndarray],
    is_settled: Callable[[np.ndarray], bool],
    unit: float = 1.0,
    keep_first: bool = False,
) -> Search[Standings]:
    """Scores are in `unit` points, and `bonus` adds to each action's mean.

    After each round, an action drops out if it trails the leader by more than its margin, which `margins` finds from
    its gap in each deal. The race ends early if the scores of the rest are settled.
    """
    running, scores = np.arange(len(bonus)), np.zeros((len(bonus), 0))
    rival, gap = np.arange(len(bonus)), np.zeros(len(bonus))
    for trial in rounds:
        scores = np.hstack([scores, (yield trial._replace(actions=trial.actions[running])) / unit])
        leader = (scores.mean(axis=1) + bonus[running]).argmax()
        behind = scores[leader] - scores
        stays = behind.mean(axis=1) + bonus[running[leader]] - bonus[running] <= margins(behind)
        stays[0] |= keep_first
        rival[running[~stays]], gap[running[~stays]] = running[leader], behind[~stays].mean(axis=1)
        running, scores = running[stays], scores[stays]
        if is_settled(scores):
            break
    values = np.zeros(len(bonus))
    values[running] = scores.mean(axis=1)
    for _ in rival:
        values = values[rival] - gap
    return Standings(values, running, scores)
