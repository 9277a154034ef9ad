"""The second belief, which reads version 2 of the features, and tells loose cards from those in five-card plays."""

import numpy as np

from bigtwo_agents.features import policy_v2
from bigtwo_agents.features.rows import size_of
from bigtwo_env.compiling.jit import Struct, inline, inner, kernel
from bigtwo_env.deals.arrays import Seen
from bigtwo_env.engine.bits import LOW_SUIT, count, highest, lowest, rank_counts, ranks_held, ranks_with
from bigtwo_env.engine.machine import either, unsigned
from bigtwo_env.engine.plays import long_suits, run_starts
from bigtwo_env.engine.position import SEATS, seat_after

# What each trait tells apart: the ranks, the suits, and then the six of `_outline`.
_STATES = np.array([8] * 13 + [8] * 4 + [21, 14, 14, 10, 6, 8])
_STARTS = np.cumsum(_STATES) - _STATES
_PER_OPPONENT, TRAITS = int(_STATES.sum()), len(_STATES)
CLUES, WEIGHTS = size_of(policy_v2.SEAT), (SEATS - 1) * _PER_OPPONENT  # The sizes of the network's input and output.
_RANK_STATE = np.array([0, 0, 1, 2, 4, 5, 6, 6, 7, 7])  # By twice its count, plus 1 if it lies in a run.
_IN_FLUSH = 3  # The state of a single card that lies in no run, but in a long suit.


def traits_of(seen: Seen, deals: np.ndarray) -> np.ndarray:
    """The places of the weights of each of each view's deals: (views, deals, traits)."""
    traits = np.empty((*deals.shape[:2], seen.book.rules.players - 1, TRAITS), np.int64)
    _find_traits(seen.book.boxed, seen.seats, deals, traits)
    return traits.reshape(*deals.shape[:2], -1)


@kernel
def _find_traits(boxed: np.ndarray, seats: np.ndarray, deals: np.ndarray, traits: np.ndarray) -> None:
    tables = boxed[0]
    for row in range(len(seats)):
        for guess in range(deals.shape[1]):
            for other in range(tables.players - 1):
                hand = deals[row, guess, seat_after(tables, seats[row], other + 1)]
                list_traits(tables, other, hand, traits[row, guess, other])


@inner
def list_traits(tables: Struct, other: int, hand: int, out: np.ndarray) -> None:
    """`other` counts the opponents from 0, in playing order."""
    first, counts, runs = other * _PER_OPPONENT, rank_counts(hand), _ranks_in_runs(tables, hand)
    alone = ranks_held(hand) & ~ranks_with(hand, 2) & ~runs
    suited = alone & ranks_held(hand & (LOW_SUIT * long_suits(hand)))
    for rank in range(13):
        state = _RANK_STATE[unsigned(2 * ((counts >> (4 * rank)) & 15) + ((runs >> (4 * rank)) & 1))]
        out[rank] = first + _STARTS[rank] + either((suited >> (4 * rank)) & 1 != 0, _IN_FLUSH, state)
    for suit in range(4):
        out[13 + suit] = first + _STARTS[13 + suit] + min(count(hand & (LOW_SUIT << suit)), 7)
    for place, state in enumerate(_outline(hand, alone ^ suited, runs)):
        out[17 + place] = first + _STARTS[17 + place] + state


@inline
def _ranks_in_runs(tables: Struct, hand: int) -> int:
    ranks = starts = run_starts(tables, hand)
    for shift in range(4, 20, 4):
        ranks |= (starts << shift) | (starts >> (52 - shift))
    return ranks & LOW_SUIT


@inline
def _outline(hand: int, loose: int, runs: int) -> tuple[int, ...]:
    """The top card, the lowest loose single, the highest pair, how many of each, and the kinds of five-card play."""
    pairs = ranks_with(hand, 2)
    fives = (runs != 0) + 2 * (long_suits(hand) != 0) + 4 * ((ranks_with(hand, 3) != 0) & (count(pairs) > 1))
    top, weakest, best_pair = max(highest(hand) - 31, 0), min(lowest(loose) >> 2, 13), (highest(pairs) + 4) >> 2
    return top, weakest, best_pair, min(count(loose), 9), min(count(pairs), 5), fives
