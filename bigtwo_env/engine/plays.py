"""Lists the plays in a hand. Each lister appends the wanted actions to `out[n:]` and returns the new length."""

import numpy as np

from bigtwo_env.engine.bits import LOW_SUIT, count, lowest, next_subset, ranks_held, ranks_with
from bigtwo_env.engine.jit import Struct, inline, inner
from bigtwo_env.engine.tables import (
    FLUSH,
    FULL_HOUSE,
    QUADS,
    STRAIGHT,
    STRAIGHT_FLUSH,
    TWO_PAIR,
    is_dragon,
    look_up,
)

MOST_PLAYS = 8192  # Room for any hand: 26 cards make under 2,700 straights, 2,600 flushes and 1,800 other plays.
Span = tuple[int, int]  # Actions from the first up to, but not including, the second.


@inner
def list_plays(tables: Struct, hand: int, span: Span, out: np.ndarray, n: int) -> int:
    """The hand's plays within the span, in rising order."""
    low, high = span
    if low < tables.size_start[2]:
        n = list_singles(hand >> low - 1 << low - 1, out, n)
    start = n
    for size in range(2, 5):
        if max(low, tables.size_start[size]) < min(high, tables.size_start[size + 1]):
            n = _list_sets(tables, hand, size, span, out, n)
    if high > tables.size_start[4] and count(hand) >= 4:
        n = list_mixed(tables, hand, span, out, n)
    sort(out, start, n)
    if low <= tables.dragon < high and is_dragon(hand):
        out[n] = tables.dragon
        n += 1
    return n


@inline
def list_singles(cards: int, out: np.ndarray, n: int) -> int:
    while cards:
        out[n] = lowest(cards) + 1
        cards &= cards - 1
        n += 1
    return n


@inner
def list_mixed(tables: Struct, hand: int, span: Span, out: np.ndarray, n: int) -> int:
    """The plays of four or five cards that mix ranks, in no order."""
    for kind, main, rest in ((TWO_PAIR, 2, 2), (FULL_HOUSE, 3, 2), (QUADS, 4, 1)):
        if _wanted(tables, kind, span) and ranks_with(hand, main):
            n = _list_two_sets(tables, hand, main, rest, span, out, n)
    straights = _wanted(tables, STRAIGHT, span)
    if straights and count(ranks_held(hand)) >= 5:
        n = _list_straights(tables, hand, span, out, n)
    if straights or _wanted(tables, FLUSH, span) or _wanted(tables, STRAIGHT_FLUSH, span):
        n = _list_suited(tables, hand, span, out, n)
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
    subset = next_subset(subset, cards)
    while subset and count(subset) != size:
        subset = next_subset(subset, cards)
    return subset


@inline
def _next_set(cards: int, hand: int, size: int) -> int:
    """Walks the hand's sets of `size` cards of one rank upward, from 0 and back to it."""
    ranks = ranks_with(hand, size)
    if cards:
        rank = ranks_held(cards)
        cards = _next_of_size(cards, hand & 15 * rank, size)
        ranks &= -2 * rank
    return cards if cards or not ranks else _next_of_size(0, hand & 15 * (ranks & -ranks), size)


@inner
def _list_sets(tables: Struct, hand: int, size: int, span: Span, out: np.ndarray, n: int) -> int:
    cards = _next_set(0, hand, size)
    while cards:
        n = _add(tables, cards, span, out, n)
        cards = _next_set(cards, hand, size)
    return n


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
    held = ranks_held(hand)
    for place in range(tables.n_runs):
        run = tables.runs[place]
        if held & run != run:
            continue
        pool = hand & 15 * run
        first = cards = pool & ~(pool - run)  # Borrowing leaves the lowest card of each rank.
        while True:
            if cards != run << (lowest(cards) & 3):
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
        higher = pool & wheel & -2 * (cards & wheel)
        if higher:
            return cards & ~wheel | higher & -higher
        cards = cards & ~wheel | first & wheel
        run &= run - 1
    return cards


@inner
def _list_suited(tables: Struct, hand: int, span: Span, out: np.ndarray, n: int) -> int:
    for suit in range(4):
        suited = hand & LOW_SUIT << suit
        cards = _next_of_size(0, suited, 5) if count(suited) >= 5 else 0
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
