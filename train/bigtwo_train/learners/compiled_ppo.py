"""PPO on our own networks, with the passes and the loss's gradient in kernels. `learners/ppo.py` defines the method."""

import threading
from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.neural.matrices import add_row
from bigtwo_env.compiling.jit import kernel
from bigtwo_env.support.ragged import sampled_places
from bigtwo_train.config import Config
from bigtwo_train.learners.compiled_layers import Layer, Packed, backward, forward
from bigtwo_train.learners.learner import Figures, Lesson
from bigtwo_train.learners.ppo import PPO, Minibatch
from bigtwo_train.networks import Critic, Decisions, PolicyNetwork
from bigtwo_train.rollouts import Shard

_FIGURES = ("policy_loss", "entropy", "approx_kl", "clip_fraction")


class _Networks:
    """One thread's copy of the policy and the critic."""

    def __init__(self, learner: "CompiledPPO") -> None:
        self.packed = packed = Packed(learner, list(learner.parameters()))
        network, critic = cast(PolicyNetwork, learner.network), cast(Critic, learner.critic)
        self.seat, self.logit, self.critic = map(packed.stack, (network.seat, network.logit, critic.values))
        self.play = packed.layers[network.play]

    def policy(self, decisions: Decisions) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """What passed through the seat's layers, and through those from the joint layer to the logits."""
        seats = forward(self.seat, decisions.seats.numpy())
        joint = self.play.padded(decisions.plays.numpy(), seats[-1], decisions.owners.numpy(), relu=True)
        return seats, forward(self.logit, joint)

    def learn_policy(
        self, decisions: Decisions, seats: list[np.ndarray], plays: list[np.ndarray], errors: np.ndarray
    ) -> None:
        errors = self.logit[0].back(plays[0], backward(self.logit, plays, errors))
        self.play.learn(decisions.plays.numpy(), errors)
        by_seat = np.zeros_like(seats[-1])
        _sum_by_owner(errors, decisions.owners.numpy(), by_seat)
        self.seat[0].learn(seats[0], backward(self.seat, seats, by_seat))


class CompiledPPO(PPO):
    thread_safe = True

    def __init__(self, config: Config, network: nn.Module, critic: nn.Module | None) -> None:
        super().__init__(config, network, critic)
        self._local = threading.local()

    def gather(self, shard: Shard) -> Lesson:
        self._loaded()
        return super().gather(shard)

    def pick(self, decisions: Decisions, rng: np.random.Generator) -> tuple[np.ndarray, Tensor]:
        log_probs = _log_probs(self._local.networks.policy(decisions)[1][-1], decisions.offsets)
        return sampled_places(log_probs, decisions.offsets, rng), torch.from_numpy(log_probs)

    def critic_values(self, deals: Tensor) -> Tensor:
        return torch.from_numpy(forward(self._local.networks.critic, deals.numpy())[-1])

    def gradient(self, minibatch: Minibatch, progress: float, weights: Sequence[Tensor]) -> tuple[Tensor, Figures]:
        networks = self._loaded()
        figures = self._learn_policy(networks, minibatch, progress) | self._learn_values(networks.critic, minibatch)
        return torch.from_numpy(networks.packed.gradient()), figures

    def _loaded(self) -> _Networks:
        """This thread's networks, with the weights as they now are."""
        if not hasattr(self._local, "networks"):
            self._local.networks, self._local.weights = (
                _Networks(self),
                [w.detach().numpy().ravel() for w in self.parameters()],
            )
        self._local.networks.packed.load(np.concatenate(self._local.weights))
        return self._local.networks

    def _learn_policy(self, networks: _Networks, minibatch: Minibatch, progress: float) -> dict[str, float]:
        decisions, figures = minibatch.decisions, np.zeros(len(_FIGURES))
        seats, plays = networks.policy(decisions)
        log_probs, errors = _log_probs(plays[-1], decisions.offsets), np.zeros_like(plays[-1])
        given = minibatch.picked.numpy(), minibatch.old_log_probs.numpy(), minibatch.advantages.numpy()
        weights = self.config.clip_coef, self.ent_coef(progress)
        _policy_errors(log_probs, np.exp(log_probs), decisions.offsets, *given, *weights, errors, figures)
        networks.learn_policy(decisions, seats, plays, errors)
        return dict(zip(_FIGURES, figures.tolist(), strict=True))

    def _learn_values(self, critic: list[Layer], minibatch: Minibatch) -> dict[str, float]:
        returns, passed = minibatch.returns.numpy(), forward(critic, cast(Tensor, minibatch.step.critic_input).numpy())
        misses, errors = passed[-1][:, : returns.shape[1]] - returns, np.zeros_like(passed[-1])
        errors[:, : returns.shape[1]] = misses * (2 / misses.size)
        critic[0].learn(passed[0], backward(critic, passed, errors))
        return {"value_loss": float(np.square(misses).mean())}


def _log_probs(logits: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    log_probs = np.empty(len(logits), np.float32)
    _log_softmax(logits, offsets, log_probs)
    return log_probs


@kernel
def _log_softmax(logits: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(offsets) - 1):
        top, total = np.float32(-np.inf), np.float32(0)
        for place in range(offsets[row], offsets[row + 1]):
            top = max(top, logits[place, 0])
        for place in range(offsets[row], offsets[row + 1]):
            total += np.exp(logits[place, 0] - top)
        top += np.log(total)
        for place in range(offsets[row], offsets[row + 1]):
            out[place] = logits[place, 0] - top


@kernel
def _policy_errors(
    log_probs: np.ndarray,
    chances: np.ndarray,
    offsets: np.ndarray,
    picked: np.ndarray,
    old_log_probs: np.ndarray,
    gains: np.ndarray,
    clip_coef: float,
    ent_coef: float,
    errors: np.ndarray,
    figures: np.ndarray,
) -> None:
    """The gradient of the clipped loss and the entropy bonus at each logit, and the means named in `_FIGURES`."""
    share = 1 / max(len(picked), 1)
    for row in range(len(picked)):
        log_ratio = np.float64(log_probs[picked[row]] - old_log_probs[picked[row]])
        ratio, entropy = np.exp(log_ratio), 0.0
        clipped = min(max(ratio, 1 - clip_coef), 1 + clip_coef)
        push = ratio * gains[row] if ratio * gains[row] <= clipped * gains[row] else 0.0
        for place in range(offsets[row], offsets[row + 1]):
            entropy -= chances[place] * log_probs[place]
        for place in range(offsets[row], offsets[row + 1]):
            errors[place, 0] = share * chances[place] * (push + ent_coef * (log_probs[place] + entropy))
        errors[picked[row], 0] -= share * push
        figures[0] -= share * min(ratio * gains[row], clipped * gains[row])
        figures[1] += share * entropy
        figures[2] += share * (ratio - 1 - log_ratio)
        figures[3] += share * (ratio != clipped)


@kernel
def _sum_by_owner(errors: np.ndarray, owners: np.ndarray, out: np.ndarray) -> None:
    for place in range(len(owners)):
        add_row(errors, place, out, owners[place])
