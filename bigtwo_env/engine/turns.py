"""The course of a deal."""

import numpy as np

from bigtwo_env.compiling.jit import Struct, inline, inner
from bigtwo_env.engine.bits import above, count, highest, lowest
from bigtwo_env.engine.legal import must_top_single, on_guard
from bigtwo_env.engine.position import NOBODY, SEATS, cards_to_beat
from bigtwo_env.engine.tables import PASS, PLACES, SINGLE, cards_of


@inline
def take_turn(tables: Struct, position: Struct, hands: np.ndarray, action: int) -> None:
    """Makes a legal play for the seat to move."""
    seat = position.turn
    position.history[position.turns, 0] = seat
    position.history[position.turns, 1] = action
    if action == PASS:
        _pass(tables, position, seat)
    else:
        cards = cards_of(tables, action, hands[seat])
        hands[seat] ^= cards
        _lay(tables, position, seat, action, cards)
    position.turns += 1
    position.turn = NOBODY if hands[seat] == 0 and _go_out(tables, position, seat) else _next_seat(tables, position)


@inline
def _pass(tables: Struct, position: Struct, seat: int) -> None:
    if must_top_single(tables, position):
        position.cannot_hold[seat] |= above(highest(cards_to_beat(position)))
    position.passed |= 1 << seat
    size = min(tables.size[position.to_beat], 5) - 1
    weakest = position.passed_on[seat, size]
    position.passed_on[seat, size] = position.to_beat if weakest == PASS else min(weakest, position.to_beat)


@inline
def _lay(tables: Struct, position: Struct, seat: int, action: int, cards: int) -> None:
    if on_guard(tables, position) and tables.kind[action] == SINGLE:
        position.cannot_hold[seat] |= above(highest(cards))
    position.counts[seat] -= count(cards)
    position.played[seat] |= cards
    position.last_play[seat] = cards
    position.to_beat = action
    position.owner = seat
    if not tables.pass_locks:
        position.passed = 0


@inner
def _go_out(tables: Struct, position: Struct, seat: int) -> bool:
    """Gives the seat its place, and says whether the deal is over."""
    place = 0
    for other in range(tables.players):
        place += position.counts[other] == 0
    position.places[seat] = place
    return tables.scoring != PLACES or place == tables.players - 1


@inline
def _next_seat(tables: Struct, position: Struct) -> int:
    """The next seat that may answer. If there is none, the trick ends and this is the new leader."""
    holding = 0
    for seat in range(SEATS):
        holding |= (position.counts[seat] != 0) << seat
    waiting = holding & ~position.passed & ~(1 << position.owner)
    goes_on = waiting != 0
    position.to_beat *= goes_on
    position.passed *= goes_on
    return _first_from(waiting if goes_on else holding, position.turn + 1 if goes_on else position.owner)


@inline
def _first_from(seats: int, start: int) -> int:
    # Two copies of the seats, side by side, let a shift go round the table.
    return (start + lowest((seats | (seats << SEATS)) >> start)) & (SEATS - 1)
