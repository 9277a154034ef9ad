"""Fixed positions, in which a policy shows what it computes. Stored policies depend on them, so they never change."""

from functools import lru_cache

import numpy as np

from bigtwo_agents.baselines.simple import Greedy
from bigtwo_env import Batch, Rules
from bigtwo_env.deals.arrays import Deals

_POSITIONS, _ENDINGS, _LAST_DECISIONS = 32, 512, 4


def probe(rules: Rules) -> Batch:
    """From all stages of deals between `greedy` players."""
    return Batch.from_raw(_after(rules, tuple(range(_POSITIONS))).copy())


@lru_cache(maxsize=8)
def endings(rules: Rules) -> tuple[Deals, np.ndarray]:
    """Positions shortly before the end of such deals, and the scores that followed."""
    batch, greedy = Batch(rules, _ENDINGS, seed=0, skip_forced=True), Greedy()
    rows, lengths, scores = np.arange(_ENDINGS), np.zeros(_ENDINGS, int), np.zeros((_ENDINGS, rules.players))
    while len(rows):
        scores[rows], done = batch.step(greedy.act(batch.views(rows, rows)), rows)
        lengths[rows := rows[~done]] += 1
    return _after(rules, tuple(lengths - np.arange(_ENDINGS) % _LAST_DECISIONS)), scores


@lru_cache(maxsize=8)
def _after(rules: Rules, decisions: tuple[int, ...]) -> Deals:
    batch, greedy = Batch(rules, len(decisions), seed=0, skip_forced=True), Greedy()
    for done in range(max(decisions)):
        rows = np.flatnonzero(np.array(decisions) > done)
        batch.step(greedy.act(batch.views(rows, rows)), rows)
    return batch.raw
