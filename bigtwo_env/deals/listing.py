"""Reads positions: their legal actions, observations and histories.

`hands` has a row for each position, with a column for each seat or, for views, just one.
"""

import threading

import numpy as np

from bigtwo_env.compiling.jit import Struct
from bigtwo_env.engine.observation import OBSERVATION_SIZE, observe_all
from bigtwo_env.engine.plays import MOST_PLAYS
from bigtwo_env.engine.rows import list_rows
from bigtwo_env.errors import BigTwoError
from bigtwo_env.notation import Play
from bigtwo_env.rules.playbook import Playbook
from bigtwo_env.support.ragged import owners_of

FIRST_ROW = np.zeros(1, np.int64)
_TO_MOVE = np.zeros(0, np.int64)


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.actions = np.empty(4 * MOST_PLAYS, np.int64)


scratch = _Scratch()


def legal_actions(
    book: Playbook, positions: np.ndarray, hands: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    offsets, listed = np.empty(len(rows) + 1, np.int64), scratch.actions
    while (n := list_rows(book.boxed, positions, hands, rows, listed, offsets)) < 0:
        listed = scratch.actions = np.empty(4 * len(listed), np.int64)
    return listed[:n].copy(), offsets


def observations(
    book: Playbook,
    positions: np.ndarray,
    hands: np.ndarray,
    rows: np.ndarray,
    seats: np.ndarray = _TO_MOVE,
    *,
    out: np.ndarray | None = None,
) -> np.ndarray:
    out = room(out, (len(rows), OBSERVATION_SIZE), np.int8)
    observe_all(book.boxed, positions, hands, rows, seats, out)
    return out


def dense_mask(book: Playbook, actions: np.ndarray, offsets: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    out = zeroed(out, (len(offsets) - 1, book.n_actions), np.bool_)
    out[owners_of(offsets), actions] = True
    return out


def room(out: np.ndarray | None, shape: tuple[int, int], dtype: type) -> np.ndarray:
    """An array that its caller will fill completely."""
    if out is None:
        return np.empty(shape, dtype)
    if not isinstance(out, np.ndarray) or (out.shape, out.dtype) != (shape, dtype) or not out.flags.carray:
        raise BigTwoError(f"out must be a writable, contiguous {np.dtype(dtype)} array of shape {shape}")
    return out


def zeroed(out: np.ndarray | None, shape: tuple[int, int], dtype: type) -> np.ndarray:
    if out is None:
        return np.zeros(shape, dtype)
    room(out, shape, dtype).fill(0)
    return out


def history_of(book: Playbook, position: Struct) -> tuple[tuple[int, Play], ...]:
    last, turns = position["last_play"].tolist(), position["history"][: position["turns"]].tolist()
    return tuple((seat, book.play(action, last[seat])) for seat, action in turns)


def cards_of_actions(book: Playbook, actions: np.ndarray, dragons: np.ndarray) -> np.ndarray:
    """`dragons` gives the cards wherever the action is the dragon, which does not tell them."""
    return np.where(actions == book.dragon, dragons, book.tables["cards"][actions])


def card_flags(cards: np.ndarray) -> np.ndarray:
    """Bit masks as rows of 52 zeros and ones."""
    as_bytes = np.ascontiguousarray(cards, "<i8")[..., None].view(np.uint8)
    return np.unpackbits(as_bytes, axis=-1, count=52, bitorder="little").view(np.int8)
