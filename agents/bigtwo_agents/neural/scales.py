"""The size of a usual score under some rules. Networks learn rewards in that unit, so one set of settings suits all."""

from functools import lru_cache

import numpy as np

from bigtwo_agents.baselines.simple import Greedy
from bigtwo_env import Batch, Rules


def usual_scores(rules: Rules) -> np.ndarray:
    """Of some hundreds of deals between `greedy` players: (deals, players). Stored critics depend on these."""
    batch, greedy, seeds = Batch(rules, 128, seed=0, skip_forced=True), Greedy(), np.arange(128)
    steps = [batch.step(greedy.act(batch.views(seeds=seeds))) for _ in range(100)]
    return np.concatenate([rewards[done] for rewards, done in steps])


def scale_of(rewards: np.ndarray) -> float:
    return 1.5 * float(np.abs(rewards).mean()) or 1.0


@lru_cache(maxsize=256)
def score_scale(rules: Rules) -> float:
    return scale_of(usual_scores(rules))
