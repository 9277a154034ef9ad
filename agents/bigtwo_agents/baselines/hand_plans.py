"""How a hand splits into plays: the fewest that shed it, and the cheapest.

A play costs about 1 if it is weak and -0.7 if no unseen cards can beat it. Plays within one rank add up rank by rank,
so only the *packs*, the sets of disjoint plays that mix ranks, are listed. Hands with very many keep the best.

`planner` and the features of stored policies rest on these numbers, so they never change.
"""

from math import comb

import numpy as np

from bigtwo_env.engine.bits import count, highest, lowest, next_subset, of_rank, ranks_held
from bigtwo_env.engine.jit import Struct, inline, inner
from bigtwo_env.engine.plays import MOST_PLAYS, list_mixed, sort
from bigtwo_env.engine.position import unseen_cards
from bigtwo_env.engine.tables import PAIR, SINGLE, TRIPLE, look_up

_MOST_MIXED = 96
_MOST_PACKS = 320
_CHOOSE = np.array([[comb(n, k) for k in range(6)] for n in range(53)], np.float64)
_DANGER = np.array([0.0, 0.35, 1.0, 1.5, 0.7, 0.5])  # How much one likely answer matters, by size.

# A tally is a split's cost above counts of its plays, in one integer: tallies add, and the least is the cheapest.
SINGLES, PAIRS, SETS, MIXED, SURE, STRONG, WEAK = range(0, 35, 5)
_COST, _UNIT = 35, 256

SPLITS = np.dtype(
    [
        ("hand", np.int64),
        ("unseen", np.int64),
        ("odds", np.float64, 6),  # That so many given unseen cards lie together in an opponent's hand.
        ("trials", np.float64, 6),  # The share of all sets of so many cards that opponents hold.
        ("sets_from", np.int64, (4, 14)),  # Unseen pairs and triples of each rank or higher.
        ("rank_tally", np.int64, (13, 16)),  # For each subset of the hand's cards of a rank.
        ("rank_plays", np.int64, 16),
        ("n_packs", np.int64),
        ("pack_cards", np.int64, _MOST_PACKS),
        ("pack_tally", np.int64, _MOST_PACKS),  # With the rest of the hand played rank by rank.
        ("pack_plays", np.int64, _MOST_PACKS),
        ("mixed", np.int64, MOST_PLAYS),
    ],
    align=True,
)


def new_splits() -> Struct:
    """Working memory, for one thread."""
    return np.empty(1, SPLITS)[0]


@inner
def study(tables: Struct, position: Struct, seat: int, hand: int, splits: Struct) -> None:
    """Prepares `splits` for `threat` and `split_without`, from what the seat knows."""
    splits.hand = hand
    _study_opponents(tables, position, seat, splits)
    _study_ranks(tables, splits)
    _study_packs(tables, splits)


@inner
def _study_opponents(tables: Struct, position: Struct, seat: int, splits: Struct) -> None:
    splits.unseen = unseen_cards(position, splits.hand)
    for size in range(1, 6):
        held = 0.0
        for other in range(tables.players):
            held += _CHOOSE[position.counts[other], size] * (other != seat)
        splits.odds[size] = held / max(_CHOOSE[count(splits.unseen), size], 1.0)
        splits.trials[size] = held / _CHOOSE[52, size]
    splits.sets_from[2, 13] = splits.sets_from[3, 13] = 0
    for rank in range(12, -1, -1):
        n = count(of_rank(splits.unseen, rank))
        splits.sets_from[2, rank] = splits.sets_from[2, rank + 1] + n * (n - 1) // 2
        splits.sets_from[3, rank] = splits.sets_from[3, rank + 1] + n * (n - 1) * (n - 2) // 6


@inline
def threat(tables: Struct, splits: Struct, action: int) -> float:
    """How many answers the opponents are expected to hold, bombs aside. Mixed plays go by the counts alone."""
    kind, top = tables.kind[action], highest(tables.cards[action])
    if kind == SINGLE:
        return count(splits.unseen >> top) * splits.odds[1]
    if kind == PAIR:
        rivals = of_rank(splits.unseen, top >> 2)
        return (splits.sets_from[2, (top >> 2) + 1] + (count(rivals) == 2 and (rivals >> top) != 0)) * splits.odds[2]
    if kind == TRIPLE:
        return splits.sets_from[3, (top >> 2) + 1] * splits.odds[3]
    return (tables.answers[action, 1] - tables.answers[action, 0]) * splits.trials[min(tables.size[action], 5)]


