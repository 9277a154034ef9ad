"""What a finished deal pays."""

import numpy as np

from bigtwo_env.compiling.jit import Struct, inner, kernel
from bigtwo_env.engine.bits import HIGHEST_TWO, TWO, count, of_rank, ranks_with
from bigtwo_env.engine.machine import never_inline
from bigtwo_env.engine.tables import MAINLAND, PASS, PLACES, QUADS, TAIWAN


@inner
def penalty(tables: Struct, hand: int, winning_action: int) -> int:
    n = count(hand)
    doublings = tables.twos_double * count(of_rank(hand, TWO))
    if tables.scoring == TAIWAN:
        return tables.penalties[n] << (doublings + _taiwan_doublings(tables, hand, winning_action))
    return tables.penalties[n] << (doublings + (tables.scoring == MAINLAND and n >= 8 and (hand & HIGHEST_TWO) != 0))


@inner
def _taiwan_doublings(tables: Struct, hand: int, winning_action: int) -> int:
    suited_run = False
    for place in range(tables.n_runs):
        for suit in range(4):
            suited_run |= ((tables.runs[place] << suit) & ~hand) == 0
    held = int(ranks_with(hand, 4) != 0) + suited_run
    return held + (tables.kind[winning_action] >= QUADS) + (tables.rank[winning_action] == TWO)


@inner
def settle(tables: Struct, position: Struct, hands: np.ndarray, scores: np.ndarray) -> None:
    never_inline()
    players = tables.players
    if tables.scoring == PLACES:
        for seat in range(players):
            scores[seat] = players + 1 - 2 * (position.places[seat] or players)
        return
    total = 0
    for seat in range(players):
        owed = penalty(tables, hands[seat], position.history[position.turns - 1, 1])
        scores[seat] = -owed
        total += owed
    for seat in range(players):
        if tables.pairwise:
            scores[seat] = total + players * scores[seat]
        elif hands[seat] == 0:
            scores[seat] = total


@kernel
def forfeit(tables: Struct, hand: int) -> int:
    """What a seat pays each other seat for an illegal action."""
    return max(tables.hand_size, penalty(tables, hand, PASS))
