"""A slow, plain Big Two that the engine is tested against. It shares no code with the project.

A card is text such as "3D". A play is a frozenset of cards, and the empty one is the pass.

    deal = Deal(Table(players=2), ["3D 4C", "5H 5S"])
    deal.turn, deal.legal(), deal.play("3D"), deal.scores
"""

from collections import Counter
from functools import cache
from itertools import combinations, product

RANKS = "3456789TJQKA2"
DECK = [rank + suit for rank in RANKS for suit in "DCHS"]
PASS = frozenset()
BOMB_KINDS = ("quads", "straight_flush")

# Each run is written with its deciding rank last.
MIDDLE = ["34567", "45678", "56789", "6789T", "789TJ", "89TJQ", "9TJQK"]
STRAIGHTS = {
    "jqka2-high": [*MIDDLE, "TJQKA", "JQKA2"],
    "23456-low": ["23456", *MIDDLE, "TJQKA"],
    "a2345-second": ["23456", *MIDDLE, "2345A", "TJQKA"],
    "a2345-low": ["A2345", "23456", *MIDDLE, "TJQKA"],
    "a2345-high": [*MIDDLE, "TJQKA", "34562", "A3452"],
    "23456-high": ["A2345", *MIDDLE, "TJQKA", "34562"],
    "no-twos": [*MIDDLE, "TJQKA"],
}

DEFAULTS = {
    "players": 4,
    "hand_size": None,
    "spare_card": True,
    "suits": "DCHS",
    "opening": "include",
    "opening_card": "lowest",
    "triples": True,
    "four_card_plays": False,
    "five_card_plays": ["straight", "flush", "full_house", "quads", "straight_flush"],
    "same_kind": False,
    "straights": "jqka2-high",
    "flushes": "suit",
    "straight_flushes": "run",
    "supreme_two": False,
    "bombs": False,
    "dragon": False,
    "pass_locks": True,
    "last_card": "free",
    "scoring": "cards",
    "settlement": "winner",
    "penalty_steps": {},
    "twos_double": False,
}


def cards_of(play):
    """A play as a frozenset, from text ("3D 3H", "pass") or any collection of cards."""
    if isinstance(play, str):
        return PASS if play == "pass" else frozenset(play.split())
    return frozenset(play)


