"""Version 2 of what a critic is told. It costs a fraction of version 1, and compares the hands with each other.

Each hand is split greedily, as the playouts do. Since all hands are seen, its control is counted on the real cards.
"""

import numpy as np

from bigtwo_agents.baselines.hand_plans import (
    MIXED,
    PAIRS,
    SETS,
    SINGLES,
    STRONG,
    SURE,
    WEAK,
    cost_of,
    counted,
    tally_of,
)
from bigtwo_agents.baselines.playouts import PLANS, plan_all
from bigtwo_agents.neural.features import (
    STANDING,
    TABLE,
    as_matrix,
    describe_standing,
    describe_table,
    floats,
    strength,
)
from bigtwo_env.compiling.jit import Struct, inline, kernel
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.engine.bits import count, highest, ranks_held, ranks_with
from bigtwo_env.engine.dealing import dealt_cards
from bigtwo_env.engine.position import SEATS, cards_to_beat, seat_after
from bigtwo_env.engine.scoring import penalty
from bigtwo_env.engine.tables import PASS

_HAND = floats(
    loose=13, standing=STANDING, cost=1, plays=1, shapes=4, sure=1, strong=1, weak=1, runs_out=1, near_out=1, top=3,
    bottom=2, best=4, leads=4, can_answer=1, penalty=1,
)  # fmt: skip
QUICK_DEAL = floats(table=TABLE, hands=(_HAND, SEATS))
_CONTROL = (1 / (1 + 0.35 * np.arange(53))).astype(np.float32)  # By the number of answers that the others hold.
_LOG_PENALTY = np.log1p(np.arange(256)).astype(np.float32) - 2
_SPLIT = np.dtype([("plans", PLANS), ("best", np.int64, (SEATS, 4))], align=True)


def describe_deals_quickly(deals: Deals) -> np.ndarray:
    rows = np.zeros(len(deals), QUICK_DEAL)
    _describe_quickly(deals.book.boxed, deals.positions, deals.hands, np.empty(1, _SPLIT), rows)
    return as_matrix(rows)


@kernel
def _describe_quickly(
    boxed: np.ndarray, positions: np.ndarray, hands: np.ndarray, splits: np.ndarray, deals: np.ndarray
) -> None:
    tables, split = boxed[0], splits[0]
    for row in range(len(positions)):
        position = positions[row]
        describe_table(tables, position, deals[row].table)
        plan_all(tables, hands[row], split.plans)
        for seat in range(tables.players):
            _find_best(hands[row, seat], split, seat)
        for steps in range(tables.players):
            seat, out = seat_after(tables, position.turn, steps), deals[row].hands[steps]
            describe_standing(position, seat, out.standing)
            _describe_cards(tables, hands[row], seat, out)
            _describe_split(tables, hands[row], seat, split, out)
            _describe_best(tables, position, seat, split, out)


@inline
def _find_best(hand: int, split: Struct, seat: int) -> None:
    """The top cards of its best single, pair and triple, counted from 1, and the action of its best planned five."""
    for size in range(1, 4):
        split.best[seat, size - 1] = highest(hand & (15 * ranks_with(hand, size))) + 1
    split.best[seat, 3] = PASS
    for place in range(split.plans.n_fives[seat]):
        split.best[seat, 3] = max(split.best[seat, 3], split.plans.fives[seat, place])


@inline
def _describe_cards(tables: Struct, hands: np.ndarray, seat: int, out: Struct) -> None:
    high = low = hands[seat]
    others = dealt_cards(hands) ^ high
    out.penalty = _LOG_PENALTY[min(penalty(tables, high, PASS), 255)]
    for place in range(3):
        card = highest(high | 1)
        out.top[place] = 2 * _CONTROL[count(others >> card)] * (high != 0)
        high &= ~(1 << card)
    for place in range(2):
        out.bottom[place] = 2 * count(others & ((low & -low) - 1)) / max(count(others), 1)
        low &= low - 1


@inline
def _describe_split(tables: Struct, hands: np.ndarray, seat: int, split: Struct, out: Struct) -> None:
    loose, others = hands[seat] ^ split.plans.planned[seat], dealt_cards(hands) ^ hands[seat]
    pairs = triples = 0  # The ranks in which some other seat has one.
    for other in range(SEATS):
        pairs |= ranks_with(hands[other], 2) * (other != seat)
        triples |= ranks_with(hands[other], 3) * (other != seat)
    ranks, fives = ranks_held(loose), split.plans.n_fives[seat]
    plays, tally = count(ranks) + fives, 0
    while ranks:
        cards = loose & (15 * (ranks & -ranks))
        size, top = count(cards), highest(cards)
        answers = count(others >> top) if size == 1 else 3 * count((pairs if size == 2 else triples) >> top)
        tally += tally_of(_CONTROL[np.uint64(answers)], SINGLES + (min(size, 3) - 1) * (PAIRS - SINGLES))
        out.loose[np.uint64(top >> 2)] = size
        ranks &= ranks - 1
    for place in range(fives):
        answers = 0
        for other in range(tables.players):
            answers += (other != seat) & (split.best[other, 3] > split.plans.fives[seat, place])
        tally += tally_of(_CONTROL[5 * answers], MIXED)
    out.cost, out.plays = cost_of(tally) / 2 - 1, plays / 3 - 1
    out.shapes[0], out.shapes[1] = counted(tally, SINGLES) / 3, counted(tally, PAIRS) / 2
    out.shapes[2], out.shapes[3] = counted(tally, SETS), fives
    out.sure, out.strong, out.weak = counted(tally, SURE), counted(tally, STRONG) / 2, counted(tally, WEAK) / 2
    out.runs_out, out.near_out = plays - counted(tally, SURE) <= 1, plays - counted(tally, STRONG) <= 1


@inline
def _describe_best(tables: Struct, position: Struct, seat: int, split: Struct, out: Struct) -> None:
    best = split.best[seat]
    for place in range(4):
        rival = 0
        for other in range(tables.players):
            rival = max(rival, split.best[other, place] * (other != seat))
        height = best[place] / 52 if place < 3 else strength(tables, best[place])
        out.best[place], out.leads[place] = (0.5 + 1.5 * height) * (best[place] != 0), best[place] > rival
    size = tables.size[position.to_beat]
    if 1 <= size <= 3:
        out.can_answer = best[size - 1] > highest(cards_to_beat(position)) + 1
    elif size == 5:
        out.can_answer = best[3] > position.to_beat
