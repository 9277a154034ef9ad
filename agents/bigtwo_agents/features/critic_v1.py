"""What a critic is told: every hand, from the seat to move onward. Part of feature version 1.

Training gives it the real hands. A search gives it hands that it has guessed.
"""

import numpy as np

from bigtwo_agents.baselines.hand_plans import own_splits, split_without, study
from bigtwo_agents.baselines.playouts import highest_set
from bigtwo_agents.features.parts import (
    PLAN,
    STANDING,
    TABLE,
    describe_plan,
    describe_standing,
    describe_table,
    strength,
)
from bigtwo_agents.features.rows import as_matrix, floats, size_of
from bigtwo_env.compiling.jit import Struct, inner, kernel
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.engine.bits import DECK, count, highest, of_rank
from bigtwo_env.engine.position import SEATS, cards_to_beat, seat_after
from bigtwo_env.engine.scoring import penalty
from bigtwo_env.engine.tables import PASS, beats, look_up
from bigtwo_env.support.threads import shares, side_by_side

_HAND = floats(loose=13, plan=PLAN, standing=STANDING, best=4, can_answer=1, has_top_card=1, penalty=1)
DEAL = floats(table=TABLE, hands=(_HAND, SEATS))
DEAL_SIZE = size_of(DEAL)


def describe_deals(deals: Deals, threads: int = 1) -> np.ndarray:
    described = np.zeros(len(deals), DEAL)

    def fill(rows: slice) -> None:
        _describe_deals(deals.book.boxed, deals.positions[rows], deals.hands[rows], own_splits(), described[rows])

    side_by_side(fill, shares(len(deals), threads))
    return as_matrix(described)


@kernel
def _describe_deals(
    boxed: np.ndarray, positions: np.ndarray, hands: np.ndarray, splits: Struct, deals: np.ndarray
) -> None:
    tables = boxed[0]
    for row in range(len(positions)):
        position = positions[row]
        describe_table(tables, position, deals[row].table)
        top_card = highest(hands[row, 0] | hands[row, 1] | hands[row, 2] | hands[row, 3])
        for steps in range(tables.players):
            seat = seat_after(tables, position.turn, steps)
            study(tables, position, seat, hands[row, seat], splits)
            _describe_hand(tables, position, seat, splits, deals[row].hands[steps])
            deals[row].hands[steps].has_top_card = hands[row, seat] >> top_card


@inner
def _describe_hand(tables: Struct, position: Struct, seat: int, splits: Struct, out: Struct) -> None:
    hand = splits.hand
    tally, fewest, packed = split_without(splits, 0)
    describe_plan(splits, hand, tally, fewest, out.plan)
    describe_standing(position, seat, out.standing)
    out.penalty = np.log(1.0 + penalty(tables, hand, PASS)) - 2
    for rank in range(13):
        out.loose[rank] = count(of_rank(hand & ~packed, rank))
    for place in range(4):
        cards = highest_set(hand, DECK, place + 1) if place < 3 else _top_five(splits)
        action = look_up(tables, cards)
        if action != PASS:
            out.best[place] = 0.5 + 1.5 * strength(tables, action)
        if action != PASS and position.to_beat != PASS:
            out.can_answer += beats(tables, action, cards, position.to_beat, cards_to_beat(position))


@inner
def _top_five(splits: Struct) -> int:
    """The five-card play that the hand gains most by."""
    for pack in range(splits.n_packs):
        if count(splits.pack_cards[pack]) == 5:
            return splits.pack_cards[pack]
    return 0
