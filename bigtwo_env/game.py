"""One deal, played with cards as text."""

from typing import Any, NotRequired, TypedDict

import numpy as np

from bigtwo_env.engine.position import NOBODY, POSITION, SEATS
from bigtwo_env.engine.rows import deal_rows, play_rows, score_row
from bigtwo_env.errors import BigTwoError, IllegalPlay
from bigtwo_env.listing import FIRST_ROW
from bigtwo_env.notation import Cards, Play
from bigtwo_env.playbook import Playbook, playbook
from bigtwo_env.refusals import check_action, legal_action
from bigtwo_env.rules import Rules, RulesLike
from bigtwo_env.seeds import Purpose, stream_key
from bigtwo_env.set_deals import Hands, set_deals
from bigtwo_env.settings import whole_number
from bigtwo_env.view import View

RECORD_FORMAT = 1


class Record(TypedDict):
    """A deal as it is stored: a line of a JSON Lines file."""

    format: NotRequired[int]
    rules: dict[str, Any] | str
    hands: list[str]
    shown: NotRequired[str | None]
    plays: list[str]
    scores: NotRequired[list[int] | None]
    agents: NotRequired[list[str] | None]


class Game:
    """A deal from a seed, or from the hands given. It sees every hand; `view` gives what one seat sees."""

    def __init__(
        self,
        rules: RulesLike = "standard",
        seed: int | None = None,
        *,
        hands: Hands | None = None,
        shown: Cards | None = None,
    ) -> None:
        self._book = playbook(Rules.load(rules))
        if hands is not None:
            self._positions, self._hands = set_deals(self._book, [hands], [shown])
            return
        if shown is not None:
            raise BigTwoError("shown needs hands")
        self._positions, self._hands = np.zeros(1, POSITION), np.zeros((1, SEATS), np.int64)
        key = stream_key(seed, Purpose.DEALS)
        deal_rows(self._book.boxed, self._positions, self._hands, FIRST_ROW, key, 0, np.zeros(1, np.int64))

    @classmethod
    def _resume(cls, book: Playbook, positions: np.ndarray, hands: np.ndarray, row: int) -> "Game":
        game = cls.__new__(cls)
        game._book, game._positions, game._hands = book, positions.take([row]), hands[[row]]
        return game

    def __repr__(self) -> str:
        state = f"scores {self.scores}" if self.over else f"seat {self.turn} to move"
        return f"<Game of {self.rules}, after {self._positions[0]['turns']} turns: {state}>"

    def _repr_html_(self) -> str:
        from bigtwo_env.rendering import game_html

        return game_html(self)

    @property
    def rules(self) -> Rules:
        return self._book.rules

    @property
    def turn(self) -> int | None:
        """The seat to move, or None once the deal is over."""
        turn = int(self._positions[0]["turn"])
        return None if turn == NOBODY else turn

    @property
    def over(self) -> bool:
        return self.turn is None

    @property
    def scores(self) -> tuple[int, ...] | None:
        if not self.over:
            return None
        scores = np.zeros(self.rules.players, np.float32)
        score_row(self._book.tables, self._positions[0], self._hands[0], scores)
        return tuple(map(int, scores))

    def view(self, seat: int) -> View:
        seat = whole_number(seat, "a seat", 0, self.rules.players - 1)
        return View(self._book, self._positions, 0, seat, self._hands[0, seat])

    def legal_plays(self) -> list[Play]:
        return [] if self.turn is None else list(self.view(self.turn).legal)

    def play(self, play: Cards) -> None:
        """Takes the turn. An illegal play is refused with its reason, and changes nothing."""
        self._take_turn(legal_action(self._book, self._positions[0], self._mover_hand(), self._book.mask(play)))

    def _play_action(self, action: int) -> None:
        check_action(self._book, self._positions[0], self._mover_hand(), action)
        self._take_turn(action)

    def _mover_hand(self) -> int:
        if (turn := self.turn) is None:
            raise IllegalPlay("the deal is over")
        return int(self._hands[0, turn])

    def _take_turn(self, action: int) -> None:
        unread = np.zeros((1, SEATS), np.float32), np.zeros(1, np.bool_)
        play_rows(self._book.boxed, self._positions, self._hands, FIRST_ROW, np.array([action]), *unread)

    def copy(self) -> "Game":
        return self._resume(self._book, self._positions, self._hands, 0)

    __copy__ = copy

    def record(self) -> Record:
        """The deal so far, with the hands as they were dealt."""
        view, scores = self.view(0), self.scores
        dealt = self._hands[0] | self._positions[0]["played"]
        return Record(
            format=RECORD_FORMAT,
            rules=self.rules.options(),
            hands=[self._book.text(hand) for hand in dealt[: self.rules.players]],
            shown=view.shown,
            plays=[str(play) for _, play in view.history],
            scores=None if scores is None else list(scores),
            agents=None,
        )
