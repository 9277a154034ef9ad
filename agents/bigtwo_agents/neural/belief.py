"""A learnt guess at the hidden hands.

From what a seat knows, a network gives a weight to each thing that an opponent might hold: so many cards of a rank,
so many of a suit. A deal's weights add up to the log of how much likelier the play so far has made it.
"""

import numpy as np

from bigtwo_agents.features.policy_v1 import SEAT_SIZE, describe
from bigtwo_agents.neural.dense import Layers
from bigtwo_env import BigTwoError, Views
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
    return _clues(seen, seats), _traits(seen, deals)


def _clues(seen: Seen, seats: np.ndarray) -> np.ndarray:
    played = _traits(seen, seen.positions["played"][:, None].copy())[:, 0]
    played -= (np.arange(SEATS - 1)[:, None] * _PER_OPPONENT + _STARTS).ravel()
    return np.hstack([seats, played.astype(np.float32) / 2])


def trait_weights(belief: Layers, views: Views) -> np.ndarray:
    """The network's weight for each trait of each opponent: (views, WEIGHTS)."""
    if belief.outputs != WEIGHTS:
        raise BigTwoError(f"a belief must give {WEIGHTS} weights, not {belief.outputs}")
    return belief(_clues(views.raw, describe(views).seats)).astype(np.float64, order="C")


def log_weights(belief: Layers, views: Views, deals: np.ndarray) -> np.ndarray:
    """A log weight for each of each view's deals: the sum of the network's weights for its traits."""
    totals = np.empty(deals.shape[:2])
    _add_weights(views.rules.players, views.turn, deals, trait_weights(belief, views), totals)
    return totals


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


@kernel
def _add_weights(players: int, seats: np.ndarray, deals: np.ndarray, weights: np.ndarray, totals: np.ndarray) -> None:
    for row in range(len(seats)):
        for guess in range(deals.shape[1]):
            totals[row, guess] = 0
            for other in range(SEATS - 1):
                hand = deals[row, guess, (seats[row] + other + 1) % players] if other + 1 < players else 0
                totals[row, guess] += hand_weight(weights[row], other, hand)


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
