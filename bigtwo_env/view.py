"""What a seat knows: in one position, or in many at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from bigtwo_env.compiling.jit import Struct
from bigtwo_env.deals.arrays import MOST_ROWS, Deals, Rows, Seen
from bigtwo_env.deals.listing import (
    FIRST_ROW,
    card_flags,
    cards_of_actions,
    dense_mask,
    history_of,
    legal_actions,
    observations,
)
from bigtwo_env.display.rows import view_html
from bigtwo_env.display.words import view_text
from bigtwo_env.engine.bits import DECK
from bigtwo_env.engine.position import NOBODY, are_positions, in_current_layout, joined_positions
from bigtwo_env.engine.tables import NO_PLAY, PASS
from bigtwo_env.errors import BigTwoError, IllegalPlay, quoted
from bigtwo_env.notation import Cards, Hand, Play
from bigtwo_env.rules import Rules
from bigtwo_env.rules.playbook import Playbook
from bigtwo_env.support.ragged import owners_of
from bigtwo_env.support.seeds import Purpose, move_seeds, stream_key
from bigtwo_env.support.validation import whole_number, whole_numbers

_LARGEST_SEED = (1 << 63) - 1


class View:
    """An immutable snapshot of the public position and one seat's hand. It holds no other card."""

    # Games and batches make views, so they stand above this module. Each enters here how it is made of sampled deals.
    _game_from_raw: ClassVar[Callable[[Deals], Any]]
    _batch_from_raw: ClassVar[Callable[[Deals, int], Any]]

    _book: Playbook[Rules]
    _positions: np.ndarray
    _position: Struct
    _hand: int
    _game: int | None = None
    seat: int  # The seat whose view this is.

    def __init__(self, book: Playbook[Rules], positions: np.ndarray, row: int, seat: int, hand: int) -> None:
        """For pickles and for the package's own use."""
        if not (isinstance(book, Playbook) and are_positions(positions)):
            raise BigTwoError("a View comes from game.view(seat) or batch.view(row)")
        row = whole_number(row, "a row", 0, positions.size - 1)
        seat, hand = whole_number(seat, "a seat", 0, book.rules.players - 1), whole_number(hand, "a hand", 0, DECK)
        self._hold(book, in_current_layout(positions), row, seat, hand)
        if hand.bit_count() != self.counts[seat]:
            raise BigTwoError(f"seat {seat} holds {self.counts[seat]} cards, not {hand.bit_count()}")

    @classmethod
    def _unchecked(cls, book: Playbook[Rules], positions: np.ndarray, row: int, seat: int, hand: int) -> "View":
        view = cls.__new__(cls)
        view._hold(book, positions, row, seat, hand)
        return view

    def _hold(self, book: Playbook[Rules], positions: np.ndarray, row: int, seat: int, hand: int) -> None:
        own = positions.take([row])
        self.__dict__.update(_book=book, _positions=own, _position=own[0], seat=int(seat), _hand=int(hand))

    def __setattr__(self, name: str, value: Any = None) -> None:
        raise AttributeError("a View cannot be changed")

    __delattr__ = __setattr__

    def __reduce__(self) -> tuple[Any, ...]:
        return View, (self._book, self._positions, 0, self.seat, self._hand)

    def _key(self) -> tuple[Any, ...]:
        return self.rules, self.seat, self._hand, self._positions.tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"<View of seat {self.seat}: {' '.join(self.hand)}; to beat: {self.to_beat}; counts: {self.counts}>"

    def _repr_html_(self) -> str:
        return view_html(self.raw)

    @property
    def raw(self) -> Seen:
        return Seen(self._book, self._positions, np.array([self.seat]), np.array([self._hand]))

    @property
    def rules(self) -> Rules:
        """The rules of this deal."""
        return self._book.rules

    @property
    def turn(self) -> int | None:
        """The seat to move, or None once the deal is over."""
        turn = int(self._position["turn"])
        return None if turn == NOBODY else turn

    @property
    def hand(self) -> tuple[str, ...]:
        """The cards that this seat holds now, lowest first."""
        return Hand(self._book.cards(self._hand))

    @property
    def shown(self) -> str | None:
        """The spare card that all seats have seen, if there is one."""
        return self._book.text(self._position["shown"]) or None

    @property
    def leader(self) -> int | None:
        """The seat that was given a free lead, or None if the opening card decided."""
        return int(self._position["opener"]) if self._position["free_lead"] else None

    @property
    def game_id(self) -> str:
        """The same on all of this seat's turns in one game, so that an agent can keep notes. It tells nothing else."""
        return game_id_text(self._game_number())

    def _game_number(self) -> int:
        if self._game is not None:
            return self._game
        return int(_games_by_hand(self._positions, np.array([self.seat]), np.array([self._hand]))[0])

    @property
    def counts(self) -> tuple[int, ...]:
        """The number of cards that each seat holds."""
        return tuple(self._position["counts"][: self.rules.players].tolist())

    @property
    def locked(self) -> tuple[bool, ...]:
        """For each seat, whether a pass has locked it out of this trick."""
        passed = int(self._position["passed"]) if self.rules.pass_locks else 0
        return tuple(bool((passed >> seat) & 1) for seat in range(self.rules.players))

    @cached_property
    def history(self) -> tuple[tuple[int, Play], ...]:
        """Every turn so far, including passes, as its seat and its play."""
        return history_of(self._book, self._position)

    @property
    def to_beat(self) -> Play | None:
        """The play on the table, or None if the seat to move leads."""
        action = int(self._position["to_beat"])
        return None if action == PASS else self._book.play(action, self._position["last_play"][self._position["owner"]])

    @cached_property
    def legal(self) -> tuple[Play, ...]:
        """The legal plays: the pass first, and then from low to high. Empty unless it is this seat's turn."""
        if self.turn != self.seat:
            return ()
        actions, _ = legal_actions(self._book, self._positions, np.array([[self._hand]]), FIRST_ROW)
        return tuple(self._book.play(action, self._hand) for action in actions.tolist())

    def observation(self) -> np.ndarray:
        """The environments' observation for this seat: int8, shape (1017,)."""
        return observations(self._book, self._positions, np.array([[self._hand]]), FIRST_ROW, np.array([self.seat]))[0]

    def text(self, legal: bool = True) -> str:
        """The position in words, which ends with one legal play to a line unless `legal` is false."""
        return view_text(self, legal)

    def action_of(self, play: Cards) -> int:
        """The action number of a play."""
        cards = self._book.mask(play)
        if (action := self._book.action(cards)) == NO_PLAY:
            raise IllegalPlay(f"{self._book.text(cards)} is not a play under these rules")
        return action

    def play_of(self, action: int) -> Play:
        """The play of an action number."""
        action = whole_number(action, "an action", 0, self._book.n_actions - 1, IllegalPlay)
        if action == self._book.dragon and self._book.action(self._hand) != action:
            raise IllegalPlay(f"seat {self.seat} holds no dragon")
        return self._book.play(action, self._hand)

    def sample_game(self, rng: np.random.Generator | int | None = None) -> Any:
        """A `Game` in this position. Its hidden cards are dealt at random, among the deals that fit this view."""
        try:
            seen, stream = self.raw, np.random.default_rng(rng).integers(1 << 63)
        except (TypeError, ValueError):
            raise BigTwoError(f"rng must be a numpy Generator or a seed of 0 or more, not {quoted(rng)}") from None
        return View._game_from_raw(seen.with_hands(seen.sample_hands(1, np.array([stream]))))

    def sample_batch(self, size: int, seed: int | None = None) -> Any:
        """A `Batch` in this position, in which each row has its own guess at the hidden cards."""
        size, key, seen = whole_number(size, "size", 1, MOST_ROWS), stream_key(seed, Purpose.SAMPLES), self.raw
        if self.turn is None:
            raise BigTwoError("the deal is over, so no position is left to sample")
        return View._batch_from_raw(seen.with_hands(seen.sample_hands(size, np.array([key]))), key)


