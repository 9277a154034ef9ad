"""Shuffling and the start of a deal."""

import numpy as np

from bigtwo_env.compiling.jit import Struct, inline, inner, kernel
from bigtwo_env.engine.bits import DECK, count
from bigtwo_env.engine.legal import opening_card
from bigtwo_env.engine.machine import unsigned
from bigtwo_env.engine.position import NOBODY, SEATS
from bigtwo_env.engine.random import draw
from bigtwo_env.engine.tables import PASS

_EACH_SEAT = 0x01010101


@inner
def deal(tables: Struct, position: Struct, hands: np.ndarray, stream: int, leader: int) -> None:
    """Hands each card in turn to a seat or to the stock, with odds in proportion to the room that each has left."""
    ends = _room_ends(tables)
    for seat in range(SEATS):
        hands[seat] = 0
    for card in range(52):
        stream, place = draw(stream, 52 - card)
        # A 1 in the byte of each seat whose room ends after the place: only there does the sum reach the top bit.
        later = ((ends + (127 - place) * _EACH_SEAT) >> 7) & _EACH_SEAT
        hands[unsigned(-count(later) & (SEATS - 1))] |= (later >> 24) << card
        ends -= later
    shown = DECK & ~dealt_cards(hands) if tables.spare_card else 0
    hands[find_opener(tables, hands, leader)] |= shown
    begin(tables, position, hands, shown, leader)


@inline
def _room_ends(tables: Struct) -> int:
    """The seats' rooms lie end to end, and the stock's comes last. Where each seat's ends, in a byte for each."""
    size, players = tables.hand_size, tables.players
    return size * (1 | (2 << 8) | (min(3, players) << 16) | (players << 24))


@inline
def dealt_cards(hands: np.ndarray) -> int:
    return hands[0] | hands[1] | hands[2] | hands[3]


@inner
def find_opener(tables: Struct, hands: np.ndarray, leader: int) -> int:
    if leader != NOBODY:
        return leader
    card = opening_card(tables, dealt_cards(hands))
    seat = 0
    while not hands[seat] & card:
        seat += 1
    return seat


@inner
def begin(tables: Struct, position: Struct, hands: np.ndarray, shown: int, leader: int) -> None:
    """`leader` has a free lead. If it is NOBODY, the holder of the opening card leads."""
    for turn in range(position.turns):
        position.history[turn, 0] = position.history[turn, 1] = 0
    position.turn = position.owner = position.opener = find_opener(tables, hands, leader)
    position.free_lead = leader != NOBODY
    position.turns = position.passed = 0
    position.to_beat = PASS
    position.shown = shown
    for seat in range(SEATS):
        position.counts[seat] = count(hands[seat])
        position.places[seat] = position.played[seat] = position.last_play[seat] = position.cannot_hold[seat] = 0
        for size in range(5):
            position.passed_on[seat, size] = PASS


@kernel
def begin_all(tables: Struct, positions: np.ndarray, hands: np.ndarray, shown: np.ndarray, leaders: np.ndarray) -> None:
    for row in range(len(positions)):
        begin(tables, positions[row], hands[row], shown[row], leaders[row])
