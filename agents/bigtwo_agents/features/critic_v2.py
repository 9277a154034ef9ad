"""What a critic is told in feature version 2: the rules, and every hand against the very cards that the others hold.

How a hand is best split depends on that hand alone here. So it is worked out once, and kept until the hand changes.
"""

from weakref import WeakKeyDictionary

import numpy as np

from bigtwo_agents.baselines.hand_plans import (
    MIXED,
    PAIRS,
    SETS,
    SINGLES,
    own_splits,
    split_without,
    study_against,
    tally_of,
)
from bigtwo_agents.features.parts import (
    PLAN,
    STANDING,
    TABLE,
    describe_standing,
    describe_table,
    describe_tally,
    log_penalty,
    share_below,
    strength,
)
from bigtwo_agents.features.rows import as_matrix, by_rank, erase, floats, size_of
from bigtwo_agents.features.rule_columns import RULES, rule_columns
from bigtwo_env import Batch
from bigtwo_env.compiling.jit import Struct, inline, inner, kernel
from bigtwo_env.engine.bits import DECK, count, highest, lowest, rank_counts, ranks_with
from bigtwo_env.engine.machine import either, unsigned
from bigtwo_env.engine.position import SEATS, cards_to_beat, fetch_ahead, seat_after
from bigtwo_env.engine.scoring import penalty
from bigtwo_env.engine.tables import PASS, TRIPLE, beats, look_up
from bigtwo_env.support.threads import shares, side_by_side

_HAND = floats(
    loose=13,
    plan=PLAN,
    standing=STANDING,
    best=4,
    weakest=2,
    can_answer=1,
    answers_freely=1,
    has_top_card=1,
    penalty=1,
    ahead=1,
    odds=1,
    prospect=1,
)
DEAL = floats(table=TABLE, hands=(_HAND, SEATS), rules=size_of(RULES))
_SPLIT = np.dtype([(name, np.int64) for name in ("hand", "packed", "fewest", "planned", "top_five", "paid")])
_CONTROL = 1 / (1 + 0.35 * np.arange(160))  # By the number of answers that the other hands hold.
# The same as tallies, less the count of the play's shape.
_TALLIES = np.array([tally_of.py_func(chance, SINGLES) - (1 << SINGLES) for chance in _CONTROL.tolist()])  # type: ignore[attr-defined]
_ANSWERS_A_SET = 3  # One higher pair, triple or five-card play matters as much as so many higher singles.
_MEMORIES: WeakKeyDictionary[Batch, np.ndarray] = WeakKeyDictionary()  # The latest splits of each batch's hands.


def describe_deals(batch: Batch, threads: int = 1) -> np.ndarray:
    if (memory := _MEMORIES.get(batch)) is None:
        memory = _MEMORIES[batch] = np.zeros((batch.size, SEATS), _SPLIT)
    deals, described, rules = batch.raw, np.empty(batch.size, DEAL), rule_columns(batch.rules)

    def fill(rows: slice) -> None:
        positions, hands = deals.positions[rows], deals.hands[rows]
        _describe_deals(deals.book.boxed, positions, hands, rules, memory[rows], own_splits(), described[rows])

    with batch.lock:
        side_by_side(fill, shares(len(deals), threads))
    return as_matrix(described)


@kernel
def _describe_deals(
    boxed: np.ndarray,
    positions: np.ndarray,
    hands: np.ndarray,
    rules: np.ndarray,
    memory: np.ndarray,
    splits: Struct,
    deals: np.ndarray,
) -> None:
    tables = boxed[0]
    for row in range(len(positions)):
        position, out = positions[row], deals[row]
        fetch_ahead(positions, row)
        erase(out)
        describe_table(tables, position, out.table)
        for place in range(len(rules)):
            out.rules[place] = rules[place]
        for seat in range(SEATS):
            if memory[row, seat].hand != hands[row, seat]:
                _split(tables, hands[row, seat], splits, memory[row, seat])
        for steps in range(tables.players):
            seat = seat_after(tables, position.turn, steps)
            describe_standing(position, seat, out.hands[steps].standing)
            _describe_hand(tables, position, memory[row], seat, out.hands[steps])
        _describe_race(out.hands)


@inner
def _split(tables: Struct, hand: int, splits: Struct, split: Struct) -> None:
    study_against(tables, hand, DECK & ~hand, (count(hand), min(count(hand), 13), min(count(hand), 13)), 5, splits)
    _, fewest, packed = split_without(splits, 0)
    split.hand, split.packed, split.fewest, split.paid = hand, packed, fewest * (hand != 0), penalty(tables, hand, PASS)
    split.planned = split.top_five = PASS
    for pack in range(1, splits.n_packs):
        cards = splits.pack_cards[pack]
        if count(cards) == 5:
            action = look_up(tables, cards)
            split.top_five = max(split.top_five, action)
            split.planned = max(split.planned, action * ((cards & ~packed) == 0))


