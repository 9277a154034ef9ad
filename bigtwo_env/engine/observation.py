"""What a seat knows, as zeros and ones. This layout is version 0 and never changes."""

from itertools import accumulate

import numpy as np

from bigtwo_env.compiling.jit import Struct, inline, inner, kernel
from bigtwo_env.engine.bits import ranks_with, spread_16, spread_32
from bigtwo_env.engine.position import SEATS, cards_to_beat, has_passed, seat_after
from bigtwo_env.engine.tables import KINDS, PASS, STRAIGHT

TABLE_FIELDS = (
    ("hand", 52, "the seat's cards"),
    ("rank_counts", 52, "for each rank: at least 1, 2, 3, 4 in hand"),
    ("to_beat", 52, "the cards of the play to beat"),
    ("to_beat_kind", len(KINDS), "its kind; the first entry marks a lead"),
    ("shown", 52, "the spare card"),
    ("first_play", 1, "nothing has been played yet"),
)
SEAT_FIELDS = (
    ("count", 26, "holds at least 1, 2, … 26 cards"),
    ("played", 52, "all cards that it has played"),
    ("last_play", 52, "the cards of its latest play"),
    ("passed_on", 65, "for sizes 1 to 5, the weakest play that it passed on: its rank, or for five cards its kind"),
    ("to_move", 1, "it is this seat's turn"),
    ("owns_trick", 1, "it made the play to beat"),
    ("passed", 1, "its pass still stands; with `pass_locks` it is locked out"),
    ("opened", 1, "it led the first trick, and so took any spare card"),
)


def _starts(fields: tuple[tuple[str, int, str], ...]) -> list[int]:
    return [0, *accumulate(size for _, size, _ in fields)]


_HAND, _RANK_COUNTS, _TO_BEAT, _TO_BEAT_KIND, _SHOWN, _FIRST_PLAY, _FIRST_SEAT = _starts(TABLE_FIELDS)
_COUNT, _PLAYED, _LAST_PLAY, _PASSED_ON, _TO_MOVE, _OWNS_TRICK, _PASSED, _OPENED, _SEAT_SIZE = _starts(SEAT_FIELDS)
OBSERVATION_SIZE = _FIRST_SEAT + SEATS * _SEAT_SIZE
STATE_SIZE = OBSERVATION_SIZE + (SEATS - 1) * 52


@inline
def _mark(out: np.ndarray, start: int, cards: int) -> None:
    spread_32(out, start, cards)
    spread_32(out, start + 20, cards >> 20)


@inline
def _mark_count(out: np.ndarray, start: int, count: int) -> None:
    spread_16(out, start, (1 << count) - 1)
    spread_16(out, start + 10, ((1 << count) - 1) >> 10)


@inner
def observe(tables: Struct, position: Struct, seat: int, hand: int, out: np.ndarray) -> None:
    """Sets the ones in a row of zeros."""
    _mark(out, _HAND, hand)
    held = ranks_with(hand, 1) | (ranks_with(hand, 2) << 1) | (ranks_with(hand, 3) << 2) | (ranks_with(hand, 4) << 3)
    _mark(out, _RANK_COUNTS, held)
    _mark(out, _TO_BEAT, cards_to_beat(position))
    out[_TO_BEAT_KIND + tables.kind[position.to_beat]] = 1
    _mark(out, _SHOWN, position.shown)
    out[_FIRST_PLAY] = position.turns == 0
    for steps in range(tables.players):
        _observe_seat(tables, position, seat_after(tables, seat, steps), out, _FIRST_SEAT + steps * _SEAT_SIZE)


@inline
def _observe_seat(tables: Struct, position: Struct, seat: int, out: np.ndarray, start: int) -> None:
    _mark_count(out, start + _COUNT, position.counts[seat])
    _mark(out, start + _PLAYED, position.played[seat])
    _mark(out, start + _LAST_PLAY, position.last_play[seat])
    for size in range(5):
        action = position.passed_on[seat, size]
        grade = tables.rank[action] if size < 4 else max(tables.kind[action] - STRAIGHT, 0)
        out[start + _PASSED_ON + 13 * size + grade] = action != PASS
    out[start + _TO_MOVE] = position.turn == seat
    out[start + _OWNS_TRICK] = position.to_beat != PASS and position.owner == seat
    out[start + _PASSED] = has_passed(position, seat)
    out[start + _OPENED] = position.opener == seat


@kernel
def observe_all(
    boxed: np.ndarray, positions: np.ndarray, rows: np.ndarray, seats: np.ndarray, held: np.ndarray, out: np.ndarray
) -> None:
    tables = boxed[0]
    for place, row in enumerate(rows):
        observe(tables, positions[row], seats[place], held[place], out[place])


@kernel
def reveal_all(tables: Struct, seats: np.ndarray, hands: np.ndarray, out: np.ndarray) -> None:
    """Turns observations into states, by adding the other seats' hands after them."""
    for row in range(len(seats)):
        for steps in range(1, tables.players):
            _mark(out[row], OBSERVATION_SIZE + 52 * (steps - 1), hands[row, seat_after(tables, seats[row], steps)])
