"""All that a run holds in memory on one rank: the learner, the deals in play, the league and the counters."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.neural.critic_features import DEAL_SIZE
from bigtwo_agents.neural.features import PLAY_SIZE, SEAT_SIZE, describe
from bigtwo_agents.neural.files import Arrays, under, within
from bigtwo_agents.neural.network import Critic, PolicyNetwork
from bigtwo_agents.neural.policy import NetworkMaker, Policy, set_weights, weights_of
from bigtwo_env import BigTwoError
from bigtwo_env.support.ragged import best_places
from bigtwo_env.support.threads import side_by_side
from bigtwo_train.config import Config
from bigtwo_train.distributed import Ranks, find_device
from bigtwo_train.learners.dmc import DeepMonteCarlo
from bigtwo_train.learners.ppo import PPO
from bigtwo_train.objectives import OBJECTIVES, Objective, reward_scale, rewards_for
from bigtwo_train.opponents import League
from bigtwo_train.optimiser import Optimiser
from bigtwo_train.rollouts import Shard, Stopwatch

_JOBS = ("networks", "features", "engine", "opponents")


@dataclass
class Counters:
    updates: int = 0
    steps: int = 0
    seconds: float = 0.0
    evaluations: int = 0


class Trainer:
    def __init__(
        self,
        config: Config,
        ranks: Ranks,
        objective: Objective | None,
        network: NetworkMaker | None,
        start: Policy | None,
    ) -> None:
        self.config, self.ranks, self.counters = config, ranks, Counters()
        self._setup = {"ranks": ranks.size, "custom_objective": bool(objective), "custom_network": bool(network)}
        self._parent = start.training if start else None
        self._objective = objective or OBJECTIVES[config.objective]
        self._scale = reward_scale(self._objective, config.rules)
        self._network, self._critic = _new_networks(config, network)
        if start:
            self._start_from(start)
        networks = nn.ModuleList(filter(None, [self._network, self._critic])).to(find_device(config.device))
        self._learner = (
            PPO(config, self._network, self._critic) if self._critic else DeepMonteCarlo(config, self._network)
        )
        self._optimiser, self._watch = Optimiser(networks, config), Stopwatch()
        self._league = League(config, self._network)
        self._modules = nn.ModuleDict(
            {"networks": networks, "optimiser": self._optimiser, "league": self._league.networks}
        )
        numbers = range(ranks.rank * config.threads, (ranks.rank + 1) * config.threads)
        self._shards = {f"shard{number}": Shard(config, number, self._league, self._rewards) for number in numbers}

    @property
    def progress(self) -> float:
        """From 0 to 1, by whichever limit is nearer."""
        by_steps = self.counters.steps / (self.config.steps or np.inf)
        return min(1.0, max(by_steps, self.counters.seconds / (60 * self.config.minutes or np.inf)))

    def warm_up(self) -> None:
        """Compiles or loads the kernels, which is no part of the time spent training."""
        shard = next(iter(self._shards.values()))
        choices = describe(shard.batch.views())
        best_places(choices.plays[:, 0].copy(), choices.offsets)
        shard.critic_input(choices)

    def update(self) -> dict[str, float]:
        decisions, losses = self._play_and_learn(list(self._shards.values()), self.progress)
        rate = self._optimiser.rate(self.progress)
        self.counters.updates += 1
        self.counters.steps += int(self.ranks.sum(torch.tensor(decisions)))
        if self._league.members and self.counters.updates % self.config.league_interval == 0:
            place = self._league.admit(self._network, self.counters.updates // self.config.league_interval)
            for shard in self._shards.values():
                shard.seating.running_reward[place] = 0
        return {"charts/learning_rate": rate} | {f"losses/{name}": value for name, value in losses.items()}

    def seconds_by_job(self) -> dict[str, float]:
        """Since it was last asked, as a mean over this rank's threads."""
        watches = [shard.watch.take() for shard in self._shards.values()]
        return {job: sum(watch[job] for watch in watches) / len(watches) for job in _JOBS} | self._watch.take()

    def policy(self) -> Policy:
        """It shares the weights in training."""
        settings = self.config.model_dump(mode="json", exclude={"out", "rules"})
        # Policies are shared, so they name no folder of their maker's.
        settings["start_from"] = Path(self.config.start_from).name
        settings |= {name: [Path(spec).name for spec in settings[name]] for name in ("opponents", "against")}
        training = {"config": settings, **asdict(self.counters), **self._setup, "parent": self._parent}
        return Policy(self._network, self.config.rules, self._critic, self._scale, training)

    def state(self) -> tuple[Arrays, dict[str, Any]]:
        """Of the whole run. Every rank must ask at once."""
        own = {name: (shard.state(), shard.rng.bit_generator.state) for name, shard in self._shards.items()}
        arrays, generators = under("modules", weights_of(self._modules)), {}
        for shards in self.ranks.gather(own):
            for name, (live, generators[name]) in shards.items():
                arrays |= under(name, live)
        return arrays, {
            "counters": asdict(self.counters),
            "generators": generators,
            "setup": self._setup,
            "parent": self._parent,
            "settings": self.config.fixed_settings(),
        }

    def restore(self, arrays: Arrays, facts: dict[str, Any]) -> None:
        for name, needed in facts["setup"].items():
            if self._setup[name] != needed:
                raise BigTwoError(f"the run was made with {name} = {needed}, and must be resumed in the same way")
        self.config.check_resumes(facts["settings"])
        set_weights(self._modules, within("modules", arrays))
        self.counters, self._parent = Counters(**facts["counters"]), facts.get("parent")
        for name, shard in self._shards.items():
            shard.restore(within(name, arrays))
            shard.rng.bit_generator.state = facts["generators"][name]

    def close(self) -> None:
        for shard in self._shards.values():
            shard.seating.close()

    def _play_and_learn(self, shards: Sequence[Shard], progress: float) -> tuple[int, dict[str, float]]:
        """Plays a rollout and learns from it. Returns the learner's decisions on this rank, and the losses."""
        decisions, rollouts, figures = zip(*side_by_side(self._play, shards), strict=True)
        losses: list[dict[str, float]] = []
        for _ in range(self.config.update_epochs):
            for place in shards[0].rng.permutation(self.config.num_steps):
                losses += self._learn(
                    [(shard, rollout[place]) for shard, rollout in zip(shards, rollouts, strict=True)], progress
                )
        return sum(decisions), _means(losses) | _means(figures)

    def _play(self, shard: Shard) -> tuple[int, list[Any], dict[str, float]]:
        steps = shard.collect(self._precision()(self._learner.pick))  # Opponents keep their own precision.
        with self._precision():
            minibatches, figures = self._learner.minibatches(steps, shard)
        return sum(len(step.rows) for step in steps), minibatches, figures

    def _learn(self, parts: list[tuple[Shard, Any]], progress: float) -> Sequence[dict[str, float]]:
        gradients, losses = zip(*side_by_side(lambda part: self._gradient(*part, progress), parts), strict=True)
        gradient = self.ranks.sum(sum(gradients[1:], gradients[0])) / (len(parts) * self.ranks.size)
        length = float(gradient.norm())
        if not np.isfinite(length):
            raise BigTwoError("the gradient became NaN or infinite; the last checkpoint is unharmed")
        with self._watch("optimiser"):
            self._optimiser.step(gradient * min(1, self.config.max_grad_norm / (length + 1e-8)), progress)
        return losses

    def _gradient(self, shard: Shard, minibatch: Any, progress: float) -> tuple[Tensor, dict[str, float]]:
        with shard.watch("networks"), torch.enable_grad():
            with self._precision():
                loss, figures = self._learner.loss(minibatch, progress)
            gradients = torch.autograd.grad(loss, self._optimiser.weights, materialize_grads=True)
        return torch.cat([part.reshape(-1) for part in gradients]), {
            name: figure.item() for name, figure in figures.items()
        }

    def _precision(self) -> torch.autocast:
        device = self._optimiser.weights[0].device.type
        return torch.autocast(device, torch.bfloat16, enabled=self.config.precision == "bfloat16")

    def _start_from(self, start: Policy) -> None:
        self._network.load_state_dict(start.network.state_dict())
        if self._critic and start.critic and self._critic.shape == start.critic.shape:
            self._critic.load_state_dict(start.critic.state_dict())

    def _rewards(self, scores: np.ndarray) -> np.ndarray:
        return rewards_for(self._objective, scores) / self._scale


def _new_networks(config: Config, network: NetworkMaker | None) -> tuple[nn.Module, Critic | None]:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(config.seed)
        shape = config.width, config.depth, config.play_width, config.play_depth
        actor = network(SEAT_SIZE, PLAY_SIZE) if network else PolicyNetwork(*shape)
        inputs = DEAL_SIZE if config.critic_sight == "all" else SEAT_SIZE
        return actor, Critic(inputs, config.critic_width, config.depth) if config.learner == "ppo" else None


def _means(rows: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: sum(row[name] for row in rows) / len(rows) for name in rows[0]}
