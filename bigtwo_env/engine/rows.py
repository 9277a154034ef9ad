"""The loops that run many deals, a row a deal.

They take the tables `boxed` in an array, which numba unpacks some microseconds sooner than a bare struct.
"""

import numpy as np

from bigtwo_env.compiling.jit import Struct, inner, kernel
from bigtwo_env.engine.bits import count
from bigtwo_env.engine.dealing import deal
from bigtwo_env.engine.legal import LEGAL, fault, is_restricted, list_legal
from bigtwo_env.engine.machine import unsigned
from bigtwo_env.engine.plays import MOST_PLAYS
from bigtwo_env.engine.position import NOBODY, fetch_ahead, hand_of
from bigtwo_env.engine.random import branch, draw, fraction
from bigtwo_env.engine.scoring import settle
from bigtwo_env.engine.tables import PASS
from bigtwo_env.engine.turns import take_turn


@kernel
def deal_rows(
    boxed: np.ndarray,
    positions: np.ndarray,
    hands: np.ndarray,
    rows: np.ndarray,
    key: int,
    first: int,
    numbers: np.ndarray,
    free_leads: float,
) -> None:
    """Gives each row its next deal. That depends on the key, `first + row` and the row's number of deals alone."""
    tables = boxed[0]
    for row in rows:
        stream = branch(branch(key, first + row), numbers[row])
        deal(tables, positions[row], hands[row], stream, _draw_leader(tables, stream, free_leads))
        numbers[row] += 1


@inner
def _draw_leader(tables: Struct, stream: int, free_leads: float) -> int:
    """A seat in this share of the deals, or else NOBODY. It draws on branches, so that the cards stay the same."""
    return draw(branch(stream, 1), tables.players)[1] if fraction(branch(stream, 0)) < free_leads else NOBODY


@kernel
def rise_below(rows: np.ndarray, size: int) -> bool:
    last = -1
    for row in rows:
        if row <= last:
            return False
        last = row
    return last < size


@kernel
def movers_hands(positions: np.ndarray, hands: np.ndarray, rows: np.ndarray, held: np.ndarray) -> None:
    for place, row in enumerate(rows):
        held[place] = hands[row, positions[row].turn]


@kernel
def list_rows(
    boxed: np.ndarray, positions: np.ndarray, hands: np.ndarray, rows: np.ndarray, out: np.ndarray, offsets: np.ndarray
) -> int:
    """Lists each row's legal actions, one row after another. Returns their number, or -1 if `out` is too short."""
    tables = boxed[0]
    n = offsets[0] = 0
    for place in range(len(rows)):
        if n + MOST_PLAYS > len(out):
            return -1
        fetch_ahead(positions, rows[place])
        row = unsigned(rows[place])
        position = positions[row]
        n = list_legal(tables, position, hand_of(hands, row, position.turn), out, n)
        offsets[place + 1] = n
    return n


@kernel
def first_fault(
    boxed: np.ndarray, positions: np.ndarray, hands: np.ndarray, rows: np.ndarray, actions: np.ndarray
) -> int:
    tables = boxed[0]
    for place in range(len(rows)):
        row = unsigned(rows[place])
        position = positions[row]
        if fault(tables, position, hands[row, unsigned(position.turn)], actions[place]) != LEGAL:
            return place
    return NOBODY


@kernel
def play_rows(
    boxed: np.ndarray,
    positions: np.ndarray,
    hands: np.ndarray,
    rows: np.ndarray,
    actions: np.ndarray,
    scores: np.ndarray,
    over: np.ndarray,
) -> None:
    tables = boxed[0]
    for place in range(len(rows)):
        fetch_ahead(positions, rows[place])
        row = unsigned(rows[place])
        position = positions[row]
        take_turn(tables, position, hands[row], actions[place])
        if position.turn == NOBODY:
            settle(tables, position, hands[row], scores[place])
            over[place] = True


@inner
def play_forced(tables: Struct, position: Struct, hands: np.ndarray, legal: np.ndarray, may_end: bool) -> None:
    """Takes turns until a seat has a choice."""
    while position.turn != NOBODY:
        hand = hands[position.turn]
        if position.to_beat == PASS and count(hand) > 1 and not is_restricted(tables, position):
            return  # It has a choice of singles, so its long list is not needed.
        if list_legal(tables, position, hand, legal, 0) != 1 or (not may_end and tables.size[legal[0]] == count(hand)):
            return
        take_turn(tables, position, hands, legal[0])


@kernel
def skip_rows(
    boxed: np.ndarray,
    positions: np.ndarray,
    hands: np.ndarray,
    rows: np.ndarray,
    legal: np.ndarray,
    may_end: bool,
    scores: np.ndarray,
    over: np.ndarray,
) -> None:
    tables = boxed[0]
    for place, row in enumerate(rows):
        play_forced(tables, positions[row], hands[row], legal, may_end)
        if positions[row].turn == NOBODY and not over[place]:
            settle(tables, positions[row], hands[row], scores[place])
            over[place] = True


@kernel
def score_row(tables: Struct, position: Struct, hands: np.ndarray, scores: np.ndarray) -> None:
    settle(tables, position, hands, scores)
