"""Feature version 2 of the policy: the rules, suits and the course of the deal, and then the columns of version 1.

Stored policies depend on it, so it never changes.
"""

from functools import partial

import numpy as np

from bigtwo_agents.baselines.hand_plans import split_without, study
from bigtwo_agents.features import policy_v1
from bigtwo_agents.features.parts import log_penalty, strength
from bigtwo_agents.features.policy_v1 import describe_play, describe_seat
from bigtwo_agents.features.rows import Choices, extended, floats, size_of
from bigtwo_agents.features.rule_columns import RULES, rule_columns
from bigtwo_env import Views
from bigtwo_env.compiling.jit import Struct, inline, inner, kernel
from bigtwo_env.engine.bits import LOW_SUIT, count, highest, of_rank, ranks_with
from bigtwo_env.engine.position import NOBODY, fetch_with_history, is_first_play, seat_after, shortest_opponent
from bigtwo_env.engine.scoring import penalty
from bigtwo_env.engine.tables import PASS, cards_of

_COURSE = floats(
    singles=13, sets=13, skipped=13, skipped_pairs=13, last_kind=4, last_strength=1, last_led=1, leads=1, passes=1,
    last_pass=1, shed_since_pass=1, ceiling=1, opened=1,
)  # fmt: skip
SEAT = extended(
    policy_v1.SEAT, suits=4, unseen_suits=4, penalty=1, first_play=1, course=(_COURSE, 3), rules=size_of(RULES)
)
PLAY = extended(
    policy_v1.PLAY, passed_by=3, too_long_for=3, live_control=1, suit=1, tops_rank=1, saves=1, best_pair=1, weakest=2,
    follow_ups=1,
)  # fmt: skip


def describe(views: Views, threads: int = 1) -> Choices:
    return policy_v1.choices_by(partial(_describe, rule_columns(views.rules)), (SEAT, PLAY), views, threads)


@kernel
def _describe(
    rules: np.ndarray,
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
        position, hand = positions[row], held[row]
        fetch_with_history(positions, row)
        study(tables, position, position.turn, hand, splits)
        now, shortest = split_without(splits, 0), shortest_opponent(position)
        describe_seat(tables, position, splits, now, seats[row])
        _add_to_seat(tables, position, splits, rules, seats[row])
        owed = _log_penalty(tables, hand)
        for place in range(offsets[row], offsets[row + 1]):
            action, out = actions[place], plays[place]
            packed = describe_play(tables, position, splits, now, shortest, action, out)
            left = hand ^ cards_of(tables, action, hand)
            _add_what_is_left(splits, left & ~packed, out)
            if action != PASS:
                out.saves = 2 * (owed - _log_penalty(tables, left))
                _add_to_play(tables, position, splits, action, left & ~packed, out)


@inline
def _log_penalty(tables: Struct, hand: int) -> float:
    return log_penalty(penalty(tables, hand, PASS))


@inner
def _add_to_seat(tables: Struct, position: Struct, splits: Struct, rules: np.ndarray, out: Struct) -> None:
    for place in range(len(rules)):
        out.rules[place] = rules[place]
    for suit in range(4):
        out.suits[suit] = count(splits.hand & (LOW_SUIT << suit)) / 3
        out.unseen_suits[suit] = count(splits.unseen & (LOW_SUIT << suit)) / 5 - 1
    out.penalty, out.first_play = _log_penalty(tables, splits.hand) - 2, is_first_play(position)
    for steps in range(1, tables.players):
        seat, course = seat_after(tables, position.turn, steps), out.course[steps - 1]
        course.ceiling = count(position.cannot_hold[seat]) / 26
        course.opened = seat == position.opener and not position.free_lead
    _add_course(tables, position, out)


@inline
def _add_course(tables: Struct, position: Struct, out: Struct) -> None:
    """Goes through the turns in order, to tell what each play was made on."""
    to_beat, owner = PASS, NOBODY
    for turn in range(position.turns):
        seat, action = position.history[turn, 0], int(position.history[turn, 1])
        if action != PASS and (seat == owner or action < tables.answers[to_beat, 0]):
            to_beat = PASS
        if seat != position.turn:
            course = out.course[seat_after(tables, seat, tables.players - position.turn) - 1]
            _add_turn(tables, action, to_beat, course)
        if action != PASS:
            to_beat, owner = action, seat


@inline
def _add_turn(tables: Struct, action: int, to_beat: int, out: Struct) -> None:
    size, rank = tables.size[action], tables.rank[action]
    if action == PASS:
        out.passes += 0.2
        if tables.size[to_beat] == 1:
            out.last_pass, out.shed_since_pass = 2 - to_beat / 35, 0
        return
    for kind in range(4):
        out.last_kind[kind] = min(size, 4) == kind + 1
    out.last_strength, out.last_led = 2 * strength(tables, action), to_beat == PASS
    out.leads += (to_beat == PASS) / 2
    out.shed_since_pass += size / 4
    if size > 3:
        return
    (out.singles if size == 1 else out.sets)[rank] = 1
    # A player seldom makes a high play while it holds a lower one that would do.
    skipped, lowest_rank = out.skipped if size == 1 else out.skipped_pairs, tables.rank[to_beat] + (to_beat != PASS)
    for lower in range(13):
        skipped[lower] += np.float32(0.5) * ((lowest_rank <= lower) & (lower < rank) & (size < 3))


@inline
def _add_what_is_left(splits: Struct, loose: int, out: Struct) -> None:
    unseen, paired = splits.unseen, ranks_with(loose, 2)
    singles = loose & ~(15 * paired)
    out.best_pair = (paired != 0) * 2 / (1 + count(splits.unseen_sets[2] >> highest(paired | 1)))
    for place in range(2):
        out.weakest[place] = 2 * count(unseen & -(singles & -singles)) / max(count(unseen), 1)
        singles &= singles - 1


@inline
def _add_to_play(tables: Struct, position: Struct, splits: Struct, action: int, loose: int, out: Struct) -> None:
    cards = cards_of(tables, action, splits.hand)
    size, top, answering, holding = count(cards), highest(cards), 0, 0
    for steps in range(1, tables.players):
        seat = seat_after(tables, position.turn, steps)
        weakest, held = position.passed_on[seat, min(size, 5) - 1], position.counts[seat]
        out.passed_by[steps - 1], out.too_long_for[steps - 1] = (weakest != PASS) & (weakest <= action), held < size
        holding += held
        answering += held * ((held >= size) & ((tables.pass_locks & (position.passed >> seat) & 1) == 0))
    out.live_control = 2 / (1 + (2 / out.control - 1) * answering / max(holding, 1))
    out.suit, out.tops_rank = (top & 3) / 3, (of_rank(splits.unseen, top >> 2) >> top) == 0
    out.follow_ups = count(ranks_with(loose, min(size, 4)) >> top) / 2
