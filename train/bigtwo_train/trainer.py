"""All that a run holds in memory on one rank, and one update of it."""

import math
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.features.encoders import encoding_by, name_of
from bigtwo_agents.neural.files import Arrays
from bigtwo_agents.neural.policy import Policy
from bigtwo_agents.neural.stored import StoredPolicy
from bigtwo_env import __version__
from bigtwo_train.hardware.devices import find_device
from bigtwo_train.hardware.ranks import Ranks
from bigtwo_train.learners.learner import Experience, Figures
from bigtwo_train.learners.ppo import PPO
from bigtwo_train.learners.state import packed_state
from bigtwo_train.networks import seeded
from bigtwo_train.optimiser import Optimiser
from bigtwo_train.own_code.assembly import are_stateless, new_learner
from bigtwo_train.own_code.parts import Code
from bigtwo_train.own_code.policies import Policies
from bigtwo_train.rollouts.objectives import OBJECTIVES, reward_scale
from bigtwo_train.rollouts.opponents import League, Opponents
from bigtwo_train.rollouts.shards import Shard, Stopwatch, Task
from bigtwo_train.rollouts.teams import Teams
from bigtwo_train.runs.metrics import HEAD_LOSS
from bigtwo_train.settings.config import Config

_JOBS = ("networks", "features", "engine", "opponents")


@dataclass
class Counters:
    updates: int = 0
    steps: int = 0
    seconds: float = 0.0
    evaluations: int = 0

    def share_of(self, config: Config) -> float:
        """How much of the budget is spent, from 0 to 1, by whichever limit is nearer."""
        return min(1.0, max(self.steps / (config.steps or np.inf), self.seconds / (60 * config.minutes or np.inf)))


