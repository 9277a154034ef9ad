"""All that a run holds in memory on one rank: the learner, the deals in play, the league and the counters."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from bigtwo_agents.features import describe
from bigtwo_agents.policy import NetworkMaker, Policy, set_weights, weights_of
from bigtwo_agents.segments import best_places
from bigtwo_agents.tensor_files import Arrays, under, within
from bigtwo_env import BigTwoError
from bigtwo_train.config import Config
from bigtwo_train.learner import Learner
from bigtwo_train.objectives import OBJECTIVES, Objective, reward_scale, rewards_for
from bigtwo_train.opponents import League
from bigtwo_train.ranks import Ranks
from bigtwo_train.rollouts import Shard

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
        self._learner = Learner(config, ranks, network, start)
        self._league = League(config, self._learner.network)
        self._modules = nn.ModuleDict(
            {"networks": self._learner.networks, "optimiser": self._learner.optimiser, "league": self._league.networks}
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
        decisions, losses = self._learner.update(list(self._shards.values()), self.progress)
        rate = self._learner.optimiser.rate(self.progress)
        self.counters.updates += 1
        self.counters.steps += int(self.ranks.sum(torch.tensor(decisions)))
        if self._league.members and self.counters.updates % self.config.league_interval == 0:
            place = self._league.admit(self._learner.network, self.counters.updates // self.config.league_interval)
            for shard in self._shards.values():
                shard.seating.running_reward[place] = 0
        return {"charts/learning_rate": rate} | {f"losses/{name}": value for name, value in losses.items()}

    def seconds_by_job(self) -> dict[str, float]:
        """Since it was last asked, as a mean over this rank's threads."""
        watches = [shard.watch.take() for shard in self._shards.values()]
        return {job: sum(watch[job] for watch in watches) / len(watches) for job in _JOBS} | self._learner.watch.take()

    def policy(self) -> Policy:
        """It shares the weights in training."""
        settings = self.config.model_dump(mode="json", exclude={"out", "rules"})
        # Policies are shared, so they name no folder of their maker's.
        settings["start_from"] = Path(self.config.start_from).name
        settings |= {name: [Path(spec).name for spec in settings[name]] for name in ("opponents", "against")}
        training = {"config": settings, **asdict(self.counters), **self._setup, "parent": self._parent}
        return Policy(self._learner.network, self.config.rules, self._learner.critic, self._scale, training)

    def state(self) -> tuple[Arrays, dict[str, Any]]:
        """Of the whole run. Every rank must ask at once."""
        own = {name: (shard.live_arrays(), shard.rng.bit_generator.state) for name, shard in self._shards.items()}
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
        for name, value in self.config.fixed_settings().items():
            if value != facts["settings"].get(name, value):
                raise BigTwoError(f"a resumed run keeps its {name}; to change it, begin a new run with --start-from")
        set_weights(self._modules, within("modules", arrays))
        self.counters, self._parent = Counters(**facts["counters"]), facts.get("parent")
        for name, shard in self._shards.items():
            for part, live in shard.live_arrays().items():
                live[...] = arrays[f"{name}.{part}"]
            shard.rng.bit_generator.state = facts["generators"][name]

    def close(self) -> None:
        for shard in self._shards.values():
            shard.seating.close()

    def _rewards(self, scores: np.ndarray) -> np.ndarray:
        return rewards_for(self._objective, scores) / self._scale
