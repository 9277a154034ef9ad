"""How a better play differs from a worse one, from what its seat knows. None is a guess at why an agent likes it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from bigtwo_agents.coaching.reasons import Contrast, Reason, contrast
from bigtwo_agents.coaching.splits import fewest_plays
from bigtwo_env import Play, Rules, View
from bigtwo_env.engine.bits import DECK
from bigtwo_env.notation.spelling import RANKS
from bigtwo_env.rules.penalties import OWN_STEPS
from bigtwo_env.rules.straights import spelled_in_order

MOST_REASONS = 2
_NEARLY_OUT = 4  # With so few cards, an opponent may end the deal before the seat can play much more.


class _Line(NamedTuple):
    """A play, and what it leaves."""

    play: Play
    ranks: Counter[str]
    rest: int  # The cards that stay in the hand.
    plays_left: int
    plays: int  # This one too, unless it is a pass.
    answers: int  # The plays of unseen cards that beat it.


def penalty_steps(rules: Rules) -> list[int]:
    """The numbers of cards from which each card costs more."""
    steps = rules.penalty_steps or OWN_STEPS.get(rules.scoring, {})
    return [cards for cards, before in zip(steps, [1, *steps.values()], strict=False) if steps[cards] > before]


class Contrasts:
    """For the legal plays of one view."""

    def __init__(self, view: View) -> None:
        seen, self._view, self._held = view.raw, view, Counter(card[0] for card in view.hand)
        self._book, self._tables, self._hand = seen.book, seen.book.tables, int(seen.held[0])
        unseen = DECK & ~self._hand & ~int(np.bitwise_or.reduce(seen.positions[0]["played"]))
        players, counts = view.rules.players, view.counts
        others = [seat % players for seat in range(view.seat + 1, view.seat + players) if counts[seat % players]]
        longest = max((counts[seat] for seat in others if not view.locked[seat]), default=0)
        own, answers = self._plays_in(self._hand), self._plays_in(unseen)
        self._answers = answers[self._tables["size"][answers] <= longest]
        self._dragon_may_answer = view.rules.dragon and longest == len(RANKS)
        self._next_has_one = counts[others[0]] == 1 and not view.locked[others[0]]
        self._is_ending = min(counts[seat] for seat in others) <= _NEARLY_OUT
        self._fives = {int(self._tables["cards"][one]): one for one in own[self._tables["size"][own] == 5][::-1]}
        self._fewest, self._line = fewest_plays(self._tables, own), cache(self._study)

    def merits(self, play: Play, rivals: Sequence[Play]) -> tuple[Reason, ...]:
        """What speaks for it against the first rival that differs in more than its suits, or else the first."""
        rivals = sorted(rivals, key=lambda rival: _ranks_of(rival) == _ranks_of(play))
        return tuple(better for _, better in self.between(rivals[0] if rivals else play, play))

    def faults(self, play: Play, better: Play) -> tuple[Reason, ...]:
        """A play that goes out says so, wherever an agent ranks it."""
        return tuple(bad for bad, _ in self.between(play, better)) if self._line(play).rest else self.merits(play, [])

    def between(self, worse: Play, better: Play) -> list[Contrast]:
        """Differences that speak for the better play, the weightiest first."""
        bad, good = self._line(worse), self._line(better)
        if not (bad.rest and good.rest):
            return [] if good.rest else [contrast("goes_out")]
        sorts = [self._control, self._danger, self._shape, self._cost]
        if bad.plays > good.plays and not self._is_ending:
            sorts = [self._shape, self._control, self._cost]
        in_turn = chain(*zip_longest(*(sort(bad, good) for sort in sorts)))  # The first of each sort comes first.
        return list(dict.fromkeys([*filter(None, in_turn)] or self._lesser(bad, good)))[:MOST_REASONS]

    def _control(self, bad: _Line, good: _Line) -> Iterator[Contrast]:
        if good.ranks and not good.answers and (bad.answers or not bad.ranks):
            yield contrast("unbeatable" if bad.ranks else "sure_trick")

    def _danger(self, bad: _Line, good: _Line) -> Iterator[Contrast]:
        on_table = bad.play if bad.ranks else self._view.to_beat
        if self._next_has_one and on_table and self._beating(on_table, 1) > self._beating(good.play, 1):
            yield contrast("last_card")
        for step in penalty_steps(self._view.rules):
            if self._is_ending and good.rest.bit_count() < step <= bad.rest.bit_count():
                yield contrast("penalty", step=step)
        if self._is_ending and self._tables["twos_double"] and good.ranks["2"] > bad.ranks["2"]:
            yield contrast("doubling")

    def _shape(self, bad: _Line, good: _Line) -> Iterator[Contrast]:
        if bad.plays > good.plays or len(good.play.cards) == 5 > len(bad.play.cards):
            yield from self._breakage(bad, good)
        if bad.plays_left > good.plays_left and (bad.ranks or good.plays_left == 1):
            yield contrast("one_play_left" if good.plays_left == 1 else "plays", n=(bad.plays_left, good.plays_left))
        if len(good.play.cards) > max(len(bad.play.cards), 1) and (self._is_ending or not bad.ranks):
            yield contrast("sheds", n=len(good.play.cards))
        is_lower = good.rest > bad.rest or len(bad.play.cards) != 1
        if good.play.kind == "single" and is_lower and self._is_lone(card := good.play.cards[0]):
            yield contrast("lone", rank=card[0])

    def _breakage(self, bad: _Line, good: _Line) -> Iterator[Contrast]:
        """Of five-card plays, only those count that the better play makes, or keeps as a part of a shortest split."""
        left = [self._view.play_of(action) for five, action in self._fives.items() if not five & ~bad.rest]
        for five, action in self._fives.items():
            is_kept = not five & ~good.rest and self._fewest(good.rest ^ five) < good.plays_left
            if five & ~bad.rest and (is_kept or five == self._hand ^ good.rest):
                play = self._view.play_of(action)
                runs = [_ranks_of(other) for other in (*left, bad.play) if other.kind == play.kind]
                if not runs:
                    yield contrast("keeps_five" if is_kept else "plays_five", kind=play.kind)
                elif is_kept and bad.plays > good.plays and play.kind == "straight" and _ranks_of(play) not in runs:
                    yield contrast("keeps_run", run="-".join(spelled_in_order(_ranks_of(play))).replace("T", "10"))
        for rank, used in bad.ranks.items():
            if used < self._held[rank] and good.ranks[rank] in (0, self._held[rank]):
                yield contrast("plays_set" if good.ranks[rank] else "keeps_set", rank=rank, count=self._held[rank])

    def _cost(self, bad: _Line, good: _Line) -> Iterator[Contrast]:
        high = "2A" if good.ranks else "2AKQJ"
        rank = next((rank for rank in high if bad.ranks[rank] != good.ranks[rank]), "2")
        if self._view.action_of(bad.play) >= self._tables["first_bomb"] > self._view.action_of(good.play):
            yield contrast("spends_bomb")
        elif (spent := bad.ranks[rank] - good.ranks[rank]) > 0:
            yield contrast("spends" if spent == 1 else "spends_set", rank=rank, count=spent)
        elif good.rest.bit_length() > bad.rest.bit_length() and bad.ranks != good.ranks:
            yield contrast("spends_highest")

    def _lesser(self, bad: _Line, good: _Line) -> Iterator[Contrast]:
        size, other_size = len(good.play.cards), len(bad.play.cards)
        if size == other_size and good.answers < bad.answers:
            yield contrast("harder")
        yield from self._breakage(bad, good)
        if size == other_size and good.rest > bad.rest:
            yield contrast("cheaper")
        elif size > max(other_size, 1):
            yield contrast("sheds", n=size)
        elif size > other_size:
            yield contrast("passes")

    def _is_lone(self, card: str) -> bool:
        """Below a king, and a part of no pair and no five-card play."""
        mask = self._book.mask(card)
        return self._held[card[0]] == 1 and card[0] not in "KA2" and not any(five & mask for five in self._fives)

    def _study(self, play: Play) -> _Line:
        rest, ranks = self._hand ^ self._book.mask(play), Counter(card[0] for card in play.cards)
        plays_left = min(self._fewest(rest), 1) if self._book.kind(rest) == "dragon" else self._fewest(rest)
        answers = self._beating(play, 5) + self._dragon_may_answer
        return _Line(play, ranks, rest, plays_left, plays_left + bool(ranks), answers)

    def _beating(self, play: Play, most_cards: int) -> int:
        low, high = self._tables["answers"][self._view.action_of(play)]
        answers = self._answers[self._tables["size"][self._answers] <= most_cards]
        return int(((answers >= low) & ((answers < high) | (answers >= self._tables["first_bomb"]))).sum())

    def _plays_in(self, cards: int) -> np.ndarray:
        """The actions, dragons aside, that can be made of these cards."""
        return 1 + np.flatnonzero((self._tables["cards"][1 : self._tables["size_start"][6]] & ~cards) == 0)


def _ranks_of(play: Play) -> str:
    return "".join(sorted(card[0] for card in play.cards))
