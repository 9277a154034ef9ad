"""The public side of a deal. Hands are kept apart from it, so a position can be shown to anyone."""

from collections.abc import Iterable

import numpy as np

from bigtwo_env.compiling.jit import Struct, inline
from bigtwo_env.engine.bits import DECK
from bigtwo_env.engine.machine import CACHE_LINE, either, prefetch, unsigned

SEATS = 4
NOBODY = -1
MID_DEAL = 2  # As `free_lead`: the position was set up in the middle of a deal, whose earlier turns are unknown.
MOST_TURNS = 208  # Each of at most 52 plays is followed by at most three passes.

POSITION = np.dtype(
    [
        ("turn", np.int64),  # NOBODY once the deal is over.
        ("turns", np.int64),
        ("to_beat", np.int64),  # An action; PASS for a leader.
        ("owner", np.int64),  # Who made the latest play.
        ("passed", np.int64),  # A bit for each seat whose pass still stands.
        ("counts", np.int8, SEATS),
        ("places", np.int8, SEATS),  # From 1, in order of going out.
        ("played", np.int64, SEATS),
        ("last_play", np.int64, SEATS),
        ("passed_on", np.int16, (SEATS, 5)),  # The weakest action of each size that a seat let go by.
        ("opener", np.int64),
        ("free_lead", np.int64),  # 1 if the opener was given the lead: the opening card then means nothing.
        ("shown", np.int64),
        ("cannot_hold", np.int64, SEATS),  # What the last-card duty has given away.
        ("history", np.int16, (MOST_TURNS, 2)),  # Seat and action.
    ],
    align=True,
)
_SIZE, _ROWS_AHEAD = POSITION.itemsize, 8
_BYTES = np.dtype((np.void, _SIZE))
# Turns and observations use the bytes before this field, and few others.
_BUSY = POSITION.fields["cannot_hold"][1]  # type: ignore[index]


def leaders_of(positions: np.ndarray) -> np.ndarray:
    """The seat that was given a free lead in each, or NOBODY."""
    return np.where(positions["free_lead"], positions["opener"], NOBODY)


def taken_positions(positions: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """As plain bytes, since `take` and `view` would go through the fields."""
    return np.ndarray(len(rows), POSITION, np.ndarray(len(positions), _BYTES, positions).take(rows))


def joined_positions(parts: Iterable[np.ndarray]) -> np.ndarray:
    """numpy would check the fields of every part, which takes far longer than copying their bytes."""
    return np.frombuffer(bytearray().join(part.tobytes() for part in parts), POSITION)


def are_positions(array: object) -> bool:
    """In this release's layout, or in an earlier one."""
    return type(array) is np.ndarray and {*(array.dtype.names or ()), "free_lead"} == set(POSITION.names or ())


def in_current_layout(positions: np.ndarray) -> np.ndarray:
    """A pickle holds positions in the layout of its own release. A field that they lack is 0."""
    if positions.dtype == POSITION:
        return positions
    current = np.zeros(positions.shape, POSITION)
    for name in positions.dtype.names or ():
        current[name] = positions[name]
    return current


@inline
def fetch_ahead(positions: np.ndarray, row: int) -> None:
    """For a loop over rising rows. They lie too far apart for the processor to fetch the next ones by itself."""
    for offset in range(0, _BUSY + CACHE_LINE - 1, CACHE_LINE):
        prefetch(positions, (row + _ROWS_AHEAD) * _SIZE + min(offset, _BUSY - 1))


@inline
def fetch_with_history(positions: np.ndarray, row: int) -> None:
    """The same for a slower loop, which also reads the turns so far."""
    for offset in range(0, _SIZE // 2, CACHE_LINE):
        prefetch(positions, (row + 1) * _SIZE + offset)


@inline
def hand_of(hands: np.ndarray, row: int, seat: int) -> int:
    """`hands` has a column for each seat or, for views, just one."""
    return hands[row, unsigned(seat & (hands.shape[1] - 1))]


@inline
def seat_after(tables: Struct, seat: int, steps: int) -> int:
    seat += steps
    return either(seat >= tables.players, seat - tables.players, seat)


@inline
def is_first_play(position: Struct) -> bool:
    return position.turns == 0 and position.free_lead != MID_DEAL


@inline
def has_passed(position: Struct, seat: int) -> bool:
    return ((position.passed >> seat) & 1) == 1


@inline
def cards_to_beat(position: Struct) -> int:
    return either(position.to_beat != 0, position.last_play[unsigned(position.owner)], 0)


@inline
def unseen_cards(position: Struct, hand: int) -> int:
    played = position.played
    return DECK & ~(hand | played[0] | played[1] | played[2] | played[3])


@inline
def shortest_opponent(position: Struct) -> int:
    """The fewest cards that a seat holds, of those that are still in and are not to move."""
    shortest = 52
    for seat in range(SEATS):
        if seat != position.turn and position.counts[seat]:
            shortest = min(shortest, position.counts[seat])
    return shortest
