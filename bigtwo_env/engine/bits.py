"""Sets of cards as bit masks. Bit 4 × rank + suit stands for a card, with suits in the rule set's order.

Throughout the kernels, `x & -x` is the lowest card of x, and `x & (x - 1)` is x without it. Conditions joined by `&`
or `|` are evaluated without a branch.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from bigtwo_env.compiling.jit import inline

DECK = (1 << 52) - 1
LOW_SUIT = DECK // 15  # 0x111...1, the lowest card of each rank. Times 15, such a card fills its rank.
TWO = 12
HIGHEST_TWO = 1 << 51


def _instruction(name: str, *flags: int) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, name)(*values, *(context.get_constant(types.boolean, flag) for flag in flags))

    return intrinsic(lambda context, cards: (types.int64(types.int64), build))


count = _instruction("ctpop")
lowest = _instruction("cttz", 0)
_leading_zeros = _instruction("ctlz", 0)


def _spreader(width: int) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        out, start, bits = values
        flags = builder.bitcast(builder.trunc(bits, ir.IntType(width)), ir.VectorType(ir.IntType(1), width))
        row = builder.zext(flags, ir.VectorType(ir.IntType(8), width))
        place = builder.gep(context.make_array(signature.args[0])(context, builder, out).data, [start])
        builder.store(row, builder.bitcast(place, row.type.as_pointer()), align=1)
        return context.get_dummy_value()

    return intrinsic(lambda context, out, start, bits: (types.none(out, types.int64, types.int64), build))


# `spread(out, start, bits)` writes the low bits as bytes of a contiguous int8 row, in one store.
spread_32, spread_64 = _spreader(32), _spreader(64)


@inline
def highest(cards: int) -> int:
    """The top card, or -1 if there is none."""
    return 63 - _leading_zeros(cards)


@inline
def above(card: int) -> int:
    # Negating a single bit sets it and all bits above it.
    return DECK & -(1 << (card + 1))


@inline
def of_rank(cards: int, rank: int) -> int:
    return cards & (15 << (4 * rank))


@inline
def ranks_held(cards: int) -> int:
    """The lowest card of each rank that occurs."""
    cards |= cards >> 2
    return (cards | (cards >> 1)) & LOW_SUIT


@inline
def rank_counts(cards: int) -> int:
    """Each rank's number of cards, in its own four bits. These are the first two steps of a bit count."""
    pairs = cards - ((cards >> 1) & (5 * LOW_SUIT))
    return (pairs & (3 * LOW_SUIT)) + ((pairs >> 2) & (3 * LOW_SUIT))


@inline
def ranks_with(cards: int, least: int) -> int:
    """The lowest card of each rank that occurs at least so many times."""
    # Adding 8 - least carries into a rank's top bit just where it has enough.
    return ((rank_counts(cards) + (8 - least) * LOW_SUIT) >> 3) & LOW_SUIT


@inline
def next_subset(subset: int, cards: int) -> int:
    """Walks the subsets of `cards` upward, from 0 and back to it."""
    # Subtracting `cards` adds 1 with every other bit set, so the carry jumps the gaps.
    return (subset - cards) & cards
