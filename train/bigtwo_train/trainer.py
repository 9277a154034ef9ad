"""All that a run holds in memory on one rank, and one update of it."""

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.features.encoders import CUSTOM, encoding_by, name_of
from bigtwo_agents.neural.files import Arrays, under, within
from bigtwo_agents.neural.policy import Policy, check_encoder_version
from bigtwo_agents.neural.stored import StoredPolicy
from bigtwo_agents.neural.torch_networks import set_weights, weights_of
from bigtwo_env import __version__
from bigtwo_env.support.threads import side_by_side
from bigtwo_train.hardware.devices import find_device
from bigtwo_train.hardware.ranks import Ranks
from bigtwo_train.learners.learner import Experience, Figures, Learner
from bigtwo_train.learners.state import pack, unpack
from bigtwo_train.networks import Critic, PolicyNetwork, seeded
from bigtwo_train.optimiser import Optimiser
from bigtwo_train.own_code.assembly import is_stateless, new_learner
from bigtwo_train.own_code.parts import Code
from bigtwo_train.rollouts.objectives import OBJECTIVES, reward_scale
from bigtwo_train.rollouts.opponents import League
from bigtwo_train.rollouts.shards import Shard, Stopwatch
from bigtwo_train.runs.checkpoints import State
from bigtwo_train.settings.config import Config