class History(NamedTuple):
    """Every turn of some views, in order, passes too. Rows are padded to the longest, with -1 and with no cards."""

    seats: np.ndarray  # (views, turns)
    actions: np.ndarray  # (views, turns)
    cards: np.ndarray  # (views, turns, 52)
    lengths: np.ndarray  # (views,)


class NoSuchView(BigTwoError, IndexError):
    """An index of `Views` is out of range, or is not an index."""


class Views(Sequence[View]):
    """A sequence of `View`, each of the seat to move. A slice, a list of rows or a boolean mask gives `Views` again."""

    _book: Playbook[Rules]
    _positions: np.ndarray
    _held: np.ndarray
    _luck: np.ndarray  # All 64 bits of the seeds, for kernels.
    _games: np.ndarray | None = None

    def __init__(self, *arguments: object, **options: object) -> None:
        raise BigTwoError("Views come from batch.views() or Views.of(views, seeds)")

    @classmethod
    def _unchecked(cls, book: Playbook[Rules], positions: np.ndarray, held: np.ndarray, luck: np.ndarray) -> "Views":
        views = cls.__new__(cls)
        views._book, views._positions, views._held, views._luck = book, positions, held, luck
        return views

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _positions=in_current_layout(state["_positions"]))

    @classmethod
    def of(cls, views: Iterable[View], seeds: ArrayLike) -> "Views":
        """Joins views that have the same rules, with one seed for each."""
        views = _read_views(views)
        positions = joined_positions(view._positions for view in views)
        held = np.array([view._hand for view in views], np.int64)
        joined = cls._unchecked(views[0]._book, positions, held, read_seeds(seeds, len(views)))
        if any(view._game is not None for view in views):
            joined.games = np.array([view._game_number() for view in views])
        return joined

    @property
    def rules(self) -> Rules:
        """The rules of all views."""
        return self._book.rules

    @property
    def seeds(self) -> np.ndarray:
        """A random number for each view, unrelated to the cards: int64, shape (views,).

        An agent that takes its random choices from these is repeatable, however the views are split into batches.
        """
        return self._seeds

    @seeds.setter
    def seeds(self, seeds: ArrayLike) -> None:
        self._luck = read_seeds(seeds, len(self))
        vars(self).pop("_seeds", None)

    @cached_property
    def _seeds(self) -> np.ndarray:
        return self._luck & _LARGEST_SEED  # numpy takes no negative seed.

    @property
    def games(self) -> np.ndarray:
        """The number behind each view's `game_id`. Whoever plays one deal several times must set them."""
        return _games_by_hand(self._positions, self.turn, self._held) if self._games is None else self._games

    @games.setter
    def games(self, games: np.ndarray) -> None:
        self._games = games

    def __len__(self) -> int:
        return len(self._held)

    @overload
    def __getitem__(self, index: int) -> View: ...

    @overload
    def __getitem__(self, index: slice | Rows) -> "Views": ...

    def __getitem__(self, index: Any) -> "View | Views":
        """A number gives a `View`. A slice, a list of numbers or a boolean mask gives `Views`, with their seeds."""
        if isinstance(index, int | np.integer) and -len(self) <= index < len(self):
            return self._view(int(index))
        try:
            rows = np.arange(len(self))[index]
        except (IndexError, TypeError, ValueError, OverflowError):
            rows = None
        if rows is None or rows.ndim > 1:
            raise NoSuchView(f"{quoted(index)} is not an index of {len(self):,} views")
        return self.take(rows) if rows.ndim else self._view(int(rows))

    def __iter__(self) -> Iterator[View]:
        return map(self._view, range(len(self)))

    def _view(self, row: int) -> View:
        view = View._unchecked(self._book, self._positions, row, self._positions[row]["turn"], self._held[row])
        if self._games is not None:
            view.__dict__["_game"] = int(self._games[row])
        return view

    @property
    def raw(self) -> Seen:
        return Seen(self._book, self._positions, self.turn, self._held)

    def streams(self, key: int) -> np.ndarray:
        """A random stream for each view, for kernels to `branch` or `draw` from."""
        return self._luck ^ key

    def take(self, rows: Rows) -> "Views":
        taken = Views._unchecked(self._book, self._positions.take(rows), self._held.take(rows), self._luck.take(rows))
        if self._games is not None:
            taken._games = self._games.take(rows)
        return taken

    def legal(self) -> tuple[np.ndarray, np.ndarray]:
        """`actions`, shape (plays,), and `offsets`, shape (views + 1,), as in `Batch.legal`."""
        return legal_actions(self._book, self._positions, self._held.reshape(-1, 1), np.arange(len(self)))

    @property
    def turn(self) -> np.ndarray:
        """The seat to move in each view: int64, shape (views,)."""
        return self._positions["turn"].copy()

    @property
    def counts(self) -> np.ndarray:
        """The number of cards that each seat holds: int64, shape (views, players)."""
        return self._positions["counts"][:, : self.rules.players].astype(np.int64)

    def hands(self) -> np.ndarray:
        """The cards of the seats to move: int8, shape (views, 52)."""
        return card_flags(self._held)

    def legal_cards(self) -> np.ndarray:
        """The cards of each action in `legal()[0]`: int8, shape (plays, 52)."""
        actions, offsets = self.legal()
        return card_flags(cards_of_actions(self._book, actions, self._held[owners_of(offsets)]))

    def history(self) -> History:
        """Every turn so far, including passes, as four arrays. Rows are padded with -1, or with no cards.

        `seats` and `actions` have shape (views, turns), `cards` (views, turns, 52) and `lengths` (views,).
        """
        lengths = self._positions["turns"].copy()
        seats, actions = self._positions["history"][:, : lengths.max(initial=0)].astype(np.int64).transpose(2, 0, 1)
        cards = cards_of_actions(self._book, actions, np.take_along_axis(self._positions["last_play"], seats, axis=1))
        later = np.arange(seats.shape[1]) >= lengths[:, None]
        return History(np.where(later, -1, seats), np.where(later, -1, actions), card_flags(cards), lengths)

    def observe(self) -> np.ndarray:
        """The environments' observations: int8, shape (views, 1017)."""
        return observations(self._book, self._positions, self._held.reshape(-1, 1), np.arange(len(self)))

    def action_mask(self) -> np.ndarray:
        """The legal actions: bool, shape (views, n_actions)."""
        return dense_mask(self._book, *self.legal())


def game_id_text(number: int) -> str:
    return f"{number & _LARGEST_SEED:016x}"


def _games_by_hand(positions: np.ndarray, seats: np.ndarray, held: np.ndarray) -> np.ndarray:
    """The cards that a seat was dealt tell its games apart, as long as no deal is played twice."""
    return move_seeds(0, held | positions["played"][np.arange(len(seats)), seats], seats)


def read_seeds(seeds: ArrayLike, n: int) -> np.ndarray:
    """A copy, so that the caller cannot change it under a kernel."""
    return whole_numbers(seeds, n, "seeds", BigTwoError).copy()


def _read_views(given: Iterable[View]) -> list[View]:
    views = list(given) if isinstance(given, Iterable) else []
    if not views:
        raise BigTwoError(f"views must be a list of one or more views, not {quoted(given)}")
    for view in views:
        if not isinstance(view, View):
            raise BigTwoError(f"{quoted(view)} is not a View")
        if view._book is not views[0]._book and view.rules != views[0].rules:
            raise BigTwoError(f"all views must have the same rules, but these mix {views[0].rules} and {view.rules}")
        if view.turn != view.seat:
            raise BigTwoError(f"seat {view.seat} has no play to choose: it is not its turn")
    return views