class Table:
    """One table's rules: the options by their public names, without aliases."""

    def __init__(self, **options):
        assert set(options) <= set(DEFAULTS), set(options) - set(DEFAULTS)
        vars(self).update(DEFAULTS, **options)
        self.runs = STRAIGHTS[self.straights] if isinstance(self.straights, str) else list(self.straights)
        self.run_by_ranks = {frozenset(run): run for run in self.runs}
        self.highest_two = "2" + self.suits[-1]
        self.find_kind, self.strength = cache(self.find_kind), cache(self.strength)

    def height(self, card):
        return RANKS.index(card[0]), self.suits.index(card[1])

    def top(self, cards):
        return max(cards, key=self.height)

    def run_of(self, cards):
        return self.run_by_ranks.get(frozenset(card[0] for card in cards))

    def kind(self, play):
        return self.find_kind(cards_of(play))

    def find_kind(self, cards):
        ranks = [card[0] for card in cards]
        shape = sorted(map(ranks.count, set(ranks)))
        if shape == [1]:
            return "single"
        if shape == [2]:
            return "pair"
        if shape == [3] and self.triples:
            return "triple"
        if shape == [2, 2] and self.four_card_plays:
            return "two_pair"
        if shape == [4] and self.four_card_plays:
            return "four"
        if shape == [1] * 13 and self.dragon:
            return "dragon"
        if len(cards) != 5:
            return None
        one_suit, run = len({card[1] for card in cards}) == 1, self.run_of(cards) is not None
        if one_suit and run and "straight_flush" in self.five_card_plays:
            return "straight_flush"
        fits = {"straight": run, "flush": one_suit, "full_house": shape == [2, 3], "quads": shape == [1, 4]}
        allowed = [kind for kind in self.five_card_plays if fits.get(kind)]
        return allowed[-1] if allowed else None

    def compared_card(self, cards, kind):
        """The card that a play is compared by. Where only a rank counts, any card of that rank."""
        if kind in ("straight", "straight_flush"):
            return next(card for card in cards if card[0] == self.run_of(cards)[-1])
        if kind in ("triple", "full_house", "four", "quads"):
            rank = Counter(card[0] for card in cards).most_common(1)[0][0]
            return next(card for card in cards if card[0] == rank)
        return self.top(cards)

    def strength(self, cards, kind):
        """Orders the plays of one kind."""
        rank, suit = self.height(self.compared_card(cards, kind))
        supreme = self.supreme_two and self.highest_two in cards
        if kind in ("triple", "full_house", "four", "quads"):
            return (rank,)
        if kind == "straight_flush" and self.straight_flushes == "suit":
            return supreme, suit, self.runs.index(self.run_of(cards))
        if kind in ("straight", "straight_flush"):
            return supreme, self.runs.index(self.run_of(cards)), suit
        if kind == "flush" and self.flushes == "suit":
            return supreme, suit, rank
        if kind == "flush" and self.flushes == "top-card":
            return supreme, rank, suit
        if kind == "flush":
            return supreme, sorted((RANKS.index(card[0]) for card in cards), reverse=True), suit
        return rank, suit

    def is_bomb(self, kind):
        return kind == "dragon" or (self.bombs and kind in BOMB_KINDS)

    def beats(self, play, other):
        play, other = cards_of(play), cards_of(other)
        kind, other_kind = self.find_kind(play), self.find_kind(other)
        if kind is None or other_kind is None:
            return False
        if kind == other_kind:
            return self.strength(play, kind) > self.strength(other, kind)
        if "dragon" in (kind, other_kind):
            return kind == "dragon"
        if self.is_bomb(kind) != self.is_bomb(other_kind):
            return self.is_bomb(kind)
        if len(play) != len(other):
            return False
        if len(play) == 4:
            return kind == "four"
        if self.same_kind and not self.is_bomb(kind):
            return False
        return self.five_card_plays.index(kind) > self.five_card_plays.index(other_kind)

    def plays_in(self, hand):
        """Tries one or two sets of a rank, five of a suit, a card for each rank of a run, and the whole hand."""
        by_rank = {rank: [card for card in hand if card[0] == rank] for rank in RANKS}
        sets = [cards for same in by_rank.values() for size in range(1, 5) for cards in combinations(same, size)]
        choices = [*sets, *(one + other for one, other in combinations(sets, 2) if len(one + other) in (4, 5)), hand]
        for suit in "DCHS":
            choices += combinations([card for card in hand if card[1] == suit], 5)
        for run in self.runs:
            choices += product(*(by_rank[rank] for rank in run))
        return {frozenset(cards) for cards in choices if self.kind(cards)}

    def penalty(self, hand, last_play):
        twos = sum(card[0] == "2" for card in hand) if self.twos_double and self.scoring != "taiwan" else 0
        return self.penalty_by_scoring(hand, last_play) * 2**twos

    def penalty_by_scoring(self, hand, last_play):
        n = len(hand)
        if n == 0:
            return 0
        if self.penalty_steps:
            return self.stepped_penalty(hand, last_play)
        if self.scoring == "cards":
            return n
        if self.scoring == "win":
            return 1
        if self.scoring == "pagat":
            return n * (1 if n <= 9 else 2 if n <= 12 else 3)
        if self.scoring == "taiwan":
            return n * 2 ** self.taiwan_doublings(hand, last_play)
        hong_kong = n * (1 if n <= 7 else 2 if n <= 9 else 3 if n <= 12 else 4)
        if self.scoring == "mainland" and n >= 8 and self.highest_two in hand:
            return 2 * hong_kong
        return hong_kong

    def stepped_penalty(self, hand, last_play):
        n = len(hand)
        reached = [cards for cards in self.penalty_steps if cards <= n]
        penalty = n * self.penalty_steps[max(reached)] if reached else n
        if self.scoring == "taiwan":
            return penalty * 2 ** (self.taiwan_doublings(hand, last_play) - (n >= 10))
        return 2 * penalty if self.scoring == "mainland" and n >= 8 and self.highest_two in hand else penalty

    def taiwan_doublings(self, hand, last_play):
        ranks, last_kind = Counter(card[0] for card in hand), self.kind(last_play)
        return (
            (len(hand) >= 10)
            + ranks["2"]
            + (4 in ranks.values())
            + any(all(rank + suit in hand for rank in run) for run in self.runs for suit in "DCHS")
            + (last_kind in ("quads", "straight_flush", "dragon"))
            + (self.compared_card(last_play, last_kind)[0] == "2")
        )

    def opening_card_among(self, hands):
        dealt = [card for hand in hands for card in hand]
        return self.opening_card if self.opening_card in dealt else min(dealt, key=self.height)

    def deal(self, deck, leader=None):
        """The hands and the shown card (or None) that a deck gives, cut into piles from the top."""
        size = self.hand_size or (13 if self.players == 4 else 17)
        hands = [list(deck[seat * size : (seat + 1) * size]) for seat in range(self.players)]
        if not (self.players == 3 and size == 17 and self.spare_card):
            return hands, None
        opening_card = self.opening_card_among(hands)
        taker = next(hand for hand in hands if opening_card in hand) if leader is None else hands[leader]
        taker.append(deck[51])
        return hands, deck[51]


