"""All that kernels know of a rule set. The layout is fixed, so new rules compile nothing."""

import numpy as np

from bigtwo_env.compiling.jit import Struct, inline, kernel
from bigtwo_env.engine.bits import LOW_SUIT, count, highest, ranks_held
from bigtwo_env.engine.machine import prefetch, unsigned

FIVE_CARD_KINDS = ("straight", "flush", "full_house", "quads", "straight_flush")
KINDS = ("pass", "single", "pair", "triple", "two_pair", "four", *FIVE_CARD_KINDS, "dragon")
PASS, SINGLE, PAIR, TRIPLE, TWO_PAIR, FOUR, STRAIGHT, FLUSH, FULL_HOUSE, QUADS, STRAIGHT_FLUSH, DRAGON = range(12)
NO_PLAY = -1

OPENINGS = ("include", "single", "free")
OPEN_INCLUDE, OPEN_SINGLE, OPEN_FREE = range(3)
LAST_CARDS = ("free", "highest", "highest-or-pass")
LAST_FREE, LAST_HIGHEST, LAST_HIGHEST_OR_PASS = range(3)
SCORINGS = ("cards", "hong-kong", "pagat", "mainland", "taiwan", "win", "places")
CARDS, HONG_KONG, PAGAT, MAINLAND, TAIWAN, WIN, PLACES = range(7)

_MOST_ACTIONS = 26_000
_SLOTS = 1 << 16
_OPTIONS = "players hand_size spare_card opening opening_card pass_locks last_card scoring pairwise twos_double"

TABLES = np.dtype(
    [
        *((name, np.int64) for name in _OPTIONS.split()),
        ("n_actions", np.int64),
        ("first_bomb", np.int64),  # Bombs, the dragon too, are the last actions.
        ("dragon", np.int64),  # Its action, or NO_PLAY.
        ("n_runs", np.int64),
        ("runs", np.int64, 13),  # In the lowest suit.
        ("run_starts", np.int64),  # The rank with which each of them begins, in the lowest suit.
        ("penalties", np.int64, 65),  # By the number of cards left, before any doubling.
        ("size_start", np.int64, 7),  # Plays of n cards are the actions from size_start[n] to size_start[n + 1].
        ("kind_start", np.int64, len(KINDS)),
        ("kind_end", np.int64, len(KINDS)),
        ("cards", np.int64, _MOST_ACTIONS),
        ("answers", np.int16, (_MOST_ACTIONS, 2)),  # The range of actions that beat this one, bombs aside.
        ("kind", np.int8, _MOST_ACTIONS),
        ("size", np.int8, _MOST_ACTIONS),
        ("rank", np.int8, _MOST_ACTIONS),  # Of the card that the play is compared by.
        ("grade", np.int16, _MOST_ACTIONS),  # One bit, for its rank or, from five cards, its kind. PASS has none.
        ("slots", np.int16, _SLOTS),  # A hash table from cards to their action.
    ],
    align=True,
)


@inline
def _first_slot(cards: int) -> int:
    """By Fibonacci hashing."""
    return np.int64((np.uint64(cards) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(48))  # type: ignore[return-value]


@inline
def _slot(tables: Struct, cards: int) -> int:
    slot = _first_slot(cards)
    while tables.cards[unsigned(tables.slots[unsigned(slot)])] != cards and tables.slots[unsigned(slot)] != PASS:
        slot = (slot + 1) & (_SLOTS - 1)
    return slot


@kernel
def index_plays(tables: Struct) -> None:
    for action in range(1, tables.size_start[6]):
        tables.slots[_slot(tables, tables.cards[action])] = action


@inline
def look_up(tables: Struct, cards: int) -> int:
    """The action of one to five cards, or PASS if they are no play."""
    return np.int64(tables.slots[unsigned(_slot(tables, cards))])  # type: ignore[return-value]


@inline
def fetch_play(tables: Struct, cards: int) -> None:
    """Starts the slow loads of `look_up`. Those of many plays then overlap, which its branch would prevent."""
    action = tables.slots[unsigned(_first_slot(cards))]
    prefetch(tables.cards, 8 * action)
    prefetch(tables.answers, 4 * action)


@inline
def is_dragon(cards: int) -> bool:
    return count(cards) == 13 and ranks_held(cards) == LOW_SUIT


@kernel
def action_of(tables: Struct, cards: int) -> int:
    if is_dragon(cards):
        return tables.dragon
    action = look_up(tables, cards)
    return NO_PLAY if cards and action == PASS else action


@inline
def cards_of(tables: Struct, action: int, hand: int) -> int:
    return hand if action == tables.dragon else tables.cards[unsigned(action)]


@inline
def beats(tables: Struct, action: int, cards: int, other: int, other_cards: int) -> bool:
    if other == tables.dragon:
        return action == other and highest(cards) > highest(other_cards)
    low, high = tables.answers[unsigned(other), 0], tables.answers[unsigned(other), 1]
    return (action >= low) & ((action < high) | (action >= tables.first_bomb))


@kernel
def compare(tables: Struct, action: int, cards: int, other: int, other_cards: int) -> bool:
    return beats(tables, action, cards, other, other_cards)
