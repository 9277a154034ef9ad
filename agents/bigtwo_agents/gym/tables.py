"""Deals in which a learner holds one seat and agents hold the rest. Both Gymnasium environments run on this."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from bigtwo_agents.driver import CALLER, Driver
from bigtwo_agents.loading import Opponents, load
from bigtwo_env import Batch, BigTwoError, Game, IllegalPlay, Rules
from bigtwo_env.actions import PICKING, REFUSED, encoding, forfeits, warn_of_forfeit
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.deals.given import read_leaders
from bigtwo_env.display.render import render
from bigtwo_env.engine.scoring import forfeit
from bigtwo_env.engine.tables import PASS
from bigtwo_env.errors import quoted
from bigtwo_env.rules import RulesLike
from bigtwo_env.support.ragged import owners_of
from bigtwo_env.support.threads import Guarded
from bigtwo_env.support.validation import whole_number


class Start(NamedTuple):
    """The options of a reset, as the user gave them. `Batch.reset` takes the first three."""

    hands: Any = None
    shown: Any = None
    leader: Any = None
    seat: Any = None


class Tables(Guarded):
    """Between calls, each row is either at the learner's turn or `over`.

    The batch deals a row anew as soon as it ends, so the position that it ended in is kept here. A row is `paid`
    once a step has returned its score, and starts its next deal on the step after that. The environments hold `lock`
    through each of their calls.
    """

    def __init__(self, rules: RulesLike, size: int, opponents: Opponents, actions: str, illegal: str) -> None:
        super().__init__()
        self.batch = Batch(Rules.load(rules), size)
        self.encoding = encoding(actions, self.batch.raw.book)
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
        self._last = Deals.empty(self.batch.raw.book, size)
        self._ready = self._warned = False

    def check_reset(self, seed: int | None, start: Start) -> int | None:
        """Refuses bad arguments before the environment's generator is touched. Returns the seed as an int."""
        leaders = self._leaders(start)
        if start.hands is not None or start.shown is not None:
            self.batch.read_deals(start.hands, start.shown, leaders)
        if start.seat is not None:
            whole_number(start.seat, "seat", 0, self.batch.rules.players - 1)
        return None if seed is None else whole_number(seed, "seed")

    def reset(
        self,
        rng: np.random.Generator,
        seed: int | None,
        start: Start,
        row_seeds: Mapping[int, int] | None = None,
        mask: np.ndarray | None = None,
    ) -> None:
        """The deals are those of a `Batch` with this seed, or with one from `rng`, but in rows with their own seeds.

        Rows that are false in `mask` stay as they are.
        """
        mask = np.ones(self.batch.size, bool) if mask is None else mask
        rows, others = self._rows[mask], self._rows[~mask]
        kept, self._ready = self.batch.raw.take(others), False
        seed = int(rng.integers(1 << 63)) if seed is None else seed
        self.batch.reset(seed, start.hands, start.shown, leader=start.leader)
        seats = self._follow_seeds(row_seeds, rng, start)[rows] if row_seeds else None
        self.batch.raw.put(others, kept)
        self.begin(rows, rng, seats if start.seat is None else start.seat)

    def begin(self, rows: np.ndarray, rng: np.random.Generator, seat: int | np.ndarray | None = None) -> None:
        """Starts the deals that the batch holds in these rows."""
        self._ready = False
        self._seat(rows, rng, seat)
        self._advance(rows, rng)

    def step(self, actions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Returns the rewards. Rows that are `paid` ignore their action and begin the next deal."""
        self.check_ready()
        plays, fresh = self._options.outcomes(actions), self.paid.copy()
        refused = ((plays == REFUSED) & ~fresh).nonzero()[0]
        if len(refused) and not self.forfeits:
            row = int(refused[0])
            raise IllegalPlay(f"row {row}: " * (self.batch.size > 1) + self.refusal(row, int(actions[row])))
        if len(refused) and not self._warned:
            warn_of_forfeit()
            self._warned = True
        self._ready = False  # If an opponent fails, the deals are left halfway through its turn.
        picking, playing = plays == PICKING, ((plays >= PASS) & ~self.over).nonzero()[0]
        self._picked = np.where(picking, self._picked | (1 << (actions * picking)), 0)
        self._forfeit(refused)
        if len(playing):
            scores, done = self.batch.step(plays[playing], playing)
            self._keep(playing[done], scores[done])
        self._seat(fresh.nonzero()[0], rng)
        self._advance(self._rows[~self.over], rng)
        self.paid = self.over & ~fresh
        return np.where(self.paid, self._scores, 0.0)

    def refusal(self, row: int, action: Any) -> str:
        allowed = self._options.actions[self._options.rows == row]
        return self.encoding.refusal(action, self.game(row), int(self._picked[row]), allowed)

    def observe(self) -> np.ndarray:
        seen, over = self.batch.raw.observe(self._rows, self.seats), self._rows[self.over]
        if len(over):
            seen[over] = self._last.observe(over, self.seats[over])
        return self.encoding.with_picks(seen, self._picked)

    def masks(self) -> np.ndarray:
        self.check_ready()
        return self.encoding.mask(self._options, self.batch.size)

    def game(self, row: int) -> Game:
        return Game.from_raw(self._last if self.over[row] else self.batch.raw, row)

    def render(self, mode: str | None, row: int) -> str | np.ndarray | None:
        return render(mode, self.game(row).raw, int(self._picked[row]), bool(self.forfeited[row]))

    def close(self) -> None:
        """Agents that were handed over ready-made are left to their owner."""
        while self._owned:
            self._owned.pop().close()

    def check_ready(self) -> None:
        if not self._ready:
            raise BigTwoError("no deal is in progress: call reset()")

    def _leaders(self, start: Start) -> np.ndarray:
        return read_leaders(self.batch.raw.book, start.leader, self.batch.size)

    def _follow_seeds(self, seeds: Mapping[int, int], rng: np.random.Generator, start: Start) -> np.ndarray:
        """Gives these rows the deal that a single environment has for their seed. Returns the seats, chosen alike."""
        rules, leaders = self.batch.rules, self._leaders(start)
        seats = rng.integers(rules.players, size=self.batch.size)
        for row, seed in seeds.items():
            seats[row] = np.random.default_rng(seed).integers(rules.players)
            if start.hands is None:
                self.batch.raw.put([row], Game(rules, seed).raw.led_by(leaders[row : row + 1]))
        return seats

    def _seat(self, rows: np.ndarray, rng: np.random.Generator, seat: int | np.ndarray | None = None) -> None:
        """The opponents are shuffled, and fill the seats after the learner's in that order, round again if few."""
        if not len(rows):
            return
        players, choices = self.batch.rules.players, len(self._agents)
        self.seats[rows] = rng.integers(players, size=len(rows)) if seat is None else seat
        self._agent_at[rows] = 0
        if choices > 1:
            order = rng.random((len(rows), choices)).argsort(axis=1)
            after = (np.arange(players) - self.seats[rows, None] - 1) % players
            self._agent_at[rows] = np.take_along_axis(order, after % choices, axis=1)
        self._agent_at[rows, self.seats[rows]] = CALLER
        self.over[rows] = self.paid[rows] = self.forfeited[rows] = False
        self._picked[rows] = 0

    def _advance(self, rows: np.ndarray, rng: np.random.Generator) -> None:
        driver = Driver(self.batch, self._agents)
        for ended in driver.play(rows, self._agent_at, lambda live: rng.integers(1 << 63, size=len(live))):
            self._keep(*ended)
        self._list_options()
        self._ready = True

    def _keep(self, ended: np.ndarray, scores: np.ndarray) -> None:
        if len(ended):
            self._last.put(*self.batch.ended())
            self._scores[ended], self.over[ended] = scores[np.arange(len(ended)), self.seats[ended]], True

    def _forfeit(self, rows: np.ndarray) -> None:
        if not len(rows):
            return
        others, live = self.batch.rules.players - 1, rows[~self.over[rows]]
        self._scores[rows] = [-others * forfeit(self.batch.raw.tables, hand) for hand in self._held[rows].tolist()]
        self.forfeited[rows] = True
        self._last.put(live, self.batch.raw.take(live))
        self.over[live] = True
        self.batch.redeal(live)

    def _list_options(self) -> None:
        """A row that is over is offered the pass, so that a policy always has something to choose."""
        live, over = self._rows[~self.over], self._rows[self.over]
        self._held = np.where(self.over[:, None], self._last.hands, self.batch.raw.hands)[self._rows, self.seats]
        plays, offsets = self.batch.raw.legal(live)
        rows = np.concatenate([live[owners_of(offsets)], over])
        plays = np.concatenate([plays, np.full(len(over), PASS)])
        self._options = self.encoding.options(rows, plays, self._held, self._picked)


def wants_mask(mask_in_info: bool | None, usually: bool) -> bool:
    if mask_in_info is not None and not isinstance(mask_in_info, bool | np.bool_):
        raise BigTwoError(f"mask_in_info must be True, False or None, not {quoted(mask_in_info)}")
    return usually if mask_in_info is None else bool(mask_in_info)
