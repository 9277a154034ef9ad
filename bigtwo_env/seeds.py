"""Separate random streams for separate purposes, so that no seed makes two of them overlap."""

from enum import IntEnum

import numpy as np

from bigtwo_env.settings import whole_number


class Purpose(IntEnum):
    DEALS = 0
    TRAINING_DEALS = 1
    EVALUATION_DEALS = 2
    MONITORING_DEALS = 3
    AGENTS = 4
    MOVES = 5


def stream_key(seed: int | None, purpose: Purpose, *branches: int) -> int:
    """A 63-bit key. With no seed, it comes from the operating system."""
    entropy = None if seed is None else whole_number(seed, "seed")
    return int(np.random.SeedSequence(entropy, spawn_key=(purpose, *branches)).generate_state(1, np.uint64)[0]) >> 1
