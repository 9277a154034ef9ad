"""What the policy network is told: a row for the seat, and a row for each legal play.

This is feature version 1. Stored policies depend on it, so it never changes.
"""

from collections.abc import Callable
from itertools import accumulate

import numpy as np

from bigtwo_agents.baselines.hand_plans import (
    SINGLES,
    control,
    cost_of,
    own_splits,
    split_without,
    study,
    tally_of,
)
from bigtwo_agents.features.parts import (
    KIND_GROUP,
    PLAN,
    STANDING,
    TABLE,
    describe_plan,
    describe_standing,
    describe_table,
    share_below,
    strength,
)
from bigtwo_agents.features.rows import Choices, as_matrix, by_rank, erase, floats, size_of
from bigtwo_env import Views
from bigtwo_env.compiling.jit import Struct, inline, inner, kernel
from bigtwo_env.engine.bits import count, highest, lowest, rank_counts, ranks_held, ranks_with
from bigtwo_env.engine.machine import either, unsigned
from bigtwo_env.engine.position import fetch_with_history, seat_after, shortest_opponent
from bigtwo_env.engine.tables import PASS, cards_of
from bigtwo_env.support.threads import shares, side_by_side

# 0.4 for each, with the rounding of a running sum.
_WORTH_OF_SINGLES = np.array([*accumulate([0.4] * 26, lambda sum_, more: float(np.float32(sum_ + more)), initial=0.0)])


_OPPONENT = floats(
    standing=STANDING, passed_on=4, made=3, highest=1, lowest_single=1, last_single=1, played=5, holds_shown=1
)
SEAT = floats(
    ranks=13, paired=13, loose=13, unseen=13, high=4, unseen_high=4, plan=PLAN, standing=STANDING, table=TABLE,
    table_control=1, opponents=(_OPPONENT, 3),
)  # fmt: skip
PLAY = floats(
    kind=9, ranks=13, strength=1, rank=1, control=1, sure=1, place_in_hand=1, rise=1, splits_rank=1, breaks_pack=1,
    too_long=1, fits_shortest=1, goes_out=1, regret=1, keeps_plan=1, extra_plays=1, plan=PLAN,
)  # fmt: skip
SEAT_SIZE, PLAY_SIZE = size_of(SEAT), size_of(PLAY)


def describe(views: Views, threads: int = 1) -> Choices:
    return choices_by(_describe, (SEAT, PLAY), views, threads)


def choices_by(fill: Callable[..., None], rows: tuple[np.dtype, np.dtype], views: Views, threads: int) -> Choices:
    """`fill` is a kernel like `_describe`, and `rows` gives the layouts of a seat and of a play."""
    (actions, offsets), seen = views.legal(), views.raw
    seats, plays = np.empty(len(views), rows[0]), np.empty(len(actions), rows[1])

    def fill_share(own: slice) -> None:
        ends = offsets[own.start : own.stop + 1]
        fill(seen.book.boxed, seen.positions[own], seen.held[own], actions, ends, own_splits(), seats[own], plays)

    side_by_side(fill_share, shares(len(views), threads))
    return Choices(as_matrix(seats), as_matrix(plays), actions, offsets)


@kernel
def _describe(
    boxed: np.ndarray,
    positions: np.ndarray,
    held: np.ndarray,
    actions: np.ndarray,
    offsets: np.ndarray,
    splits: Struct,
    seats: np.ndarray,
    plays: np.ndarray,
) -> None:
    tables = boxed[0]
    for row in range(len(positions)):
        position = positions[row]
        fetch_with_history(positions, row)
        study(tables, position, position.turn, held[row], splits)
        now = split_without(splits, 0)
        describe_seat(tables, position, splits, now, seats[row])
        shortest = shortest_opponent(position)
        for place in range(offsets[row], offsets[row + 1]):
            describe_play(tables, position, splits, now, shortest, actions[place], plays[place])


@inner
def describe_seat(tables: Struct, position: Struct, splits: Struct, now: tuple[int, int, int], out: Struct) -> None:
    hand, (tally, fewest, packed) = splits.hand, now
    erase(out)
    paired = ranks_with(hand & ~packed, 2)
    by_rank(rank_counts(hand), 1.0, 0.0, out.ranks)
    by_rank(paired, 1.0, 0.0, out.paired)
    by_rank(ranks_held(hand & ~packed) ^ paired, 1.0, 0.0, out.loose)
    by_rank(rank_counts(splits.unseen), 0.5, -1.0, out.unseen)
    for suit in range(4):
        out.high[suit] = (hand >> (48 + suit)) & 1
        out.unseen_high[suit] = (splits.unseen >> (48 + suit)) & 1
    describe_plan(splits, hand, tally, fewest, out.plan)
    describe_standing(position, position.turn, out.standing)
    describe_table(tables, position, out.table)
    out.table_control = 2 * control(tables, splits, position.to_beat) if position.to_beat else 0
    for steps in range(1, tables.players):
        _describe_opponent(tables, position, splits, seat_after(tables, position.turn, steps), out.opponents[steps - 1])
    _describe_history(tables, position, out)


