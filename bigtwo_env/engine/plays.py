"""Lists the plays in a hand. Each lister appends the wanted actions to `out[n:]` and returns the new length."""

import numpy as np

from bigtwo_env.compiling.jit import Struct, inline, inner
from bigtwo_env.engine.bits import DECK, LOW_SUIT, count, lowest, ranks_held, ranks_with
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
    is_dragon,
    look_up,
)

MOST_PLAYS = 8192  # Room for any hand: 26 cards make under 2,700 straights, 2,600 flushes and 1,800 other plays.
_FIVE_RANKS = 0x11111
Span = tuple[int, int]  # Actions from the first up to, but not including, the second.


@inline
def list_plays(tables: Struct, hand: int, span: Span, out: np.ndarray, n: int) -> int:
    """The hand's plays within the span, in rising order."""
    low, high = span
    if low < tables.size_start[2]:
        # Card c is action c + 1, and the shifts drop the cards that are too low.
        n = list_singles((hand >> (low - 1)) << (low - 1), out, n)
    if _wanted(tables, PAIR, span):
        n = _list_sets(tables, hand, PAIR, 2, 6, low, out, n)
    if _wanted(tables, TRIPLE, span):
        n = _list_sets(tables, hand, TRIPLE, 3, 4, low, out, n)
    if (high > tables.size_start[4]) & may_hold_four_or_more(tables, hand):
        n = _list_large(tables, hand, span, out, n)
    return n


@inline
def list_singles(cards: int, out: np.ndarray, n: int) -> int:
    """Writes eight at a time, past the end if need be: cheaper than a loop whose length cannot be foreseen."""
    end = n + count(cards)
    while True:
        for place in range(8):
            # An unsigned index spares numba its test for a negative one.
            out[np.uint64(n + place)] = lowest(cards) + 1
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
            out[np.uint64(n)] = first + way
            n += ((tables.cards[np.uint64(first + way)] & ~hand) == 0) & (first + way >= low)
        ranks &= ranks - 1
    return n


@inline
def _run_starts(hand: int) -> int:
    """The ranks from which the hand has five in a row, on the circle of ranks."""
    held = starts = ranks_held(hand)
    for shift in range(4, 20, 4):
        # Turns the circle by one more rank.
        starts &= (held >> shift) | (held << (52 - shift))
    return starts


@inline
def _long_suits(hand: int) -> int:
    suits = 0
    for suit in range(4):
        suits |= (count(hand & (LOW_SUIT << suit)) >= 5) << suit
    return suits


@inline
def may_hold_four_or_more(tables: Struct, hand: int) -> bool:
    pairs = count(ranks_with(hand, 2))
    sets = (pairs > 1) & ((ranks_with(hand, 3) != 0) | (tables.kind_end[TWO_PAIR] > 0))
    return sets | ((ranks_with(hand, 4) | _run_starts(hand) | _long_suits(hand)) != 0)


@inner
def _list_large(tables: Struct, hand: int, span: Span, out: np.ndarray, start: int) -> int:
    n = _list_sets(tables, hand, FOUR, 4, 1, span[0], out, start) if _wanted(tables, FOUR, span) else start
    n = list_mixed(tables, hand, span, out, n)
    sort(out, start, n)
    if span[0] <= tables.dragon < span[1] and is_dragon(hand):
        out[n] = tables.dragon
        n += 1
    return n


@inner
def list_mixed(tables: Struct, hand: int, span: Span, out: np.ndarray, n: int) -> int:
    """The plays of four or five cards that mix ranks, in no set order."""
    straights = _wanted(tables, STRAIGHT, span)
    if _wanted(tables, TWO_PAIR, span) & (count(ranks_with(hand, 2)) > 1):
        n = _list_two_sets(tables, hand, 2, 2, span, out, n)
    if straights & (_run_starts(hand) != 0):
        n = _list_straights(tables, hand, span, out, n)
    if (straights | _wanted(tables, FLUSH, span) | _wanted(tables, STRAIGHT_FLUSH, span)) & (_long_suits(hand) != 0):
        n = _list_suited(tables, hand, span, out, n)
    if _wanted(tables, FULL_HOUSE, span) & (ranks_with(hand, 3) != 0):
        n = _list_two_sets(tables, hand, 3, 2, span, out, n)
    if _wanted(tables, QUADS, span) & (ranks_with(hand, 4) != 0):
        n = _list_two_sets(tables, hand, 4, 1, span, out, n)
    return n


