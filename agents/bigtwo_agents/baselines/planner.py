"""A rule-based player that splits its hand into plays and keeps to the split. Costs are in weak plays still to shed."""

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.baselines.hand_plans import (
    STRONG,
    SURE,
    control,
    cost_of,
    counted,
    own_splits,
    plays_in,
    split_without,
    study,
)
from bigtwo_env import Views
from bigtwo_env.compiling.jit import Struct, inline, inner, kernel
from bigtwo_env.engine.bits import TWO, count
from bigtwo_env.engine.position import SEATS, shortest_opponent
from bigtwo_env.engine.tables import PASS, cards_of

_GOING_OUT, _RUNNING_OUT = -200.0, -100.0
_CARD_AT_RISK = 3.0  # For each card kept, when an opponent holds one card; half as much when it holds two, and so on.
# What the lead is worth when all but one of the plays left are unbeatable, or strong.
_ALL_SURE, _ALL_STRONG = 2.1, 0.7
_LEAD_RANK, _LEAD_SIZE, _LEAD_CONTROL, _LEAD_LETS_OUT = 0.65, 0.1, 0.3, 2.0
_ANSWER, _ANSWER_RANK, _ANSWER_SIZE, _ANSWER_BLOCKS, _ANSWER_SHORT = 0.5, 0.8, 0.16, 1.0, 2.5
_HOLD_BACK, _HOLD_FOR_WEAK, _HOLD_BOMB = 0.1, 0.5, 5.0
_SHORT_HAND, _LONG_HAND, _FEW_PLAYS, _MANY_PLAYS = 3, 7, 3, 8


class Planner(Agent):
    """Sheds its weakest plays first, saves its strongest to win the lead, and blocks short hands."""

    name = "planner"
    thread_safe = True

    def act(self, views: Views) -> np.ndarray:
        seen, chosen = views.raw, np.empty(len(views), np.int64)
        _choose_all(seen.tables, seen.positions, seen.held, *views.legal(), own_splits(), chosen)
        return chosen


@kernel
def _choose_all(
    tables: Struct,
    positions: np.ndarray,
    held: np.ndarray,
    legal: np.ndarray,
    offsets: np.ndarray,
    splits: Struct,
    chosen: np.ndarray,
) -> None:
    for row in range(len(held)):
        chosen[row], least = legal[offsets[row]], np.inf
        if offsets[row + 1] - offsets[row] > 1:
            study(tables, positions[row], positions[row].turn, held[row], splits)
            for place in range(offsets[row], offsets[row + 1]):
                cost = appraise(tables, positions[row], splits, legal[place])
                if cost < least:
                    chosen[row], least = legal[place], cost


@inner
def appraise(tables: Struct, position: Struct, splits: Struct, action: int) -> float:
    """What a legal action costs the seat to move, whose hand `splits` has studied."""
    cards = cards_of(tables, action, splits.hand)
    if cards == splits.hand:
        return _GOING_OUT
    tally, fewest, _ = split_without(splits, cards)
    shortest, lets_out = shortest_opponent(position), _lets_out(position, count(cards))
    cost = cost_of(tally) + _CARD_AT_RISK * count(splits.hand ^ cards) / shortest
    if action == PASS:
        return cost
    chance = control(tables, splits, action)
    if min(fewest, plays_in(tally) - counted(tally, SURE)) <= 1:
        cost += _RUNNING_OUT if chance == 1 else -_ALL_SURE * chance
    elif plays_in(tally) - counted(tally, STRONG) <= 1:
        cost -= _ALL_STRONG * chance
    height, size = tables.rank[action] / TWO, count(cards)
    if position.to_beat == PASS:
        cost += _LEAD_RANK * height - _LEAD_CONTROL * chance + _LEAD_SIZE * size
        return cost + _LEAD_LETS_OUT * lets_out * (1 - chance)
    cost += _ANSWER_RANK * height - _ANSWER - _ANSWER_SIZE * size
    urgency = _ANSWER_BLOCKS * lets_out + _ANSWER_SHORT / shortest
    patience = _HOLD_BACK * (shortest >= _LONG_HAND) + _HOLD_FOR_WEAK * min(fewest / _MANY_PLAYS, 1)
    if action >= tables.first_bomb > position.to_beat and shortest > _SHORT_HAND:
        patience += _HOLD_BOMB * min(fewest / _FEW_PLAYS, 1)
    return cost + (patience - urgency) * chance


@inline
def _lets_out(position: Struct, size: int) -> float:
    """A rough chance that an opponent has a last play of this size."""
    for seat in range(SEATS):
        if size and seat != position.turn and position.counts[seat] == size:
            return 1 / size
    return 0.0
