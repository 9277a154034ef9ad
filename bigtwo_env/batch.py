"""Many deals at once, with numpy arrays in and out."""

from collections.abc import Mapping, Sequence, Sized
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bigtwo_env.deals.arrays import MOST_ROWS, Deals
from bigtwo_env.deals.given import Hands, Leaders, given_deals, read_leaders
from bigtwo_env.deals.listing import dense_mask, legal_actions, observations, scratch
from bigtwo_env.engine.position import NOBODY, in_current_layout, taken_positions
from bigtwo_env.engine.rows import deal_rows, play_rows, rise_below, skip_rows
from bigtwo_env.errors import BigTwoError, IllegalPlay, quoted
from bigtwo_env.game import Game, Record
from bigtwo_env.notation import Cards
from bigtwo_env.rules import Rules, RulesLike
from bigtwo_env.rules.playbook import playbook
from bigtwo_env.support.seeds import Purpose, stream_key
from bigtwo_env.support.threads import MOST_THREADS, Guarded, shares, side_by_side
from bigtwo_env.support.validation import whole_number, whole_numbers
from bigtwo_env.view import View, Views, read_seeds

_Ended = tuple[np.ndarray, np.ndarray, np.ndarray]  # Rows, and their final positions and hands.


class Batch(Guarded):
    """`size` deals, one in each row. When a deal ends, its row is dealt again.

    With `skip_forced`, turns that have only one legal play are taken automatically. `threads` changes only the speed.
    """

    _kept: np.ndarray | None = None  # In a sampled batch: the scores of each row's first deal, NaN until it ends.
    _free_leads = 0.0

    def __init__(
        self,
        rules: RulesLike = "standard",
        size: int = 1024,
        seed: int | None = None,
        *,
        skip_forced: bool = False,
        threads: int = 1,
    ) -> None:
        book, size = playbook(Rules.load(rules)), whole_number(size, "size", 1, MOST_ROWS)
        threads, key = whole_number(threads, "threads", 1, MOST_THREADS), stream_key(seed, Purpose.DEALS)
        self._hold(Deals.empty(book, size), key, skip_forced, threads)
        self._redeal(self._rows)

    @classmethod
    def from_raw(cls, deals: Deals, *, key: int = 0, skip_forced: bool = False) -> "Batch":
        """Plays on in these very arrays, from where they stand. Later deals come from `key`."""
        batch = cls.__new__(cls)
        batch._hold(deals, key, skip_forced, threads=1)
        return batch

    @classmethod
    def from_key(
        cls, rules: Rules, size: int, key: int, *, skip_forced: bool = False, free_leads: float = 0.0
    ) -> "Batch":
        """Deals from a stream of its own, such as that of training, which no seed's deals overlap.

        In the share `free_leads` of its deals, a random seat has a free lead.
        """
        if not (isinstance(free_leads, int | float) and 0 <= free_leads <= 1):
            raise BigTwoError(f"free_leads must be a share from 0 to 1, not {quoted(free_leads)}")
        batch = cls.from_raw(Deals.empty(playbook(rules), size), key=key, skip_forced=skip_forced)
        batch._free_leads = float(free_leads)
        batch._redeal(batch._rows)
        return batch

    @classmethod
    def _sampled(cls, deals: Deals, key: int) -> "Batch":
        batch = cls.from_raw(deals, key=key)
        batch._kept = batch.kept_scores()
        return batch

    def _hold(self, deals: Deals, key: int, skip_forced: bool, threads: int) -> None:
        super().__init__()
        self._book, self._positions, self._hands = deals.book, deals.positions, deals.hands
        self._key, self._skip_forced, self._threads = key, skip_forced, threads
        self._rows, self._numbers = np.arange(len(deals)), np.zeros(len(deals), np.int64)
        self._ended: list[_Ended] = []

    def __setstate__(self, state: dict[str, Any]) -> None:
        ended = [(rows, in_current_layout(positions), hands) for rows, positions, hands in state["_ended"]]
        super().__setstate__(state | {"_positions": in_current_layout(state["_positions"]), "_ended": ended})

    @property
    def raw(self) -> Deals:
        """The deals in play, not a copy of them."""
        return Deals(self._book, self._positions, self._hands)

    def __repr__(self) -> str:
        return f"<Batch of {self.size} deals of {self.rules}>"

    @property
    def rules(self) -> Rules:
        """The rules of all rows."""
        return self._book.rules

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self._rows)

    @property
    def n_actions(self) -> int:
        """The number of actions under these rules."""
        return self._book.n_actions

    @property
    def turn(self) -> np.ndarray:
        """The seat to move in each row: int64, shape (size,)."""
        with self.lock:
            return self._positions["turn"].copy()

    def reset(
        self,
        seed: int | None = None,
        hands: Sequence[Hands] | None = None,
        shown: Sequence[Cards | None] | None = None,
        *,
        leader: Leaders = None,
    ) -> None:
        """Deals every row again: from the start of a seed, with the hands given for each row, or with its next deal.

        `leader` has a free lead in these deals only. It is one seat, or a seat or None for each row.
        """
        key = None if seed is None else stream_key(seed, Purpose.DEALS)
        leaders = read_leaders(self._book, leader, self.size)
        chosen = None if hands is None and shown is None else self.read_deals(hands, shown, leaders)
        with self.lock:
            self._ended, self._kept = [], None
            if key is not None:
                self._key, self._numbers = key, np.zeros(self.size, np.int64)
            self._deal(self._rows)
            if chosen or leader is not None:
                self.raw.put(self._rows, chosen or self.raw.led_by(leaders))
            if self._skip_forced:
                self.raw.skip_openings(self._rows)

    def legal(self, rows: ArrayLike | None = None) -> tuple[np.ndarray, np.ndarray]:
        """`actions`, shape (plays,), and `offsets`, shape (rows + 1,), for all rows or for those given.

        Row i may play `actions[offsets[i]:offsets[i + 1]]`, which are in increasing order.
        """
        rows = self._read_rows(rows)
        with self.lock:
            if self._threads == 1:
                return legal_actions(self._book, self._positions, self._hands, rows)
            parts = side_by_side(self.raw.legal, [rows[part] for part in shares(len(rows), self._threads)])
        lists, offsets = zip(*parts, strict=True)
        starts = accumulate(map(len, lists))
        shifted = [later[1:] + start for later, start in zip(offsets[1:], starts, strict=False)]
        return np.concatenate(lists), np.concatenate([offsets[0], *shifted])

    def observe(self, out: np.ndarray | None = None) -> np.ndarray:
        """The observations of the seats to move: int8, shape (size, 1017)."""
        with self.lock:
            return observations(self._book, self._positions, self._hands, self._rows, out=out)

    def action_mask(self, out: np.ndarray | None = None) -> np.ndarray:
        """The legal actions: bool, shape (size, n_actions). `legal` gives the same information much faster."""
        return dense_mask(self._book, *self.legal(), out)

    def state(self, out: np.ndarray | None = None) -> np.ndarray:
        """For critics: each observation, followed by the other seats' hands: int8, shape (size, 1173)."""
        with self.lock:
            return self.raw.state(self.turn, out)

    def view(self, row: int) -> View:
        """What the seat to move in this row knows."""
        row = whole_number(row, "a row", 0, self.size - 1)
        with self.lock:
            seat = self._positions[row]["turn"]
            return View._unchecked(self._book, self._positions, row, seat, self._hands[row, seat])

    def views(self, rows: ArrayLike | None = None, seeds: ArrayLike | None = None) -> Views:
        """What the seats to move know, for an agent. `seeds` fix its random choices; by default they are random."""
        rows = self._read_rows(rows)
        seeds = np.random.default_rng().integers(1 << 63, size=len(rows)) if seeds is None else seeds
        luck = read_seeds(seeds, len(rows))
        with self.lock:
            return Views._unchecked(self._book, taken_positions(self._positions, rows), self.raw.held(rows), luck)

    def step(self, actions: ArrayLike, rows: ArrayLike | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Takes one turn in every row, or in the rows given.

        Returns `rewards`, float32 of shape (rows, players), and `done`, bool of shape (rows,).
        """
        rows, deals = self._read_rows(rows), self.raw
        actions = whole_numbers(actions, len(rows), "actions", IllegalPlay).copy()  # As for `rows`.
        rewards, done = np.zeros((len(rows), self.rules.players), np.float32), np.zeros(len(rows), np.bool_)
        with self.lock:
            if self._threads == 1:
                deals.check(rows, actions)
                self._ended = [self._play(rows, actions, rewards, done)]
            else:
                parts = [
                    (rows[part], actions[part], rewards[part], done[part]) for part in shares(len(rows), self._threads)
                ]
                side_by_side(lambda part: deals.check(*part[:2]), parts)
                self._ended = side_by_side(lambda part: self._play(*part), parts)
            if self._kept is not None:
                first = done & np.isnan(self._kept[rows, 0])
                self._kept[rows[first]] = rewards[first]
        return rewards, done

    def records(self) -> dict[int, Record]:
        """The deals that the latest step ended, by row."""
        rows, deals = self.ended()
        return {row: Game.from_raw(deals, place).record() for place, row in enumerate(rows.tolist())}

    def kept_scores(self) -> np.ndarray:
        """The scores of the sampled deals that have ended, and NaN in every other row."""
        with self.lock:
            return np.full((self.size, self.rules.players), np.nan) if self._kept is None else self._kept.copy()

    def ended(self) -> tuple[np.ndarray, Deals]:
        """The rows whose deals the latest step ended, and those deals as they ended."""
        parts = self._ended or [(self._rows[:0], self._positions[:0], self._hands[:0])]
        rows, positions, hands = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        return rows, Deals(self._book, positions, hands)

    def redeal(self, rows: ArrayLike) -> None:
        """Gives each of these rows its next deal."""
        with self.lock:
            self._redeal(self._read_rows(rows))

    def _redeal(self, rows: np.ndarray) -> None:
        self._deal(rows)
        if self._skip_forced:
            self.raw.skip_openings(rows)

    def _deal(self, rows: np.ndarray) -> None:
        deal_rows(self._book.boxed, self._positions, self._hands, rows, self._key, 0, self._numbers, self._free_leads)

    def snapshot(self) -> dict[str, np.ndarray]:
        """All that changes as it plays, in a form that later releases can `restore`."""
        with self.lock:
            dealing = {"deal_numbers": self._numbers.copy(), "free_leads": np.array([self._free_leads])}
            return self.raw.as_plays() | dealing

    def restore(self, snapshot: Mapping[str, np.ndarray]) -> None:
        numbers = whole_numbers(snapshot["deal_numbers"], self.size, "deal numbers", BigTwoError).copy()
        free_leads = float(snapshot["free_leads"][0]) if "free_leads" in snapshot else self._free_leads
        with self.lock:
            self.raw.put(self._rows, Deals.from_plays(self._book, snapshot))
            self._numbers, self._free_leads, self._ended = numbers, free_leads, []

    def read_deals(
        self, hands: Sequence[Hands] | None, shown: Sequence[Cards | None] | None, leaders: np.ndarray
    ) -> Deals:
        """The deals that `reset` would set up."""
        shown = [None] * self.size if shown is None else shown
        if not (isinstance(hands, list | tuple) and isinstance(shown, Sized) and len(hands) == len(shown) == self.size):
            raise BigTwoError(f"give a list of hands, and any shown card, for each of the {self.size} rows")
        return given_deals(self._book, hands, shown, leaders)

    def _play(self, rows: np.ndarray, actions: np.ndarray, rewards: np.ndarray, done: np.ndarray) -> _Ended:
        try:
            play_rows(self._book.boxed, self._positions, self._hands, rows, actions, rewards, done)
            if self._skip_forced:
                skip_rows(self._book.boxed, self._positions, self._hands, rows, scratch.actions, True, rewards, done)
            over = rows.take(done.nonzero()[0])
            ended = over, taken_positions(self._positions, over), self._hands.take(over, axis=0)
            if len(over):
                self._redeal(over)
        except BaseException:
            # After Ctrl-C in a notebook the batch is used again, and kernels trust that no row's deal is over.
            if len(over := rows[self._positions["turn"][rows] == NOBODY]):
                self._redeal(over)
            raise
        return ended

    def _read_rows(self, rows: ArrayLike | None) -> np.ndarray:
        if rows is None:
            return self._rows
        try:
            n = len(rows)  # type: ignore[arg-type]
        except TypeError:
            raise BigTwoError(f"rows must be a list of row numbers, not {quoted(rows)}") from None
        # Another thread could change the caller's array between its check and its use.
        rows = whole_numbers(rows, n, "rows", BigTwoError).copy()
        if not rise_below(rows, len(self._rows)):
            raise BigTwoError(f"rows must be in increasing order, from 0 to at most {self.size - 1}")
        return rows


View._batch_from_raw = Batch._sampled
