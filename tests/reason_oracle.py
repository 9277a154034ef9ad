"""Checks a reason's English against the position, with the oracle's rules and none of the coach's code."""

import re
from functools import cache, cached_property

from oracle import DEFAULTS, RANKS, Table

NAMES = {"10": "T", "jack": "J", "queen": "Q", "king": "K", "ace": "A"}
COUNTS = {"the": 1, "two": 2, "three": 3, "four": 4}
FIGURES = {
    r"you go out first in (\d+)% of the simulated deals": 1,
    r"you win this trick in (\d+)% of the simulated deals": 1,
    r"you are caught with \d+ cards or more in (\d+)% of the simulated deals": -1,
    r"you are left with ([\d.]+) cards in the average simulated deal": -1,
    r"the others are left with ([\d.]+) cards in the average simulated deal": 1,
    r"you score ([-+\d.]+) points in the average simulated deal": 1,
}


def of_rank(cards, rank):
    return sum(card[0] == NAMES.get(rank, rank) for card in cards)


class Position:
    def __init__(self, view):
        self.view, self.hand = view, frozenset(view.hand)
        self.table = Table(**{name: getattr(view.rules, name) for name in DEFAULTS})
        self.own, self.fewest = self.table.plays_in(view.hand), cache(self.fewest)
        played = {card for _, play in view.history for card in play.cards}
        self.unseen = {rank + suit for rank in RANKS for suit in "DCHS"} - self.hand - played
        seats = [(view.seat + step) % len(view.counts) for step in range(1, len(view.counts))]
        self.others = [seat for seat in seats if view.counts[seat]]

    def fewest(self, cards):
        if not cards or self.table.kind(cards):
            return int(bool(cards))
        first = min(cards)
        return 1 + min(self.fewest(cards - play) for play in self.own if first in play and play <= cards)

    @cached_property
    def unseen_plays(self):
        return self.table.plays_in(list(self.unseen))

    def answers(self, play):
        longest = max((self.view.counts[seat] for seat in self.others if not self.view.locked[seat]), default=0)
        return sum(len(other) <= longest and self.table.beats(other, play) for other in self.unseen_plays)

    def holds(self, cards, kind, run=None):
        ranks = run and set(run.replace("10", "T").split("-"))
        plays = [play for play in self.own if play <= cards and self.table.kind(play) == kind.replace(" ", "_")]
        return any(not run or {card[0] for card in play} == ranks for play in plays)

    def ways_out(self, play):
        """The last cards with which the next seat could go out after this play."""
        is_one = self.view.counts[self.others[0]] == 1
        return is_one * sum(self.table.beats({card}, play or self.view.to_beat.cards) for card in self.unseen)

    def heights(self, cards):
        return sorted(map(self.table.height, cards), reverse=True)

    def surplus(self, play, other, rank):
        return of_rank(play, rank) - of_rank(other, rank)

    def is_lone(self, rank):
        return all(len(play) in (1, 13) for play in self.own if of_rank(play, rank))

    def check(self, worse, better, against, merit):
        """Each text must be true of its own play, and not of the other."""
        for pattern, sign in FIGURES.items():
            if low := re.fullmatch(pattern, against):
                assert sign * (float(re.fullmatch(pattern, merit)[1]) - float(low[1])) > 0
                return
        bad, good = frozenset(worse.cards), frozenset(better.cards)
        for text, play, other in ((against, bad, good), (merit, good, bad)):
            assert self.is_true(text, play, other), (self.view, worse, better, text)
        assert not (self.is_true(against, good, bad) and self.is_true(merit, bad, good)), (self.view, against)
        if plays := re.search(r"takes (\d+) more", against):
            assert self.fewest(self.hand - good) < int(plays[1])

    def is_true(self, text, play, other):
        table, rest, view = self.table, self.hand - play, self.view
        claims = {
            "empties your hand": lambda: not rest,
            "misses the chance to go out": lambda: rest and other == self.hand,
            "nothing can beat this": lambda: play and not self.answers(play),
            "can be beaten": lambda: self.answers(play) or (table.dragon and 13 in view.counts),
            "passes up a sure trick": lambda: not play and not self.answers(other),
            "makes it easier for the next seat .*": lambda: self.ways_out(play) > self.ways_out(other),
            "makes it harder for the next seat .*": lambda: self.ways_out(play) < self.ways_out(other),
            r"leaves you at (\d+) cards or more, where each costs extra": lambda n: len(rest) >= int(n),
            r"takes you below (\d+) cards, so each costs less": lambda n: (
                len(rest) < int(n) and self.rate(int(n) - 1) < self.rate(int(n))
            ),
            "holds on to a 2, which doubles .*": lambda: of_rank(rest, "2") and self.twos_double(),
            "gets rid of a 2, which would double .*": lambda: of_rank(play, "2") > of_rank(other, "2"),
            r"breaks your ([a-z ]+?)(?: ([-\dJQKA]+))?": lambda kind, run: (
                self.holds(self.hand, kind, run) and not self.holds(rest, kind, run) and not self.holds(play, kind, run)
            ),
            r"keeps your (\w+) (\w+)s together": lambda n, rank: of_rank(rest, rank) == COUNTS[n],
            r"plays your (\w+) (\w+)s together": lambda n, rank: of_rank(play, rank) == COUNTS[n],
            r"splits your (\w+) (\w+)s": lambda n, rank: (
                0 < of_rank(play, rank) < of_rank(self.hand, rank) == COUNTS[n]
            ),
            r"keeps your ([a-z ]+?)(?: ([-\dJQKA]+))?": lambda kind, run: self.holds(rest, kind, run),
            r"plays your ([a-z ]+) whole": lambda kind: self.holds(play, kind),
            "leaves a hand that is one play": lambda: table.kind(rest),
            r"leaves a hand that takes (\d+) more plays": lambda n: self.fewest(rest) == int(n) > 1,
            "gets rid of no card": lambda: not play,
            "gets rid of a card, and fights for the trick": lambda: len(play) == 1,
            "gets rid of fewer cards": lambda: len(play) < len(other),
            r"gets rid of (\d) cards at once": lambda n: len(play) == int(n),
            r"leaves you stuck with the lone (\w+)": lambda rank: of_rank(rest, rank) and self.is_lone(rank),
            r"gets rid of the lone (\w+)": lambda rank: of_rank(play, rank) and self.is_lone(rank),
            "spends a bomb": lambda: table.is_bomb(table.kind(play)),
            "does not spend a bomb": lambda: not table.is_bomb(table.kind(play)),
            r"spends (the|two|three|four) (\w+?)s?": lambda n, rank: self.surplus(play, other, rank) == COUNTS[n],
            r"saves (the|two|three|four) (\w+?)s? for .*": lambda n, rank: self.surplus(other, play, rank) == COUNTS[n],
            "spends your highest card": lambda: table.top(self.hand) in play,
            "saves your highest card for later": lambda: table.top(self.hand) in rest,
            "is easier to beat": lambda: self.answers(play) > self.answers(other),
            "is harder to beat": lambda: self.answers(play) < self.answers(other),
            "uses a higher card": lambda: self.heights(play) > self.heights(other),
            "keeps the higher card in your hand": lambda: self.heights(play) < self.heights(other),
        }
        found, claim = next((m, claim) for pattern, claim in claims.items() if (m := re.fullmatch(pattern, text)))
        return bool(claim(*found.groups()))

    def rate(self, cards):
        """What each of so many harmless cards costs."""
        harmless = [rank + suit for rank in "3469JQKA5" for suit in "DCH"]
        return self.table.penalty(harmless[:cards], ["3S"]) / cards

    def twos_double(self):
        return self.table.penalty(["2D"], ["3S"]) == 2 * self.table.penalty(["4D"], ["3S"])
