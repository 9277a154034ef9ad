"""Puts reasons into words, in each language of reasons.toml."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from bigtwo_env import Play, View
from bigtwo_env.engine.bits import DECK
from bigtwo_env.engine.tables import KINDS, STRAIGHT
from bigtwo_env.notation.spelling import RANKS

_WORDS = tomllib.loads(files(__package__).joinpath("reasons.toml").read_text("utf-8"))
_WORDS["zh-HK"] = _WORDS["zh-Hant"] | _WORDS["zh-HK"]


class Reason(str):
    """A reason for or against a play, as English text."""

    words: dict[str, str]  # Its text in "en", "zh-Hans", "zh-Hant" and "zh-HK".


Contrast = tuple[Reason, Reason]  # One difference between two plays, as said of the worse and of the better.


def reason(name: str, side: int = 0, **values: object) -> Reason:
    words = {}
    for language, table in _WORDS.items():
        text = table[name] if isinstance(table[name], str) else table[name][side]
        terms = {
            key: table[key].get(str(values[key]), values[key]) for key in values.keys() & {"count", "rank", "kind"}
        }
        words[language] = text.format_map(values | terms)
    told = Reason(words["en"])
    told.words = words
    return told


def contrast(name: str, **values: object) -> Contrast:
    """A value that is a tuple has a figure for each play."""
    worse, better = (
        reason(name, side, **{key: one[side] if isinstance(one, tuple) else one for key, one in values.items()})
        for side in (0, 1)
    )
    return worse, better


_COUNTS = {2: "two", 3: "three", 4: "four"}
_RANK_NAMES = {"T": "10", "J": "jack", "Q": "queen", "K": "king", "A": "ace"}
_MERITS = ("goes_out", "unbeatable", "one_play_left")
_FACTS = {
    "goes_out": "empties your hand",
    "unbeatable": "nothing can beat this",
    "next_has_one": "the next seat has one card",
    "one_play_left": "leaves a hand that is one play",
    "breaks": "breaks your {kind}",
    "splits": "splits your {count} {rank}s",
}


class Fact(NamedTuple):
    """Apart from its words, so that it can be told in another language."""

    name: str
    kind: str = ""
    rank: str = ""
    cards: int = 0

    def __str__(self) -> str:
        return _FACTS[self.name].format(
            kind=self.kind.replace("_", " "), rank=_RANK_NAMES.get(self.rank, self.rank), count=_COUNTS.get(self.cards)
        )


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
        return tuple(map(str, self.facts(play)))

    def facts(self, play: Play) -> tuple[Fact, ...]:
        cards = self._book.mask(play)
        if cards == self._hand:
            return (Fact("goes_out"),)
        return (*self._power(play), *self._breakage(cards)) if cards else ()

    def merits(self, play: Play) -> tuple[Fact, ...]:
        """The facts that speak for it."""
        return tuple(fact for fact in self.facts(play) if fact.name in _MERITS)

    def _power(self, play: Play) -> Iterator[Fact]:
        tables, rest = self._book.tables, self._hand ^ self._book.mask(play)
        low, high = tables["answers"][self._view.action_of(play)]
        beating = (self._answers >= low) & ((self._answers < high) | (self._answers >= tables["first_bomb"]))
        if not (beating.any() or self._dragon_may_answer):
            yield Fact("unbeatable")
        elif len(play.cards) == 1 and self._next_has_one:
            yield Fact("next_has_one")
        if self._book.kind(rest):
            yield Fact("one_play_left")

    def _breakage(self, cards: int) -> Iterator[Fact]:
        """What the hand can play now and cannot afterwards, although this play is not of that kind."""
        tables, played = self._book.tables, self._book.cards(cards)
        left = self._own[(tables["cards"][self._own] & cards) == 0]
        if len(played) < 5:
            lost = set(tables["kind"][self._own].tolist()) - set(tables["kind"][left].tolist())
            yield from (Fact("breaks", KINDS[kind]) for kind in sorted(lost) if kind >= STRAIGHT)
        for rank in dict.fromkeys(card[0] for card in played):
            held, used = (sum(card[0] == rank for card in some) for some in (self._view.hand, played))
            if used < held:
                yield Fact("splits", rank=rank, cards=held)

    def _plays_in(self, cards: int) -> np.ndarray:
        """The actions, dragons aside, that can be made of these cards."""
        tables = self._book.tables
        return 1 + np.flatnonzero((tables["cards"][1 : tables["size_start"][6]] & ~cards) == 0)
