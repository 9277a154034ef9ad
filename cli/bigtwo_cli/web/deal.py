"""A deal turn by turn, and what a page is shown of each turn."""

from dataclasses import dataclass
from typing import Any

from bigtwo_env import Game, Play, View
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
        for _, play in reading.game.view(0).history[:turns]:
            deal.take(play)
        return deal

    def after(self, cards: Cards) -> "Deal":
        """A copy, in which the seat to move has played these cards."""
        (game := self.game.copy()).play(cards)
        return Deal(game, *self._turns_with(game.view(0).history[-1][1]))

    def take(self, play: Play) -> None:
        self.history, self.trick_start = self._turns_with(play)
        self.game.play(play)

    def _turns_with(self, play: Play) -> tuple[tuple[dict[str, Any], ...], int]:
        leads = self.game.raw.positions[0]["to_beat"] == PASS
        turn = {"seat": self.game.turn, **shown_play(play)}
        return (*self.history, turn), len(self.history) if leads else self.trick_start

    def frame(self, seat: int) -> Frame:
        """What this seat can see."""
        deals = self.game.raw
        position, players = deals.positions[0], deals.rules.players
        passed = int(position["passed"])
        return {
            "turns": len(self.history),
            "turn": self.game.turn,
            "counts": position["counts"][:players].tolist(),
            "passed": [bool(passed >> other & 1) for other in range(players)],
            "trick": self.history[self.trick_start :],
            "leading": bool(position["to_beat"] == PASS),
            "hand": deals.book.cards(deals.hands[0, seat]),
        }

    def hands(self) -> list[tuple[str, ...]]:
        """Every seat's cards. Only for a deal that is over, or that the page itself sent."""
        return [self.game.view(seat).hand for seat in range(self.game.rules.players)]


def played_open(record: Record) -> tuple[Deal, list[Frame]]:
    """The deal at its end, and a frame with every hand before each turn and after the last."""
    reading = reading_of(record)
    deal = Deal(reading.dealt.copy())
    frames = [deal.frame(0) | {"hands": deal.hands()}]
    for _, play in reading.game.view(0).history:
        deal.take(play)
        frames.append(deal.frame(0) | {"hands": deal.hands()})
    return deal, frames


def shown_play(play: Play) -> dict[str, Any]:
    return {"cards": play.cards, "kind": play.kind}


def must_pass(view: View) -> bool:
    return len(view.legal) == 1 and not view.legal[0].cards
