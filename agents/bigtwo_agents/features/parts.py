"""The parts that the features of policies and of critics have in common. They never change."""

import numpy as np

from bigtwo_agents.baselines.hand_plans import (
    MIXED,
    PAIRS,
    SINGLES,
    STRONG,
    SURE,
    WEAK,
    cost_of,
    counted,
    plays_in,
)
from bigtwo_agents.features.rows import floats
from bigtwo_env.compiling.jit import Struct, inline, inner
from bigtwo_env.engine.bits import count, highest
from bigtwo_env.engine.machine import unsigned
from bigtwo_env.engine.position import has_passed
from bigtwo_env.engine.tables import PASS

KIND_GROUP = np.array([0, 1, 2, 3, 4, 4, 5, 6, 7, 8, 8, 8])
_COUNT_STEPS = np.array([1, 2, 3, 4, 5, 7, 10])
_LOG_ONE_PLUS = np.log1p(np.arange(256))

PLAN = floats(
    cost=1, fewest=1, singles=1, pairs=1, mixed=1, sure=1, strong=1, weak=1, runs_out=1, near_out=1, top=3, bottom=1
)
STANDING = floats(cards=1, at_most=len(_COUNT_STEPS), owns_trick=1, passed=1)
TABLE = floats(kind=9, strength=1, rank=1)


@inline
def strength(tables: Struct, action: int) -> float:
    """From 0 to 1 among the plays of its size."""
    size = min(tables.size[unsigned(action)], 5)
    start = tables.size_start[unsigned(size)]
    return (action - start) / max(tables.size_start[unsigned(size + 1)] - start, 1)


@inline
def describe_plan(splits: Struct, hand: int, tally: int, fewest: int, out: Struct) -> None:
    describe_tally(tally, fewest, out)
    out.bottom = 2 * count(splits.unseen & ((hand & -hand) - 1) * (hand != 0)) / max(count(splits.unseen), 1)
    for place in range(3):
        out.top[place] = 2 * splits.controls[unsigned(highest(hand) + 1)]
        hand &= ~(1 << highest(hand | 1))


@inline
def describe_tally(tally: int, fewest: int, out: Struct) -> None:
    out.cost, out.fewest = cost_of(tally) / 2 - 1, fewest / 3 - 1
    out.singles, out.pairs, out.mixed = counted(tally, SINGLES) / 3, counted(tally, PAIRS) / 2, counted(tally, MIXED)
    out.sure, out.strong, out.weak = counted(tally, SURE), counted(tally, STRONG) / 2, counted(tally, WEAK) / 2
    out.runs_out = plays_in(tally) - counted(tally, SURE) <= 1
    out.near_out = plays_in(tally) - counted(tally, STRONG) <= 1


@inline
def share_below(cards: int, card: int) -> float:
    return count(cards & ((1 << card) - 1)) / max(count(cards), 1)


@inline
def describe_standing(position: Struct, seat: int, out: Struct) -> None:
    out.cards = position.counts[unsigned(seat)] / 6 - 1
    for step in range(len(_COUNT_STEPS)):
        out.at_most[step] = position.counts[unsigned(seat)] <= _COUNT_STEPS[step]
    out.owns_trick = (position.to_beat != PASS) & (position.owner == seat)
    out.passed = has_passed(position, seat)


@inner
def describe_table(tables: Struct, position: Struct, out: Struct) -> None:
    out.kind[KIND_GROUP[tables.kind[position.to_beat]]] = 1
    out.strength = 2 * strength(tables, position.to_beat)
    out.rank = tables.rank[position.to_beat] / 6


@inline
def log_penalty(points: int) -> float:
    return _LOG_ONE_PLUS[np.uint64(min(points, len(_LOG_ONE_PLUS) - 1))]
