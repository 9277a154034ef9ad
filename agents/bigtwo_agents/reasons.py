"""Short facts about a play, each worked out from what its seat knows. None is a guess at why an agent likes it."""

from collections.abc import Iterator

import numpy as np

from bigtwo_env import Play, View
from bigtwo_env.engine.bits import DECK
from bigtwo_env.engine.tables import KINDS, STRAIGHT
from bigtwo_env.notation.spelling import RANKS

_COUNTS = {2: "two", 3: "three", 4: "four"}


class Reasons:
    """For the legal plays of one view."""

    def __init__(self, view: View) -> None:
        seen, self._view = view.raw, view
        self._book, self._hand = seen.book, int(seen.held[0])
        unseen = DECK & ~self._hand & ~int(np.bitwise_or.reduce(seen.positions[0]["played"]))
        players, counts = view.rules.players, view.counts
        others = [(view.seat + steps) % players for steps in range(1, players)]
        self._rivals = [counts[seat] for seat in others if counts[seat] and not view.locked[seat]]
        self._own, answers, longest = self._plays_in(self._hand), self._plays_in(unseen), max(self._rivals, default=0)
        self._answers = answers[self._book.tables["size"][answers] <= longest]
        self._dragon_may_answer = view.rules.dragon and longest == len(RANKS)
        self._next_has_one = counts[others[0]] == 1

    def of(self, play: Play) -> tuple[str, ...]:
        cards = self._book.mask(play)
        if cards == self._hand:
            return ("empties your hand",)
        return (*self._power(play), *self._breakage(cards)) if cards else ()

    def _power(self, play: Play) -> Iterator[str]:
        tables, rest = self._book.tables, self._hand ^ self._book.mask(play)
        low, high = tables["answers"][self._view.action_of(play)]
        beating = (self._answers >= low) & ((self._answers < high) | (self._answers >= tables["first_bomb"]))
        if not (beating.any() or self._dragon_may_answer):
            yield "nothing can beat this"
        elif len(play.cards) == 1 and self._next_has_one:
            yield "the next seat has one card"
        if self._book.kind(rest):
            yield "leaves a hand that is one play"

    def _breakage(self, cards: int) -> Iterator[str]:
        """What the hand can play now and cannot afterwards, although this play is not of that kind."""
        tables, played = self._book.tables, self._book.cards(cards)
        left = self._own[(tables["cards"][self._own] & cards) == 0]
        if len(played) < 5:
            lost = set(tables["kind"][self._own].tolist()) - set(tables["kind"][left].tolist())
            yield from (f"breaks your {KINDS[kind].replace('_', ' ')}" for kind in sorted(lost) if kind >= STRAIGHT)
        for rank in dict.fromkeys(card[0] for card in played):
            held, used = (sum(card[0] == rank for card in some) for some in (self._view.hand, played))
            if used < held:
                yield f"splits your {_COUNTS[held]} {rank.replace('T', '10')}s"

    def _plays_in(self, cards: int) -> np.ndarray:
        """The actions, dragons aside, that can be made of these cards."""
        tables = self._book.tables
        return 1 + np.flatnonzero((tables["cards"][1 : tables["size_start"][6]] & ~cards) == 0)
