"""Plays deals and keeps what a learner needs."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.driver import CALLER, Driver
from bigtwo_agents.neural.encoders import Encoding
from bigtwo_agents.neural.files import Arrays
from bigtwo_env import Batch
from bigtwo_env.support.seeds import Purpose, stream_key
from bigtwo_train.config import Config
from bigtwo_train.networks import Decisions, to_device
from bigtwo_train.opponents import League, Seating


@dataclass
class Step:
    """One turn in every deal. The learner decided in `rows`, and its opponents in the rest."""

    turn: np.ndarray  # The seat that moved, in each deal.
    hands: np.ndarray  # (deals, players), each a bit mask of card numbers.
    critic_input: Tensor | None
    rows: np.ndarray
    decisions: Decisions  # One for each of `rows`.
    picked: np.ndarray  # For each decision, the place of its play in `decisions.plays`.
    notes: Any  # What `pick` returned beside the places.
    actions: np.ndarray
    next_hands: np.ndarray  # After the turn and any forced turns; in a deal that ended, as it ended.
    rewards: np.ndarray  # (deals, players)
    done: np.ndarray


@dataclass
class Rollout:
    steps: list[Step]
    last_turn: np.ndarray  # Where the deals stand after the last step.
    last_critic_input: Tensor | None
    rng: np.random.Generator  # It is saved in checkpoints, so draw any random numbers from it.
    figures: dict[str, float] = field(default_factory=dict)  # Whatever is put here is logged.


class Player(Protocol):
    """What a rollout needs of a learner."""

    critic: nn.Module | None

    @property
    def device(self) -> torch.device: ...

    def checked_pick(self, decisions: Decisions, rng: np.random.Generator) -> tuple[np.ndarray, Any]: ...

    def checked_rewards(self, step: Step) -> np.ndarray: ...


class Shard:
    """A share of the deals, played by one thread. `number` counts the shards of all ranks, and fixes their deals."""

    def __init__(
        self,
        config: Config,
        number: int,
        size: int,
        encoding: Encoding,
        league: League,
        reward: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self.size, self.encoding, self._config, self._reward = size, encoding, config, reward
        key = stream_key(config.seed, Purpose.TRAINING_DEALS, number)
        self.batch = Batch.from_key(config.rules, size, key, skip_forced=True)
        self.rng = np.random.default_rng(stream_key(config.seed, Purpose.MOVES, Purpose.TRAINING_DEALS, number))
        self.seating = Seating(config, league, size, self.rng)
        self.watch = Stopwatch()
        self._driver = Driver(self.batch, self.seating.agents, lock=league.lock)

    def collect(self, learner: Player) -> Rollout:
        steps = [self._step(learner) for _ in range(self._config.num_steps)]
        with self.watch("features"):
            return Rollout(steps, self.batch.turn, self._critic_input(learner), self.rng)

    def state(self) -> Arrays:
        """All that changes as it plays, the generator aside."""
        return self.batch.snapshot() | self.seating.state()

    def restore(self, state: Arrays) -> None:
        self.batch.restore(state)
        for name, array in self.seating.state().items():
            array[...] = state[name]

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
            rewards[done] = self._reward(rewards[done])
            self.seating.reseat(np.flatnonzero(done), rewards[done])
            next_hands = self._hands()
            next_hands[done] = self.batch.ended()[1].hands[:, : self._config.rules.players]
        step = Step(turn, hands, critic_input, rows, decisions, picked, notes, actions, next_hands, rewards, done)
        step.rewards = learner.checked_rewards(step)
        return step

    def _hands(self) -> np.ndarray:
        return self.batch.raw.hands[:, : self._config.rules.players].copy()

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
