"""Determinisation: deals the cards that a seat cannot see, in agreement with all that is public."""

import numpy as np

from bigtwo_env.compiling.jit import Struct, inner, kernel
from bigtwo_env.engine.bits import count
from bigtwo_env.engine.legal import opening_card
from bigtwo_env.engine.position import SEATS, unseen_cards
from bigtwo_env.engine.random import branch, draw
from bigtwo_env.engine.tables import OPEN_FREE, cards_of

_PATIENCE = 1000


@inner
def sample_hands(tables: Struct, position: Struct, seat: int, hand: int, hands: np.ndarray, stream: int) -> None:
    """Fills `hands` evenly from the deals that agree with the view, by trying until the right seat opens."""
    unseen, pool = unseen_cards(position, hand), unplaced_cards(tables, position, seat, hand)
    for attempt in range(100 * _PATIENCE):
        for other in range(SEATS):
            hands[other] = 0
        hands[position.opener] = position.shown & unseen
        hands[seat] = hand
        _fill_hands(tables, position, hands, pool, branch(stream, attempt))
        if position.free_lead:
            return
        # Hands that were set up need not have come by the spare card in the proper way.
        took_spare = attempt > _PATIENCE or _opens(tables, position, hands, position.shown)
        if took_spare and _opens(tables, position, hands, 0):
            return


@inner
def unplaced_cards(tables: Struct, position: Struct, seat: int, hand: int) -> int:
    """The cards of which the seat cannot tell where they lie."""
    return unseen_cards(position, hand) & ~position.shown & ~_known_undealt(tables, position, seat, hand)


@inner
def agrees(tables: Struct, position: Struct, hands: np.ndarray) -> bool:
    """Whether a sampled deal still agrees with all that is public, after unplaced cards have changed hands."""
    for seat in range(tables.players):
        if hands[seat] & position.cannot_hold[seat]:
            return False
    return position.free_lead != 0 or (
        _opens(tables, position, hands, position.shown) and _opens(tables, position, hands, 0)
    )


@inner
def _known_undealt(tables: Struct, position: Struct, seat: int, hand: int) -> int:
    """The cards that would have opened the deal, had anyone been dealt them."""
    if position.free_lead:
        return 0
    opener = position.opener
    if seat == opener or position.counts[opener] == 0:
        proof = position.played[opener] | (hand if seat == opener else 0)
    elif position.turns and tables.opening != OPEN_FREE:
        proof = cards_of(tables, position.history[0, 1], position.played[opener])
    else:
        return 0
    return 0 if proof & tables.opening_card else tables.opening_card | (opening_card(tables, proof) - 1)


@inner
def _fill_hands(tables: Struct, position: Struct, hands: np.ndarray, pool: int, stream: int) -> None:
    """Seats that can hold least go first. Their limits nest, so none is left short."""
    while True:
        seat = -1
        for other in range(tables.players):
            short = count(hands[other]) < position.counts[other]
            if short and (seat < 0 or position.cannot_hold[other] > position.cannot_hold[seat]):
                seat = other
        if seat < 0:
            return
        needed = position.counts[seat] - count(hands[seat])
        stream, cards = _pick(pool & ~position.cannot_hold[seat], needed, stream)
        hands[seat] |= cards
        pool &= ~cards
        if count(cards) < needed:
            return


@inner
def _pick(pool: int, needed: int, stream: int) -> tuple[int, int]:
    cards = 0
    while needed and pool:
        stream, place = draw(stream, count(pool))
        taken = place < needed
        cards |= (pool & -pool) * taken
        needed -= taken
        pool &= pool - 1
    return stream, cards


@inner
def _opens(tables: Struct, position: Struct, hands: np.ndarray, left_out: int) -> bool:
    dealt = 0
    for seat in range(tables.players):
        dealt |= hands[seat] | position.played[seat]
    opener = position.opener
    return (opening_card(tables, dealt & ~left_out) & (hands[opener] | position.played[opener])) != 0


@kernel
def sample_rows(
    tables: Struct, positions: np.ndarray, seats: np.ndarray, held: np.ndarray, streams: np.ndarray, hands: np.ndarray
) -> None:
    """Fills `hands`, which is (views, samples, seats)."""
    for row in range(len(positions)):
        for sample in range(hands.shape[1]):
            sample_hands(
                tables, positions[row], seats[row], held[row], hands[row, sample], branch(streams[row], sample)
            )