@inline
def _wanted(tables: Struct, kind: int, span: Span) -> bool:
    return max(span[0], tables.kind_start[kind]) < min(span[1], tables.kind_end[kind])


@inline
def _add(tables: Struct, cards: int, span: Span, out: np.ndarray, n: int) -> int:
    action = look_up(tables, cards)
    out[n] = action
    return n + ((span[0] <= action) & (action < span[1]))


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


@inline
def _next_set(cards: int, hand: int, size: int) -> int:
    """Walks the hand's sets of `size` cards of one rank upward, from 0 and back to it."""
    ranks = ranks_with(hand, size)
    if cards:
        rank = ranks_held(cards)
        cards = _next_of_size(cards, hand & (15 * rank), size)
        ranks &= -2 * rank  # Keeps the higher ranks.
    return cards if cards or not ranks else _next_of_size(0, hand & (15 * (ranks & -ranks)), size)


@inner
def _list_two_sets(tables: Struct, hand: int, main: int, rest: int, span: Span, out: np.ndarray, n: int) -> int:
    first = _next_set(0, hand, main)
    while first:
        rank = ranks_held(first)
        others = hand & (rank - 1 if main == rest else ~(15 * rank))
        second = _next_set(0, others, rest)
        while second:
            n = _add(tables, first | second, span, out, n)
            second = _next_set(second, others, rest)
        first = _next_set(first, hand, main)
    return n


@inner
def _list_straights(tables: Struct, hand: int, span: Span, out: np.ndarray, n: int) -> int:
    """Runs in mixed suits; those in one suit are found with the flushes."""
    starts = _run_starts(hand)
    while starts:
        run = ((_FIVE_RANKS << lowest(starts)) | (_FIVE_RANKS >> (52 - lowest(starts)))) & DECK
        starts &= starts - 1
        pool = hand & (15 * run)
        first = cards = pool & ~(pool - run)  # Borrowing leaves the lowest card of each rank.
        while True:
            if cards != (run << (lowest(cards) & 3)):
                n = _add(tables, cards, span, out, n)
            cards = _next_straight(cards, first, pool, run)
            if cards == first:
                break
    return n


@inline
def _next_straight(cards: int, first: int, pool: int, run: int) -> int:
    """Counts like an odometer, with a wheel of suits for each rank."""
    while run:
        wheel = 15 * (run & -run)
        # The wheel's cards above its present one.
        higher = pool & wheel & (-2 * (cards & wheel))
        if higher:
            return (cards & ~wheel) | (higher & -higher)
        cards = (cards & ~wheel) | (first & wheel)
        run &= run - 1
    return cards


@inner
def _list_suited(tables: Struct, hand: int, span: Span, out: np.ndarray, n: int) -> int:
    suits = _long_suits(hand)
    while suits:
        suited = hand & (LOW_SUIT << lowest(suits))
        suits &= suits - 1
        cards = _next_of_size(0, suited, 5)
        while cards:
            n = _add(tables, cards, span, out, n)
            cards = _next_of_size(cards, suited, 5)
    return n


@inner
def sort(values: np.ndarray, start: int, end: int) -> None:
    """Shell's sort, which needs no memory and is quick on the short, nearly sorted lists here."""
    gap = 1
    while 9 * gap < end - start:
        gap = 3 * gap + 1
    while gap:
        for place in range(start + gap, end):
            value = values[place]
            while place - gap >= start and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value
        gap //= 3
