"""The heuristic opponent of arXiv:2605.28863. Costs are counted in fifths, so that ties are exact.

It prefers going out. Other plays cost this sum, and a tie goes to the lowest action. Rank points run from 0 to 12.

    cards in hand                                           11 or more   6 to 10   1 to 5
    each card played                                        0.8 × rank points - 4
    each 2 played                                           10           5         0
    each lone 3 to 7 left behind                            6            6         6
    a single, pair or triple that spoils a five-card play   20           8         4
    failing that, a single out of three of a kind           8            4         0

A play spoils a five-card play if it splits four of a kind, splits any rank of a hand that holds a full house, leaves a
suit of five or more with fewer than five, or empties a rank in a run of five that has no 2.

It passes on quads and straight flushes. The exception is a cheapest play with several 2s, from a hand of 11 or more:
then it passes only if the cost is over 30, or over 5 against those two kinds.
"""

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_env import Views
from bigtwo_env.compiling.jit import Struct, inline, kernel
from bigtwo_env.engine.bits import LOW_SUIT, TWO, count, lowest, of_rank, ranks_held, ranks_with
from bigtwo_env.engine.tables import PASS, QUADS, STRAIGHT_FLUSH, cards_of

_GOING_OUT, _RANK_POINT, _CARD, _LONE_LOW_CARD = -5000, 4, -20, 30
_TOO_DEAR, _UNDER_BOMB = 150, 125
# By stage: with 11 or more cards, with 6 to 10, and with up to 5.
_TWO, _BIG_BREAK, _SMALL_BREAK = (50, 25, 0), (100, 40, 20), (40, 20, 0)
_EARLY = 0
_THREE_TO_SEVEN = 0x11111


class Smart(Agent):
    """Makes the cheapest play by a fixed table of costs."""

    name = "smart"
    thread_safe = True

    def act(self, views: Views) -> np.ndarray:
        seen, chosen = views.raw, np.empty(len(views), np.int64)
        _choose_all(seen.tables, seen.positions, seen.held, *views.legal(), chosen)
        return chosen


@kernel
def _choose_all(
    tables: Struct, positions: np.ndarray, held: np.ndarray, legal: np.ndarray, offsets: np.ndarray, chosen: np.ndarray
) -> None:
    for row in range(len(held)):
        best, least = PASS, 1 << 30
        for place in range(offsets[row], offsets[row + 1]):
            if legal[place] != PASS:
                cost = _cost(held[row], cards_of(tables, legal[place], held[row]))
                if cost < least:
                    best, least = legal[place], cost
        may_pass = legal[offsets[row]] == PASS
        chosen[row] = PASS if may_pass and _declines(tables, positions[row], held[row], best, least) else best


@inline
def _stage(hand: int) -> int:
    return (count(hand) <= 10) + (count(hand) <= 5)


@inline
def _declines(tables: Struct, position: Struct, hand: int, action: int, cost: int) -> bool:
    under_bomb = QUADS <= tables.kind[position.to_beat] <= STRAIGHT_FLUSH
    if _stage(hand) == _EARLY and count(of_rank(cards_of(tables, action, hand), TWO)) >= 2:
        return cost + _UNDER_BOMB * under_bomb > _TOO_DEAR
    return under_bomb


@inline
def _cost(hand: int, cards: int) -> int:
    left, stage = hand ^ cards, _stage(hand)
    if not left:
        return _GOING_OUT
    cost = _RANK_POINT * _rank_points(cards) + _CARD * count(cards) + _TWO[stage] * count(of_rank(cards, TWO))
    cost += _LONE_LOW_CARD * count(ranks_held(left) & ~ranks_with(left, 2) & _THREE_TO_SEVEN)
    if count(cards) <= 3 and _breaks_five(hand, cards):
        return cost + _BIG_BREAK[stage]
    return cost + _SMALL_BREAK[stage] * (count(cards) == 1 and (ranks_held(cards) & ranks_with(hand, 3)) != 0)


@inline
def _rank_points(cards: int) -> int:
    points = 0
    while cards:
        points += lowest(cards) >> 2
        cards &= cards - 1
    return points


@inline
def _breaks_five(hand: int, cards: int) -> bool:
    """Whether cards of one rank spoil a four of a kind, a full house, a flush or a straight."""
    left, rank = hand ^ cards, ranks_held(cards)
    for suit in range(4):
        if count(hand & (LOW_SUIT << suit)) >= 5 > count(left & (LOW_SUIT << suit)):
            return True
    if rank & ranks_held(left):
        return (rank & ranks_with(hand, 4)) != 0 or (ranks_with(hand, 3) != 0 and count(ranks_with(hand, 2)) >= 2)
    held = ranks_held(hand ^ of_rank(hand, TWO))
    # The ranks that start five in a row; shifted back, they cover every rank of a run.
    starts = held & (held >> 4) & (held >> 8) & (held >> 12) & (held >> 16)
    return (rank & (starts | (starts << 4) | (starts << 8) | (starts << 12) | (starts << 16))) != 0
