"""The networks in training, and one update of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.critic_features import DEAL_SIZE
from bigtwo_agents.features import PLAY_SIZE, SEAT_SIZE
from bigtwo_agents.network import Critic, PolicyNetwork
from bigtwo_agents.policy import NetworkMaker, Policy
from bigtwo_env import BigTwoError
from bigtwo_env.threads import side_by_side
from bigtwo_train.config import Config
from bigtwo_train.dmc import DeepMonteCarlo
from bigtwo_train.optimiser import Optimiser
from bigtwo_train.ppo import PPO
from bigtwo_train.ranks import Ranks, find_device
from bigtwo_train.rollouts import Shard
from bigtwo_train.stopwatch import Stopwatch


class Learner:
    def __init__(self, config: Config, ranks: Ranks, network: NetworkMaker | None, start: Policy | None) -> None:
        self._config, self._ranks = config, ranks
        self.network, self.critic = _new_networks(config, network)
        if start:
            self._start_from(start)
        self.networks = nn.ModuleList(filter(None, [self.network, self.critic])).to(find_device(config.device))
        self.method = PPO(config, self.network, self.critic) if self.critic else DeepMonteCarlo(config, self.network)
        self.optimiser = Optimiser(self.networks, config)
        self.watch = Stopwatch()

    def update(self, shards: Sequence[Shard], progress: float) -> tuple[int, dict[str, float]]:
        """Plays a rollout and learns from it. Returns the learner's decisions on this rank, and the losses."""
        decisions, rollouts, figures = zip(*side_by_side(self._play, shards), strict=True)
        losses: list[dict[str, float]] = []
        for _ in range(self._config.update_epochs):
            for place in shards[0].rng.permutation(self._config.num_steps):
                losses += self._learn(
                    [(shard, rollout[place]) for shard, rollout in zip(shards, rollouts, strict=True)], progress
                )
        return sum(decisions), _means(losses) | _means(figures)

    def _play(self, shard: Shard) -> tuple[int, list[Any], dict[str, float]]:
        steps = shard.collect(self._precision()(self.method.pick))  # Opponents keep their own precision.
        with self._precision():
            minibatches, figures = self.method.minibatches(steps, shard)
        return sum(len(step.rows) for step in steps), minibatches, figures

    def _learn(self, parts: list[tuple[Shard, Any]], progress: float) -> Sequence[dict[str, float]]:
        gradients, losses = zip(*side_by_side(lambda part: self._gradient(*part, progress), parts), strict=True)
        gradient = self._ranks.sum(sum(gradients[1:], gradients[0])) / (len(parts) * self._ranks.size)
        length = float(gradient.norm())
        if not np.isfinite(length):
            raise BigTwoError("the gradient became NaN or infinite; the last checkpoint is unharmed")
        with self.watch("optimiser"):
            self.optimiser.step(gradient * min(1, self._config.max_grad_norm / (length + 1e-8)), progress)
        return losses

    def _gradient(self, shard: Shard, minibatch: Any, progress: float) -> tuple[Tensor, dict[str, float]]:
        with shard.watch("networks"), torch.enable_grad():
            with self._precision():
                loss, figures = self.method.loss(minibatch, progress)
            gradients = torch.autograd.grad(loss, self.optimiser.weights, materialize_grads=True)
        return torch.cat([part.reshape(-1) for part in gradients]), {
            name: figure.item() for name, figure in figures.items()
        }

    def _precision(self) -> torch.autocast:
        device = self.optimiser.weights[0].device.type
        return torch.autocast(device, torch.bfloat16, enabled=self._config.precision == "bfloat16")

    def _start_from(self, start: Policy) -> None:
        self.network.load_state_dict(start.network.state_dict())
        if self.critic and start.critic and self.critic.shape == start.critic.shape:
            self.critic.load_state_dict(start.critic.state_dict())


def _new_networks(config: Config, network: NetworkMaker | None) -> tuple[nn.Module, Critic | None]:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(config.seed)
        shape = config.width, config.depth, config.play_width, config.play_depth
        actor = network(SEAT_SIZE, PLAY_SIZE) if network else PolicyNetwork(*shape)
        inputs = DEAL_SIZE if config.critic_sight == "all" else SEAT_SIZE
        return actor, Critic(inputs, config.critic_width, config.depth) if config.learner == "ppo" else None


def _means(rows: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: sum(row[name] for row in rows) / len(rows) for name in rows[0]}
