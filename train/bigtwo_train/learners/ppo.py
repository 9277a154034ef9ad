"""Proximal policy optimisation: how it plays, what it learns from a rollout, and its loss."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.neural.features import Choices
from bigtwo_agents.neural.network import log_probabilities, log_softmax, logits_of, tensors_for, values_by_seat
from bigtwo_env.support.ragged import sampled_places
from bigtwo_train.config import Config
from bigtwo_train.rollouts import Shard, Step


@dataclass
class Minibatch:
    step: Step
    advantages: np.ndarray  # For the learner's decisions.
    returns: np.ndarray  # For every deal and seat, from the mover onward.


@dataclass
class PPO:
    config: Config
    network: nn.Module
    critic: nn.Module

    def pick(self, choices: Choices, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        log_probs = log_probabilities(self.network, choices)
        picked = sampled_places(log_probs, choices.offsets, rng)
        return picked, log_probs[picked]

    def minibatches(self, steps: list[Step], shard: Shard) -> tuple[list[Minibatch], dict[str, float]]:
        inputs = [(step.critic_input, step.turn) for step in steps] + [(shard.critic_input(), shard.batch.turn)]
        with shard.watch("networks"):
            values = np.stack([values_by_seat(self.critic, *given, self.config.rules.players) for given in inputs])
        rewards, done, turn = (
            np.stack(column) for column in zip(*((s.rewards, s.done, s.turn) for s in steps), strict=True)
        )
        gains = advantages(rewards, values, done, self.config.gae_lambda)
        returns = from_mover(gains + values[:-1], turn)
        own = normalised([gain[step.rows, step.turn[step.rows]] for gain, step in zip(gains, steps, strict=True)])
        explained = 1 - gains.var() / (returns.var() + 1e-8)
        return list(map(Minibatch, steps, own, returns)), {"explained_variance": float(explained)}

    def loss(self, minibatch: Minibatch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        step, n = minibatch.step, len(minibatch.step.rows)
        picked, old, gains = tensors_for(self.network, step.picked, step.log_probs, minibatch.advantages)
        logits, owners = logits_of(self.network, step.choices)
        log_probs = log_softmax(logits, owners, n)
        policy_loss, drift = clipped_loss(log_probs.index_select(0, picked) - old, gains, self.config.clip_coef)
        entropy = -(log_probs.exp() * log_probs).sum() / max(n, 1)
        deals, returns = tensors_for(self.critic, step.critic_input, minibatch.returns)
        value_loss = nn.functional.mse_loss(self.critic(deals)[:, : returns.shape[1]], returns)
        ent_coef = self.config.ent_coef + progress * (self.config.final_ent_coef - self.config.ent_coef)
        loss = policy_loss - ent_coef * entropy + value_loss
        return loss, {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy, **drift}


def normalised(parts: list[np.ndarray]) -> list[np.ndarray]:
    whole = np.concatenate(parts)
    mean, spread = (whole.mean(), whole.std() + 1e-8) if len(whole) > 1 else (0, 1)
    return [(part - mean) / spread for part in parts]


def clipped_loss(log_ratio: Tensor, gains: Tensor, clip_coef: float) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss, and how far the policy has moved from the one that played."""
    ratio, n = log_ratio.exp(), max(len(gains), 1)
    clipped = ratio.clamp(1 - clip_coef, 1 + clip_coef)
    with torch.no_grad():
        drift = {"approx_kl": (ratio - 1 - log_ratio).sum() / n, "clip_fraction": (ratio != clipped).sum() / n}
    return torch.minimum(ratio * gains, clipped * gains).sum() / -n, drift


def advantages(rewards: np.ndarray, values: np.ndarray, done: np.ndarray, gae_lambda: float) -> np.ndarray:
    """GAE without discount, on arrays of (steps, deals, seats). `values` has one more step, where the rollout stops."""
    gains, later = np.zeros_like(rewards), np.zeros_like(rewards[0])
    for step in reversed(range(len(rewards))):
        goes_on = ~done[step][:, None]
        later = gains[step] = rewards[step] + goes_on * (values[step + 1] + gae_lambda * later) - values[step]
    return gains


def from_mover(by_seat: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """Turns the seats round, so that the one to move comes first."""
    players = by_seat.shape[-1]
    return np.take_along_axis(by_seat, (turn[..., None] + np.arange(players)) % players, axis=-1)
