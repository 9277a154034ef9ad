"""Plays deals and keeps what a learner needs."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.driver import CALLER, Driver
from bigtwo_agents.features.encoders import Encoding
from bigtwo_agents.neural.files import Arrays
from bigtwo_env import Batch, Rules
from bigtwo_env.rules import untrusted_rules
from bigtwo_env.support.seeds import Purpose, stream_key
from bigtwo_train.networks import Decisions, to_device
from bigtwo_train.rollouts import Rollout, Step
from bigtwo_train.rollouts.objectives import Objective, reward_scale, rewards_for
from bigtwo_train.rollouts.opponents import League, Seating
from bigtwo_train.settings.config import Config
from bigtwo_train.settings.mixes import drawn_rules

_STEPS_PER_RULE_SET = 250  # About seven deals.
_GOLDEN = (5**0.5 - 1) / 2


class Player(Protocol):
    """What a rollout needs of a learner."""

    critic: nn.Module | None

    @property
    def device(self) -> torch.device: ...

    def checked_pick(self, decisions: Decisions, rng: np.random.Generator) -> tuple[np.ndarray, Any]: ...

    def checked_rewards(self, step: Step) -> np.ndarray: ...


class Shard:
    """A share of the deals, under one set of rules. `number` counts the shards of all ranks, and fixes their deals.

    In a mix, a shard takes new rules from time to time, and drops the deals that it was playing.
    """

    def __init__(
        self,
        config: Config,
        place: tuple[int, int],
        size: int,
        encoding: Encoding,
        league: League,
        objective: Objective,
    ) -> None:
        """`place` is the shard's number, and how many there are."""
        self.size, self.encoding = size, encoding
        self._config, self._league, self._objective = config, league, objective
        (self._number, self._shards), self._rollouts, self.watch = place, 0, Stopwatch()
        self.rng = np.random.default_rng(stream_key(config.seed, Purpose.MOVES, Purpose.TRAINING_DEALS, self._number))
        self._set_rules(self._next_rules())

    def collect(self, learner: Player) -> Rollout:
        steps = [self._step(learner) for _ in range(self._config.num_steps)]
        with self.watch("features"):
            rollout = Rollout(steps, self.batch.turn, self._critic_input(learner), self.rng)
        changes, self._rollouts = self._rule_changes(), self._rollouts + 1
        if self._rule_changes() != changes:
            with self.watch("engine"):
                self._move_to(self._next_rules())
        return rollout

    def state(self) -> Arrays:
        """All that changes as it plays, the generator aside."""
        rules = np.frombuffer(json.dumps(self.batch.rules.options()).encode(), np.uint8)
        mixing = {"rollouts": np.array(self._rollouts), "rules": rules} if self._config.mix else {}
        return self.batch.snapshot() | self.seating.state() | mixing

    def restore(self, state: Arrays) -> None:
        if self._config.mix:
            self._rollouts = int(state["rollouts"])
            self._move_to(untrusted_rules(json.loads(state["rules"].tobytes())))
        self.batch.restore(state)
        for name, array in self.seating.state().items():
            array[...] = state[name]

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
        self.seating = Seating(config, rules, self._league, self.size, self.rng)
        self._driver = Driver(self.batch, self.seating.agents, lock=self._league.lock)
        self._scale = reward_scale(self._objective, rules)

    def _move_to(self, rules: Rules) -> None:
        left = self.seating
        self._set_rules(rules)
        self.seating.running_reward[:] = left.running_reward
        left.close()

    def _step(self, learner: Player) -> Step:
        turn, hands, seeds = self.batch.turn, self._hands(), self.rng.integers(1 << 63, size=self.size)
        everywhere, movers = np.arange(self.size), self.seating.movers(turn)
        rows = np.flatnonzero(movers == CALLER)
        with self.watch("features"):
            decisions = self._decisions(rows, seeds, learner.device)
            critic_input = self._critic_input(learner, decisions)
        with self.watch("networks"):
            picked, notes = learner.checked_pick(decisions, self.rng)
        with self.watch("opponents"):
            actions = self._driver.choose(everywhere, movers, seeds)
            actions[rows] = decisions.actions[picked]
        with self.watch("engine"):
            rewards, done = self._driver.step(actions, everywhere, movers)
            rewards[done] = rewards_for(self._objective, rewards[done]) / self._scale
            self.seating.reseat(np.flatnonzero(done), rewards[done])
            next_hands = self._hands()
            next_hands[done] = self.batch.ended()[1].hands[:, : self.batch.rules.players]
        step = Step(turn, hands, critic_input, rows, decisions, picked, notes, actions, next_hands, rewards, done)
        step.rewards = learner.checked_rewards(step)
        return step

    def _hands(self) -> np.ndarray:
        return self.batch.raw.hands[:, : self.batch.rules.players].copy()

    def _decisions(self, rows: np.ndarray, seeds: np.ndarray, device: torch.device) -> Decisions:
        if len(rows):
            return Decisions.of(self.encoding.choices(self.batch.views(rows, seeds[rows])), device)
        # An encoder is never asked about no views at all.
        return self._decisions(np.arange(1), seeds, device).take(rows)

    def _critic_input(self, learner: Player, decisions: Decisions | None = None) -> Tensor | None:
        if learner.critic is None:
            return None
        if self._config.critic_sight == "own" and decisions and len(decisions) == self.size:
            return decisions.seats
        return to_device(critic_input(self._config, self.encoding, self.batch), learner.device)


def critic_input(config: Config, encoding: Encoding, batch: Batch) -> np.ndarray:
    if config.critic_sight == "all":
        return encoding.critic_input(batch)
    return encoding.choices(batch.views(seeds=np.arange(batch.size))).seats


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
