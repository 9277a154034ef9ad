"""Who holds the seats of each training deal."""

import threading
from collections.abc import Callable

import numpy as np

from bigtwo_agents import Agent, load
from bigtwo_agents.driver import CALLER
from bigtwo_agents.neural.files import Arrays, under, within
from bigtwo_agents.neural.policy import Policy
from bigtwo_env import Rules
from bigtwo_train.settings.config import Config
from bigtwo_train.settings.spelling import LEAGUE, SELF

_SELF_PLAY = CALLER
_MEMORY = 0.002  # How much one deal moves the learner's running reward against an opponent.
_FOCUS = 5.0  # How sharply the league prefers the past selves against which that reward is lowest.


class League:
    """Past selves. A newcomer takes the place of the oldest."""

    def __init__(self, config: Config, newcomer: Callable[[], Policy]) -> None:
        self.members = [newcomer()] * config.league_size if LEAGUE in config.opponents else []
        self.lock = threading.Lock()  # For the opponents that are not thread-safe, which all shards may share.

    def admit(self, policy: Policy, number: int) -> int:
        place = number % len(self.members)
        self.members[place] = policy
        return place

    def state(self) -> Arrays:
        networks = [within("network", member.stored.weights) for member in self.members]
        return {f"{place}.{name}": array for place, weights in enumerate(networks) for name, array in weights.items()}

    def restore(self, state: Arrays, playable: Callable[[Arrays], Policy]) -> None:
        self.members = [playable(under("network", within(str(place), state))) for place in range(len(self.members))]


class Seating:
    """In each deal the learner holds every seat, or one seat against a table of one opponent."""

    def __init__(self, config: Config, rules: Rules, league: League, size: int, rng: np.random.Generator) -> None:
        self._config, self._players, self._rng, self._league_size = config, rules.players, rng, len(league.members)
        fixed = [load(spec, rules, config.seed) for spec in config.fixed_opponents()]
        self.agents: list[Agent] = [*league.members, *fixed]
        self.running_reward = np.zeros(len(self.agents))
        self.opponent, self.seat = np.zeros(size, np.int64), np.zeros(size, np.int64)
        self._draw(np.arange(size))

    def movers(self, turn: np.ndarray) -> np.ndarray:
        """For each deal, the number of the agent to move, or CALLER for the learner."""
        return np.where(self.seat == turn, CALLER, self.opponent)

    def welcome(self, league: League, place: int) -> None:
        """Takes in a new member of the league."""
        self.agents[place], self.running_reward[place] = league.members[place], 0

    def state(self) -> dict[str, np.ndarray]:
        return {"opponent": self.opponent, "seat": self.seat, "running_reward": self.running_reward}

    def reseat(self, rows: np.ndarray, rewards: np.ndarray) -> None:
        """For the deals that ended with these rewards."""
        if self.agents:
            for opponent, reward in zip(
                self.opponent[rows], rewards[np.arange(len(rows)), self.seat[rows]], strict=True
            ):
                if opponent != _SELF_PLAY:
                    self.running_reward[opponent] += _MEMORY * (reward - self.running_reward[opponent])
            self._draw(rows)

    def odds(self) -> np.ndarray:
        """Of self-play, then of each member of the league, then of each fixed opponent."""
        specs = np.array(self._config.opponents)
        weights = np.array(self._config.opponent_weights or [1.0] * len(specs))
        hardness = np.exp(-_FOCUS * self.running_reward[: self._league_size])
        league = weights[specs == LEAGUE].sum() * hardness / hardness.sum()
        odds = np.concatenate([[weights[specs == SELF].sum()], league, weights[~np.isin(specs, (SELF, LEAGUE))]])
        return odds / odds.sum()

    def close(self) -> None:
        for agent in self.agents:
            agent.close()

    def _draw(self, rows: np.ndarray) -> None:
        self.opponent[rows] = self._rng.choice(len(self.agents) + 1, len(rows), p=self.odds()) + _SELF_PLAY
        self.seat[rows] = self._rng.integers(self._players, size=len(rows))
