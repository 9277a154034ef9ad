"""Finds the best of some plays, and spends few deals on those that clearly trail."""

import numpy as np

from bigtwo_agents.champion.trials import Search, Trial

ROUNDS, _DOUBT = 3, 1.5  # After each round, plays that trail by so many standard errors drop out.


def race(whole: Trial, bonus: np.ndarray, unit: float) -> Search[np.ndarray]:
    """Each action's value, in `unit` points. One that drops out keeps its gap to the leader of that time."""
    actions = whole.actions
    running, seen = np.arange(len(actions)), np.zeros((len(actions), 0))
    rival, gap = np.arange(len(actions)), np.zeros(len(actions))
    for part in np.array_split(whole.deals, ROUNDS):
        scores = yield whole._replace(deals=part, actions=actions[running])
        seen = np.hstack([seen, scores / unit])
        leader = (seen.mean(axis=1) + bonus[running]).argmax()
        behind = seen[leader] - seen
        lead = behind.mean(axis=1) + bonus[running[leader]] - bonus[running]
        stays = lead <= _DOUBT * behind.std(axis=1, ddof=1) / np.sqrt(seen.shape[1])
        rival[running[~stays]], gap[running[~stays]] = running[leader], behind[~stays].mean(axis=1)
        running, seen = running[stays], seen[stays]
        if len(running) == 1:
            break
    means = np.zeros(len(actions))
    means[running] = seen.mean(axis=1)
    for _ in range(ROUNDS):
        means = means[rival] - gap
    return means
