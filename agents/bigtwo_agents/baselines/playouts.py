"""Plays a deal out with a quick rule-based policy, for the searchers.

Each seat sets its five-card plays aside, and plays its other, *loose* cards rank by rank from the lowest. It keeps
its 2s for late, and breaks up anything once an opponent holds three cards or fewer.
"""

import numpy as np

from bigtwo_env.compiling.jit import Struct, inline, inner
from bigtwo_env.engine.bits import LOW_SUIT, TWO, above, count, highest, lowest, of_rank, ranks_held, ranks_with
from bigtwo_env.engine.dealing import dealt_cards
from bigtwo_env.engine.legal import LEGAL, fault, list_legal, on_guard
from bigtwo_env.engine.plays import MOST_PLAYS
from bigtwo_env.engine.position import NOBODY, SEATS, cards_to_beat, shortest_opponent
from bigtwo_env.engine.scoring import settle
from bigtwo_env.engine.tables import PASS, SINGLE, is_dragon, look_up
from bigtwo_env.engine.turns import take_turn

_MOST_FIVES = 5
_TO_NINE, _TO_KING = LOW_SUIT >> 24, LOW_SUIT >> 8
_ACES_AND_TWOS = 255 << 44

_WEAK_RANK, _TOP_CARD, _FIVE = 4, -5, 5  # What each adds to a hand's burden. Ranks up to the 9 count twice.
_SHORT = 3  # Once an opponent is down to so many cards, a seat sheds what it can.
_MANY_PLAYS = 4  # Until then, it keeps its 2s while it has so many plays to make.

PLANS = np.dtype(
    [
        ("planned", np.int64, SEATS),  # The cards in a seat's five-card plays.
        ("n_fives", np.int64, SEATS),
        ("fives", np.int64, (SEATS, _MOST_FIVES)),
        ("legal", np.int64, MOST_PLAYS),
    ],
    align=True,
)


@inner
def roll_out(tables: Struct, position: Struct, hands: np.ndarray, plans: Struct, scores: np.ndarray) -> None:
    while position.turn != NOBODY:
        advance(tables, position, hands, plans, quick_choice(tables, position, hands, plans))
    settle(tables, position, hands, scores)


@inline
def advance(tables: Struct, position: Struct, hands: np.ndarray, plans: Struct, action: int) -> None:
    seat = position.turn
    take_turn(tables, position, hands, action)
    if plans.planned[seat] & ~hands[seat]:
        plan_fives(tables, hands[seat], plans, seat)


@inner
def plan_fives(tables: Struct, hand: int, plans: Struct, seat: int) -> None:
    loose, n = hand, 0
    while count(loose) >= 5:
        action = _best_five(tables, loose)
        if action == PASS:
            break
        plans.fives[seat, n] = action
        loose ^= tables.cards[action]
        n += 1
    plans.planned[seat], plans.n_fives[seat] = hand ^ loose, n


@inline
def _burden(cards: int) -> int:
    """How hard the cards are to shed rank by rank."""
    ranks = ranks_held(cards)
    return _WEAK_RANK * (count(ranks & _TO_NINE) + count(ranks & _TO_KING)) + _TOP_CARD * count(cards & _ACES_AND_TWOS)


@inline
def _best_five(tables: Struct, hand: int) -> int:
    """The five-card play that lightens the hand most, of a few likely ones; or PASS."""
    # A burden above an action, so that the least is the lightest. It starts as PASS, at the burden to get under.
    best = (_burden(hand) - _FIVE if count(hand) > 6 else 1 << 20) << 16
    ranks, twice, thrice = ranks_held(hand), ranks_with(hand, 2), ranks_with(hand, 3)
    lone = hand & ~(15 * twice)
    for place in range(tables.n_runs):
        run = tables.runs[place]
        if (ranks & run) == run:
            pool = hand & (15 * run)
            best = _lighter(tables, hand, pool & ~(pool - run), best)  # Borrowing leaves each rank's lowest card.
    for suit in range(4):
        suited = hand & (LOW_SUIT << suit)
        if count(suited) >= 5:
            cards = _lowest_cards(suited & lone, 5)
            best = _lighter(tables, hand, cards | _lowest_cards(suited ^ cards, 5 - count(cards)), best)
    if thrice:
        main = _lowest_rank(hand, thrice)
        if count(main) == 4:
            others = lone or (hand ^ main)
        else:
            pairs = (twice & ~thrice) or twice  # A triple is broken only for want of a pair.
            others = hand & (15 * pairs) & ~main
        best = _lighter(tables, hand, main | _lowest_cards(others, 5 - count(main)), best)
    return best & 0xFFFF


