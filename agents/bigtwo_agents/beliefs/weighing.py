"""What a belief of either version says of guessed hands, and guesses that follow it."""

import numpy as np

from bigtwo_agents.beliefs import v1, v2
from bigtwo_agents.beliefs.v1 import hand_weight
from bigtwo_agents.beliefs.v2 import list_traits
from bigtwo_agents.features import policy_v1, policy_v2
from bigtwo_agents.neural.dense import Layers
from bigtwo_env import BigTwoError, Views
from bigtwo_env.compiling.jit import Struct, inline, inner, kernel
from bigtwo_env.deals.arrays import Seen
from bigtwo_env.engine.bits import count, lowest
from bigtwo_env.engine.dealing import dealt_cards
from bigtwo_env.engine.machine import unsigned
from bigtwo_env.engine.position import SEATS, seat_after
from bigtwo_env.engine.random import branch, draw, fraction
from bigtwo_env.engine.sampling import agrees, unplaced_cards

STOCK = SEATS  # The undealt cards are one more hand, which has no weight.
_V1_WEIGHTS = v1.WEIGHTS


def trait_weights(belief: Layers | None, views: Views) -> np.ndarray:
    """The weight of each trait of each opponent, in a row for each view. Without a belief, all are 0."""
    if belief is None:
        return np.zeros((len(views), v1.WEIGHTS))
    if belief.outputs not in (v1.WEIGHTS, v2.WEIGHTS):
        raise BigTwoError(f"a belief must give {v1.WEIGHTS} or {v2.WEIGHTS} weights, not {belief.outputs}")
    is_first = belief.outputs == v1.WEIGHTS
    clues = v1.clues(views.raw, policy_v1.describe(views).seats) if is_first else policy_v2.describe(views).seats
    return belief(clues).astype(np.float64, order="C")


def hand_weights(seen: Seen, weights: np.ndarray, holders: np.ndarray, hands: np.ndarray) -> np.ndarray:
    """In one view, the weight of each of `hands` if that one of `holders` has it."""
    totals, room = np.empty(hands.shape), np.empty(v2.TRAITS, np.int64)
    _weigh_hands(seen.book.boxed, seen.seats[0], weights[0], holders.ravel(), hands.ravel(), room, totals.reshape(-1))
    return totals


def with_stock(deals: np.ndarray) -> np.ndarray:
    """With a last column for the stock, which `swap_cards` fills in."""
    return np.concatenate([deals, np.zeros_like(deals[..., :1])], axis=-1)


def swap_cards(seen: Seen, weights: np.ndarray, deals: np.ndarray, swaps: int, stream: int) -> np.ndarray:
    """In each of each view's deals, tries to swap cards between two holders, and keeps each swap by the weights.

    These are steps of Metropolis's method, so deals that take many of them follow the belief. Returns the holders.
    """
    pairs, room = np.empty((*deals.shape[:2], 2), np.int64), np.empty(v2.TRAITS, np.int64)
    _swap_cards(seen.book.boxed, seen.positions, seen.held, weights, deals, swaps, stream, room, pairs)
    return pairs


@kernel
def _weigh_hands(
    boxed: np.ndarray,
    seat: int,
    weights: np.ndarray,
    holders: np.ndarray,
    hands: np.ndarray,
    room: np.ndarray,
    out: np.ndarray,
) -> None:
    for place in range(len(out)):
        out[place] = _weight(boxed[0], seat, weights, holders[place], hands[place], room)


@inner
def _weight(tables: Struct, seat: int, weights: np.ndarray, holder: int, hand: int, room: np.ndarray) -> float:
    if holder == STOCK:
        return 0.0
    other, total = seat_after(tables, holder, tables.players - seat) - 1, 0.0
    if len(weights) == _V1_WEIGHTS:
        return hand_weight(weights, other, hand)
    list_traits(tables, other, hand, room)
    for place in room:
        total += weights[unsigned(place)]
    return total


@kernel
def _swap_cards(
    boxed: np.ndarray,
    positions: np.ndarray,
    held: np.ndarray,
    weights: np.ndarray,
    deals: np.ndarray,
    swaps: int,
    stream: int,
    room: np.ndarray,
    pairs: np.ndarray,
) -> None:
    tables = boxed[0]
    for row in range(len(positions)):
        position = positions[row]
        pool = unplaced_cards(tables, position, position.turn, held[row])
        for guess in range(deals.shape[1]):
            hands, own = deals[row, guess], branch(branch(stream, row), guess)
            hands[STOCK] = pool & ~dealt_cards(hands)
            pairs[row, guess, 0], pairs[row, guess, 1] = pair = _any_two_holders(hands, pool, branch(own, -1))
            _swap(tables, position, weights[row], hands, pair, pool, swaps * (pair[0] != pair[1]), own, room)


@inline
def _any_two_holders(hands: np.ndarray, pool: int, stream: int) -> tuple[int, int]:
    """Of those with cards to swap. If there are not two, it gives the stock twice."""
    holders = 0
    for holder in range(STOCK + 1):
        holders |= ((hands[holder] & pool) != 0) << holder
    stream, one = _any_bit(holders, stream)
    stream, other = _any_bit(holders ^ one, stream)
    return (lowest(one), lowest(other)) if other else (STOCK, STOCK)


@inline
def _swap(
    tables: Struct,
    position: Struct,
    weights: np.ndarray,
    hands: np.ndarray,
    pair: tuple[int, int],
    pool: int,
    swaps: int,
    stream: int,
    room: np.ndarray,
) -> None:
    (one, other), seat, both, weight = pair, position.turn, 0, -np.inf
    for swap in range(swaps + 1):  # The first swaps nothing, and finds the weight to begin with.
        hands[one], hands[other] = hands[one] ^ both, hands[other] ^ both
        after = _weight(tables, seat, weights, one, hands[one], room) + _weight(
            tables, seat, weights, other, hands[other], room
        )
        if not swap or (fraction(branch(stream, swap)) < np.exp(after - weight) and agrees(tables, position, hands)):
            weight = after
        else:
            hands[one], hands[other] = hands[one] ^ both, hands[other] ^ both
        stream, given = _any_bit(hands[one] & pool, stream)
        stream, taken = _any_bit(hands[other] & pool, stream)
        both = given | taken


@inner
def _any_bit(bits: int, stream: int) -> tuple[int, int]:
    stream, place = draw(stream, count(bits))
    for _ in range(place):
        bits &= bits - 1
    return stream, bits & -bits
