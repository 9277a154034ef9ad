"""A deal turn by turn, and what a page is shown of each turn."""

from dataclasses import dataclass, replace
from typing import Any

from bigtwo_env import BigTwoError, Game, Play, View
from bigtwo_env.engine.tables import PASS
from bigtwo_env.game import Record
from bigtwo_env.notation import Cards
from bigtwo_env.reading.records import reading_of

Frame = dict[str, Any]


@dataclass
class Deal:
    """A game, with its turns as a page is shown them, and the turn at which its latest trick began."""

    game: Game
    history: tuple[dict[str, Any], ...] = ()
    trick_start: int = 0

    @classmethod
    def of(cls, record: Record, turns: int | None = None) -> "Deal":
        """After so many of the record's turns, or all."""
        reading = reading_of(record)
        deal = cls(reading.dealt.copy())
        for _, play in reading.history[:turns]:
            deal.take(play)
        return deal

    def after(self, cards: Cards) -> "Deal":
        """A copy, in which the seat to move has played these cards."""
        (game := self.game.copy()).play(cards)  # Checks them, and finds their kind.
        (deal := replace(self, game=self.game.copy())).take(game.view(0).history[-1][1])
        return deal

    def take(self, play: Play) -> None:
        if self.game.raw.positions[0]["to_beat"] == PASS:
            self.trick_start = len(self.history)
        self.history += ({"seat": self.game.turn, **shown_play(play)},)
        self.game.play(play)

    def frame(self, seat: int) -> Frame:
        """What this seat can see."""
        deals = self.game.raw
        position, players = deals.positions[0], deals.rules.players
        passed = int(position["passed"])
        spare = deals.book.cards(position["shown"] & ~position["played"][position["opener"]])
        return {
            "turns": len(self.history),
            "turn": self.game.turn,
            "counts": position["counts"][:players].tolist(),
            "passed": [bool(passed >> other & 1) for other in range(players)],
            "trick": self.history[self.trick_start :],
            "leading": bool(position["to_beat"] == PASS),
            "spare": [spare if other == position["opener"] else () for other in range(players)],
            "hand": deals.book.cards(deals.hands[0, seat]),
        }

    def hands(self) -> list[tuple[str, ...]]:
        """Every seat's cards, as far as they are known. Only for a deal that is over, or that the page itself sent."""
        return list(map(self.game.raw.book.cards, self.game.raw.hands[0, : self.game.rules.players]))


def view_after(record: Record, turns: int) -> View:
    """Of the seat that is then to move."""
    game = Deal.of(record, turns).game
    if game.turn is None:
        raise BigTwoError("the deal is over by then")
    return game.view(game.turn)


def own_turns(record: Record, seat: int) -> list[int]:
    """For each move that a person in this seat had to make, the number of turns before it."""
    views = (view for _, view, _ in reading_of(record).turns())
    return [len(view.history) for view in views if view.seat == seat and not must_pass(view)]


def shown_play(play: Play) -> dict[str, Any]:
    return {"cards": play.cards, "kind": play.kind}


def must_pass(view: View) -> bool:
    return len(view.legal) == 1 and not view.legal[0].cards
