"""What the seat to move may play."""

import numpy as np

from bigtwo_env.compiling.jit import Struct, inline, inner, kernel
from bigtwo_env.engine.bits import highest
from bigtwo_env.engine.machine import either, never_inline, unsigned
from bigtwo_env.engine.plays import list_large, list_plays, list_singles
from bigtwo_env.engine.position import cards_to_beat, has_passed, is_first_play, seat_after
from bigtwo_env.engine.tables import (
    LAST_FREE,
    LAST_HIGHEST,
    OPEN_FREE,
    OPEN_SINGLE,
    PASS,
    SINGLE,
    beats,
    cards_of,
    is_dragon,
)

LEGAL, NO_ACTION, NOT_HELD, MUST_LEAD, TOO_LOW, MUST_OPEN, MUST_GUARD = range(7)


@inline
def opening_card(tables: Struct, cards: int) -> int:
    """Of all dealt cards, or of the opener's hand: it comes to the same."""
    return tables.opening_card if cards & tables.opening_card else cards & -cards


@inline
def _needed_card(tables: Struct, position: Struct, hand: int) -> int:
    """The card that this turn's play must include, or 0."""
    restricted = position.turns == 0 and tables.opening != OPEN_FREE and not position.free_lead
    return opening_card(tables, hand) if restricted else 0


@inline
def on_guard(tables: Struct, position: Struct) -> bool:
    """Whether the last-card duty binds the seat to move."""
    if tables.last_card == LAST_FREE or is_first_play(position):
        return False
    for steps in range(1, tables.players):
        seat = seat_after(tables, position.turn, steps)
        if position.counts[seat] and not (tables.pass_locks and has_passed(position, seat)):
            return position.counts[seat] == 1
    return False


@inline
def must_top_single(tables: Struct, position: Struct) -> bool:
    """Whether the seat to move may pass only if it has no higher single."""
    return tables.last_card == LAST_HIGHEST and tables.kind[position.to_beat] == SINGLE and on_guard(tables, position)


@inline
def fault(tables: Struct, position: Struct, hand: int, action: int) -> int:
    """Why the action may not be played, or LEGAL."""
    if not 0 <= action < tables.n_actions:
        return NO_ACTION
    cards = cards_of(tables, action, hand)
    if cards & ~hand or (action == tables.dragon and not is_dragon(hand)):
        return NOT_HELD
    # The cards on the table are slow to reach, and matter only for the dragon.
    other_cards = cards_to_beat(position) if position.to_beat == tables.dragon else 0
    higher = beats(tables, action, cards, position.to_beat, other_cards)
    # A pass needs a play on the table, and a play must be higher than that one.
    if either(action == PASS, position.to_beat, higher) == 0:
        return MUST_LEAD if action == PASS else TOO_LOW
    needed = _needed_card(tables, position, hand)
    if needed:
        return LEGAL if cards == needed or (cards & needed and tables.opening != OPEN_SINGLE) else MUST_OPEN
    return MUST_GUARD if on_guard(tables, position) and _fails_to_guard(tables, position, hand, action) else LEGAL


@inner
def _fails_to_guard(tables: Struct, position: Struct, hand: int, action: int) -> bool:
    if action == PASS:
        return must_top_single(tables, position) and highest(hand) > highest(cards_to_beat(position))
    return tables.kind[action] == SINGLE and tables.cards[action] != (1 << highest(hand))


@inline
def list_legal(tables: Struct, position: Struct, hand: int, out: np.ndarray, start: int) -> int:
    """Appends the legal actions to `out[start:]`, in rising order, and returns the new length."""
    to_beat = position.to_beat
    out[unsigned(start)] = PASS
    if to_beat == PASS:
        n = list_plays(tables, hand, (1, tables.n_actions), _needed_card(tables, position, hand), out, start)
    elif to_beat <= 52:
        # The single of card c is action c + 1, so the shifts keep just the higher cards.
        n = list_singles((hand >> to_beat) << to_beat, out, start + 1)
    else:
        span = tables.answers[unsigned(to_beat), 0], tables.answers[unsigned(to_beat), 1]
        n = list_plays(tables, hand, span, 0, out, start + 1)
    if tables.first_bomb < tables.n_actions and tables.answers[unsigned(to_beat), 1] < tables.n_actions:
        n = list_large(tables, hand, (tables.first_bomb, tables.n_actions), 0, out, n)
    return _drop_faulty(tables, position, hand, out, start, n) if is_restricted(tables, position) else n


@inline
def is_restricted(tables: Struct, position: Struct) -> bool:
    """Whether a play may be held and within the range of answers, and yet not be legal."""
    return position.turns == 0 or position.to_beat == tables.dragon or on_guard(tables, position)


@inner
def _drop_faulty(tables: Struct, position: Struct, hand: int, out: np.ndarray, start: int, end: int) -> int:
    never_inline()
    n = start
    for place in range(start, end):
        action = out[unsigned(n)] = out[unsigned(place)]
        n += fault(tables, position, hand, action) == LEGAL
    return n


@kernel
def find_fault(tables: Struct, position: Struct, hand: int, action: int) -> tuple[int, int]:
    """The action's fault, and the opening card for the message."""
    return fault(tables, position, hand, action), opening_card(tables, hand)