@inline
def _describe_hand(tables: Struct, position: Struct, memory: np.ndarray, seat: int, out: Struct) -> None:
    own, last = memory[seat], SEATS - 1
    first, second, third = memory[(seat + 1) & last], memory[(seat + 2) & last], memory[(seat + 3) & last]
    hand, loose, rivals = own.hand, own.hand & ~own.packed, first.hand | second.hand | third.hand
    if not hand:
        return
    # A rank's four bits tell which rivals hold a set of it, so counting the higher bits counts the answers.
    pairs = ranks_with(first.hand, 2) | (ranks_with(second.hand, 2) << 1) | (ranks_with(third.hand, 2) << 2)
    triples = ranks_with(first.hand, 3) | ranks_with(second.hand, 3) | ranks_with(third.hand, 3)
    fives = (first.top_five > own.planned) + (second.top_five > own.planned) + (third.top_five > own.planned)
    in_threes = ranks_with(loose, 3) * (tables.kind_end[TRIPLE] > 0)
    singles = loose & ~(15 * ranks_with(loose, 2))
    tally = _tally(singles, rivals, 1, SINGLES) + _tally(in_threes, triples, _ANSWERS_A_SET, SETS)
    tally += _tally(ranks_with(loose, 2) & ~in_threes, pairs, _ANSWERS_A_SET, PAIRS)
    tally += count(own.packed) // 5 * (_TALLIES[unsigned(_ANSWERS_A_SET * fives)] + (1 << MIXED))
    describe_tally(tally, own.fewest, out.plan)
    _describe_ends(hand, singles, rivals, out)
    _describe_answers(tables, position, own, out)
    out.penalty = log_penalty(own.paid) - 2
    by_rank(rank_counts(loose), 1.0, 0.0, out.loose)


@inline
def _tally(plays: int, answers: int, weight: int, shape: int) -> int:
    """Of plays of one shape, each given by a card. The higher bits of `answers` beat it."""
    tally = count(plays) << shape
    while plays:
        for _ in range(4):  # Several at a time, since their number cannot be foreseen.
            tally += either(plays != 0, _TALLIES[unsigned(weight * count(answers & -(plays & -plays)))], 0)
            plays &= plays - 1
    return tally


@inline
def _describe_ends(hand: int, singles: int, rivals: int, out: Struct) -> None:
    out.has_top_card, out.plan.bottom = hand > rivals, 2 * share_below(rivals, lowest(hand))
    for place in range(3):
        top = highest(hand | 1)
        out.plan.top[place] = 2 * _CONTROL[np.uint64(count(rivals >> top))] * (hand != 0)
        hand &= ~(1 << top)
    for place in range(2):
        out.weakest[place] = 2 * count(rivals & -(singles & -singles)) / max(count(rivals), 1)
        singles &= singles - 1


@inline
def _describe_answers(tables: Struct, position: Struct, own: Struct, out: Struct) -> None:
    hand, loose, to_beat = own.hand, own.hand & ~own.packed, position.to_beat
    out.best[0] = 0.5 + highest(hand) / 35
    for size in range(2, 4):
        ranks = ranks_with(hand, size)
        out.best[size - 1] = (0.5 + highest(ranks) / 35) * (ranks != 0)
    out.best[3] = (0.5 + 1.5 * strength(tables, own.top_five)) * (own.top_five != PASS)
    size, top = tables.size[to_beat], highest(cards_to_beat(position))
    if size == 1:
        out.can_answer = highest(hand) > top
        out.answers_freely = highest(loose & ~(15 * ranks_with(loose, 2))) > top
    elif size > 3:
        out.can_answer = beats(tables, own.top_five, 0, to_beat, DECK)
        out.answers_freely = beats(tables, own.planned, 0, to_beat, DECK)
    elif size:
        out.can_answer = highest(hand & (15 * ranks_with(hand, size))) > top
        out.answers_freely = highest(loose & (15 * ranks_with(loose, size))) > top


@inline
def _describe_race(hands: np.ndarray) -> None:
    """A rough guess at who goes out first, from the plans' costs, which a network would be slow to find for itself."""
    total = owed = best = second = 0.0
    for seat in range(SEATS):
        hand = hands[seat]
        hand.odds = np.exp(-2 * hand.plan.cost) * (hand.best[0] > 0)
        total, owed = total + hand.odds, owed + hand.standing.cards + 1
        best, second = max(best, hand.odds), max(second, min(best, hand.odds))
    for seat in range(SEATS):
        hand = hands[seat]
        hand.ahead = hand.odds == best
        hand.odds *= 3 / total
        hand.prospect = hand.odds * owed / 6 - (hand.standing.cards + 1) / 2
