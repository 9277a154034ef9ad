"""Plays deals and keeps what a learner needs."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from bigtwo_agents.driver import CALLER, Driver
from bigtwo_agents.neural.critic_features import describe_deals
from bigtwo_agents.neural.features import Choices, describe
from bigtwo_agents.neural.files import Arrays
from bigtwo_env import Batch
from bigtwo_env.support.seeds import Purpose, stream_key
from bigtwo_train.config import Config
from bigtwo_train.opponents import League, Seating

# From the choices, the place of each seat's play among them and its log probability.
Picker = Callable[[Choices, np.random.Generator], tuple[np.ndarray, np.ndarray]]


@dataclass
class Step:
    """One decision in every deal of a shard. The learner made those in `rows`."""

    turn: np.ndarray
    critic_input: np.ndarray
    rows: np.ndarray
    choices: Choices
    picked: np.ndarray
    log_probs: np.ndarray
    rewards: np.ndarray
    done: np.ndarray


class Shard:
    """One thread's deals. `number` counts the shards of all ranks, and gives each its own deals."""

    def __init__(self, config: Config, number: int, league: League, reward: Callable[[np.ndarray], np.ndarray]) -> None:
        size = len(range(number % config.threads, config.num_envs, config.threads))
        self._config, self._reward = config, reward
        key = stream_key(config.seed, Purpose.TRAINING_DEALS, number)
        self.batch = Batch.from_key(config.rules, size, key, skip_forced=True)
        self.rng = np.random.default_rng(stream_key(config.seed, Purpose.MOVES, Purpose.TRAINING_DEALS, number))
        self.seating = Seating(config, league, size, self.rng)
        self.watch = Stopwatch()
        self._driver = Driver(self.batch, self.seating.agents, lock=league.lock)

    def collect(self, pick: Picker) -> list[Step]:
        return [self._step(pick) for _ in range(self._config.num_steps)]

    def critic_input(self, choices: Choices | None = None) -> np.ndarray:
        if self._config.learner == "dmc":
            return np.zeros(0, np.float32)
        if self._config.critic_sight == "all":
            return describe_deals(self.batch.raw)
        return (
            choices.seats if choices and len(choices.seats) == self.batch.size else describe(self.batch.views()).seats
        )

    def _step(self, pick: Picker) -> Step:
        turn, seeds = self.batch.turn, self.rng.integers(1 << 63, size=self.batch.size)
        everywhere, movers = np.arange(self.batch.size), self.seating.movers(turn)
        rows = np.flatnonzero(movers == CALLER)
        with self.watch("features"):
            choices = describe(self.batch.views(rows, seeds[rows]))
            critic_input = self.critic_input(choices)
        with self.watch("networks"):
            picked, log_probs = pick(choices, self.rng)
        with self.watch("opponents"):
            actions = self._driver.choose(everywhere, movers, seeds)
            actions[rows] = choices.actions[picked]
        with self.watch("engine"):
            rewards, done = self._driver.step(actions, everywhere, movers)
            rewards[done] = self._reward(rewards[done])
            self.seating.reseat(np.flatnonzero(done), rewards[done])
        return Step(turn, critic_input, rows, choices, picked, log_probs, rewards, done)

    def state(self) -> Arrays:
        """All that changes as it plays, the generator aside."""
        return self.batch.snapshot() | self.seating.state()

    def restore(self, state: Arrays) -> None:
        self.batch.restore(state)
        for name, array in self.seating.state().items():
            array[...] = state[name]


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
