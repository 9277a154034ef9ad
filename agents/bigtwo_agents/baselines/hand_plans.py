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
from bigtwo_env.engine.machine import either, unsigned
from bigtwo_env.engine.plays import MOST_PLAYS, list_mixed, may_hold_four_or_more, sort
from bigtwo_env.engine.position import SEATS, unseen_cards
from bigtwo_env.engine.tables import FOUR, TRIPLE

_MOST_MIXED = 96
_MOST_PACKS = 320
_CHOOSE = np.array([[comb(n, k) for k in range(6)] for n in range(53)], np.float64)
_DANGER = np.array([0.0, 0.35, 1.0, 1.5, 0.7, 0.5])  # How much one likely answer matters, by size.

# A tally is a split's cost above counts of its plays, in one integer: tallies add, and the least is the cheapest.
SINGLES, PAIRS, SETS, MIXED, SURE, STRONG, WEAK = range(0, 35, 5)
_COST, _UNIT = 35, 256
# An entry is a tally above the number of a pack, above the fewest plays. Entries add too.
_TALLY, _PACK = 14, 5
_PLAYS, _NO_SPLIT = (1 << _PACK) - 1, (1 << 63) - 1

SPLITS = np.dtype(
    [
        ("hand", np.int64),
        ("unseen", np.int64),
        ("odds", np.float64, 6),  # That so many given unseen cards lie together in an opponent's hand.
        ("trials", np.float64, 6),  # The share of all sets of so many cards that opponents hold.
        ("controls", np.float64, 53),  # Of the hand's singles, by their actions, and 0 for the pass.
        ("unseen_sets", np.int64, 5),  # The ranks with at least so many unseen cards, from 2 on.
        ("ranks", np.int64, 13 * 16),  # An entry for each rank, and each subset of the hand's cards of that rank.
        ("n_packs", np.int64),
        ("pack_cards", np.int64, _MOST_PACKS),
        ("pack_alone", np.int64, _MOST_PACKS),  # The entry of its own plays.
        ("pack_and_rest", np.int64, _MOST_PACKS),  # With the rest of the hand played rank by rank.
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
def _entry_of(chance: float, shape: int) -> int:
    return (tally_of(chance, shape) << _TALLY) + 1


@inline
def _best_of(one: int, other: int) -> int:
    """The cheaper entry, with the fewer plays of the two."""
    return (min(one, other) & ~_PLAYS) | min(one & _PLAYS, other & _PLAYS)


@inline
def _study_ranks(tables: Struct, splits: Struct) -> None:
    """Enters the best split of each subset of each rank, and the hand played rank by rank as the first pack."""
    cards = splits.hand
    while cards:
        card = lowest(cards)
        chance = splits.controls[unsigned(card + 1)] = _single_control(splits, card)
        splits.ranks[unsigned((4 * (card & ~3)) + (1 << (card & 3)))] = _entry_of(chance, SINGLES)
        cards &= cards - 1
    ranks = ranks_with(splits.hand, 2)
    while ranks:
        _study_sets(tables, splits, lowest(ranks))
        ranks &= ranks - 1
    for rank in range(13):
        splits.ranks[16 * rank] = 0
    _enter_pack(splits, 0, 0, 0)
    splits.n_packs = 1


@inline
def _study_sets(tables: Struct, splits: Struct, shift: int) -> None:
    """For the subsets of two or more cards of the rank whose lowest card is `shift`."""
    held, entries = (splits.hand >> shift) & 15, splits.ranks[4 * shift :]
    if count(held) == 2:  # By far the most usual, and quicker without the loops.
        pair = _entry_of(_pair_control(splits, shift + highest(held)), PAIRS)
        entries[held] = _best_of(pair, entries[held & -held] + entries[held & (held - 1)])
        return
    suits = next_subset(0, held)
    while suits:
        if count(suits) > 1:
            best, part = _whole_set(tables, splits, shift, suits), next_subset(0, suits)
            while part != suits:
                best = _best_of(best, entries[part] + entries[suits ^ part])
                part = next_subset(part, suits)
            entries[suits] = best
        suits = next_subset(suits, held)


@inline
def _whole_set(tables: Struct, splits: Struct, shift: int, suits: int) -> int:
    """The entry of these cards as one play."""
    if count(suits) == 2:
        return _entry_of(_pair_control(splits, shift + highest(suits)), PAIRS)
    if count(suits) == 3:
        return _entry_of(_triple_control(splits, shift), SETS) if tables.kind_end[TRIPLE] else _NO_SPLIT
    if tables.kind_end[FOUR]:
        return _mixed_entry(tables, splits, tables.kind_start[FOUR] + (shift >> 2))
    return _NO_SPLIT


@inline
def _rank_entry(splits: Struct, shift: int, cards: int) -> int:
    return splits.ranks[unsigned(4 * shift + ((cards >> shift) & 15))]


@inline
def _rank_by_rank(splits: Struct, cards: int) -> int:
    entry = 0
    for rank in range(13):
        entry += _rank_entry(splits, 4 * rank, cards)
    return entry


@inline
def _study_packs(tables: Struct, shortest: int, splits: Struct) -> None:
    mixed = splits.mixed[:]  # A plain array, for which the engine's listers are compiled already.
    n = list_mixed(tables, splits.hand, (tables.size_start[shortest], tables.size_start[6]), mixed, 0)
    for place in range(n):
        action = mixed[place]
        rest = _rank_by_rank(splits, splits.hand ^ tables.cards[unsigned(action)])
        gain = ((_mixed_entry(tables, splits, action) + rest) >> _TALLY) - (splits.pack_and_rest[0] >> _TALLY)
        mixed[place] = ((gain >> _COST) << 16) | action
    sort(mixed, 0, n)
    for place in range(min(n, _MOST_MIXED)):
        _extend_packs(tables, splits, mixed[place] & 0xFFFF)


@inline
def _mixed_entry(tables: Struct, splits: Struct, action: int) -> int:
    return _entry_of(_mixed_control(tables, splits, action), MIXED)


@inline
def _list_free_packs(splits: Struct, cards: int) -> int:
    """Those that take none of the cards. It has no branch, since few do so."""
    free = 0
    for pack in range(splits.n_packs):
        splits.free_packs[unsigned(free)] = pack
        free += (splits.pack_cards[pack] & cards) == 0
    return free


@inline
def _extend_packs(tables: Struct, splits: Struct, action: int) -> None:
    cards, own, n = tables.cards[unsigned(action)], _mixed_entry(tables, splits, action), splits.n_packs
    splits.n_packs = min(n + _list_free_packs(splits, cards), _MOST_PACKS)
    for place in range(splits.n_packs - n):
        pack = unsigned(splits.free_packs[place])
        _enter_pack(splits, n + place, splits.pack_cards[pack] | cards, splits.pack_alone[pack] + own)


@inline
def _enter_pack(splits: Struct, pack: int, cards: int, alone: int) -> None:
    splits.pack_cards[unsigned(pack)], splits.pack_alone[unsigned(pack)] = cards, alone
    splits.pack_and_rest[unsigned(pack)] = _with_rest(splits, pack, splits.hand ^ cards)


@inline
def _with_rest(splits: Struct, pack: int, rest: int) -> int:
    """The entry bears the pack's number, so that the first of equally cheap packs is the least."""
    return splits.pack_alone[unsigned(pack)] + (pack << _PACK) + _rank_by_rank(splits, rest)


@inline
def split_without(splits: Struct, cards: int) -> tuple[int, int, int]:
    """For the hand less `cards`: the cheapest split's tally, the fewest plays, and that split's pack."""
    best = _best_without_set(splits, cards) if count(ranks_held(cards)) <= 1 else _best_without(splits, cards)
    return best >> _TALLY, best & _PLAYS, splits.pack_cards[(best & ((1 << _TALLY) - 1)) >> _PACK]


@inline
def _best_without(splits: Struct, cards: int) -> int:
    best = _NO_SPLIT
    for place in range(_list_free_packs(splits, cards)):
        pack = splits.free_packs[place]
        best = _best_of(best, _with_rest(splits, pack, splits.hand ^ splits.pack_cards[unsigned(pack)] ^ cards))
    return best


@inline
def _best_without_set(splits: Struct, cards: int) -> int:
    """The same for cards of one rank, or none, as most plays are. It has no branch that the CPU must guess."""
    cheapest, fewest, shift = _NO_SPLIT, _PLAYS, highest(cards | 1) & ~3
    for pack in range(splits.n_packs):
        rest = splits.hand ^ splits.pack_cards[pack]
        change = _rank_entry(splits, shift, rest & ~cards) - _rank_entry(splits, shift, rest)
        entry = either((splits.pack_cards[pack] & cards) == 0, splits.pack_and_rest[pack] + change, _NO_SPLIT)
        cheapest, fewest = min(cheapest, entry), min(fewest, entry & _PLAYS)
    return (cheapest & ~_PLAYS) | fewest
