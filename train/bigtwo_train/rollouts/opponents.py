"""Who holds the seats of each training deal."""

import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from typing import NamedTuple, Protocol

import numpy as np
from torch import nn

from bigtwo_agents.driver import CALLER
from bigtwo_agents.loading import Spec, loaded
from bigtwo_agents.neural.files import Arrays, within
from bigtwo_agents.neural.policy import Policy
from bigtwo_env import Rules
from bigtwo_env.engine.position import SEATS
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
        return {
            f"{place}.{name}": array
            for place, member in enumerate(self.members)
            for name, array in member.stored.weights.items()
            if name.startswith(("network.", "encoder."))
        }

    def restore(self, state: Arrays, playable: Callable[[Arrays], Policy]) -> None:
        self.members = [playable(within(str(place), state)) for place in range(len(self.members))]


class Opponents(NamedTuple):
    league: League
    given: Mapping[str, Spec]  # The user's own objects, by their names in the settings.


class Seater(Protocol):
    """What the seating needs of a learner."""

    policies: nn.ModuleDict

    def checked_seats(
        self, deals: int, players: int, rng: np.random.Generator, names: Collection[str]
    ) -> np.ndarray | None: ...


class Seating:
    """`holders` has an agent's number for each deal and seat, or -1, -2 and so on for the learner's policies."""

    def __init__(
        self, config: Config, rules: Rules, others: Opponents, learner: Seater, size: int, rng: np.random.Generator
    ) -> None:
        self._config, self._players, self._rng, self._learner = config, rules.players, rng, learner
        self._league_size, self._opened = len(others.league.members), ExitStack()
        fixed = config.fixed_opponents()
        specs = [others.given.get(spec, spec) for spec in fixed]
        self.agents = [*others.league.members, *self._opened.enter_context(loaded(specs, rules, config.seed))]
        self._numbers = {name: _SELF_PLAY - place for place, name in enumerate([SELF, *learner.policies])}
        self._numbers |= {spec: number for number, spec in enumerate(fixed, self._league_size)}
        self._numbers |= {LEAGUE: 0} if self._league_size else {}
        self.running_reward, self.holders = np.zeros(len(self.agents)), np.full((size, SEATS), _SELF_PLAY)
        self._draw(np.arange(size))

    def welcome(self, league: League, place: int) -> None:
        """Takes in a new member of the league."""
        self.agents[place], self.running_reward[place] = league.members[place], 0

    def state(self) -> dict[str, np.ndarray]:
        return {"holders": self.holders, "running_reward": self.running_reward}

    def reseat(self, rows: np.ndarray, rewards: np.ndarray) -> None:
        """For the deals that ended with these rewards."""
        if self._league_size:
            for holders, paid in zip(self.holders[rows, : self._players].tolist(), rewards, strict=True):
                if own := [reward for holder, reward in zip(holders, paid, strict=True) if holder < 0]:
                    for opponent in {holder for holder in holders if holder >= 0}:
                        self.running_reward[opponent] += _MEMORY * (sum(own) / len(own) - self.running_reward[opponent])
        if len(self._numbers) > 1:
            self._draw(rows)

    def odds(self) -> np.ndarray:
        """Of self-play, then of each member of the league, then of each fixed opponent."""
        specs = np.array(self._config.opponents)
        weights = np.array(self._config.opponent_weights or [1.0] * len(specs))
        league = weights[specs == LEAGUE].sum() * self._league_odds()
        odds = np.concatenate([[weights[specs == SELF].sum()], league, weights[~np.isin(specs, (SELF, LEAGUE))]])
        return odds / odds.sum()

    def close(self) -> None:
        self._opened.close()

    def _league_odds(self) -> np.ndarray:
        hardness = np.exp(-_FOCUS * self.running_reward[: self._league_size])
        return hardness / hardness.sum()

    def _draw(self, rows: np.ndarray) -> None:
        names = self._learner.checked_seats(len(rows), self._players, self._rng, self._numbers) if len(rows) else None
        self.holders[rows, : self._players] = self._by_settings(len(rows)) if names is None else self._by_name(names)

    def _by_settings(self, deals: int) -> np.ndarray:
        draws = deals, self._players if self._config.opponents_by == "seat" else 1
        drawn = self._rng.choice(len(self.agents) + 1, draws, p=self.odds()) + _SELF_PLAY
        own_seats = self._rng.integers(self._players, size=deals)
        return np.where(np.arange(self._players) == own_seats[:, None], _SELF_PLAY, drawn)

    def _by_name(self, names: np.ndarray) -> np.ndarray:
        holders = np.vectorize(self._numbers.get)(names)
        if (past := names == LEAGUE).any():
            holders[past] = self._rng.choice(self._league_size, past.sum(), p=self._league_odds())
        return holders