@inline
def control(tables: Struct, splits: Struct, action: int) -> float:
    """Roughly the chance that the play takes the trick: 1 if nothing can answer it."""
    return 1 / (1 + _DANGER[min(tables.size[action], 5)] * threat(tables, splits, action))


@inline
def play_tally(tables: Struct, splits: Struct, action: int) -> int:
    chance, size = control(tables, splits, action), tables.size[action]
    shape = SINGLES if size == 1 else PAIRS if size == 2 else SETS if size == 3 else MIXED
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


@inner
def _study_ranks(tables: Struct, splits: Struct) -> None:
    for suits in range(16):
        n = count(suits)
        whole = n > 2 and tables.size_start[n] < tables.size_start[n + 1]
        splits.rank_plays[suits] = 1 if whole else (n + 1) // 2
    for rank in range(13):
        splits.rank_tally[rank, 0] = 0
        held = (splits.hand >> (4 * rank)) & 15
        suits = next_subset(0, held)
        while suits:
            splits.rank_tally[rank, suits] = _cheapest_in_rank(tables, splits, rank, suits)
            suits = next_subset(suits, held)


@inline
def _cheapest_in_rank(tables: Struct, splits: Struct, rank: int, suits: int) -> int:
    action = 4 * rank + lowest(suits) + 1 if count(suits) == 1 else look_up(tables, suits << (4 * rank))
    best = play_tally(tables, splits, action) if action else 1 << 62
    part = next_subset(0, suits)
    while part != suits:
        best = min(best, splits.rank_tally[rank, part] + splits.rank_tally[rank, suits ^ part])
        part = next_subset(part, suits)
    return best


@inline
def _change(splits: Struct, rest: int, cards: int) -> tuple[int, int]:
    """How the tally and the number of plays of `rest`, played rank by rank, change when `cards` leave it."""
    tally = plays = 0
    ranks = ranks_held(cards)
    while ranks:
        shift = lowest(ranks)
        before, after = (rest >> shift) & 15, ((rest & ~cards) >> shift) & 15
        tally += splits.rank_tally[shift >> 2, after] - splits.rank_tally[shift >> 2, before]
        plays += splits.rank_plays[after] - splits.rank_plays[before]
        ranks &= ranks - 1
    return tally, plays


@inner
def _study_packs(tables: Struct, splits: Struct) -> None:
    tally, plays = _change(splits, splits.hand, splits.hand)
    splits.pack_cards[0], splits.pack_tally[0], splits.pack_plays[0] = 0, -tally, -plays
    splits.n_packs = 1
    if count(splits.hand) < 4:
        return
    mixed = splits.mixed
    n = list_mixed(tables, splits.hand, (tables.size_start[4], tables.size_start[6]), mixed, 0)
    for place in range(n):
        action = mixed[place]
        gain = play_tally(tables, splits, action) + _change(splits, splits.hand, tables.cards[action])[0]
        mixed[place] = ((gain >> _COST) << 16) | action
    sort(mixed, 0, n)
    for place in range(min(n, _MOST_MIXED)):
        _extend_packs(tables, splits, mixed[place] & 0xFFFF)


@inline
def _extend_packs(tables: Struct, splits: Struct, action: int) -> None:
    cards, own = tables.cards[action], play_tally(tables, splits, action)
    n = splits.n_packs
    for pack in range(splits.n_packs):
        if not splits.pack_cards[pack] & cards and n < _MOST_PACKS:
            tally, plays = _change(splits, splits.hand ^ splits.pack_cards[pack], cards)
            splits.pack_cards[n] = splits.pack_cards[pack] | cards
            splits.pack_tally[n] = splits.pack_tally[pack] + own + tally
            splits.pack_plays[n] = splits.pack_plays[pack] + 1 + plays
            n += 1
    splits.n_packs = n


@inner
def split_without(splits: Struct, cards: int) -> tuple[int, int, int]:
    """For the hand less `cards`: the cheapest split's tally, the fewest plays, and that split's pack."""
    cheapest, fewest, packed = 1 << 62, 1 << 62, 0
    for pack in range(splits.n_packs):
        if not splits.pack_cards[pack] & cards:
            tally, plays = _change(splits, splits.hand ^ splits.pack_cards[pack], cards)
            fewest = min(fewest, splits.pack_plays[pack] + plays)
            if splits.pack_tally[pack] + tally < cheapest:
                cheapest, packed = splits.pack_tally[pack] + tally, splits.pack_cards[pack]
    return cheapest, fewest, packed