_JOBS = ("networks", "features", "engine", "opponents")
Part = TypeVar("Part")
Outcome = TypeVar("Outcome")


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
        self._parent, self._extensions = parent.training if parent else None, len(extended_at)
        self.last_extension = max(extended_at, default=0.0)
        self._objective = code.objective or OBJECTIVES[config.objective]
        self._scale = reward_scale(self._objective, config.rules)
        self._encoding = encoding_by(code.encoder, config.features, config.critic_features)
        self.device = find_device(config.device)
        with seeded(config.seed):
            self.learner, self._inputs = new_learner(config, code, self._encoding, parent, self.device)
            self.side_by_side = self._can_share()
        self._encoding.threads = 1 if self.side_by_side else config.threads
        self.learner.to(self.device).eval()
        self._optimiser, self._watch = Optimiser(self.learner, config, self.last_extension), Stopwatch()
        self._modules = nn.ModuleDict({"learner": self.learner, "optimiser": self._optimiser})
        self._league = League(config, self._past_self)
        self._shards = self._new_shards(shards or config.mix_tables * (config.threads if self.side_by_side else 1))
        every, threads = list(self._shards.values()), len(self._shards) // config.mix_tables
        self._teams = [every[first::threads] for first in range(threads)]  # The shards that each thread plays.

    @property
    def progress(self) -> float:
        return self.counters.share_of(self.config)

    def update(self) -> dict[str, float]:
        """Plays a rollout and learns from it. Returns the figures to log."""
        progress, experiences = self.progress, self.gather()
        figures = [experience.figures for experience in experiences] + self.learn(experiences, progress)
        with torch.no_grad():
            figures.append(self.learner.checked_figures(self.learner.after_update(progress) or {}))
        losses = {f"losses/{name}": mean for name, mean in _means(figures).items()}
        self._check_finite(losses)
        if not self.counters.updates:
            self._packed_state()  # State that cannot be saved is found now, and not at the first checkpoint.
        self.counters.updates += 1
        self.counters.steps += int(self.ranks.sum(torch.tensor(sum(one.decisions for one in experiences))))
        self._grow_league()
        return {"charts/learning_rate": self._optimiser.rate(progress)} | losses

    def gather(self) -> list[Experience]:
        """One for each shard, in the order of the teams."""
        return list(chain(*self._each(self._gather_from, self._teams)))

    @torch.no_grad()
    def _gather_from(self, team: list[Shard]) -> list[Experience]:
        return [
            Experience(decisions, minibatches, _means([self.learner.checked_figures(figures)]))
            for decisions, minibatches, figures in map(self.learner.gather, team)
        ]

    def learn(self, experiences: Sequence[Experience], progress: float) -> list[Figures]:
        """Each step of the optimiser learns from one minibatch of every shard. Nothing here waits for the device."""
        count = self._count_minibatches(experiences)
        experience_of = dict(zip(chain(*self._teams), experiences, strict=True))
        figures: list[Figures] = []
        self.learner.train()
        for _ in range(self.config.update_epochs):
            for place in self._teams[0][0].rng.permutation(count):
                parts = [[(shard, experience_of[shard].minibatches[place]) for shard in team] for team in self._teams]
                gradients, losses = zip(*self._each(lambda part: self._gradient(part, progress), parts), strict=True)
                figures += chain(*losses)
                total = self.ranks.sum(sum(gradients[1:], gradients[0]))
                self._step(total / (len(experiences) * self.ranks.size), progress)
        self.learner.eval()
        return figures

    def _gradient(self, minibatches: list[tuple[Shard, Any]], progress: float) -> tuple[Tensor, list[Figures]]:
        """The sum over one thread's shards."""
        total, figures = None, []
        for shard, minibatch in minibatches:
            with shard.watch("networks"):
                gradient, losses = self.learner.gradient(minibatch, progress, self._optimiser.weights)
                total = gradient if total is None else total.add_(gradient)
            figures.append(losses)
        return cast(Tensor, total), figures

    def _step(self, gradient: Tensor, progress: float) -> None:
        with self._watch("optimiser"):
            shrinking = (self.config.max_grad_norm / (gradient.norm() + 1e-8)).clamp(max=1)
            self._optimiser.step(gradient * shrinking, progress)

    def _each(self, work: Callable[[Part], Outcome], parts: Sequence[Part]) -> list[Outcome]:
        def on_its_thread(part: Part) -> Outcome:
            torch.init_num_threads()  # A new thread would multiply on every core, and round differently.
            return work(part)

        return side_by_side(on_its_thread, parts) if self.side_by_side else list(map(work, parts))

    def _count_minibatches(self, experiences: Sequence[Experience]) -> int:
        counts = [len(experience.minibatches) for experience in experiences]
        if self.code.method:
            counts = [count for on_rank in self.ranks.gather(counts) for count in on_rank]
        if len(set(counts)) > 1:
            raise self.learner.fault(f"must make as many minibatches on every thread, table and rank, not {counts}")
        return counts[0]

    def _check_finite(self, losses: dict[str, float]) -> None:
        """Before anything is logged or saved."""
        weights = torch.cat([weight.detach().reshape(-1) for weight in self._optimiser.weights])
        culprits = [name for name, loss in losses.items() if not math.isfinite(loss)]
        if culprits or not weights.isfinite().all():
            network = f"with the network {name_of(self.learner.network)}"
            what = culprits[0] if culprits else "a gradient"
            raise self.learner.fault(f"{network} made {what} NaN or infinite; the last checkpoint is unharmed")

    def _grow_league(self) -> None:
        number, late = divmod(self.counters.updates, self.config.league_interval)
        if self._league.members and not late:
            place = self._league.admit(self._past_self(), number)
            for shard in self._shards.values():
                shard.seating.welcome(self._league, place)

    def seconds_by_job(self) -> dict[str, float]:
        """Since it was last asked, as a mean over this rank's threads."""
        watches = [shard.watch.take() for shard in self._shards.values()]
        threads = len(self._teams) if self.side_by_side else 1
        return {job: sum(watch[job] for watch in watches) / threads for job in _JOBS} | self._watch.take()

    def policy(self) -> Policy:
        """As it stands, until the next update."""
        return Policy(self.stored_policy(), network=lambda *sizes: self.learner.network, encoder=self.code.encoder)

    def stored_policy(self) -> StoredPolicy:
        network, critic, custom = self.learner.network, self.learner.critic, self._encoding.is_custom
        ours = isinstance(critic, Critic)  # A learner may have put a critic of its own in its place.
        training = {"config": self.config.shareable_settings(), **asdict(self.counters), "ranks": self.ranks.size}
        training |= {"version": __version__, "code": self.code.names(self.config), "parent": self._parent}
        return StoredPolicy(
            under("network", weights_of(network)) | (under("critic", weights_of(critic)) if critic and ours else {}),
            self.config.rules,
            network.shape if isinstance(network, PolicyNetwork) and not self.code.network else CUSTOM,
            critic.shape if isinstance(critic, Critic) else None,
            features=CUSTOM if custom else self._encoding.version,
            critic_features=self._encoding.critic_version,
            encoder_version=self._encoding.version if custom else None,
            inputs=self._inputs,
            reward_scale=self._scale,
            mixed=bool(self.config.mix),
            training=training | {"shaped_rewards": self.learner.replaces(Learner, "shape_rewards")},
        )

    def state(self) -> State:
        """Of the whole run. Every rank must ask at once."""
        arrays = under("modules", weights_of(self._modules) | under("league", self._league.state()))
        facts: dict[str, Any] = {"generators": {}, "learner_states": []}
        for own, generators, outline in self.ranks.gather(self._own_state()):
            arrays |= own
            facts["generators"] |= generators
            facts["learner_states"].append(outline)
        return arrays, facts | {
            "counters": asdict(self.counters),
            "optimiser_steps": self._optimiser.count,
            "ranks": self.ranks.size,
            "parent": self._parent,
            "settings": self.config.fixed_settings(),
            "own_parts": list(self.code.parts(self.config)),
            "extensions": self._extensions,
            "policy": self.stored_policy().facts(),
        }

    def _packed_state(self) -> tuple[Any, Arrays]:
        packed: Arrays = {}
        try:
            return pack(self.learner.state, packed), packed
        except TypeError as error:
            holds = "numbers, text, arrays, tensors and Decisions, in lists, tuples, deques and dicts"
            raise self.learner.fault(f"has a {error} in its state, which can hold only {holds}") from None

    def _own_state(self) -> tuple[Arrays, dict[str, Any], Any]:
        outline, packed = self._packed_state()
        arrays = under(f"rank{self.ranks.rank}", under("state", packed) | {"torch": torch.get_rng_state().numpy()})
        for name, shard in self._shards.items():
            arrays |= under(name, shard.state())
        return arrays, {name: shard.rng.bit_generator.state for name, shard in self._shards.items()}, outline

    def restore(self, arrays: Arrays, facts: dict[str, Any]) -> None:
        if self._encoding.is_custom:
            check_encoder_version(facts["policy"]["encoder_version"], "the run", self._encoding)
        modules, own = within("modules", arrays), within(f"rank{self.ranks.rank}", arrays)
        set_weights(self._modules, {name: array for name, array in modules.items() if not name.startswith("league.")})
        self.counters, self._parent = Counters(**facts["counters"]), facts.get("parent")
        self._optimiser.count = facts["optimiser_steps"]
        if self._extensions > facts["extensions"]:
            self.counters.evaluations = 1  # The extension has measurements of its own.
        if own:
            self.learner.state = unpack(facts["learner_states"][self.ranks.rank], within("state", own), self.device)
            torch.set_rng_state(torch.tensor(own["torch"]))
        self._league.restore(within("league", modules), self._past_self)
        for name, shard in self._shards.items():
            for place in range(len(self._league.members)):
                shard.seating.welcome(self._league, place)
            shard.restore(within(name, arrays))
            shard.rng.bit_generator.state = facts["generators"][name]

    def close(self) -> None:
        for shard in self._shards.values():
            shard.seating.close()

    def _can_share(self) -> bool:
        stateless = not self.code.network or is_stateless(self.learner.network, self.config, self._encoding)
        return stateless and self.device.type == "cpu" and self.learner.thread_safe and self._encoding.thread_safe

    def _new_shards(self, count: int) -> dict[str, Shard]:
        shards = {}
        for place in range(count):
            number, size = self.ranks.rank * count + place, len(range(place, self.config.num_envs, count))
            shards[f"shard{number}"] = Shard(
                self.config, (number, self.ranks.size * count), size, self._encoding, self._league, self._objective
            )
        return shards

    def _past_self(self, weights: Arrays | None = None) -> Policy:
        stored = replace(self.stored_policy(), critic=None)
        stored.weights = weights or stored.weights
        return Policy(stored, network=lambda *sizes: copy.deepcopy(self.learner.network), encoder=self.code.encoder)


def _means(rows: Sequence[Figures]) -> dict[str, float]:
    """Each figure's mean over the rows that have it."""
    columns: dict[str, list[Any]] = defaultdict(list)
    for row in rows:
        for name, figure in row.items():
            columns[name].append(figure.reshape(()) if isinstance(figure, Tensor) else figure)
    return {name: float(sum(column)) / len(column) for name, column in columns.items()}