@inner
def _describe_opponent(tables: Struct, position: Struct, splits: Struct, seat: int, out: Struct) -> None:
    played = position.played[seat]
    describe_standing(position, seat, out.standing)
    for place, size in enumerate((1, 2, 3, 5)):
        action = position.passed_on[seat, size - 1]
        out.passed_on[place] = (2 - 1.5 * strength(tables, action)) * (action != PASS)
    for place, (low, high) in enumerate(((0, 4), (4, 8), (8, 11), (11, 12), (12, 13))):
        out.played[place] = count(played & ((1 << (4 * high)) - (1 << (4 * low)))) / (1 + (high - low > 1))
    out.highest = (highest(played) + 1) / 26
    if seat == position.opener and position.shown & splits.unseen:
        out.holds_shown = 1 + lowest(position.shown) / 52


@inner
def _describe_history(tables: Struct, position: Struct, out: Struct) -> None:
    """It counts in bytes of whole numbers, one for each seat, since a branch on each turn could not be foreseen."""
    singles = pairs = larger = last = cards = 0
    for turn in range(position.turns):
        shift, action = 8 * position.history[turn, 0], position.history[turn, 1]
        size = tables.size[unsigned(action)]
        singles, pairs, larger = (
            singles + ((size == 1) << shift),
            pairs + ((size == 2) << shift),
            larger + ((size > 2) << shift),
        )
        last = either(size == 1, (last & ~(255 << shift)) | (action << shift), last)
        cards |= (size == 1) << (action & 63)
    for steps in range(1, tables.players):
        seat, opponent = seat_after(tables, position.turn, steps), out.opponents[steps - 1]
        shift, own = 8 * seat, cards & (position.played[unsigned(seat)] << 1)
        opponent.made[0] = _WORTH_OF_SINGLES[unsigned((singles >> shift) & 255)]
        opponent.made[1], opponent.made[2] = (pairs >> shift) & 255, (larger >> shift) & 255
        opponent.last_single, opponent.lowest_single = ((last >> shift) & 255) / 26, max(2 - lowest(own) / 27, 0.0)


@inline
def describe_play(
    tables: Struct, position: Struct, splits: Struct, now: tuple[int, int, int], shortest: int, action: int, out: Struct
) -> int:
    """Returns the pack in the plan of the hand that it leaves."""
    cards = cards_of(tables, action, splits.hand)
    tally, fewest, packed = split_without(splits, cards) if cards else now
    erase(out)
    out.kind[unsigned(KIND_GROUP[unsigned(tables.kind[unsigned(action)])])] = 1
    describe_plan(splits, splits.hand ^ cards, tally, fewest, out.plan)
    if action == PASS:
        return packed
    chance = control(tables, splits, action)
    regret = cost_of(tally) + cost_of(tally_of(chance, SINGLES)) - cost_of(now[0])
    out.regret, out.keeps_plan, out.extra_plays = min(regret, 4), regret < 0.05, min(fewest + 1 - now[1], 4)
    out.breaks_pack = ((cards & now[2]) != 0) & (count(cards) < 4)
    out.too_long, out.fits_shortest = count(cards) > shortest, count(cards) == shortest
    out.rise = 3 * (strength(tables, action) - strength(tables, position.to_beat)) if position.to_beat else 0
    _describe_cards(tables, splits, action, cards, chance, out)
    return packed


@inline
def _describe_cards(tables: Struct, splits: Struct, action: int, cards: int, chance: float, out: Struct) -> None:
    out.strength, out.rank = 2 * strength(tables, action) - 1, tables.rank[action] / 6 - 1
    out.control, out.sure, out.goes_out = 2 * chance, chance == 1, cards == splits.hand
    out.place_in_hand = 2 * share_below(splits.hand, lowest(cards))
    out.splits_rank = min(count(splits.hand & ~cards & (15 * ranks_held(cards))), 3)
    by_rank(rank_counts(cards), 1.0, 0.0, out.ranks)
