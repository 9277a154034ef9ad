"""Timings of random legal play. Every turn counts, passes and dealing included."""

import statistics
import time
from collections.abc import Callable, Mapping

import numpy as np

from bigtwo_env import Batch
from bigtwo_env.rules import RulesLike

Work = Callable[[], int]  # Takes some turns, and says how many.
_STEPS_TO_MIX = 100  # Deals start together; after this many steps they are at all stages.


def random_play(rules: RulesLike = "standard", size: int = 1024, observe: bool = False, threads: int = 1) -> Work:
    batch, rng = Batch(rules, size, seed=0, threads=threads), np.random.default_rng(0)

    def step() -> int:
        actions, offsets = batch.legal()
        if observe:
            batch.observe()
        batch.step(pick(actions, offsets, rng))
        return size

    for _ in range(_STEPS_TO_MIX):
        step()
    return step


def pick(actions: np.ndarray, offsets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    first = offsets[:-1]
    return actions[first + (rng.random(len(first)) * (offsets[1:] - first)).astype(np.int64)]


def turns_a_second(works: Mapping[str, Work], rounds: int = 7, seconds: float = 0.3) -> dict[str, float]:
    """Medians. The works take turns, so that a change in the machine's mood touches them all."""
    timings = [{name: _time(work, seconds) for name, work in works.items()} for _ in range(rounds)]
    return {name: statistics.median(timing[name] for timing in timings) for name in works}


def _time(work: Work, seconds: float) -> float:
    turns, start = 0, time.perf_counter()
    while (spent := time.perf_counter() - start) < seconds:
        turns += work()
    return turns / spent
