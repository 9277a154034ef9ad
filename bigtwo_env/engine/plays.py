"""Lists the plays in a hand. Each lister appends the wanted actions to `out[n:]` and returns the new length."""

import numpy as np

from bigtwo_env.compiling.jit import Struct, inline, inner
from bigtwo_env.engine.bits import DECK, LOW_SUIT, count, lowest, ranks_held, ranks_with
from bigtwo_env.engine.machine import never_inline, unsigned
from bigtwo_env.engine.tables import (
    FLUSH,
    FOUR,
    FULL_HOUSE,
    PAIR,
    QUADS,
    STRAIGHT,
    STRAIGHT_FLUSH,
    TRIPLE,
    TWO_PAIR,
    fetch_play,
    is_dragon,
    look_up,
)

MOST_PLAYS = 8192  # Room for any hand: 26 cards make under 2,700 straights, 2,600 flushes and 1,800 other plays.
_MOST_OF_TWO_SETS = 1024  # 26 cards make at most 25 triples and 37 pairs.
_FIVE_RANKS = 0x11111
Span = tuple[int, int]  # Actions from the first up to, but not including, the second.


def _ways(size: int, suits: int) -> int:
    """The ways to take so many of a rank's suits, in four bits each."""
    ways = [part for part in range(16) if part.bit_count() == size and not part & ~suits]
    return sum(part << (4 * place) for place, part in enumerate(ways))


_WAYS = np.array([_ways(size, suits) for size in range(5) for suits in range(16)], np.int64)


@inline
def list_plays(tables: Struct, hand: int, span: Span, needed: int, out: np.ndarray, n: int) -> int:
    """The hand's plays within the span, in rising order. Some of those that lack the `needed` cards are left out."""
    low, high = span
    if low < tables.size_start[2]:
        # Card c is action c + 1, and the shifts drop the cards that are too low.
        n = list_singles((hand >> (low - 1)) << (low - 1), out, n)
    if _wanted(tables, PAIR, span):
        n = _list_sets(tables, hand, PAIR, 2, 6, low, out, n)
    if _wanted(tables, TRIPLE, span):
        n = _list_sets(tables, hand, TRIPLE, 3, 4, low, out, n)
    return list_large(tables, hand, span, needed, out, n) if high > tables.size_start[4] else n


@inline
def list_singles(cards: int, out: np.ndarray, n: int) -> int:
    """Writes eight at a time, past the end if need be: cheaper than a loop whose length cannot be foreseen."""
    end = n + count(cards)
    while True:
        for place in range(8):
            out[unsigned(n + place)] = lowest(cards) + 1
            cards &= cards - 1
        n += 8
        if not cards:
            return end


@inline
def _list_sets(tables: Struct, hand: int, kind: int, size: int, ways: int, low: int, out: np.ndarray, n: int) -> int:
    """Plays within one rank. Each rank has `ways` actions in a row."""
    ranks = ranks_with(hand, size)
    while ranks:
        first = tables.kind_start[kind] + ways * (lowest(ranks) >> 2)
        for way in range(ways):
            out[unsigned(n)] = first + way
            n += ((tables.cards[unsigned(first + way)] & ~hand) == 0) & (first + way >= low)
        ranks &= ranks - 1
    return n


@inline
def run_starts(tables: Struct, hand: int) -> int:
    """The ranks from which the hand has a run."""
    held = starts = ranks_held(hand)
    for shift in range(4, 20, 4):
        # Turns the circle by one more rank.
        starts &= (held >> shift) | (held << (52 - shift))
    return starts & tables.run_starts


@inline
def long_suits(hand: int) -> int:
    suits = 0
    for suit in range(4):
        suits |= (count(hand & (LOW_SUIT << suit)) >= 5) << suit
    return suits


@inline
def may_hold_four_or_more(tables: Struct, hand: int) -> bool:
    pairs = count(ranks_with(hand, 2))
    sets = (pairs > 1) & ((ranks_with(hand, 3) != 0) | (tables.kind_end[TWO_PAIR] > 0))
    return sets | ((ranks_with(hand, 4) | run_starts(tables, hand) | long_suits(hand)) != 0) | is_dragon(hand)


@inline
def list_large(tables: Struct, hand: int, span: Span, needed: int, out: np.ndarray, n: int) -> int:
    """The plays of four or more cards that are within the span, in rising order."""
    return _list_large(tables, hand, span, needed, out, n) if may_hold_four_or_more(tables, hand) else n


@inner
def _list_large(tables: Struct, hand: int, span: Span, needed: int, out: np.ndarray, start: int) -> int:
    never_inline()
    n = _list_sets(tables, hand, FOUR, 4, 1, span[0], out, start) if _wanted(tables, FOUR, span) else start
    n = _list_mixed(tables, hand, span, needed, out, n)
    sort(out, start, n)
    if span[0] <= tables.dragon < span[1] and is_dragon(hand):
        out[n] = tables.dragon
        n += 1
    return n


@inner
def list_mixed(tables: Struct, hand: int, span: Span, out: np.ndarray, n: int) -> int:
    """The plays of four or five cards that mix ranks, in no set order."""
    return _list_mixed(tables, hand, span, 0, out, n)


