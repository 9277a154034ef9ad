"""Deals that can be altered and played again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.driver import Driver, seeds_by_move
from bigtwo_agents.language.model import is_model
from bigtwo_env import Batch, BigTwoError, Rules, Views
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.rules import RulesLike
from bigtwo_env.rules.playbook import playbook
from bigtwo_env.support.seeds import Purpose, stream_key
from bigtwo_env.support.validation import whole_number

MOST_STUDY_DEALS = 100_000  # They are all held in memory.
Logger = Callable[[np.ndarray, Views, np.ndarray], None]  # Told the rows, their views and the actions taken.


@dataclass(slots=True)
class Dealt(Deals):
    """Deals before their first turn, and the key of the agents' seeds."""

    key: int

    def with_leader(self, seat: int) -> "Dealt":
        led = self.led_by(np.full(len(self), seat))
        return Dealt(self.book, led.positions, led.hands, self.key)

    def batch(self, skip_forced: bool) -> Batch:
        deals = self.copy()
        if skip_forced:
            deals.skip_openings(np.arange(len(deals)))
        return Batch.from_raw(deals, skip_forced=skip_forced)


class Outcome(NamedTuple):
    """By deal: the final position, and each seat's score."""

    positions: np.ndarray
    scores: np.ndarray

    @property
    def wins(self) -> np.ndarray:
        return self.positions["places"][:, : self.scores.shape[1]] == 1


def read_deals(deals: int) -> int:
    return whole_number(deals, "deals", 2, MOST_STUDY_DEALS)


def refuse_models(*agents: object) -> None:
    if any(map(is_model, agents)):
        raise BigTwoError("a study would send a language model many thousands of requests: use evaluate")


def deal(rules: RulesLike, deals: int, seed: int) -> Dealt:
    """The deals that `evaluate` plays for this seed."""
    book, numbers, seed = playbook(Rules.load(rules)), range(read_deals(deals)), whole_number(seed, "seed")
    dealt = Deals.dealt(book, stream_key(seed, Purpose.EVALUATION_DEALS), numbers)
    return Dealt(book, dealt.positions, dealt.hands, stream_key(seed, Purpose.MOVES))


def play_deals(
    deals: Dealt, agents: Sequence[Agent], seated: np.ndarray | None = None, log: Logger | None = None
) -> Outcome:
    """`seated` says which agent holds each seat of each deal; the first, if it is not given."""
    refuse_models(*agents)
    batch = deals.batch(skip_forced=log is None)
    seated = np.zeros_like(deals.hands) if seated is None else seated
    outcome = Outcome(np.empty_like(deals.positions), np.zeros((len(deals), deals.rules.players)))
    watch = (lambda rows, actions: log(rows, batch.views(rows), actions)) if log else None
    driver = Driver(batch, agents, ask_forced=False)
    for rows, scores in driver.play(np.arange(len(deals)), seated, seeds_by_move(batch, deals.key), watch):
        outcome.positions[rows], outcome.scores[rows] = batch.ended()[1].positions, scores
    return outcome
