"""The seeds that the arena hands to agents, one for each move."""

import numpy as np

from bigtwo_env.engine.chance import branch
from bigtwo_env.engine.jit import kernel


def move_seeds(key: int, games: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """Each depends on the game's number and the turn alone, whatever else is played beside it."""
    seeds = np.empty(len(games), np.int64)
    _branch_all(key, games, turns, seeds)
    return seeds


@kernel
def _branch_all(key: int, games: np.ndarray, turns: np.ndarray, seeds: np.ndarray) -> None:
    for place in range(len(seeds)):
        seeds[place] = branch(branch(key, games[place]), turns[place])
