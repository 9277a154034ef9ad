"""The first belief, whose traits are the numbers of cards of each rank and of each suit. It never changes."""

import numpy as np

from bigtwo_agents.features.policy_v1 import SEAT_SIZE
from bigtwo_env.compiling.jit import Struct, inline, kernel
from bigtwo_env.deals.arrays import Seen
from bigtwo_env.engine.bits import LOW_SUIT, count, of_rank
from bigtwo_env.engine.position import SEATS, seat_after

_GROUPS = 13 + 4  # Ranks, then suits.
_COUNTS = np.array([5] * 13 + [8] * 4)  # The counts that each group tells apart.
_STARTS = np.cumsum(_COUNTS) - _COUNTS
_PER_OPPONENT = int(_COUNTS.sum())
_TRAITS = (SEATS - 1) * _GROUPS
CLUES, WEIGHTS = SEAT_SIZE + _TRAITS, (SEATS - 1) * _PER_OPPONENT  # The sizes of the network's input and output.


def belief_inputs(seen: Seen, seats: np.ndarray, deals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The clues and the traits, from the policy's features of the seats and the hands of each view's deals."""
    return clues(seen, seats), _traits(seen, deals)


def clues(seen: Seen, seats: np.ndarray) -> np.ndarray:
    played = _traits(seen, seen.positions["played"][:, None].copy())[:, 0]
    played -= (np.arange(SEATS - 1)[:, None] * _PER_OPPONENT + _STARTS).ravel()
    return np.hstack([seats, played.astype(np.float32) / 2])


def _traits(seen: Seen, deals: np.ndarray) -> np.ndarray:
    traits = np.empty((*deals.shape[:2], _TRAITS), np.int64)
    _find_traits(seen.tables, seen.positions, deals, traits)
    return traits


@kernel
def _find_traits(tables: Struct, positions: np.ndarray, deals: np.ndarray, traits: np.ndarray) -> None:
    for row in range(len(positions)):
        for guess in range(deals.shape[1]):
            for other in range(SEATS - 1):
                seated = other + 1 < tables.players
                hand = deals[row, guess, seat_after(tables, positions[row].turn, other + 1)] if seated else 0
                for group in range(_GROUPS):
                    traits[row, guess, other * _GROUPS + group] = other * _PER_OPPONENT + _trait(hand, group)


@inline
def hand_weight(weights: np.ndarray, other: int, hand: int) -> float:
    """Of one hand. `other` counts the opponents from 0, in playing order."""
    total = 0.0
    for group in range(_GROUPS):
        total += weights[np.uint64(other * _PER_OPPONENT + _trait(hand, group))]
    return total


@inline
def _trait(hand: int, group: int) -> int:
    cards = of_rank(hand, group) if group < 13 else hand & (LOW_SUIT << (group - 13))
    return _STARTS[group] + min(count(cards), _COUNTS[group] - 1)
