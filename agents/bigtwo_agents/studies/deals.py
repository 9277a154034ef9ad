"""Deals that can be altered and played again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.luck import move_seeds
from bigtwo_env import Batch, Rules, Views
from bigtwo_env.rules import RulesLike
from bigtwo_env.seeds import Purpose, stream_key
from bigtwo_env.settings import whole_number

MOST_DEALS = 100_000  # They are all held in memory.
Watcher = Callable[[np.ndarray, Views, np.ndarray], None]  # Told the rows, their views and the actions taken.


@dataclass(frozen=True)
class Deals:
    """Opening positions and hands, a row a deal, and the key that the agents' luck is drawn from."""

    rules: Rules
    positions: np.ndarray
    hands: np.ndarray
    luck: int

    def __len__(self) -> int:
        return len(self.hands)

    def batch(self, skip_forced: bool) -> Batch:
        batch = Batch(self.rules, len(self), 0, skip_forced=skip_forced)
        batch._positions, batch._hands = self.positions.take(batch._rows), self.hands.copy()
        batch._skip_openings(batch._rows)
        return batch


class Outcome(NamedTuple):
    """By deal: the final position, and each seat's score."""

    positions: np.ndarray
    scores: np.ndarray

    @property
    def wins(self) -> np.ndarray:
        return self.positions["places"][:, : self.scores.shape[1]] == 1


def read_deals(deals: int) -> int:
    return whole_number(deals, "deals", 2, MOST_DEALS)


def deal(rules: RulesLike, deals: int, seed: int) -> Deals:
    """The deals that `evaluate` plays for this seed."""
    batch, seed = Batch(rules, read_deals(deals), 0), whole_number(seed, "seed")
    batch._restart(stream_key(seed, Purpose.EVALUATION_DEALS))
    return Deals(batch.rules, batch._positions, batch._hands, stream_key(seed, Purpose.MOVES))


def play_out(
    deals: Deals, agents: Sequence[Agent], seated: np.ndarray | None = None, watch: Watcher | None = None
) -> Outcome:
    """`seated` says which agent holds each seat of each deal; the first, if it is not given."""
    batch, live = deals.batch(skip_forced=watch is None), np.arange(len(deals))
    seated = np.zeros_like(deals.hands) if seated is None else seated
    outcome = Outcome(np.empty_like(deals.positions), np.zeros((len(deals), deals.rules.players)))
    while len(live):
        actions = _choose(batch, live, agents, seated[live, batch.turn[live]], deals.luck)
        if watch:
            watch(live, batch.views(live), actions)
        scores, done = batch.step(actions, live)
        for rows, final, _ in batch._ended:
            outcome.positions[rows], outcome.scores[rows] = final, scores[done]
        live = live[~done]
    return outcome


def _choose(batch: Batch, live: np.ndarray, agents: Sequence[Agent], movers: np.ndarray, luck: int) -> np.ndarray:
    legal, offsets = batch._legal(live)
    actions, seeds = legal[offsets[:-1]], move_seeds(luck, live, batch._positions["turns"][live])
    for number, agent in enumerate(agents):
        asked = np.flatnonzero((movers == number) & (np.diff(offsets) > 1))
        for start in range(0, len(asked), agent.batch_size):
            part = asked[start : start + agent.batch_size]
            actions[part] = agent.act(batch.views(live[part], seeds[part]))
    return actions
