"""Deep Monte Carlo, the method of DouZero: the network's number for a play is the reward that it expects."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.neural.features import Choices
from bigtwo_agents.neural.network import logits_of, tensors_for
from bigtwo_env.support.ragged import best_places
from bigtwo_train.config import Config
from bigtwo_train.rollouts import Shard, Step


@dataclass
class Minibatch:
    """The plays made in deals that ended within the rollout, and what they earned."""

    played: Choices
    rewards: np.ndarray


@dataclass
class DeepMonteCarlo:
    config: Config
    network: nn.Module

    @torch.no_grad()
    def pick(self, choices: Choices, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        offsets, n = choices.offsets, len(choices.seats)
        best = best_places(logits_of(self.network, choices)[0].cpu().numpy(), offsets)
        picked = np.where(rng.random(n) < self.config.epsilon, rng.integers(offsets[:-1], offsets[1:]), best)
        return picked, np.zeros(n, np.float32)

    def minibatches(self, steps: list[Step], shard: Shard) -> tuple[list[Minibatch], dict[str, float]]:
        paid, ended = final_rewards(np.stack([step.rewards for step in steps]), np.stack([step.done for step in steps]))
        return list(map(_minibatch, steps, paid, ended)), {"share_used": float(ended.mean())}

    def loss(self, minibatch: Minibatch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        errors = logits_of(self.network, minibatch.played)[0] - tensors_for(self.network, minibatch.rewards)[0]
        # Late steps hold few ended deals. A fixed divisor keeps those few from counting for more.
        loss = errors.square().sum() * self.config.threads / self.config.num_envs
        return loss, {"value_loss": loss}


def _minibatch(step: Step, paid: np.ndarray, ended: np.ndarray) -> Minibatch:
    known = ended[step.rows]
    rows, picked, choices = step.rows[known], step.picked[known], step.choices
    played = Choices(choices.seats[known], choices.plays[picked], choices.actions[picked], np.arange(len(rows) + 1))
    return Minibatch(played, paid[rows, step.turn[rows]])


def final_rewards(rewards: np.ndarray, done: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What each step's deal paid from that step on, and whether it ended within the rollout."""
    paid = rewards.copy()
    for step in reversed(range(len(paid) - 1)):
        paid[step] += ~done[step][:, None] * paid[step + 1]
    return paid, np.logical_or.accumulate(done[::-1])[::-1]
