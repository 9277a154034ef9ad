"""Proximal policy optimisation: how it plays, what it learns from a rollout, and its loss."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from bigtwo_agents.neural.network import values_by_seat
from bigtwo_agents.neural.torch_networks import checked_values
from bigtwo_env.support.ragged import sampled_places
from bigtwo_train.kernels.mixed import MixedGradient
from bigtwo_train.kernels.ppo import Coefs, PPOKernels
from bigtwo_train.learners.advantages import advantages, from_mover, normalised
from bigtwo_train.learners.heads import head_goals
from bigtwo_train.learners.learner import Experience, Figures, Learner
from bigtwo_train.networks import Decisions, log_softmax
from bigtwo_train.rollouts import Rollout
from bigtwo_train.rollouts.minibatches import Minibatch, of_sequences, of_steps
from bigtwo_train.rollouts.shards import Shard
from bigtwo_train.rollouts.teams import in_turn


class PPO(Learner):
    """The default `Learner`. To add a term to its loss, subclass it and define `extra_losses`."""

    uses_critic = True
    thread_safe = True
    critic: nn.Module
    filters_extra_losses: bool = False  # Whether `extra_losses` gets only what PPO's own loss keeps, which is quicker.
    kernels: PPOKernels | None = None  # They run our own networks on the CPU, and then stand in for torch.

    def pick(self, decisions: Decisions, rng: np.random.Generator) -> tuple[ArrayLike, Any]:
        if not self.kernels or self.replaces(PPO, "pick", "logits", "log_probs"):
            return super().pick(decisions, rng)
        log_probs = self.kernels.log_probs(decisions)
        return sampled_places(log_probs, decisions.offsets, rng), torch.from_numpy(log_probs)

    def minibatches(self, rollout: Rollout) -> list[Minibatch]:
        steps = rollout.steps
        turn, values = np.stack([step.turn for step in steps]), self.values(rollout)
        with in_turn() if self.replaces(PPO, "advantages") else nullcontext():
            gains = self.advantages(rollout, values)
        returns = gains + values[:-1]
        own = normalised([gain[step.rows, step.turn[step.rows]] for gain, step in zip(gains, steps, strict=True)])
        rollout.figures["explained_variance"] = float(1 - gains.var() / (returns.var() + 1e-8))
        goals = self.tensor(from_mover(head_goals(steps, values[:-1], returns), turn[..., None]))
        if steps[0].decisions.memory is not None:
            return of_sequences(self.config, steps, own, goals)
        keeps_unfiltered = self.replaces(PPO, "extra_losses") and not self.filters_extra_losses
        return of_steps(self.config, steps, own, goals, keeps_unfiltered)

    def values(self, rollout: Rollout) -> np.ndarray:
        """By step, deal and seat, with one more step for where the rollout stops."""
        inputs = [*(step.critic_input for step in rollout.steps), rollout.last_critic_input]
        turn = np.stack([*(step.turn for step in rollout.steps), rollout.last_turn])
        critic = self.kernels.values if self.kernels and self.kernels.has_critic else self._critics_values
        values = torch.stack(list(map(critic, inputs))).cpu().numpy()
        return values_by_seat(values, turn, rollout.steps[0].rewards.shape[1])

    def ent_coef(self, progress: float) -> float:
        return self.config.ent_coef + progress * (self.config.final_ent_coef - self.config.ent_coef)

    def advantages(self, rollout: Rollout, values: np.ndarray) -> np.ndarray:
        """Shape (steps, deals, players). Each decision takes its mover's advantage, and the critic learns from all."""
        rewards = np.stack([step.rewards for step in rollout.steps])
        done = np.stack([step.done for step in rollout.steps])
        return advantages(rewards, values, done, self.config.gae_lambda)

    def loss(self, minibatch: Minibatch, progress: float) -> tuple[Tensor, Figures]:
        decisions, unfiltered = minibatch.decisions, minibatch.unfiltered or minibatch
        log_probs = all_log_probs = self.log_probs(unfiltered.decisions)
        if minibatch.places is not None:
            log_probs = log_softmax(log_probs[self.tensor(minibatch.places)], decisions.owners, len(decisions))
        log_ratio = (log_probs - minibatch.old_log_probs).index_select(0, minibatch.picked)
        policy_loss, drift = clipped_loss(log_ratio, minibatch.advantages, self.config.clip_coef)
        entropy, value_loss = -(log_probs.exp() * log_probs).sum() / max(len(decisions), 1), self._value_loss(minibatch)
        with in_turn() if self.replaces(PPO, "extra_losses") else nullcontext():
            extra = self._checked_extra(unfiltered, all_log_probs, progress)
        loss = sum(extra.values(), policy_loss - self.ent_coef(progress) * entropy + value_loss)
        return loss, {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy, **drift, **extra}

    def extra_losses(self, minibatch: Minibatch, log_probs: Tensor, progress: float) -> dict[str, Tensor]:
        """Terms to add to the loss, each logged under its name. `log_probs` has one for each play of the minibatch."""
        return {}

    def checked_loss(self, minibatch: Any, progress: float) -> tuple[Tensor, Figures]:
        """The value heads' loss is added here, so that a subclass with its own `loss` gains from them too."""
        if not (self.value_heads and (targets := getattr(minibatch, "head_targets", None))):
            return super().checked_loss(minibatch, progress)
        with self.value_heads.listening(targets) as outputs:
            loss, figures = super().checked_loss(minibatch, progress)
            if not any(outputs.values()):
                Learner.logits(self, targets.decisions)
        head_loss = self.value_heads.loss(targets, outputs)
        return loss + self.config.head_coef * head_loss, {**figures, "head_loss": head_loss.detach()}

    def kernel_coefs(self, progress: float) -> Coefs:
        return Coefs(float(self.config.clip_coef), float(self.ent_coef(progress)), float(self.config.head_coef))

    def gather(self, shard: Shard) -> Experience:
        if self.kernels:
            self.kernels.load_weights()
        return super().gather(shard)

    @property
    def has_compiled_gradient(self) -> bool:
        return bool(self.kernels) and not self.replaces(PPO, "minibatches", "loss", "logits", "log_probs")

    def gradient(self, minibatch: Minibatch, progress: float, weights: Sequence[Tensor]) -> tuple[Tensor, Figures]:
        """The kernels take PPO's own terms, and torch takes any others."""
        if not (self.kernels and self.has_compiled_gradient):
            return super().gradient(minibatch, progress, weights)
        gradient = MixedGradient(self.kernels, minibatch, weights)
        if self.replaces(PPO, "extra_losses"):
            log_probs = gradient.log_probs()
            with in_turn(), torch.enable_grad():
                gradient.add(self._checked_extra(minibatch.unfiltered or minibatch, log_probs, progress))
        if not self.kernels.has_critic:
            with torch.enable_grad():
                gradient.add({"value_loss": self._value_loss(minibatch)})
        return gradient.total(self.kernel_coefs(progress))

    def _critics_values(self, deals: Any) -> Tensor:
        return checked_values(self.critic, self.critic(deals), len(deals))

    def _value_loss(self, minibatch: Minibatch) -> Tensor:
        values = self._critics_values(minibatch.critic_input)[:, : minibatch.returns.shape[1]]
        return nn.functional.mse_loss(values, minibatch.returns)

    def _checked_extra(self, minibatch: Minibatch, log_probs: Tensor, progress: float) -> dict[str, Tensor]:
        self.checked_figures(extra := self.extra_losses(minibatch, log_probs, progress))
        return extra


def clipped_loss(log_ratio: Tensor, gains: Tensor, clip_coef: float) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss, and how far the policy has moved from the one that played."""
    ratio, n = log_ratio.exp(), max(len(gains), 1)
    clipped = ratio.clamp(1 - clip_coef, 1 + clip_coef)
    with torch.no_grad():
        drift = {"approx_kl": (ratio - 1 - log_ratio).sum() / n, "clip_fraction": (ratio != clipped).sum() / n}
    return torch.minimum(ratio * gains, clipped * gains).sum() / -n, drift
