"""Finds the best of some plays, and spends few deals on those that clearly trail."""

from collections.abc import Iterable

import numpy as np

from bigtwo_agents.champion.trials import Search, Trial

_DOUBT = 1.5  # After each round, plays that trail by so many standard errors drop out.


def race(rounds: Iterable[Trial], bonus: np.ndarray, unit: float) -> Search[np.ndarray]:
    """Each action's value, in `unit` points. One that drops out keeps its gap to the leader of that time."""
    running, seen = np.arange(len(bonus)), np.zeros((len(bonus), 0))
    rival, gap = np.arange(len(bonus)), np.zeros(len(bonus))
    for trial in rounds:
        scores = yield trial._replace(actions=trial.actions[running])
        seen = np.hstack([seen, scores / unit])
        leader = (seen.mean(axis=1) + bonus[running]).argmax()
        behind = seen[leader] - seen
        lead = behind.mean(axis=1) + bonus[running[leader]] - bonus[running]
        stays = lead <= _DOUBT * behind.std(axis=1, ddof=1) / np.sqrt(seen.shape[1])
        rival[running[~stays]], gap[running[~stays]] = running[leader], behind[~stays].mean(axis=1)
        running, seen = running[stays], seen[stays]
        if len(running) == 1:
            break
    means = np.zeros(len(bonus))
    means[running] = seen.mean(axis=1)
    for _ in rival:
        means = means[rival] - gap
    return means