@inner
def _gather_mixed(tables: Struct, hand: int, span: Span, out: np.ndarray, n: int) -> int:
    """Appends sets of cards, not actions. Some may lie outside the span, or be no play under these rules."""
    straights = _wanted(tables, STRAIGHT, span)
    if _wanted(tables, TWO_PAIR, span) & (count(ranks_with(hand, 2)) > 1):
        n = _gather_two_sets(hand, 2, 2, out, n)
    if straights:
        n = _gather_straights(hand, run_starts(tables, hand), out, n)
    if straights | _wanted(tables, FLUSH, span) | _wanted(tables, STRAIGHT_FLUSH, span):
        n = _gather_suited(hand, out, n)
    if _wanted(tables, FULL_HOUSE, span) & (ranks_with(hand, 3) != 0):
        n = _gather_two_sets(hand, 3, 2, out, n)
    if _wanted(tables, QUADS, span) & (ranks_with(hand, 4) != 0):
        n = _gather_two_sets(hand, 4, 1, out, n)
    return n


@inner
def _list_mixed(tables: Struct, hand: int, span: Span, needed: int, out: np.ndarray, start: int) -> int:
    n, end = start, _gather_mixed(tables, hand, span, out, start)
    for place in range(start, end):
        fetch_play(tables, out[unsigned(place)])
    for place in range(start, end):
        cards = out[unsigned(place)]
        if not needed & ~cards:
            action = out[unsigned(n)] = look_up(tables, cards)
            n += (span[0] <= action) & (action < span[1])
    return n


@inline
def _wanted(tables: Struct, kind: int, span: Span) -> bool:
    return max(span[0], tables.kind_start[kind]) < min(span[1], tables.kind_end[kind])


@inline
def _next_of_size(subset: int, cards: int, size: int) -> int:
    """Walks the subsets of so many cards upward, from 0 and back to it, as Gosper's hack does."""
    # The carry moves the top card of the subset's lowest unbroken stretch up one place, and clears that stretch.
    higher = ((subset | ~cards) + (subset & -subset)) & cards
    # The cleared cards start again from the bottom: `cards ^ rest` is the lowest `missing` of all.
    rest, missing = cards, size - count(higher)
    for place in range(5):
        rest &= rest - (place < missing)
    return higher | (cards ^ rest) if (higher != 0) | (subset == 0) else 0


@inner
def _gather_sets(hand: int, size: int, out: np.ndarray, n: int) -> int:
    """The sets of `size` cards of one rank."""
    ranks = ranks_with(hand, size)
    while ranks:
        shift = lowest(ranks)
        ways = _WAYS[unsigned(16 * size + ((hand >> shift) & 15))]
        for place in range(6):
            out[unsigned(n + place)] = ((ways >> (4 * place)) & 15) << shift
        n += count(ranks_held(ways))  # A bit for each way that is not empty.
        ranks &= ranks - 1
    return n


@inner
def _gather_two_sets(hand: int, main: int, rest: int, out: np.ndarray, n: int) -> int:
    never_inline()
    spare = n + _MOST_OF_TWO_SETS  # The sets themselves are kept past the end of the list.
    middle = _gather_sets(hand, main, out, spare)
    end = _gather_sets(hand, rest, out, middle)
    for one in range(spare, middle):
        first = out[unsigned(one)]
        rank = ranks_held(first)
        others = rank - 1 if main == rest else ~(15 * rank)
        for other in range(middle, end):
            second = out[unsigned(other)]
            out[unsigned(n)] = first | second
            n += (second & others) != 0
    return n


@inline
def _gather_straights(hand: int, starts: int, out: np.ndarray, n: int) -> int:
    """Runs in mixed suits; those in one suit are found with the flushes."""
    while starts:
        run = ((_FIVE_RANKS << lowest(starts)) | (_FIVE_RANKS >> (52 - lowest(starts)))) & DECK
        starts &= starts - 1
        pool = hand & (15 * run)
        first = cards = pool & ~(pool - run)  # Borrowing leaves the lowest card of each rank.
        while cards:
            out[unsigned(n)] = cards
            n += cards != (run << (lowest(cards) & 3))
            cards = _next_straight(cards, first, pool, run)
    return n


@inline
def _next_straight(cards: int, first: int, pool: int, run: int) -> int:
    """Counts like an odometer, with a wheel of suits for each rank. After the last straight it gives 0."""
    # In each rank, twice its card less its lowest is that card and all below it.
    higher = pool & ~(2 * cards - run)
    # The lowest wheel that can turn does so, and those below it start again.
    step = higher & -higher
    wheel = ranks_held(step)
    return (cards & (-16 * wheel)) | step | (first & (wheel - 1)) if higher else 0


@inline
def _gather_suited(hand: int, out: np.ndarray, n: int) -> int:
    suits = long_suits(hand)
    while suits:
        suited = hand & (LOW_SUIT << lowest(suits))
        suits &= suits - 1
        cards = _next_of_size(0, suited, 5)
        while cards:
            out[unsigned(n)] = cards
            n += 1
            cards = _next_of_size(cards, suited, 5)
    return n


@inline
def _sort_few(values: np.ndarray, start: int, end: int) -> None:
    """It compares every pair, which takes less time than wrong guesses at where each value stops."""
    for place in range(start + 1, end):
        value = values[unsigned(place)]
        for other in range(start, place):
            earlier = values[unsigned(other)]
            values[unsigned(other)], value = min(earlier, value), max(earlier, value)
        values[unsigned(place)] = value


@inner
def sort(values: np.ndarray, start: int, end: int) -> None:
    """Shell's sort, which needs no memory, unless there are few."""
    if end - start <= 32:
        _sort_few(values, start, end)
        return
    gap = 1
    while 9 * gap < end - start:
        gap = 3 * gap + 1
    while gap:
        for place in range(start + gap, end):
            value = values[unsigned(place)]
            while place - gap >= start and values[unsigned(place - gap)] > value:
                values[unsigned(place)] = values[unsigned(place - gap)]
                place -= gap
            values[unsigned(place)] = value
        gap //= 3
