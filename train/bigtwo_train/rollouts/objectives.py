"""From a deal's scores to the rewards that are learnt from."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from bigtwo_agents.neural.scales import scale_of, score_scale, usual_scores
from bigtwo_env import BigTwoError, Rules
from bigtwo_env.errors import quoted

Objective = Callable[[np.ndarray], ArrayLike]


def score(scores: np.ndarray) -> np.ndarray:
    return scores


def win(scores: np.ndarray) -> np.ndarray:
    """Under every scoring, the seat that goes out first scores most."""
    return len(scores) * (scores == scores.max()) - 1


OBJECTIVES: dict[str, Objective] = {"score": score, "win": win}


def rewards_for(objective: Objective, scores: np.ndarray) -> np.ndarray:
    """Applies the objective to each row."""
    if objective is score:
        return scores
    rewards = np.empty_like(scores)
    for row, deal in enumerate(scores):
        given = objective(deal.copy())
        if np.shape(given) != deal.shape or not np.isfinite(given).all():
            raise BigTwoError(
                f"the objective must return {len(deal)} finite numbers, but for {deal} gave {quoted(given)}"
            )
        rewards[row] = given
    return rewards


def reward_scale(objective: Objective, rules: Rules) -> float:
    return score_scale(rules) if objective is score else scale_of(rewards_for(objective, usual_scores(rules)))