class Deal:
    """One deal in progress. `turn` is None and `scores` a tuple once it is over."""

    def __init__(self, table, hands, leader=None):
        self.table = table
        self.hands = [set(cards_of(hand)) for hand in hands]
        self.dealt_plays = [table.plays_in(hand) for hand in self.hands]
        self.opening_card = table.opening_card_among(self.hands)
        holder = next(seat for seat, hand in enumerate(self.hands) if self.opening_card in hand)
        self.turn, self.free_lead = holder if leader is None else leader, leader is not None
        self.first_play = True
        self.to_beat = None
        self.last_seat = None
        self.passed = set()
        self.gone_out = []
        self.scores = None

    def others_with_cards(self, seat):
        """In the order that they move after `seat`."""
        following = [(seat + step) % len(self.hands) for step in range(1, len(self.hands))]
        return [other for other in following if self.hands[other]]

    def locked(self):
        return self.passed if self.table.pass_locks else set()

    def next_in_trick(self, seat):
        return next((other for other in self.others_with_cards(seat) if other not in self.locked()), None)

    def legal(self):
        if self.turn is None:
            return set()
        table, hand = self.table, self.hands[self.turn]
        plays = {play for play in self.dealt_plays[self.turn] if play <= hand and len(play) <= 5}
        if len(hand) == 13 and table.kind(hand) == "dragon":
            plays.add(frozenset(hand))
        if self.first_play:
            if self.free_lead:
                return plays
            if table.opening == "single":
                return {frozenset([self.opening_card])}
            return {play for play in plays if table.opening == "free" or self.opening_card in play}
        if self.to_beat is not None:
            plays = {play for play in plays if table.beats(play, self.to_beat)} | {PASS}
        following = self.next_in_trick(self.turn)
        if table.last_card != "free" and following is not None and len(self.hands[following]) == 1:
            highest = frozenset([table.top(hand)])
            plays = {play for play in plays if len(play) != 1 or play == highest}
            if table.last_card == "highest" and highest in plays:
                plays.discard(PASS)
        return plays

    def play(self, play):
        """Makes a play, which the caller has found among `legal()`."""
        cards, seat = cards_of(play), self.turn
        self.first_play = False
        if cards == PASS:
            self.passed.add(seat)
        else:
            assert cards <= self.hands[seat]
            self.hands[seat] -= cards
            self.to_beat, self.last_seat = cards, seat
            if not self.table.pass_locks:
                self.passed = set()
            if not self.hands[seat]:
                self.gone_out.append(seat)
        if len(self.gone_out) == (len(self.hands) - 1 if self.table.scoring == "places" else 1):
            self.turn, self.scores = None, self.settle()
        elif all(other in self.passed for other in self.others_with_cards(self.last_seat)):
            self.turn = self.last_seat if self.hands[self.last_seat] else self.others_with_cards(self.last_seat)[0]
            self.to_beat, self.passed = None, set()
        else:
            self.turn = self.next_in_trick(seat)

    def settle(self):
        seats = range(len(self.hands))
        if self.table.scoring == "places":
            order = self.gone_out + [seat for seat in seats if self.hands[seat]]
            points = {4: [3, 1, -1, -3], 3: [2, 0, -2], 2: [1, -1]}[len(self.hands)]
            return tuple(points[order.index(seat)] for seat in seats)
        penalties = [self.table.penalty(hand, self.to_beat) for hand in self.hands]
        if self.table.settlement == "pairwise":
            return tuple(sum(other - own for other in penalties) for own in penalties)
        return tuple(sum(penalties) if seat == self.gone_out[0] else -penalties[seat] for seat in seats)
