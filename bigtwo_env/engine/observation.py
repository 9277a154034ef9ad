"""What a seat knows, as zeros and ones. This layout is version 0 and never changes."""

from itertools import accumulate

import numpy as np

from bigtwo_env.compiling.jit import Struct, inline, kernel
from bigtwo_env.engine.bits import ranks_with, spread_32, spread_64
from bigtwo_env.engine.machine import unsigned
from bigtwo_env.engine.position import NOBODY, SEATS, cards_to_beat, fetch_ahead, hand_of, has_passed, seat_after
from bigtwo_env.engine.tables import KINDS, PASS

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
_END = _SEAT_SIZE - 32
OBSERVATION_SIZE = _FIRST_SEAT + SEATS * _SEAT_SIZE
STATE_SIZE = OBSERVATION_SIZE + (SEATS - 1) * 52


@inline
def _mark(out: np.ndarray, start: int, cards: int) -> None:
    """Writes just the 52 entries."""
    spread_32(out, start, cards)
    spread_32(out, start + 20, cards >> 20)


@inline
def observe(tables: Struct, position: Struct, seat: int, hand: int, out: np.ndarray) -> None:
    """Writes the whole row, from left to right. A store that is wider than its field is mended by the next."""
    held = ranks_with(hand, 1) | (ranks_with(hand, 2) << 1) | (ranks_with(hand, 3) << 2) | (ranks_with(hand, 4) << 3)
    kind = 1 << tables.kind[unsigned(position.to_beat)]
    spread_64(out, _HAND, hand)
    spread_64(out, _RANK_COUNTS, held)
    spread_64(out, _TO_BEAT, cards_to_beat(position) | (kind << (_TO_BEAT_KIND - _TO_BEAT)))
    spread_64(out, _SHOWN, position.shown | ((position.turns == 0) << (_FIRST_PLAY - _SHOWN)))
    flags = _flags(position)
    for steps in range(tables.players):
        other = seat_after(tables, seat, steps) & (SEATS - 1)
        _observe_seat(tables, position, other, (flags >> (4 * other)) & 15, out, _FIRST_SEAT + steps * _SEAT_SIZE)
    for place in range(_FIRST_SEAT + tables.players * _SEAT_SIZE, OBSERVATION_SIZE):
        out[unsigned(place)] = 0


@inline
def _flags(position: Struct) -> int:
    """Four bits for each seat, which are the last four entries of its block."""
    flags = (position.turn != NOBODY) << (4 * (position.turn & (SEATS - 1)))
    flags |= (position.to_beat != PASS) << (4 * position.owner + _OWNS_TRICK - _TO_MOVE)
    for seat in range(SEATS):
        flags |= has_passed(position, seat) << (4 * seat + _PASSED - _TO_MOVE)
    return flags | (1 << (4 * position.opener + _OPENED - _TO_MOVE))


@inline
def _observe_seat(tables: Struct, position: Struct, seat: int, flags: int, out: np.ndarray, start: int) -> None:
    spread_32(out, start + _COUNT, (1 << position.counts[seat]) - 1)
    spread_64(out, start + _PLAYED, position.played[seat])
    spread_64(out, start + _LAST_PLAY, position.last_play[seat])
    ranks = 0
    for size in range(4):
        ranks |= tables.grade[unsigned(position.passed_on[seat, size])] << (13 * size)
    spread_64(out, start + _PASSED_ON, ranks)
    kinds = tables.grade[unsigned(position.passed_on[seat, 4])]
    # The last store ends where the block does, so it repeats some of the ranks.
    end = (ranks >> (_END - _PASSED_ON)) | (kinds << (_PASSED_ON + 52 - _END)) | (flags << (_TO_MOVE - _END))
    spread_32(out, start + _END, end)


@kernel
def observe_all(
    boxed: np.ndarray, positions: np.ndarray, hands: np.ndarray, rows: np.ndarray, seats: np.ndarray, out: np.ndarray
) -> None:
    """If `seats` is empty, the seats to move observe."""
    tables = boxed[0]
    for place in range(len(rows)):
        fetch_ahead(positions, rows[place])
        row = unsigned(rows[place])
        seat = seats[place] if len(seats) else positions[row].turn
        observe(tables, positions[row], seat, hand_of(hands, row, seat), out[place])


@kernel
def reveal_all(tables: Struct, seats: np.ndarray, hands: np.ndarray, out: np.ndarray) -> None:
    """Turns observations into states, by adding the other seats' hands after them."""
    for row in range(len(seats)):
        for steps in range(1, tables.players):
            _mark(out[row], OBSERVATION_SIZE + 52 * (steps - 1), hands[row, seat_after(tables, seats[row], steps)])
