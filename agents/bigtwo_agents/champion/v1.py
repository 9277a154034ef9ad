"""The first champion, which picks its deals by a learnt belief. It never changes."""

from collections.abc import Iterator

import numpy as np

from bigtwo_agents.beliefs.weighing import hand_weights, trait_weights
from bigtwo_agents.champion.guesses import belief_of
from bigtwo_agents.champion.rollouts import MOST_SAMPLES, Candidates, RolloutSearch, own_policy
from bigtwo_agents.neural.shipped import ppo_v1
from bigtwo_env import Rules, Views
from bigtwo_env.support.ragged import log_softmax
from bigtwo_env.support.validation import whole_number

_ROUNDS, _GUESSES_A_SAMPLE = 3, 24
_DEALS_AT_ONCE = 1500  # In the searches that run together.


class Champion(RolloutSearch):
    _candidates, _endgame_candidates, _trust = Candidates(4, 5.0), Candidates(6, 10.0), 0.025

    def __init__(
        self, seed: int = 0, *, rules: Rules, policy: str = "", samples: int = 144, depth: int = 6, code: str = ""
    ) -> None:
        self._samples = whole_number(samples, "samples", 2 * _ROUNDS, MOST_SAMPLES)
        self._together, searched = -(-_DEALS_AT_ONCE // self._samples), own_policy(policy, rules, code) or ppo_v1(rules)
        super().__init__(seed, searched, searched, depth)
        self._belief = belief_of(searched, rules)

    def _guesses(self, view: Views) -> Iterator[np.ndarray]:
        return iter(np.array_split(self._likely_deals(view), _ROUNDS))

    def _likely_deals(self, view: Views) -> np.ndarray:
        streams = self._streams(view)
        deals = view.raw.sample_hands(_GUESSES_A_SAMPLE * self._samples, streams)
        seen, players = view.raw, view.rules.players
        others = np.tile((seen.seats + np.arange(1, players)) % players, (deals.shape[1], 1))
        traits = trait_weights(self._belief, view)
        weights = hand_weights(seen, traits, others, deals[0][:, others[0]]).sum(axis=1)
        shares = np.exp(log_softmax(weights, np.array([0, len(weights)])))
        # Evenly spaced picks follow the weights more closely than independent ones.
        picks = np.searchsorted(shares.cumsum(), (np.arange(self._samples) + 0.5) / self._samples)
        return deals[0, np.random.default_rng(streams.view(np.uint64)).permutation(picks)]
