"""Guesses at the hidden hands that explain the opponents' plays, by Metropolis and Hastings's method.

Asking the model is dear and a learnt belief is cheap. So each step swaps cards between two hands several times by the
belief alone, and then keeps the outcome or not by how far the plays' likelihood departs from that belief.
"""

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.beliefs.weighing import hand_weights, swap_cards, trait_weights, with_stock
from bigtwo_agents.champion.evidence import Evidence
from bigtwo_agents.neural.dense import Layers
from bigtwo_agents.neural.luck import shipped_judge
from bigtwo_agents.neural.policy import Policy
from bigtwo_env import Rules, Views
from bigtwo_env.engine.position import SEATS

_SETTLING, _SWAPS_TO_SETTLE, _SWAPS_A_STEP = 6, 25, 12


def belief_of(policy: Policy, rules: Rules) -> Layers | None:
    """Its own, or else that of `ppo-v2`, which reads any table through our own features."""
    return policy.belief or shipped_judge(rules).belief


class Guesser:
    """For one view. Without a `belief`, swaps are even. The work, and the fit, grow with `steps`."""

    def __init__(self, view: Views, model: Agent, belief: Layers | None, steps: int, stream: int) -> None:
        self._seen, self._steps, self._rng = view.raw, steps, np.random.default_rng(stream % (1 << 64))
        self._weights, self._evidence = trait_weights(belief, view), Evidence(view, model, self._even_deals(1)[0])
        self._opponents = np.flatnonzero(np.arange(view.rules.players) != self._seen.seats[0])

    def deals(self, n: int) -> np.ndarray:
        """(n, seats)."""
        deals = with_stock(self._even_deals(n))
        for _ in range(_SETTLING):
            self._swap_cards(deals, _SWAPS_TO_SETTLE)
        if self._steps:
            self._fit(deals)
        return deals[:, :SEATS].copy()

    def _fit(self, deals: np.ndarray) -> None:
        opponents, misfits = self._opponents, np.zeros(deals.shape)
        misfits[:, opponents] = self._misfits(np.tile(opponents, (len(deals), 1)), deals[:, opponents])
        for _ in range(self._steps):
            pairs = self._swap_cards(proposed := deals.copy(), _SWAPS_A_STEP)
            (moved,) = (proposed != deals).any(axis=1).nonzero()
            changed = moved[:, None], pairs[moved]
            before, after = misfits[changed], self._misfits(pairs[moved], proposed[changed])
            kept = (after - before).sum(axis=1) > -self._rng.standard_exponential(len(moved))
            deals[moved[kept]], misfits[changed] = proposed[moved[kept]], np.where(kept[:, None], after, before)

    def _misfits(self, holders: np.ndarray, hands: np.ndarray) -> np.ndarray:
        """The log of how much likelier the plays make each hand than the belief does."""
        likelihoods = self._evidence.log_likelihoods(holders.ravel(), hands.ravel()).reshape(hands.shape)
        return likelihoods - hand_weights(self._seen, self._weights, holders, hands)

    def _even_deals(self, n: int) -> np.ndarray:
        return self._seen.sample_hands(n, self._rng.integers(1 << 63, size=1))[0]

    def _swap_cards(self, deals: np.ndarray, swaps: int) -> np.ndarray:
        return swap_cards(self._seen, self._weights, deals[None], swaps, int(self._rng.integers(1 << 63)))[0]