class Trainer:
    """Where all its parts allow it, each thread plays and learns from its own shard of the deals.

    Otherwise, as on a GPU, there is one shard, and the threads share the work of each operation.
    """

    def __init__(
        self,
        config: Config,
        code: Code,
        ranks: Ranks,
        parent: StoredPolicy | None = None,
        extended_at: Sequence[float] = (),
        shards: int | None = None,
    ) -> None:
        self.config, self.code, self.ranks, self.counters = config, code, ranks, Counters()
        self.parent, self.extensions = parent.training if parent else None, len(extended_at)
        self.last_extension, self.device = max(extended_at, default=0.0), find_device(config.device)
        objective = code.objective or OBJECTIVES[config.objective]
        scale = reward_scale(objective, config.rules)
        self.encoding = encoding_by(code.encoder, config.features, config.critic_features, training=True)
        with seeded(config.seed):
            self.learner, inputs = new_learner(config, code, self.encoding, parent, self.device)
            self.side_by_side = self._can_share()
        self.encoding.restore(ranks.from_first(self.encoding.state))
        self.encoding.threads = 1 if self.side_by_side else config.threads
        self.learner.to(self.device).eval()
        self.optimiser, self._watch = Optimiser(self.learner, config, self.last_extension), Stopwatch()
        self.modules = nn.ModuleDict({"learner": self.learner, "optimiser": self.optimiser})
        self.policies, self.paid_scores = Policies(self.learner, code, self.encoding, inputs, scale), True
        self._current: Policy | None = None
        self._lock = threading.Lock()
        self.learner.current_policy.follow(self._current_policy, self.encoding.thread_safe)
        self.league = League(config, self.past_self)
        task = Task(config, self.encoding, objective, Opponents(self.league, code.agents_by_spec()), code.chooses_seats)
        self.shards = self._new_shards(task, shards or config.mix_tables * (config.threads if self.side_by_side else 1))
        self._teams = Teams(list(self.shards.values()), len(self.shards) // config.mix_tables, self.side_by_side)

    @property
    def progress(self) -> float:
        return self.counters.share_of(self.config)

    def update(self) -> dict[str, float]:
        """Plays a rollout and learns from it. Returns the figures to log."""
        progress, experiences = self.progress, self.gather()
        figures = [one.figures for one in experiences.values()] + self.learn(experiences, progress)
        with torch.no_grad():
            figures.append(self.learner.checked_figures(self.learner.after_update(progress) or {}))
        logged, self.learner.logged, self._current = self.learner.logged, [], None
        losses = {f"losses/{name}": mean for name, mean in _means(figures + logged).items()}
        self._check_finite(losses)
        if not self.counters.updates:
            self._check_can_be_saved()
        self.counters.updates += 1
        self.counters.steps += int(self.ranks.sum(torch.tensor(sum(one.decisions for one in experiences.values()))))
        self._grow_league()
        return {"charts/learning_rate": self.optimiser.rate(progress)} | losses

    def gather(self) -> dict[Shard, Experience]:
        @torch.no_grad()
        def gather_from(shard: Shard) -> tuple[Shard, Experience]:
            experience = self.learner.gather(shard)
            return shard, experience._replace(figures=self.learner.checked_figures(experience.figures))

        experiences = dict(chain(*self._teams.each(gather_from)))
        self.paid_scores &= all(shard.pays_scores for shard in experiences)
        return experiences

    def learn(self, experiences: dict[Shard, Experience], progress: float) -> list[Figures]:
        """Each step of the optimiser learns from one minibatch of every shard. Nothing here waits for the device."""
        count, figures = self._count_minibatches(experiences), []
        self.learner.train()
        for _ in range(self.config.update_epochs):
            for place in self._teams.shards[0].rng.permutation(count):
                figures += self._step({shard: one.minibatches[place] for shard, one in experiences.items()}, progress)
        self.learner.eval()
        return figures

    def _step(self, minibatches: dict[Shard, Any], progress: float) -> list[Figures]:
        def gradient_of(shard: Shard) -> tuple[Tensor, Figures]:
            with shard.watch("networks"):
                return self.learner.gradient(minibatches[shard], progress, self.optimiser.weights)

        teams = self._teams.each(gradient_of)
        total = reduce(Tensor.add_, [reduce(Tensor.add_, [gradient for gradient, _ in team]) for team in teams])
        mean = self.ranks.sum(total) / (len(minibatches) * self.ranks.size)
        with self._watch("optimiser"):
            self.optimiser.step(mean * (self.config.max_grad_norm / (mean.norm() + 1e-8)).clamp(max=1), progress)
        self._current = None
        return [figures for team in teams for _, figures in team]

    def _count_minibatches(self, experiences: dict[Shard, Experience]) -> int:
        counts = [len(one.minibatches) for one in experiences.values()]
        if self.code.method:
            counts = [count for on_rank in self.ranks.gather(counts) for count in on_rank]
        if len(set(counts)) > 1:
            raise self.learner.fault(f"must make as many minibatches on every thread, table and rank, not {counts}")
        return counts[0]

    def _check_finite(self, losses: dict[str, float]) -> None:
        """Before anything is logged or saved."""
        weights = torch.cat([weight.detach().reshape(-1) for weight in self.optimiser.weights])
        # The heads' loss only suffers from a fault elsewhere, and passes it on to the weights.
        culprits = [name for name, loss in losses.items() if not math.isfinite(loss) and name != HEAD_LOSS]
        if culprits or not weights.isfinite().all():
            critic = f" and the critic {name_of(self.learner.critic)}" * bool(self.code.critic)
            what = f"made {culprits[0] if culprits else 'a gradient'} NaN or infinite; the last checkpoint is unharmed"
            raise self.learner.fault(f"with the network {name_of(self.learner.network)}{critic} {what}")

    def _check_can_be_saved(self) -> None:
        """After the first update, so that no work is lost."""
        packed_state(self.learner)
        if self.code.parts(self.config) or not self.learner.has_compiled_gradient:
            with seeded(self.config.seed + 1):
                self.policies.check_survives_saving(self.policies.stored(self.training()))

    def _grow_league(self) -> None:
        number, late = divmod(self.counters.updates, self.config.league_interval)
        if self.league.members and not late:
            place = self.league.admit(self.past_self(), number)
            for shard in self.shards.values():
                shard.seating.welcome(self.league, place)

    def seconds_by_job(self) -> dict[str, float]:
        """Since it was last asked, as a mean over this rank's threads."""
        watches = [shard.watch.take() for shard in self.shards.values()]
        return {job: sum(watch[job] for watch in watches) / self._teams.threads for job in _JOBS} | self._watch.take()

    def policy(self) -> Policy:
        return self.policies.playing(self.policies.stored(self.training()))

    def stored_policies(self) -> dict[str, StoredPolicy]:
        """The main one has no name."""
        networks, policies = {"": self.learner.network, **self.learner.policies}, self.policies
        return {name: policies.with_probe(policies.stored(self.training(), one)) for name, one in networks.items()}

    def training(self) -> dict[str, Any]:
        by_ppo = isinstance(self.learner, PPO) and not self.learner.replaces(
            PPO, "minibatches", "values", "advantages", "loss"
        )
        by_ppo &= self.learner.critic is not None and all(
            weight.requires_grad for weight in self.learner.critic.parameters()
        )
        return {
            "config": self.config.shareable_settings(),
            **asdict(self.counters),
            "ranks": self.ranks.size,
            "version": __version__,
            "code": self.code.names(self.config),
            "critic_target": "other" if not self.paid_scores else "scores" if by_ppo else "unknown",
            "parent": self.parent,
        }

    def _current_policy(self) -> Policy:
        """Its learner may use the critic, however little that has learnt."""
        with self._lock:
            if self._current is None:
                self._current = self.policy()
                self._current.predicts_scores = self._current.critic is not None and self.config.critic_sight == "all"
            return self._current

    def past_self(self, weights: Arrays | None = None) -> Policy:
        stored = self.policies.stored(self.training())
        return self.policies.playing(replace(stored, weights=weights or stored.weights, critic=None))

    def close(self) -> None:
        for shard in self.shards.values():
            shard.seating.close()

    def _can_share(self) -> bool:
        stateless = not (self.code.network or self.code.critic) or are_stateless(
            self.learner, self.code, self.encoding.frozen()
        )
        return stateless and self.device.type == "cpu" and self.learner.thread_safe and self.encoding.thread_safe

    def _new_shards(self, task: Task, count: int) -> dict[str, Shard]:
        shards = {}
        for place in range(count):
            number, size = self.ranks.rank * count + place, len(range(place, self.config.num_envs, count))
            shards[f"shard{number}"] = Shard(task, self.learner, number, self.ranks.size * count, size)
        return shards


def _means(rows: Sequence[Figures]) -> dict[str, float]:
    """Each figure's mean over the rows that have it, whatever their order."""
    columns: dict[str, list[Any]] = defaultdict(list)
    for row in rows:
        for name, figure in row.items():
            columns[name].append(float(figure))
    return {name: sum(sorted(column)) / len(column) for name, column in columns.items()}
