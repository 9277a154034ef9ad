"""Rebuilds a view from what a seat can tell: its hand and the turns so far."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from bigtwo_env.deals.arrays import Deals
from bigtwo_env.deals.given import read_leader, read_shown
from bigtwo_env.deals.listing import FIRST_ROW
from bigtwo_env.engine.bits import DECK
from bigtwo_env.engine.legal import find_fault
from bigtwo_env.engine.position import MOST_TURNS, NOBODY, POSITION
from bigtwo_env.engine.tables import PASS
from bigtwo_env.errors import BigTwoError, IllegalPlay, quoted
from bigtwo_env.files import located
from bigtwo_env.notation import Cards, as_turn
from bigtwo_env.rules import Rules, RulesLike
from bigtwo_env.rules.playbook import Playbook, playbook
from bigtwo_env.rules.refusals import legal_action
from bigtwo_env.support.validation import whole_number
from bigtwo_env.view import View

_ANY_POSITION = np.zeros(1, POSITION)[0]
_UNSEEN = 1 << 60  # Stands for the rest of a hand, so that its seat does not go out.


def reconstruct(
    rules: RulesLike,
    hand: Cards,
    plays: Sequence[Cards] = (),
    *,
    seats: Sequence[int] | None = None,
    counts: Sequence[int] | None = None,
    shown: Cards | None = None,
    leader: int | None = None,
) -> View:
    """The view of the seat to move, which now holds `hand`. `plays` are all turns so far, passes too.

    `seats` says who took each turn and, last, who is to move; without it, the opener is seat 0. `counts` are the
    cards that each seat holds now; they need `seats`, and without them the deal was a full one. A `leader` is the
    opener, and had a free lead.
    """
    book = playbook(Rules.load(rules))
    with located("hand"):
        held = book.mask(hand)
    spare, turns = read_shown(book, shown), _read_turns(book, plays, held)
    opener, free_lead = max(read_leader(book, leader), 0), leader is not None
    if seats is None:
        if counts is not None:
            raise BigTwoError("counts can be given only together with the seat of each turn")
        seats = _follow(Walk(book, opener, spare, free_lead), turns)
    seats = _read_numbers(seats, len(turns) + 1, "seat", book.rules.players - 1)
    if free_lead and seats[0] != opener:
        raise BigTwoError(f"turn 1: the leader is seat {opener}, not seat {seats[0]}")
    known = [0] * book.rules.players
    for seat, cards in zip(seats, [*turns, held], strict=True):
        known[seat] |= cards
    dealt = full_deal(book, seats[0]) if counts is None else _dealt(book, counts, known, held, seats[0])
    _place_spare(book, known, seats, spare)
    if not free_lead:
        _check_opener(book, known, dealt, seats[0], turns)
    walk = Walk(book, seats[0], spare, free_lead, dealt)
    for number, (seat, cards) in enumerate(zip(seats, turns, strict=False), 1):
        with located(f"turn {number}"):
            walk.take(seat, cards, known[seat])
        known[seat] &= ~cards
    with located(f"turn {len(turns) + 1}"):
        return walk.view(seats[-1], held)


class Walk:
    """Takes turns with the engine, knowing only some of each hand."""

    def __init__(self, book: Playbook, opener: int, spare: int, free_lead: bool, dealt: Sequence[int] = ()) -> None:
        self._book, self._deal = book, Deals.empty(book, 1)
        dealt = dealt or full_deal(book, opener)
        self._position = position = self._deal.positions[0]
        position["turn"] = position["owner"] = position["opener"] = opener
        position["counts"][: len(dealt)], position["shown"], position["free_lead"] = dealt, spare, free_lead

    def after(self, cards: int) -> "Walk":
        """A new walk, in which the seat to move has played these cards."""
        walk = copy(self)
        walk._deal = self._deal.copy()
        walk._position = walk._deal.positions[0]
        walk.take(walk.turn, cards, cards)
        return walk

    @property
    def turn(self) -> int:
        if (turn := int(self._position["turn"])) == NOBODY:
            raise BigTwoError("the deal is already over")
        return turn

    def take(self, seat: int, cards: int, known: int) -> None:
        self._count(seat)
        take_unseen(self._deal, cards, known)

    def view(self, seat: int, held: int) -> View:
        if (count := self._count(seat)) != held.bit_count():
            raise BigTwoError(f"seat {seat} is to move and should hold {count} cards, not {held.bit_count()}")
        view = View(self._book, self._deal.positions, 0, seat, held)
        possible_deal(view)
        return view

    def _count(self, seat: int) -> int:
        if seat != self.turn:
            raise BigTwoError(f"it is the turn of seat {self.turn}, not of seat {seat}")
        return int(self._position["counts"][seat])


def take_unseen(deal: Deals, cards: int, known: int) -> None:
    """Takes the turn of a seat that holds the `known` cards, and may hold others."""
    book, position = deal.book, deal.positions[0]
    count = position["counts"][seat := position["turn"]]
    if cards.bit_count() > count:
        raise BigTwoError(f"seat {seat} cannot play {book.text(cards)}: it holds only {count}")
    # A seat of which nothing is known may as well hold the lowest card.
    action = legal_action(book, position, known or 1, cards)
    if action == book.dragon and count != cards.bit_count():
        raise BigTwoError("a dragon must be the whole hand")
    deal.hands[0, seat] = cards | (_UNSEEN * (count > cards.bit_count()))
    deal.play(FIRST_ROW, np.array([action]))


def _read_turns(book: Playbook, plays: Sequence[Cards], held: int) -> list[int]:
    if not isinstance(plays, list | tuple) or len(plays) >= MOST_TURNS:
        raise BigTwoError(f"the history must be a list of fewer than {MOST_TURNS} turns, not {quoted(plays)}")
    turns, gone = [], 0
    for number, play in enumerate(plays, 1):
        with located(f"turn {number}"):
            cards = book.mask(as_turn(play))
            if cards & gone:
                raise BigTwoError(f"{book.text(cards & gone)} was played before")
            if cards & held:
                raise BigTwoError(f"{book.text(cards & held)} was played, but it is still in the hand")
        turns.append(cards)
        gone |= cards
    return turns


def _read_numbers(values: Sequence[int], n: int, what: str, most: int) -> list[int]:
    if not isinstance(values, list | tuple) or len(values) != n:
        raise BigTwoError(f"{what}s must be a list of {n} numbers, not {quoted(values)}")
    return [whole_number(value, f"a {what}", 0, most) for value in values]


def _follow(walk: Walk, turns: list[int]) -> list[int]:
    """Who took each turn, and who is next."""
    seats = []
    for number, cards in enumerate([*turns, None], 1):
        with located(f"turn {number}"):
            seats.append(walk.turn)
            if cards is not None:
                walk.take(walk.turn, cards, cards)
    return seats


def full_deal(book: Playbook, opener: int) -> list[int]:
    spare = bool(book.tables["spare_card"])
    return [book.rules.hand_size + (spare and seat == opener) for seat in range(book.rules.players)]


def _dealt(book: Playbook, counts: Sequence[int], known: list[int], held: int, opener: int) -> list[int]:
    counts = _read_numbers(counts, book.rules.players, "count", 52)
    dealt = [count + (cards & ~held).bit_count() for count, cards in zip(counts, known, strict=True)]
    for seat, (size, most) in enumerate(zip(dealt, full_deal(book, opener), strict=True)):
        if not 1 <= size <= most:
            raise BigTwoError(f"by its count and its plays, seat {seat} was dealt {size} cards, not 1 to {most}")
    return dealt


def _place_spare(book: Playbook, known: list[int], seats: list[int], spare: int) -> None:
    opener = seats[0]
    if spare & sum(known) & ~known[opener]:
        raise BigTwoError(f"the shown card {book.text(spare)} went to the leader, seat {opener}, and to no other")
    known[opener] |= spare


def _opening_card(book: Playbook, in_play: int) -> int:
    return find_fault(book.tables, _ANY_POSITION, in_play, PASS)[1]


def _check_opener(book: Playbook, known: list[int], dealt: list[int], opener: int, turns: list[int]) -> None:
    """The usual mistakes, named. `possible_deal` finds the rest."""
    in_play = DECK if sum(dealt) == 52 else sum(known)
    with located("turn 1"):
        if turns:
            check_first_play(book, in_play, turns[0])
        elif (card := _opening_card(book, in_play)) & ~known[opener]:
            raise BigTwoError(f"the holder of {book.text(card)} leads, and the hand lacks it")


def check_first_play(book: Playbook, in_play: int, cards: int) -> None:
    if cards and book.rules.opening != "free" and not cards & (card := _opening_card(book, in_play)):
        raise IllegalPlay(f"{book.text(cards)} cannot open: the first play must include {book.text(card)}")


def possible_deal(view: View) -> Deals:
    """One that fits the view, which is refused if there is none."""
    deal = view.raw.with_hands(view.raw.sample_hands(1, np.zeros(1, np.int64)))
    position = deal.positions[0]
    dealt = (deal.hands[0] | position["played"]).tolist()
    opens = position["free_lead"] or _opening_card(deal.book, sum(dealt)) & dealt[position["opener"]]
    if (np.bitwise_count(deal.hands[0]) != position["counts"]).any() or not opens:
        raise BigTwoError("no deal of the unseen cards fits these counts, this opener and these plays")
    return deal
