"""Proximal policy optimisation: how it plays, what it learns from a rollout, and its loss."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from bigtwo_agents.neural.network import values_by_seat
from bigtwo_env.support.ragged import places_of, sampled_places
from bigtwo_env.support.threads import shares
from bigtwo_train.kernels.ppo import PPOKernels
from bigtwo_train.learners.learner import Experience, Figures, Learner
from bigtwo_train.networks import Decisions, log_softmax
from bigtwo_train.rollouts import Rollout, Step
from bigtwo_train.rollouts.minibatch import Minibatch
from bigtwo_train.rollouts.shards import Shard


class PPO(Learner):
    """The default `Learner`. To add a term to its loss, subclass it and define `extra_losses`."""

    uses_critic = True
    thread_safe = True
    critic: nn.Module
    kernels: PPOKernels | None = None  # They run our own networks on the CPU, and then stand in for torch.

    def pick(self, decisions: Decisions, rng: np.random.Generator) -> tuple[ArrayLike, Any]:
        if not self.kernels or self.replaces(PPO, "pick", "logits", "log_probs"):
            return super().pick(decisions, rng)
        log_probs = self.kernels.log_probs(decisions)
        return sampled_places(log_probs, decisions.offsets, rng), torch.from_numpy(log_probs)

    def minibatches(self, rollout: Rollout) -> list[Minibatch]:
        steps = rollout.steps
        turn, values = np.stack([step.turn for step in steps]), self.values(rollout)
        gains = self.advantages(rollout, values)
        returns = from_mover(gains + values[:-1], turn)
        own = normalised([gain[step.rows, step.turn[step.rows]] for gain, step in zip(gains, steps, strict=True)])
        rollout.figures["explained_variance"] = float(1 - gains.var() / (returns.var() + 1e-8))
        least = least_kept(np.concatenate(own), self.config.advantage_share)
        steps_parts = zip(steps, own, self.tensor(returns), strict=True)
        return [minibatch for parts in steps_parts for minibatch in self._cut(*parts, least)]

    def values(self, rollout: Rollout) -> np.ndarray:
        """By step, deal and seat, with one more step for where the rollout stops."""
        inputs = [*(step.critic_input for step in rollout.steps), rollout.last_critic_input]
        turn = np.stack([*(step.turn for step in rollout.steps), rollout.last_turn])
        values = torch.stack(list(map(self.kernels.values if self.kernels else self.critic, inputs))).cpu().numpy()
        return values_by_seat(values, turn, rollout.steps[0].rewards.shape[1])

    def ent_coef(self, progress: float) -> float:
        return self.config.ent_coef + progress * (self.config.final_ent_coef - self.config.ent_coef)

    def advantages(self, rollout: Rollout, values: np.ndarray) -> np.ndarray:
        """Shape (steps, deals, players). Each decision takes its mover's advantage, and the critic learns from all."""
        rewards = np.stack([step.rewards for step in rollout.steps])
        done = np.stack([step.done for step in rollout.steps])
        return advantages(rewards, values, done, self.config.gae_lambda)

    def loss(self, minibatch: Minibatch, progress: float) -> tuple[Tensor, Figures]:
        config, log_probs = self.config, self.log_probs(minibatch.decisions)
        log_ratio = (log_probs - minibatch.old_log_probs).index_select(0, minibatch.picked)
        policy_loss, drift = clipped_loss(log_ratio, minibatch.advantages, config.clip_coef)
        entropy = -(log_probs.exp() * log_probs).sum() / max(len(minibatch.decisions), 1)
        values = self.critic(minibatch.critic_input)[:, : minibatch.returns.shape[1]]
        value_loss = nn.functional.mse_loss(values, minibatch.returns)
        extra = self.extra_losses(minibatch, log_probs, progress)
        self.checked_figures(extra)
        loss = sum(extra.values(), policy_loss - self.ent_coef(progress) * entropy + value_loss)
        return loss, {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy, **drift, **extra}

    def extra_losses(self, minibatch: Minibatch, log_probs: Tensor, progress: float) -> dict[str, Tensor]:
        """Terms to add to the loss, each logged under its name. `log_probs` has one for each play of the minibatch."""
        return {}

    def gather(self, shard: Shard) -> Experience:
        if self.kernels:
            self.kernels.load_weights()
        return super().gather(shard)

    @property
    def has_compiled_gradient(self) -> bool:
        return bool(self.kernels) and not self.replaces(PPO, "loss", "extra_losses", "logits", "log_probs")

    def gradient(self, minibatch: Minibatch, progress: float, weights: Sequence[Tensor]) -> tuple[Tensor, Figures]:
        if self.kernels and self.has_compiled_gradient:
            return self.kernels.gradient(minibatch, self.config.clip_coef, self.ent_coef(progress))
        return super().gradient(minibatch, progress, weights)

    def _cut(self, step: Step, gains: np.ndarray, returns: Tensor, least: float) -> Iterator[Minibatch]:
        kept = np.flatnonzero(np.abs(gains) >= least)
        places, offsets = self._plays_to_learn(step, kept)
        decisions, rows = step.decisions.part(kept, places, offsets), step.rows[kept]
        picked, old_log_probs = places.searchsorted(step.picked[kept]), step.notes.index_select(0, self.tensor(places))
        if self.config.least_chance:
            old_log_probs = log_softmax(old_log_probs, decisions.owners, len(decisions))
        # Those left out count as 0, so the advantages keep their weight against the entropy bonus.
        scaled = self.tensor(gains[kept] * np.float32(self.config.advantage_share))
        for deals in shares(len(returns), self.config.minibatches_per_step):
            own = slice(*rows.searchsorted([deals.start, deals.stop]).tolist())
            plays = slice(int(offsets[own.start]), int(offsets[own.stop]))
            policy_part = (
                decisions.stretch(own),
                self.tensor(picked[own] - plays.start),
                old_log_probs[plays],
                scaled[own],
            )
            yield Minibatch(*policy_part, rows[own], step, cast(Tensor, step.critic_input)[deals], returns[deals])

    def _plays_to_learn(self, step: Step, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Most legal plays are so unlikely that they add nothing to the gradient, and those are left out."""
        places, offsets = places_of(step.decisions.offsets, kept)
        if not self.config.least_chance:
            return places, offsets
        likely = step.notes.cpu().numpy() > np.log(self.config.least_chance)
        likely[step.picked] = True
        (stays,) = likely[places].nonzero()
        return places[stays], stays.searchsorted(offsets)


def least_kept(gains: np.ndarray, share: float) -> float:
    """The size that this share of the advantages reach."""
    return float(np.quantile(np.abs(gains), 1 - share)) if share < 1 and len(gains) else 0.0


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
