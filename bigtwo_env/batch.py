"""Many deals at once, with numpy arrays in and out."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import ArrayLike

from bigtwo_env.engine.observation import OBSERVATION_SIZE, STATE_SIZE, reveal_all
from bigtwo_env.engine.position import NOBODY, POSITION, SEATS
from bigtwo_env.engine.rows import deal_rows, first_fault, movers, play_rows, skip_rows
from bigtwo_env.errors import BigTwoError, IllegalPlay
from bigtwo_env.game import Game, Record
from bigtwo_env.listing import dense_mask, legal_actions, observations, scratch, zeroed
from bigtwo_env.notation import Cards
from bigtwo_env.playbook import playbook
from bigtwo_env.refusals import check_action
from bigtwo_env.rules import Rules, RulesLike
from bigtwo_env.seeds import Purpose, stream_key
from bigtwo_env.set_deals import Hands, set_deals
from bigtwo_env.settings import whole_number, whole_numbers
from bigtwo_env.threads import MOST_THREADS, side_by_side
from bigtwo_env.view import View
from bigtwo_env.views import Views

MOST_DEALS = 1 << 22
Ended = tuple[np.ndarray, np.ndarray, np.ndarray]  # Rows, and their final positions and hands.


class Batch:
    """`size` deals, a row each. A finished deal is dealt anew.

    With `skip_forced`, turns that have one legal play are taken at once. `threads` changes the speed alone.
    """

    def __init__(
        self,
        rules: RulesLike = "standard",
        size: int = 1024,
        seed: int | None = None,
        *,
        skip_forced: bool = False,
        threads: int = 1,
    ) -> None:
        self._book = playbook(Rules.load(rules))
        self._rows = np.arange(whole_number(size, "size", 1, MOST_DEALS))
        self._threads = whole_number(threads, "threads", 1, MOST_THREADS)
        self._skip_forced = skip_forced
        self._positions, self._hands = np.zeros(size, POSITION), np.zeros((size, SEATS), np.int64)
        self._ended: list[Ended] = []
        self._restart(stream_key(seed, Purpose.DEALS))

    def __repr__(self) -> str:
        return f"<Batch of {self.size} deals of {self.rules}>"

    @property
    def rules(self) -> Rules:
        return self._book.rules

    @property
    def size(self) -> int:
        return len(self._rows)

    @property
    def n_actions(self) -> int:
        return self._book.n_actions

    @property
    def turn(self) -> np.ndarray:
        return self._positions["turn"].copy()

    def reset(
        self, seed: int | None = None, hands: Sequence[Hands] | None = None, shown: Sequence[Cards | None] | None = None
    ) -> None:
        """Deals every row anew: from the start of a seed, or the hands given for each row, or else its next deal."""
        key = None if seed is None else stream_key(seed, Purpose.DEALS)
        chosen = None if hands is None and shown is None else self._read_deals(hands, shown)
        self._ended = []
        if key is None:
            self._deal(self._rows)
        else:
            self._restart(key)
        if chosen:
            self._positions, self._hands = chosen
            self._skip_openings(self._rows)

    def legal(self) -> tuple[np.ndarray, np.ndarray]:
        """Deal i may play `actions[offsets[i]:offsets[i + 1]]`, which rise."""
        if self._threads == 1:
            return self._legal(slice(None))
        lists, offsets = zip(*side_by_side(self._legal, self._parts(self.size)), strict=True)
        starts = accumulate(map(len, lists))
        shifted = [later[1:] + start for later, start in zip(offsets[1:], starts, strict=False)]
        return np.concatenate(lists), np.concatenate([offsets[0], *shifted])

    def observe(self, out: np.ndarray | None = None) -> np.ndarray:
        """For the seats to move: int8, (size, features)."""
        return observations(self._book, self._positions, self._rows, *self._movers(self._rows), out)

    def action_mask(self, out: np.ndarray | None = None) -> np.ndarray:
        """Bool, (size, n_actions). `legal` says the same at far less cost."""
        return dense_mask(self._book, *self.legal(), out)

    def state(self, out: np.ndarray | None = None) -> np.ndarray:
        """For critics: the observations, followed by the other seats' hands."""
        out = zeroed(out, (self.size, STATE_SIZE), np.int8)
        out[:, :OBSERVATION_SIZE] = self.observe()
        reveal_all(self._book.tables, self.turn, self._hands, out)
        return out

    def view(self, row: int) -> View:
        """What the seat to move in this row knows."""
        row = whole_number(row, "a row", 0, self.size - 1)
        seat = self._positions[row]["turn"]
        return View(self._book, self._positions, row, seat, self._hands[row, seat])

    def views(self, rows: ArrayLike | None = None, seeds: ArrayLike | None = None) -> Views:
        """What the seats to move know, for an agent. It draws its luck from `seeds`, which are fresh if not given."""
        rows = self._read_rows(rows)
        seeds = np.random.default_rng().integers(1 << 63, size=len(rows)) if seeds is None else seeds
        luck = whole_numbers(seeds, len(rows), "seeds", BigTwoError)
        return Views(self._book, self._positions.take(rows), self._movers(rows)[1], luck)

    def step(self, actions: ArrayLike, rows: ArrayLike | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Takes a turn in every row, or in those given. Returns, for each, all seats' rewards and whether it ended."""
        rows = self._read_rows(rows)
        actions = whole_numbers(actions, len(rows), "actions", IllegalPlay)
        parts = self._parts(len(rows))
        side_by_side(lambda part: self._check(rows[part], actions[part]), parts)
        rewards, done = np.zeros((len(rows), self.rules.players), np.float32), np.zeros(len(rows), np.bool_)
        self._ended = side_by_side(lambda part: self._play(rows[part], actions[part], rewards[part], done[part]), parts)
        return rewards, done

    def records(self) -> dict[int, Record]:
        """The deals that the latest step ended, by row."""
        return {
            int(row): Game._resume(self._book, positions, hands, place).record()
            for rows, positions, hands in self._ended
            for place, row in enumerate(rows)
        }

    def _restart(self, key: int, first: int = 0) -> None:
        """Row i gets the deals that the key gives to row `first + i`."""
        self._key, self._first, self._numbers = key, first, np.zeros(self.size, np.int64)
        self._deal(self._rows)

    def _deal(self, rows: np.ndarray) -> None:
        deal_rows(self._book.boxed, self._positions, self._hands, rows, self._key, self._first, self._numbers)
        self._skip_openings(rows)

    def _skip_openings(self, rows: np.ndarray) -> None:
        """Stops short of a deal's last play, so that even a deal without a choice takes a step and pays."""
        if self._skip_forced:
            self._skip(rows, False, np.zeros((len(rows), SEATS), np.float32), np.zeros(len(rows), np.bool_))

    def _skip(self, rows: np.ndarray, may_end: bool, rewards: np.ndarray, done: np.ndarray) -> None:
        skip_rows(self._book.boxed, self._positions, self._hands, rows, scratch.actions, may_end, rewards, done)

    def _parts(self, n: int) -> list[slice]:
        if self._threads == 1:
            return [slice(n)]
        return [slice(*ends) for ends in pairwise(n * part // self._threads for part in range(self._threads + 1))]

    def _movers(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        seats, held = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
        movers(self._positions, self._hands, rows, seats, held)
        return seats, held

    def _legal(self, part: slice | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = self._rows[part]
        return legal_actions(self._book, self._positions, rows, self._movers(rows)[1])

    def _check(self, rows: np.ndarray, actions: np.ndarray) -> None:
        place = first_fault(self._book.boxed, self._positions, self._hands, rows, actions)
        if place != NOBODY:
            position, action = self._positions[rows[place]], int(actions[place])
            try:
                check_action(self._book, position, int(self._hands[rows[place], position["turn"]]), action)
            except IllegalPlay as error:
                raise IllegalPlay(f"row {rows[place]}, action {action}: {error}") from None

    def _play(self, rows: np.ndarray, actions: np.ndarray, rewards: np.ndarray, done: np.ndarray) -> Ended:
        play_rows(self._book.boxed, self._positions, self._hands, rows, actions, rewards, done)
        if self._skip_forced:
            self._skip(rows, True, rewards, done)
        over = rows[done]
        ended = over, self._positions.take(over), self._hands.take(over, axis=0)
        self._deal(over)
        return ended

    def _read_rows(self, rows: ArrayLike | None) -> np.ndarray:
        if rows is None:
            return self._rows
        rows = whole_numbers(rows, np.size(rows), "rows", BigTwoError)
        if len(rows) and (rows[0] < 0 or rows[-1] >= self.size or (rows[1:] <= rows[:-1]).any()):
            raise BigTwoError(f"rows must rise, from 0 to at most {self.size - 1}")
        return rows

    def _read_deals(
        self, hands: Sequence[Hands] | None, shown: Sequence[Cards | None] | None
    ) -> tuple[np.ndarray, np.ndarray]:
        shown = [None] * self.size if shown is None else shown
        if not isinstance(hands, list | tuple) or len(hands) != self.size or len(shown) != self.size:
            raise BigTwoError(f"give a list of hands, and any shown card, for each of the {self.size} rows")
        return set_deals(self._book, hands, shown)
