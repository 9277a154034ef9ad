"""The course of a deal."""

import numpy as np

from bigtwo_env.compiling.jit import Struct, inline, inner
from bigtwo_env.engine.bits import above, count, highest, lowest
from bigtwo_env.engine.legal import must_top_single, on_guard
from bigtwo_env.engine.machine import either, never_inline, unsigned
from bigtwo_env.engine.position import NOBODY, SEATS, cards_to_beat
from bigtwo_env.engine.tables import PASS, PLACES, SINGLE, cards_of


@inline
def take_turn(tables: Struct, position: Struct, hands: np.ndarray, action: int) -> None:
    """Makes a legal play for the seat to move."""
    seat = position.turn & (SEATS - 1)
    if on_guard(tables, position):
        _give_away(tables, position, seat, action)
    # These are read before anything is written, since the processor cannot foresee which writes change them.
    hand, turns, holding = hands[seat], position.turns, _holding(position)
    cards = cards_of(tables, action, hand)
    # Half of all turns are passes. It is quicker to do both of these, and have one change nothing, than to choose.
    _note_pass(tables, position, seat, action == PASS)
    _lay(tables, position, seat, action, cards)
    position.history[unsigned(turns), 0], position.history[unsigned(turns), 1] = seat, action
    position.turns, hands[seat] = turns + 1, hand ^ cards
    holding ^= (cards == hand) << seat
    over = cards == hand and _go_out(tables, position, seat, holding)
    position.turn = NOBODY if over else _next_seat(position, seat, holding)


@inner
def _give_away(tables: Struct, position: Struct, seat: int, action: int) -> None:
    """Notes what a turn under the last-card duty tells the others about the hand."""
    never_inline()
    if action == PASS and must_top_single(tables, position):
        position.cannot_hold[seat] |= above(highest(cards_to_beat(position)))
    elif tables.kind[action] == SINGLE:
        position.cannot_hold[seat] |= above(highest(tables.cards[action]))


@inline
def _note_pass(tables: Struct, position: Struct, seat: int, passes: bool) -> None:
    position.passed = (position.passed | (passes << seat)) * (passes | tables.pass_locks)
    size = unsigned(min(max(tables.size[unsigned(position.to_beat)], 1), 5) - 1)
    weakest = position.passed_on[seat, size]
    weaker = (weakest == PASS) | (position.to_beat < weakest)
    position.passed_on[seat, size] = either(passes & weaker, position.to_beat, weakest)


@inline
def _lay(tables: Struct, position: Struct, seat: int, action: int, cards: int) -> None:
    position.counts[seat] -= count(cards)
    position.played[seat] |= cards
    position.last_play[seat] = either(action != PASS, cards, position.last_play[seat])
    position.to_beat = either(action != PASS, action, position.to_beat)
    position.owner = either(action != PASS, seat, position.owner)


@inner
def _go_out(tables: Struct, position: Struct, seat: int, holding: int) -> bool:
    """Gives the seat its place, and says whether the deal is over."""
    place = tables.players - count(holding)
    position.places[seat] = place
    return tables.scoring != PLACES or place == tables.players - 1


@inline
def _next_seat(position: Struct, seat: int, holding: int) -> int:
    """The next seat that may answer. If there is none, the trick ends and this is the new leader."""
    waiting = holding & ~position.passed & ~(1 << position.owner)
    goes_on = waiting != 0
    position.to_beat = either(goes_on, position.to_beat, PASS)
    position.passed = either(goes_on, position.passed, 0)
    return _first_from(either(goes_on, waiting, holding), either(goes_on, seat + 1, position.owner))


@inline
def _holding(position: Struct) -> int:
    """A bit for each seat that has cards."""
    seats = 0
    for seat in range(SEATS):
        seats |= (position.counts[seat] != 0) << seat
    return seats


@inline
def _first_from(seats: int, start: int) -> int:
    # Two copies of the seats, side by side, let a shift go round the table.
    return (start + lowest((seats | (seats << SEATS)) >> start)) & (SEATS - 1)
