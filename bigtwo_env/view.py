"""What one seat knows."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bigtwo_env.engine.guessing import guess_all
from bigtwo_env.engine.jit import Struct
from bigtwo_env.engine.position import NOBODY, SEATS
from bigtwo_env.engine.tables import NO_PLAY, PASS
from bigtwo_env.errors import IllegalPlay
from bigtwo_env.listing import FIRST_ROW, legal_actions, observations
from bigtwo_env.notation import Cards, Hand, Play
from bigtwo_env.playbook import Playbook
from bigtwo_env.rules import Rules
from bigtwo_env.settings import whole_number

if TYPE_CHECKING:
    from bigtwo_env.game import Game


class View:
    """An immutable snapshot of the public position and one seat's hand. It holds no other card."""

    _book: Playbook
    _positions: np.ndarray
    _position: Struct
    _hand: int
    seat: int

    def __init__(self, book: Playbook, positions: np.ndarray, row: int, seat: int, hand: int) -> None:
        own = positions.take([row])
        self.__dict__.update(_book=book, _positions=own, _position=own[0], seat=int(seat), _hand=int(hand))

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("a View cannot be changed")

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
        from bigtwo_env.rendering import view_html

        return view_html(self)

    @property
    def rules(self) -> Rules:
        return self._book.rules

    @property
    def turn(self) -> int | None:
        """The seat to move, or None once the deal is over."""
        turn = int(self._position["turn"])
        return None if turn == NOBODY else turn

    @property
    def hand(self) -> tuple[str, ...]:
        return Hand(self._book.cards(self._hand))

    @property
    def shown(self) -> str | None:
        return self._book.text(self._position["shown"]) or None

    @property
    def counts(self) -> tuple[int, ...]:
        return tuple(self._position["counts"][: self.rules.players].tolist())

    @property
    def locked(self) -> tuple[bool, ...]:
        """For each seat, whether a pass has locked it out of this trick."""
        passed = int(self._position["passed"]) if self.rules.pass_locks else 0
        return tuple(bool(passed >> seat & 1) for seat in range(self.rules.players))

    @cached_property
    def history(self) -> tuple[tuple[int, Play], ...]:
        """Every turn so far, passes too, as its seat and its play."""
        last = self._position["last_play"].tolist()
        turns = self._position["history"][: self._position["turns"]].tolist()
        return tuple((seat, self._book.play(action, last[seat])) for seat, action in turns)

    @property
    def to_beat(self) -> Play | None:
        action = int(self._position["to_beat"])
        return None if action == PASS else self._book.play(action, self._position["last_play"][self._position["owner"]])

    @cached_property
    def legal(self) -> tuple[Play, ...]:
        """The legal plays, from the pass upward; none unless it is this seat's turn."""
        return tuple(self._book.play(action, self._hand) for action in self._legal_actions().tolist())

    def _legal_actions(self) -> np.ndarray:
        if self.turn != self.seat:
            return np.zeros(0, np.int64)
        return legal_actions(self._book, self._positions, FIRST_ROW, np.array([self._hand]))[0]

    def observation(self) -> np.ndarray:
        return observations(self._book, self._positions, FIRST_ROW, np.array([self.seat]), np.array([self._hand]))[0]

    def action_of(self, play: Cards) -> int:
        cards = self._book.mask(play)
        if (action := self._book.action(cards)) == NO_PLAY:
            raise IllegalPlay(f"{self._book.text(cards)} is no play under these rules")
        return action

    def play_of(self, action: int) -> Play:
        action = whole_number(action, "an action", 0, self._book.n_actions - 1, IllegalPlay)
        if action == self._book.dragon and self._book.action(self._hand) != action:
            raise IllegalPlay(f"seat {self.seat} holds no dragon")
        return self._book.play(action, self._hand)

    def sample_game(self, rng: np.random.Generator | int | None = None) -> "Game":
        """A game in this position, whose hidden cards are dealt at random in agreement with the view."""
        from bigtwo_env.game import Game

        hands = np.zeros((1, SEATS), np.int64)
        stream = int(np.random.default_rng(rng).integers(1 << 63))
        guess_all(self._book.tables, self._position, self.seat, self._hand, hands, stream)
        return Game._resume(self._book, self._positions, hands, 0)
