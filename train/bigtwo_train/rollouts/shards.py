"""Plays deals and keeps what a learner needs."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.driver import CALLER, Driver
from bigtwo_agents.features.encoders import Encoding
from bigtwo_agents.neural.files import Arrays
from bigtwo_agents.neural.memory import memory_size
from bigtwo_agents.neural.torch_networks import as_array, to_device
from bigtwo_env import Batch, Rules, Views
from bigtwo_env.engine.position import SEATS
from bigtwo_env.rules import untrusted_rules
from bigtwo_env.support.seeds import Purpose, stream_key
from bigtwo_train.networks import Decisions
from bigtwo_train.rollouts import Rollout, Step
from bigtwo_train.rollouts.objectives import Objective, reward_scale, rewards_for
from bigtwo_train.rollouts.opponents import Opponents, Seater, Seating
from bigtwo_train.settings.config import Config
from bigtwo_train.settings.mixes import drawn_rules

_STEPS_PER_RULE_SET = 250  # About seven deals.
_KINDS_OF_HOLDER = 8  # An opponent, and the learner's first seven policies.
_GOLDEN = (5**0.5 - 1) / 2


class Player(Seater, Protocol):
    """What a rollout needs of a learner."""

    network: nn.Module
    critic: nn.Module | None
    uses_views: bool

    @property
    def device(self) -> torch.device: ...

    def checked_pick(self, decisions: Decisions, rng: np.random.Generator) -> tuple[np.ndarray, Any]: ...

    def memory_after(self, decisions: Decisions) -> Tensor: ...

    def checked_rewards(self, step: Step) -> np.ndarray: ...


class Task(NamedTuple):
    """What all shards share."""

    config: Config
    encoding: Encoding
    objective: Objective
    opponents: Opponents
    critic_sees_holders: bool


class Shard:
    """A share of the deals, under one set of rules. `number` counts the shards of all ranks, and fixes their deals.

    In a mix, a shard takes new rules from time to time, and drops the deals that it was playing.
    """

    def __init__(self, task: Task, learner: Player, number: int, shards: int, size: int) -> None:
        self.size, self.encoding, self._config, self._task = size, task.encoding, task.config, task
        self._learner, self._number, self._shards = learner, number, shards
        self._rollouts, self.watch = 0, Stopwatch()
        self.pays_scores = True  # Whether every reward so far was the deal's own score.
        self.rng = np.random.default_rng(stream_key(task.config.seed, Purpose.MOVES, Purpose.TRAINING_DEALS, number))
        self._set_rules(self._next_rules())

    def collect(self) -> Rollout:
        steps = [self._step() for _ in range(self._config.num_steps)]
        with self.watch("features"):
            rollout = Rollout(steps, self.batch.turn, self._critic_input(), self.rng)
        changes, self._rollouts = self._rule_changes(), self._rollouts + 1
        if self._rule_changes() != changes:
            with self.watch("engine"):
                self._move_to(self._next_rules())
        return rollout

    def state(self) -> Arrays:
        """All that changes as it plays, the generator aside."""
        rules = np.frombuffer(json.dumps(self.batch.rules.options()).encode(), np.uint8)
        mixing = {"rollouts": np.array(self._rollouts), "rules": rules} if self._config.mix else {}
        memory = {} if self._memory is None else {"memory": as_array(self._memory)}
        return self.batch.snapshot() | self.seating.state() | mixing | memory

    def restore(self, state: Arrays) -> None:
        if self._config.mix:
            self._rollouts = int(state["rollouts"])
            self._move_to(untrusted_rules(json.loads(state["rules"].tobytes())))
        self.batch.restore(state)
        for name, array in self.seating.state().items():
            array[...] = state[name]
        if self._memory is not None:
            self._memory.copy_(torch.tensor(state["memory"]))

    def _rule_changes(self) -> int:
        """How often it has taken new rules. The shards do so in turn, since new deals all start at their openings."""
        length = -(-_STEPS_PER_RULE_SET // self._config.num_steps)
        return (self._rollouts + self._number * length // self._shards) // length if self._config.mix else 0

    def _next_rules(self) -> Rules:
        """The shards spread evenly over the mix, and the golden ratio moves them on evenly."""
        config, place = self._config, ((self._number + 0.5) / self._shards + self._rule_changes() * _GOLDEN) % 1
        return drawn_rules(config.mix, config.mix_weights, place, self.rng) if config.mix else config.rules

    def _set_rules(self, rules: Rules) -> None:
        config, later = self._config, [self._rule_changes()] if self._rule_changes() else []
        key = stream_key(config.seed, Purpose.TRAINING_DEALS, self._number, *later)
        self.batch = Batch.from_key(rules, self.size, key, skip_forced=True, free_leads=config.free_leads)
        self.seating = Seating(config, rules, self._task.opponents, self._learner, self.size, self.rng)
        self._driver = Driver(self.batch, self.seating.agents, lock=self._task.opponents.league.lock)
        self._scale, size = reward_scale(self._task.objective, rules), memory_size(self._learner.network)
        self._memory = torch.zeros(self.size, SEATS, size, device=self._learner.device) if size else None

    def _move_to(self, rules: Rules) -> None:
        left = self.seating
        self._set_rules(rules)
        self.seating.running_reward[:] = left.running_reward
        left.close()

    def _step(self) -> Step:
        turn, hands, seeds = self.batch.turn, self._hands(), self.rng.integers(1 << 63, size=self.size)
        everywhere = np.arange(self.size)
        holders = self.seating.holders[everywhere, turn]
        rows, movers = np.flatnonzero(holders <= CALLER), np.maximum(holders, CALLER)
        with self.watch("features"):
            views = self.batch.views(rows, seeds[rows])
            decisions = self._decisions(views, rows, CALLER - holders[rows])
            critic_input = self._critic_input(decisions)
        with self.watch("networks"):
            picked, notes = self._learner.checked_pick(decisions, self.rng)
            if self._memory is not None:
                self._memory[rows, turn[rows]] = self._learner.memory_after(decisions)
        with self.watch("opponents"):
            actions = self._driver.choose(everywhere, movers, seeds)
            actions[rows] = decisions.actions[picked]
        with self.watch("engine"):
            scores, done = self._driver.step(actions, everywhere, movers)
            rewards, next_hands = self._settle(scores, done)
        step = Step(turn, hands, critic_input, rows, decisions, picked, notes, actions, next_hands, rewards, done)
        step.views = views if self._learner.uses_views else None
        step.rewards = self._learner.checked_rewards(step)
        self.pays_scores &= np.array_equal(step.rewards, scores / self._scale)
        return step

    def _settle(self, scores: np.ndarray, done: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pays the deals that ended, and seats the next. Returns the rewards, and the hands after the step."""
        rewards, next_hands = np.zeros_like(scores), self._hands()
        rewards[done] = rewards_for(self._task.objective, scores[done]) / self._scale
        next_hands[done] = self.batch.ended()[1].hands[:, : self.batch.rules.players]
        self.seating.reseat(np.flatnonzero(done), rewards[done])
        if self._memory is not None:
            self._memory[done] = 0
        return rewards, next_hands

    def _hands(self) -> np.ndarray:
        return self.batch.raw.hands[:, : self.batch.rules.players].copy()

    def _decisions(self, views: Views, rows: np.ndarray, policy: np.ndarray) -> Decisions:
        # An encoder is never asked about no views at all.
        choices = self.encoding.choices(views if len(rows) else self.batch.views([0], [0]))
        decisions = Decisions.of(choices, self._learner.device)
        return replace(
            decisions if len(rows) else decisions.take(rows),
            policy=policy if self._learner.policies else None,
            memory=None if self._memory is None else self._memory[rows, views.turn],
        )

    def _critic_input(self, decisions: Decisions | None = None) -> Tensor | None:
        if self._learner.critic is None:
            return None
        holders = self.seating.holders if self._task.critic_sees_holders else None
        if self._config.critic_sight == "own" and decisions and len(decisions) == self.size and holders is None:
            return decisions.seats
        return to_device(critic_input(self._config, self.encoding, self.batch, holders), self._learner.device)


def critic_input(config: Config, encoding: Encoding, batch: Batch, holders: np.ndarray | None = None) -> np.ndarray:
    """Where seats have different aims, a critic that could not tell their `holders` apart would mislead them all."""
    if config.critic_sight == "all":
        deals = encoding.critic_input(batch)
    else:
        deals = encoding.choices(batch.views(seeds=np.arange(batch.size))).seats
    if holders is None or deals.ndim > 2:
        return deals
    from_mover = np.take_along_axis(holders, (batch.turn[:, None] + np.arange(SEATS)) % batch.rules.players, axis=1)
    kinds = np.eye(_KINDS_OF_HOLDER, dtype=np.float32)[(-from_mover).clip(0, _KINDS_OF_HOLDER - 1)]
    return np.hstack([deals, kinds.reshape(batch.size, -1)])


class Stopwatch:
    def __init__(self) -> None:
        self._seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def __call__(self, job: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._seconds[job] += time.perf_counter() - start

    def take(self) -> dict[str, float]:
        """The seconds spent on each job since the last time."""
        seconds, self._seconds = self._seconds, defaultdict(float)
        return seconds
