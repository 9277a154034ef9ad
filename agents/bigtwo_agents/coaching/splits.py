"""The fewest plays in which a part of a hand can be shed. It is exact, unlike the quicker splits of `planner`."""

from collections.abc import Callable
from functools import cache

import numpy as np

from bigtwo_env.compiling.jit import Struct
from bigtwo_env.engine.tables import FOUR, TRIPLE

_MOST_TRIED = 500_000


def fewest_plays(tables: Struct, actions: np.ndarray) -> Callable[[int], int]:
    """For a hand with these actions. It gives 0 for any cards if the hand splits in too many ways to try."""
    by_count = np.array([0, 1, 1, 1 if tables["kind_end"][TRIPLE] else 2, 1 if tables["kind_end"][FOUR] else 2])
    of_rank = by_count[[suits.bit_count() for suits in range(16)]]
    long_plays = tables["cards"][actions[tables["size"][actions] >= 4]]
    packs = [np.zeros(1, np.int64)]  # The sets of cards that no long play takes, then one, then two, and so on.
    while len(latest := packs[-1][:, None]):
        if len(latest) * len(long_plays) > _MOST_TRIED:
            return lambda _: 0
        packs.append(np.unique((latest | long_plays)[latest & long_plays == 0]))

    @cache
    def fewest(cards: int) -> int:
        rests = (cards ^ some[some & ~cards == 0, None] for some in packs)
        plays = (of_rank[(rest >> np.arange(0, 52, 4)) & 15].sum(axis=1) for rest in rests)
        return min(n + int(short.min()) for n, short in enumerate(plays) if len(short))

    return fewest
