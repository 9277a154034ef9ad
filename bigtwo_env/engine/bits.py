"""Sets of cards as bit masks. Bit 4 × rank + suit stands for a card, with suits in the rule set's order."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from bigtwo_env.engine.jit import inline

DECK = (1 << 52) - 1
LOW_SUIT = DECK // 15
TWO = 12
HIGHEST_TWO = 1 << 51


def _instruction(name: str, *flags: int) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, name)(*values, *(context.get_constant(types.boolean, flag) for flag in flags))

    return intrinsic(lambda context, cards: (types.int64(types.int64), build))


count = _instruction("ctpop")
lowest = _instruction("cttz", 0)
_leading_zeros = _instruction("ctlz", 0)


@inline
def highest(cards: int) -> int:
    """The top card, or -1 if there is none."""
    return 63 - _leading_zeros(cards)


@inline
def above(card: int) -> int:
    return DECK & -(1 << card + 1)


@inline
def of_rank(cards: int, rank: int) -> int:
    return cards & 15 << 4 * rank


@inline
def ranks_held(cards: int) -> int:
    """The lowest card of each rank that occurs."""
    cards |= cards >> 2
    return (cards | cards >> 1) & LOW_SUIT


@inline
def ranks_with(cards: int, least: int) -> int:
    """The lowest card of each rank that occurs at least so many times."""
    pairs = cards - (cards >> 1 & 5 * LOW_SUIT)
    counts = (pairs & 3 * LOW_SUIT) + (pairs >> 2 & 3 * LOW_SUIT)
    return counts + (8 - least) * LOW_SUIT >> 3 & LOW_SUIT


@inline
def next_subset(subset: int, cards: int) -> int:
    """Walks the subsets of `cards` upward, from 0 and back to it."""
    return subset - cards & cards
