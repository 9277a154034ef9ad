"""Separate random streams for separate purposes, so that no seed makes two of them overlap."""

import hashlib
from enum import IntEnum

import numpy as np

from bigtwo_env.compiling.jit import kernel
from bigtwo_env.engine.random import branch
from bigtwo_env.support.validation import whole_number

LARGEST_SECRET = 1 << 53  # Every reader of JSON keeps a whole number exact up to here.


class Purpose(IntEnum):
    DEALS = 0
    TRAINING_DEALS = 1
    EVALUATION_DEALS = 2
    MONITORING_DEALS = 3
    AGENTS = 4
    MOVES = 5
    SAMPLES = 6


def stream_key(seed: int | None, purpose: Purpose, *branches: int) -> int:
    """A 63-bit key. With no seed, it comes from the operating system."""
    entropy = None if seed is None else whole_number(seed, "seed")
    return int(np.random.SeedSequence(entropy, spawn_key=(purpose, *branches)).generate_state(1, np.uint64)[0]) >> 1


def one_way_seed(seed: int, *labels: str) -> int:
    """A seed that follows from this one, and that cannot be worked back to it."""
    return int.from_bytes(hashlib.sha256(ascii((seed, *labels)).encode()).digest()) % LARGEST_SECRET


def move_seeds(key: int, games: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """A seed for each move, which depends on the game's number and the turn alone, whatever is played beside it."""
    seeds = np.empty(len(games), np.int64)
    _branch_all(key, games, turns, seeds)
    return seeds


@kernel
def _branch_all(key: int, games: np.ndarray, turns: np.ndarray, seeds: np.ndarray) -> None:
    for place in range(len(seeds)):
        seeds[place] = branch(branch(key, games[place]), turns[place])
