"""Deep Monte Carlo, the method of DouZero: the network's number for a play is the reward that it expects."""

import numpy as np
from torch import Tensor

from bigtwo_env.support.ragged import best_places
from bigtwo_train.learners.learner import Figures, Learner
from bigtwo_train.networks import Decisions
from bigtwo_train.rollouts import Rollout, Step


class DeepMonteCarlo(Learner):
    """A `Learner` that fits each play's value to its deal's reward. It uses the deals that end within a rollout."""

    thread_safe = True

    def pick(self, decisions: Decisions, rng: np.random.Generator) -> tuple[np.ndarray, None]:
        offsets, n = decisions.offsets, len(decisions)
        best = best_places(self.logits(decisions).cpu().numpy(), offsets)
        return np.where(rng.random(n) < self.config.epsilon, rng.integers(offsets[:-1], offsets[1:]), best), None

    def minibatches(self, rollout: Rollout) -> list[tuple[Decisions, Tensor, int]]:
        steps = rollout.steps
        paid, ended = final_rewards(np.stack([step.rewards for step in steps]), np.stack([step.done for step in steps]))
        rollout.figures["share_used"] = float(ended.mean())
        return list(map(self._minibatch, steps, paid, ended))

    def loss(self, minibatch: tuple[Decisions, Tensor, int], progress: float) -> tuple[Tensor, Figures]:
        played, rewards, deals = minibatch
        # Late steps hold few ended deals. A fixed divisor keeps those few from counting for more.
        loss = (self.logits(played) - rewards).square().sum() / deals
        return loss, {"value_loss": loss}

    def _minibatch(self, step: Step, paid: np.ndarray, ended: np.ndarray) -> tuple[Decisions, Tensor, int]:
        known = ended[step.rows]
        rows = step.rows[known]
        return step.decisions.only(step.picked[known]), self.tensor(paid[rows, step.turn[rows]]), len(ended)


def final_rewards(rewards: np.ndarray, done: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What each step's deal paid from that step on, and whether it ended within the rollout."""
    paid = rewards.copy()
    for step in reversed(range(len(paid) - 1)):
        paid[step] += ~done[step][:, None] * paid[step + 1]
    return paid, np.logical_or.accumulate(done[::-1])[::-1]
