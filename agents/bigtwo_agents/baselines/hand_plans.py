"""How a hand splits into plays: the fewest that shed it, and the cheapest.

A play costs about 1 if it is weak and -0.7 if no unseen cards can beat it. Plays within one rank add up rank by rank,
so only the *packs*, the sets of disjoint plays that mix ranks, are listed. Hands with very many keep the best.

`planner` and the features of stored policies rest on these numbers, so they never change.
"""

import threading
from math import comb

import numpy as np

from bigtwo_env.compiling.jit import Struct, inline, inner
from bigtwo_env.engine.bits import count, highest, lowest, next_subset, of_rank, ranks_held, ranks_with
from bigtwo_env.engine.plays import MOST_PLAYS, list_mixed, may_hold_four_or_more, sort
from bigtwo_env.engine.position import SEATS, unseen_cards
from bigtwo_env.engine.tables import FOUR, TRIPLE

_MOST_MIXED = 96
_MOST_PACKS = 320
_CHOOSE = np.array([[comb(n, k) for k in range(6)] for n in range(53)], np.float64)
_DANGER = np.array([0.0, 0.35, 1.0, 1.5, 0.7, 0.5])  # How much one likely answer matters, by size.

# A tally is a split's cost above counts of its plays, in one integer: tallies add, and the least is the cheapest.
SINGLES, PAIRS, SETS, MIXED, SURE, STRONG, WEAK = range(0, 35, 5)
_COST, _UNIT, _DEAREST = 35, 256, 1 << 62
# Two bits for each subset of a rank: its plays as singles and pairs, and the play that a triple or a four saves.
_RANK_PLAYS = sum(((suits.bit_count() + 1) // 2) << (2 * suits) for suits in range(16))
_OF_THREE, _OF_FOUR = (sum(1 << (2 * suits) for suits in range(16) if suits.bit_count() == n) for n in (3, 4))

SPLITS = np.dtype(
    [
        ("hand", np.int64),
        ("unseen", np.int64),
        ("odds", np.float64, 6),  # That so many given unseen cards lie together in an opponent's hand.
        ("trials", np.float64, 6),  # The share of all sets of so many cards that opponents hold.
        ("controls", np.float64, 53),  # Of the hand's singles, by their actions, and 0 for the pass.
        ("unseen_sets", np.int64, 5),  # The ranks with at least so many unseen cards, from 2 on.
        ("rank_tally", np.int64, 13 * 16),  # For each rank, and each subset of the hand's cards of that rank.
        ("rank_plays", np.int64),  # The fewest plays for each of those subsets, in two bits each.
        ("n_packs", np.int64),
        ("pack_cards", np.int64, _MOST_PACKS),
        ("pack_tally", np.int64, _MOST_PACKS),  # With the rest of the hand played rank by rank.
        ("pack_plays", np.int64, _MOST_PACKS),
        ("free_packs", np.int64, _MOST_PACKS),
        ("mixed", np.int64, MOST_PLAYS),
    ],
    align=True,
)


class _Memory(threading.local):
    def __init__(self) -> None:
        self.splits = np.zeros(1, SPLITS)[0]


_memory = _Memory()


def own_splits() -> Struct:
    """This thread's working memory."""
    return _memory.splits


@inner
def study(tables: Struct, position: Struct, seat: int, hand: int, splits: Struct) -> None:
    """Prepares `splits` for `control` and `split_without`, from what the seat knows."""
    counts, last = position.counts, SEATS - 1  # An absent seat holds nothing.
    others = counts[(seat + 1) & last], counts[(seat + 2) & last], counts[(seat + 3) & last]
    study_against(tables, hand, unseen_cards(position, hand), others, 4, splits)


@inner
def study_against(
    tables: Struct, hand: int, unseen: int, counts: tuple[int, int, int], shortest: int, splits: Struct
) -> None:
    """The same, against opponents with so many of the unseen cards. A pack's plays have `shortest` cards or more."""
    splits.hand = hand
    _study_opponents(unseen, counts, splits)
    _study_ranks(tables, splits)
    if may_hold_four_or_more(tables, hand):
        _study_packs(tables, shortest, splits)


@inline
def _study_opponents(unseen: int, counts: tuple[int, int, int], splits: Struct) -> None:
    splits.unseen = unseen
    for size in range(1, 6):
        held = 0.0
        for cards in counts:
            held += _CHOOSE[np.uint8(cards), size]
        splits.odds[size] = held / max(_CHOOSE[np.uint8(count(unseen)), size], 1.0)
        splits.trials[size] = held / _CHOOSE[52, size]
    for least in range(2, 5):
        splits.unseen_sets[least] = ranks_with(unseen, least)


@inline
def _single_control(splits: Struct, card: int) -> float:
    return 1 / (1 + _DANGER[1] * (count(splits.unseen >> card) * splits.odds[1]))


@inline
def _pair_control(splits: Struct, top: int) -> float:
    """A rank with 2, 3 or 4 unseen cards makes 1, 3 or 6 pairs."""
    sets, higher, rivals = splits.unseen_sets, (top | 3) + 1, of_rank(splits.unseen, top >> 2)
    pairs = count(sets[2] >> higher) + 2 * count(sets[3] >> higher) + 3 * count(sets[4] >> higher)
    return 1 / (1 + _DANGER[2] * ((pairs + ((count(rivals) == 2) & ((rivals >> top) != 0))) * splits.odds[2]))


@inline
def _triple_control(splits: Struct, top: int) -> float:
    sets, higher = splits.unseen_sets, (top | 3) + 1
    return 1 / (1 + _DANGER[3] * ((count(sets[3] >> higher) + 3 * count(sets[4] >> higher)) * splits.odds[3]))


@inline
def _mixed_control(tables: Struct, splits: Struct, action: int) -> float:
    """It goes by the counts alone."""
    answers, size = tables.answers[np.uint64(action)], np.uint64(4 + (action >= tables.size_start[5]))
    return 1 / (1 + _DANGER[size] * ((answers[1] - answers[0]) * splits.trials[size]))


@inline
def control(tables: Struct, splits: Struct, action: int) -> float:
    """Roughly the chance that the play takes the trick, from how many answers the opponents are expected to hold.

    It is 1 if nothing can answer it, bombs aside.
    """
    if action < tables.size_start[2]:
        return _single_control(splits, action - 1)
    if action >= tables.size_start[4]:
        return _mixed_control(tables, splits, action)
    top = highest(tables.cards[np.uint64(action)])
    return _pair_control(splits, top) if action < tables.size_start[3] else _triple_control(splits, top)


@inline
def tally_of(chance: float, shape: int) -> int:
    """Of one play, from its control and from SINGLES, PAIRS, SETS or MIXED."""
    grades = ((chance == 1) << SURE) | ((chance > 0.45) << STRONG) | ((chance < 0.2) << WEAK)
    return (int((1 - 1.7 * chance) * _UNIT) << _COST) + (1 << shape) + grades


@inline
def cost_of(tally: int) -> float:
    return (tally >> _COST) / _UNIT


@inline
def counted(tally: int, what: int) -> int:
    return (tally >> what) & 31


@inline
def plays_in(tally: int) -> int:
    return counted(tally, SINGLES) + counted(tally, PAIRS) + counted(tally, SETS) + counted(tally, MIXED)


@inline
def _study_ranks(tables: Struct, splits: Struct) -> None:
    """Enters the cheapest split of each subset of each rank, and the hand played rank by rank as the first pack."""
    has_triples, has_fours = tables.kind_end[TRIPLE] > 0, tables.kind_end[FOUR] > 0
    splits.rank_plays = _RANK_PLAYS - has_triples * _OF_THREE - has_fours * _OF_FOUR
    cards = splits.hand
    while cards:
        card = lowest(cards)
        chance = splits.controls[np.uint64(card + 1)] = _single_control(splits, card)
        splits.rank_tally[np.uint64((4 * (card & ~3)) + (1 << (card & 3)))] = tally_of(chance, SINGLES)
        cards &= cards - 1
    ranks = ranks_with(splits.hand, 2)
    while ranks:
        _study_sets(tables, splits, lowest(ranks))
        ranks &= ranks - 1
    tally = plays = 0
    for shift in range(0, 52, 4):
        splits.rank_tally[4 * shift] = 0
        tally += _rank_tally(splits, shift, splits.hand)
        plays += _rank_plays(splits, shift, splits.hand)
    splits.pack_cards[0], splits.pack_tally[0], splits.pack_plays[0], splits.n_packs = 0, tally, plays, 1


@inline
def _study_sets(tables: Struct, splits: Struct, shift: int) -> None:
    """For the subsets of two or more cards of the rank whose lowest card is `shift`."""
    held, tallies = (splits.hand >> shift) & 15, splits.rank_tally[4 * shift :]
    if count(held) == 2:  # By far the most usual, and quicker without the loops.
        pair = tally_of(_pair_control(splits, shift + highest(held)), PAIRS)
        tallies[held] = min(pair, tallies[held & -held] + tallies[held & (held - 1)])
        return
    suits = next_subset(0, held)
    while suits:
        if count(suits) > 1:
            best, part = _whole_set(tables, splits, shift, suits), next_subset(0, suits)
            while part != suits:
                best = min(best, tallies[part] + tallies[suits ^ part])
                part = next_subset(part, suits)
            tallies[suits] = best
        suits = next_subset(suits, held)


@inline
def _whole_set(tables: Struct, splits: Struct, shift: int, suits: int) -> int:
    """The tally of these cards as one play, or a dearer one than any if they are none."""
    if count(suits) == 2:
        return tally_of(_pair_control(splits, shift + highest(suits)), PAIRS)
    if count(suits) == 3:
        return tally_of(_triple_control(splits, shift), SETS) if tables.kind_end[TRIPLE] else _DEAREST
    if tables.kind_end[FOUR]:
        return _mixed_tally(tables, splits, tables.kind_start[FOUR] + (shift >> 2))
    return _DEAREST


@inline
def _rank_tally(splits: Struct, shift: int, cards: int) -> int:
    return splits.rank_tally[np.uint64(4 * shift + ((cards >> shift) & 15))]


@inline
def _rank_plays(splits: Struct, shift: int, cards: int) -> int:
    return (splits.rank_plays >> (2 * ((cards >> shift) & 15))) & 3


@inline
def _change(splits: Struct, rest: int, cards: int) -> tuple[int, int]:
    """How the tally and the number of plays of `rest`, played rank by rank, change when `cards` leave it."""
    tally = plays = 0
    ranks = ranks_held(cards)
    while ranks:
        shift = lowest(ranks)
        tally += _rank_tally(splits, shift, rest & ~cards) - _rank_tally(splits, shift, rest)
        plays += _rank_plays(splits, shift, rest & ~cards) - _rank_plays(splits, shift, rest)
        ranks &= ranks - 1
    return tally, plays


@inline
def _study_packs(tables: Struct, shortest: int, splits: Struct) -> None:
    mixed = splits.mixed[:]  # A plain array, for which the engine's listers are compiled already.
    n = list_mixed(tables, splits.hand, (tables.size_start[shortest], tables.size_start[6]), mixed, 0)
    for place in range(n):
        action = mixed[place]
        gain = _mixed_tally(tables, splits, action) + _change(splits, splits.hand, tables.cards[np.uint64(action)])[0]
        mixed[place] = ((gain >> _COST) << 16) | action
    sort(mixed, 0, n)
    for place in range(min(n, _MOST_MIXED)):
        _extend_packs(tables, splits, mixed[place] & 0xFFFF)


@inline
def _mixed_tally(tables: Struct, splits: Struct, action: int) -> int:
    return tally_of(_mixed_control(tables, splits, action), MIXED)


@inline
def _extend_packs(tables: Struct, splits: Struct, action: int) -> None:
    cards, own = tables.cards[np.uint64(action)], _mixed_tally(tables, splits, action)
    free = 0
    for pack in range(splits.n_packs):  # Listed without a branch, since few packs leave the cards free.
        splits.free_packs[np.uint64(free)] = pack
        free += (splits.pack_cards[pack] & cards) == 0
    for place in range(min(free, _MOST_PACKS - splits.n_packs)):
        pack, n = splits.free_packs[place], splits.n_packs
        tally, plays = _change(splits, splits.hand ^ splits.pack_cards[pack], cards)
        splits.pack_cards[n] = splits.pack_cards[pack] | cards
        splits.pack_tally[n] = splits.pack_tally[pack] + own + tally
        splits.pack_plays[n] = splits.pack_plays[pack] + 1 + plays
        splits.n_packs += 1


@inline
def split_without(splits: Struct, cards: int) -> tuple[int, int, int]:
    """For the hand less `cards`: the cheapest split's tally, the fewest plays, and that split's pack."""
    if count(ranks_held(cards)) <= 1:
        return _split_without_set(splits, cards)
    cheapest, fewest, packed = _DEAREST, _DEAREST, 0
    for pack in range(splits.n_packs):
        if not splits.pack_cards[pack] & cards:
            tally, plays = _change(splits, splits.hand ^ splits.pack_cards[pack], cards)
            fewest = min(fewest, splits.pack_plays[pack] + plays)
            if splits.pack_tally[pack] + tally < cheapest:
                cheapest, packed = splits.pack_tally[pack] + tally, splits.pack_cards[pack]
    return cheapest, fewest, packed


@inline
def _split_without_set(splits: Struct, cards: int) -> tuple[int, int, int]:
    """The same for cards of one rank, or none, as most plays are. It has no branch that the CPU must guess."""
    cheapest, fewest, packed, shift = _DEAREST, _DEAREST, 0, highest(cards | 1) & ~3
    for pack in range(splits.n_packs):
        rest = splits.hand ^ splits.pack_cards[pack]
        barred = ((cards & ~rest) != 0) << 61
        tally = splits.pack_tally[pack] + _rank_tally(splits, shift, rest & ~cards) - _rank_tally(splits, shift, rest)
        plays = splits.pack_plays[pack] + _rank_plays(splits, shift, rest & ~cards) - _rank_plays(splits, shift, rest)
        packed += (splits.pack_cards[pack] - packed) * (tally + barred < cheapest)
        cheapest, fewest = min(cheapest, tally + barred), min(fewest, plays + barred)
    return cheapest, fewest, packed
