"""A deal turn by turn, and what a page is shown of each turn."""

from collections.abc import Iterator
from typing import Any

from bigtwo_env import Game, Play, View
from bigtwo_env.game import Record
from bigtwo_env.notation import Cards
from bigtwo_env.records import reading_of

Frame = dict[str, Any]


class Deal:
    """A game, with the turn at which its latest trick began."""

    def __init__(self, game: Game) -> None:
        """Before the first turn."""
        self.game, self._trick_start = game, 0

    @classmethod
    def of(cls, record: Record, turns: int | None = None) -> "Deal":
        """After so many of the record's turns, or all."""
        reading = reading_of(record)
        deal = cls(reading.dealt.copy())
        for _, play in reading.game.view(0).history[:turns]:
            deal.play(play)
        return deal

    def copy(self) -> "Deal":
        twin = Deal(self.game.copy())
        twin._trick_start = self._trick_start
        return twin

    def play(self, cards: Cards) -> None:
        before = self.game.raw.positions[0]
        leads, turns = not before["to_beat"], int(before["turns"])
        self.game.play(cards)
        if leads:
            self._trick_start = turns

    def frame(self, seat: int) -> Frame:
        """What this seat can see."""
        view = self.game.view(seat)
        passed = int(view.raw.positions[0]["passed"])
        return {
            "turns": len(view.history),
            "turn": view.turn,
            "counts": view.counts,
            "passed": [bool(passed >> other & 1) for other in range(view.rules.players)],
            "trick": [{"seat": mover, **shown_play(play)} for mover, play in view.history[self._trick_start :]],
            "leading": view.to_beat is None,
            "hand": view.hand,
        }

    def hands(self) -> list[tuple[str, ...]]:
        """Every seat's cards. Only for a deal that is over, or that the page itself sent."""
        return [self.game.view(seat).hand for seat in range(self.game.rules.players)]


def open_frames(record: Record) -> Iterator[Frame]:
    """Before each turn and after the last, with every hand."""
    deal = Deal.of(record, 0)
    for play in (None, *Deal.of(record).game.record()["plays"]):
        if play:
            deal.play(play)
        yield deal.frame(0) | {"hands": deal.hands()}


def shown_play(play: Play) -> dict[str, Any]:
    return {"cards": play.cards, "kind": play.kind}


def must_pass(view: View) -> bool:
    return len(view.legal) == 1 and not view.legal[0].cards