@inline
def _lighter(tables: Struct, hand: int, cards: int, best: int) -> int:
    """`best` holds a burden above an action."""
    burden = _burden(hand ^ cards) << 16
    action = look_up(tables, cards) if burden < best and count(cards) == 5 else PASS
    return burden | action if action else best


@inline
def _lowest_cards(cards: int, n: int) -> int:
    rest = cards
    for _ in range(n):
        rest &= rest - 1
    return cards ^ rest


@inline
def _lowest_rank(cards: int, ranks: int) -> int:
    return cards & (15 * (ranks & -ranks))


@inner
def quick_choice(tables: Struct, position: Struct, hands: np.ndarray, plans: Struct) -> int:
    """A legal action. Of the other hands it reads only their sizes and the top card among them."""
    seat = position.turn
    hand, others, shortest = hands[seat], dealt_cards(hands) ^ hands[seat], shortest_opponent(position)
    if position.to_beat == PASS:
        action = _lead(tables, hand, plans, seat, above(highest(others)), shortest)
    else:
        action = _answer(tables, position, hand, plans, shortest)
    if tables.dragon > 0 and is_dragon(hand):
        action = tables.dragon
    if position.turns == 0 or action == tables.dragon or on_guard(tables, position):
        return _made_legal(tables, position, hand, plans, action)
    return action


@inner
def _made_legal(tables: Struct, position: Struct, hand: int, plans: Struct, action: int) -> int:
    if fault(tables, position, hand, action) == LEGAL:
        return action
    list_legal(tables, position, hand, plans.legal, 0)
    return plans.legal[0]


@inline
def _lead(tables: Struct, hand: int, plans: Struct, seat: int, unbeatable: int, shortest: int) -> int:
    if plans.n_fives[seat]:
        return plans.fives[seat, 0]
    ranks, sets, sure = ranks_held(hand), ranks_with(hand, 2), ranks_held(hand & unbeatable)
    if sure and count(ranks ^ sure) <= 1:
        ranks = sure
    elif shortest <= _SHORT:
        ranks = sets or (1 << highest(ranks) if shortest == 1 else ranks)
    cards = _lowest_rank(hand, ranks)
    if count(cards) == 1:
        return lowest(cards) + 1
    with_next = cards | _lowest_rank(hand, sets & ~ranks_held(cards))
    two_pair = look_up(tables, with_next) if count(with_next) == 4 else PASS
    return two_pair or look_up(tables, cards) or look_up(tables, _lowest_cards(cards, 2))


@inline
def _answer(tables: Struct, position: Struct, hand: int, plans: Struct, shortest: int) -> int:
    seat, size = position.turn, tables.size[position.to_beat]
    if size <= 3:
        loose = hand ^ plans.planned[seat]
        plays_left = count(ranks_held(loose)) + plans.n_fives[seat]
        higher = above(highest(cards_to_beat(position)))
        if tables.kind[position.to_beat] == SINGLE and shortest == 1 and hand & higher:
            return highest(hand) + 1
        cards = _whole_rank(loose, higher, size)
        if shortest <= _SHORT:
            cards = cards or highest_set(loose, higher, size) or highest_set(hand, higher, size)
        elif plays_left < _MANY_PLAYS:
            cards = cards or highest_set(loose if plays_left <= 2 else of_rank(loose, TWO), higher, size)
        elif of_rank(cards, TWO):
            cards = 0
        if cards:
            return lowest(cards) + 1 if size == 1 else look_up(tables, cards)
    elif size == 4:
        n = list_legal(tables, position, hand ^ plans.planned[seat], plans.legal, 0)
        if n > 1:
            return plans.legal[1]
    low, high = tables.answers[position.to_beat, 0], tables.answers[position.to_beat, 1]
    for place in range(plans.n_fives[seat]):
        action = plans.fives[seat, place]
        if action >= low and (action < high or action >= tables.first_bomb):
            return action
    return PASS


@inline
def _whole_rank(cards: int, higher: int, size: int) -> int:
    """The lowest rank that has just `size` cards, with one of them in `higher`."""
    return _lowest_rank(cards, ranks_with(cards, size) & ~ranks_with(cards, size + 1) & ranks_held(cards & higher))


@inline
def highest_set(cards: int, higher: int, size: int) -> int:
    """The highest set of `size` cards, if it reaches into `higher`."""
    able = ranks_with(cards, size) & ranks_held(cards & higher)
    top = of_rank(cards, highest(able) >> 2) if able else 0
    return top ^ _lowest_cards(top, count(top) - size)
