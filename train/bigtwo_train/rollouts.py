"""Plays deals and keeps what a learner needs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bigtwo_agents.critic_features import describe_deals
from bigtwo_agents.features import Choices, describe
from bigtwo_env import Batch
from bigtwo_env.seeds import Purpose, stream_key
from bigtwo_train.config import Config
from bigtwo_train.opponents import League, Seating
from bigtwo_train.stopwatch import Stopwatch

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
        self.batch = Batch(config.rules, size, seed=0, skip_forced=True)
        self.batch._restart(stream_key(config.seed, Purpose.TRAINING_DEALS, number))
        self.rng = np.random.default_rng(stream_key(config.seed, Purpose.MOVES, Purpose.TRAINING_DEALS, number))
        self.seating = Seating(config, league, size, self.rng)
        self.watch = Stopwatch()

    def collect(self, pick: Picker) -> list[Step]:
        return [self._step(pick) for _ in range(self._config.num_steps)]

    def critic_input(self, choices: Choices | None = None) -> np.ndarray:
        if self._config.learner == "dmc":
            return np.zeros(0, np.float32)
        if self._config.critic_sight == "all":
            return describe_deals(self.batch)
        return (
            choices.seats if choices and len(choices.seats) == self.batch.size else describe(self.batch.views()).seats
        )

    def _step(self, pick: Picker) -> Step:
        turn, seeds = self.batch.turn, self.rng.integers(1 << 63, size=self.batch.size)
        rows, actions = self.seating.learner_rows(turn), np.empty_like(turn)
        with self.watch("features"):
            choices = describe(self.batch.views(rows, seeds[rows]))
            critic_input = self.critic_input(choices)
        with self.watch("networks"):
            picked, log_probs = pick(choices, self.rng)
            actions[rows] = choices.actions[picked]
        with self.watch("opponents"):
            for agent, theirs in self.seating.opponents_to_move(turn):
                actions[theirs] = agent.act(self.batch.views(theirs, seeds[theirs]))
        with self.watch("engine"):
            rewards, done = self.batch.step(actions)
            rewards[done] = self._reward(rewards[done])
            self.seating.reseat(np.flatnonzero(done), rewards[done])
        return Step(turn, critic_input, rows, choices, picked, log_probs, rewards, done)

    def live_arrays(self) -> dict[str, np.ndarray]:
        """All that changes as it plays, the generator aside. Writing into them restores it."""
        return {
            "positions": self.batch._positions.view(np.uint8),
            "hands": self.batch._hands,
            "deal_numbers": self.batch._numbers,
            "opponent": self.seating.opponent,
            "seat": self.seating.seat,
            "running_reward": self.seating.running_reward,
        }
