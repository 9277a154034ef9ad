"""Deals in which a learner holds one seat and agents hold the rest. Both Gymnasium environments run on this."""

import os
from typing import Any

import numpy as np

from bigtwo_agents.specs import Opponents, load
from bigtwo_env import Batch, BigTwoError, Game, IllegalPlay, Rules
from bigtwo_env.actions import PICKING, REFUSED, encoding, forfeits
from bigtwo_env.engine.position import POSITION
from bigtwo_env.engine.scoring import forfeit
from bigtwo_env.engine.tables import PASS
from bigtwo_env.listing import legal_actions, observations
from bigtwo_env.rendering import render
from bigtwo_env.rules import RulesLike
from bigtwo_env.settings import whole_number


class Practice:
    """Between calls, each row is either at the learner's turn or `over`.

    The batch deals a row anew as soon as it ends, so the position that it ended in is kept here. A row is `paid`
    once a step has returned its score, and starts its next deal on the step after that.
    """

    def __init__(self, rules: RulesLike, size: int, opponents: Opponents, actions: str, illegal: str) -> None:
        self.batch = Batch(Rules.load(rules), size)
        self.encoding = encoding(actions, self.batch._book)
        self.forfeits = forfeits(illegal)
        specs: list[Any] = list(opponents) if isinstance(opponents, list | tuple) else [opponents]
        if not specs:
            raise BigTwoError("opponents must name at least one agent")
        self._agents = [load(spec, self.batch.rules, seed=0) for spec in specs]
        self._owned = [self._agents[n] for n, spec in enumerate(specs) if isinstance(spec, str | os.PathLike | type)]
        self._rows = np.arange(size)
        self.seats, self._picked = np.zeros(size, np.int64), np.zeros(size, np.int64)
        self._agent_at = np.zeros((size, self.batch.rules.players), np.int64)
        self.over, self.paid, self.forfeited = np.zeros(size, bool), np.zeros(size, bool), np.zeros(size, bool)
        self._scores = np.zeros(size)
        self._last_positions, self._last_hands = np.zeros(size, POSITION), np.zeros_like(self.batch._hands)
        self._ready = False

    def check_reset(self, seed: int | None, hands: Any, shown: Any, seat: int | None) -> int | None:
        """Refuses bad arguments before the environment's generator is touched. Returns the seed as an int."""
        if hands is not None or shown is not None:
            self.batch._read_deals(hands, shown)
        if seat is not None:
            whole_number(seat, "seat", 0, self.batch.rules.players - 1)
        return None if seed is None else whole_number(seed, "seed")

    def reset(self, rng: np.random.Generator, seed: int | None, hands: Any, shown: Any, seat: int | None) -> None:
        """The deals are those of a `Batch` with this seed, or with one from `rng`."""
        self._ready = False
        self.batch.reset(int(rng.integers(1 << 63)) if seed is None else seed, hands, shown)
        self._seat(self._rows, rng, seat)
        self._advance(self._rows, rng)

    def step(self, actions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Returns the rewards. Rows that are `paid` ignore their action and begin the next deal."""
        self._check_ready()
        plays, fresh = self._options.outcomes(actions), self.paid.copy()
        refused = np.flatnonzero((plays == REFUSED) & ~fresh)
        if len(refused) and not self.forfeits:
            row = int(refused[0])
            raise IllegalPlay(f"row {row}: " * (self.batch.size > 1) + self.refusal(row, int(actions[row])))
        self._ready = False  # If an opponent fails, the deals are left halfway through its turn.
        picking, playing = plays == PICKING, np.flatnonzero((plays >= PASS) & ~self.over)
        self._picked = np.where(picking, self._picked | 1 << actions * picking, 0)
        self._forfeit(refused)
        self._play(playing, plays[playing])
        self._seat(np.flatnonzero(fresh), rng)
        self._advance(self._rows[~self.over], rng)
        self.paid = self.over & ~fresh
        return np.where(self.paid, self._scores, 0.0)

    def refusal(self, row: int, action: Any) -> str:
        allowed = self._options.actions[self._options.rows == row]
        return self.encoding.refusal(action, self.game(row), int(self._picked[row]), allowed)

    def observe(self) -> np.ndarray:
        book, over = self.batch._book, self._rows[self.over]
        seen = observations(book, self.batch._positions, self._rows, self.seats, self._held)
        if len(over):
            seen[over] = observations(book, self._last_positions, over, self.seats[over], self._held[over])
        return self.encoding.with_picks(seen, self._picked)

    def masks(self) -> np.ndarray:
        self._check_ready()
        return self.encoding.mask(self._options, self.batch.size)

    def game(self, row: int) -> Game:
        if self.over[row]:
            return Game._resume(self.batch._book, self._last_positions, self._last_hands, row)
        return Game._resume(self.batch._book, self.batch._positions, self.batch._hands, row)

    def render(self, mode: str | None, row: int) -> str | np.ndarray | None:
        return render(mode, self.game(row), int(self._picked[row]), bool(self.forfeited[row]))

    def close(self) -> None:
        """Agents that were handed over ready-made are left to their owner."""
        while self._owned:
            self._owned.pop().close()

    def _check_ready(self) -> None:
        if not self._ready:
            raise BigTwoError("no deal is in progress: call reset()")

    def _seat(self, rows: np.ndarray, rng: np.random.Generator, seat: int | None = None) -> None:
        """The opponents are shuffled, and fill the seats after the learner's in that order, round again if few."""
        if not len(rows):
            return
        players, choices = self.batch.rules.players, len(self._agents)
        self.seats[rows] = rng.integers(players, size=len(rows)) if seat is None else seat
        if choices > 1:
            order = rng.random((len(rows), choices)).argsort(axis=1)
            after = (np.arange(players) - self.seats[rows, None] - 1) % players
            self._agent_at[rows] = np.take_along_axis(order, after % choices, axis=1)
        self.over[rows] = self.paid[rows] = self.forfeited[rows] = False
        self._picked[rows] = 0

    def _advance(self, rows: np.ndarray, rng: np.random.Generator) -> None:
        turns = self.batch._positions["turn"]
        while len(rows := rows[turns[rows] != self.seats[rows]]):
            rows = self._play(rows, self._opponents_choose(rows, rng.integers(1 << 63, size=len(rows))))
        self._list_options()
        self._ready = True

    def _opponents_choose(self, rows: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        if len(self._agents) == 1:
            return self._agents[0].act(self.batch.views(rows, seeds))
        movers, plays = self._agent_at[rows, self.batch._positions["turn"][rows]], np.empty(len(rows), np.int64)
        for number in np.unique(movers):
            own = movers == number
            plays[own] = self._agents[number].act(self.batch.views(rows[own], seeds[own]))
        return plays

    def _play(self, rows: np.ndarray, plays: np.ndarray) -> np.ndarray:
        """Returns the rows that go on."""
        if not len(rows):
            return rows
        scores, done = self.batch.step(plays, rows)
        ((ended, positions, hands),) = self.batch._ended
        if not len(ended):
            return rows
        self._keep(ended, positions, hands)
        self._scores[ended] = scores[done, self.seats[ended]]
        return rows[~done]

    def _forfeit(self, rows: np.ndarray) -> None:
        if not len(rows):
            return
        others, live = self.batch.rules.players - 1, rows[~self.over[rows]]
        self._scores[rows] = [-others * forfeit(self.batch._book.tables, hand) for hand in self._held[rows].tolist()]
        self.forfeited[rows] = True
        self._keep(live, self.batch._positions.take(live), self.batch._hands[live])
        self.batch._deal(live)

    def _keep(self, rows: np.ndarray, positions: np.ndarray, hands: np.ndarray) -> None:
        self._last_positions.put(rows, positions)
        self._last_hands[rows] = hands
        self.over[rows] = True

    def _list_options(self) -> None:
        """A row that is over is offered the pass, so that a policy always has something to choose."""
        live, over = self._rows[~self.over], self._rows[self.over]
        self._held = np.where(self.over[:, None], self._last_hands, self.batch._hands)[self._rows, self.seats]
        plays, offsets = legal_actions(self.batch._book, self.batch._positions, live, self._held[live])
        rows = np.concatenate([live.repeat(offsets[1:] - offsets[:-1]), over])
        plays = np.concatenate([plays, np.full(len(over), PASS)])
        self._options = self.encoding.options(rows, plays, self._held, self._picked)
