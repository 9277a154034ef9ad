"""One deal, played with cards as text."""

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

import numpy as np

from bigtwo_env.deals.arrays import Deals
from bigtwo_env.deals.given import Hands, given_deals, read_leader
from bigtwo_env.deals.listing import FIRST_ROW
from bigtwo_env.display.rows import game_html
from bigtwo_env.engine.position import NOBODY, in_current_layout
from bigtwo_env.errors import BigTwoError, IllegalPlay
from bigtwo_env.notation import Cards, Play
from bigtwo_env.rules import Rules, RulesLike
from bigtwo_env.rules.playbook import playbook
from bigtwo_env.rules.refusals import legal_action
from bigtwo_env.support.seeds import Purpose, stream_key
from bigtwo_env.support.threads import Guarded
from bigtwo_env.support.validation import whole_number
from bigtwo_env.view import View

RECORD_FORMAT = 2


class Record(TypedDict):
    """A deal as it is stored: a line of a JSON Lines file."""

    format: NotRequired[int]
    rules: dict[str, Any] | str
    hands: Sequence[str | None]
    shown: NotRequired[str | None]
    leader: NotRequired[int | None]
    plays: list[str]
    scores: NotRequired[list[int] | None]
    agents: NotRequired[Sequence[str | None] | None]
    replies: NotRequired[list[dict[str, Any]]]


class Game(Guarded):
    """One deal, from a seed or from the hands given. It holds every hand; `view` gives what one seat knows.

    `shown` is the spare card. A `leader` begins with any play, whoever holds the opening card, and takes any spare
    card.
    """

    def __init__(
        self,
        rules: RulesLike = "standard",
        seed: int | None = None,
        *,
        hands: Hands | None = None,
        shown: Cards | None = None,
        leader: int | None = None,
    ) -> None:
        book = playbook(Rules.load(rules))
        leaders = np.array([read_leader(book, leader)])
        if hands is not None:
            self._hold(given_deals(book, [hands], [shown], leaders))
        elif shown is not None:
            raise BigTwoError("shown can be given only together with hands")
        else:
            deal = Deals.dealt(book, stream_key(seed, Purpose.DEALS), range(1))
            self._hold(deal if leader is None else deal.led_by(leaders))

    @classmethod
    def from_raw(cls, deals: Deals, row: int = 0) -> "Game":
        """A copy of one of the deals."""
        game = cls.__new__(cls)
        game._hold(deals.take([row]))
        return game

    def _hold(self, deal: Deals) -> None:
        super().__init__()
        self._book, self._positions, self._hands = deal.book, deal.positions, deal.hands

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"_positions": in_current_layout(state["_positions"])})

    @property
    def raw(self) -> Deals:
        return Deals(self._book, self._positions, self._hands)

    def __repr__(self) -> str:
        state = f"scores {self.scores}" if self.over else f"seat {self.turn} to move"
        return f"<Game of {self.rules}, after {self._positions[0]['turns']} turns: {state}>"

    def _repr_html_(self) -> str:
        return game_html(self.copy().raw)

    @property
    def rules(self) -> Rules:
        """The rules of this deal."""
        return self._book.rules

    @property
    def turn(self) -> int | None:
        """The seat to move, or None once the deal is over."""
        turn = self._positions["turn"].item()
        return None if turn == NOBODY else turn

    @property
    def over(self) -> bool:
        """Whether the deal has ended."""
        return self.turn is None

    @property
    def scores(self) -> tuple[int, ...] | None:
        """Each seat's score, or None until the deal is over."""
        with self.lock:
            return self.raw.scores(0)

    def view(self, seat: int) -> View:
        """What this seat knows now."""
        seat = whole_number(seat, "a seat", 0, self.rules.players - 1)
        with self.lock:
            return View._unchecked(self._book, self._positions, 0, seat, self._hands[0, seat])

    def legal_plays(self) -> list[Play]:
        """The legal plays of the seat to move: the pass first, and then from low to high."""
        with self.lock:
            return [] if (turn := self.turn) is None else list(self.view(turn).legal)

    def play(self, play: Cards) -> None:
        """Takes the turn. An illegal play is refused with its reason, and changes nothing."""
        cards = self._book.mask(play)
        with self.lock:
            if (turn := self.turn) is None:
                raise IllegalPlay("the deal is over")
            action = legal_action(self._book, self._positions[0], int(self._hands[0, turn]), cards)
            self.raw.play(FIRST_ROW, np.array([action]))

    def copy(self) -> "Game":
        """An independent game in the same position."""
        with self.lock:
            return self.from_raw(self.raw)

    __copy__ = copy

    def record(self) -> Record:
        """The deal so far, with the hands as they were dealt."""
        with self.lock:
            view, scores = self.view(0), self.scores
            dealt = self._hands[0] | self._positions[0]["played"]
        return Record(
            format=RECORD_FORMAT,
            rules=self.rules.options(),
            hands=[self._book.text(hand) for hand in dealt[: self.rules.players]],
            shown=view.shown,
            leader=view.leader,
            plays=[str(play) for _, play in view.history],
            scores=None if scores is None else list(scores),
            agents=None,
        )


View._game_from_raw = Game.from_raw
