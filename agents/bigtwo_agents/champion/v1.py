"""A policy with search: it tries its likeliest plays on deals that the play so far suggests."""

from pathlib import Path

import numpy as np

from bigtwo_agents.agent import SearchingAgent, Verdict
from bigtwo_agents.champion.race import ROUNDS, race
from bigtwo_agents.champion.trials import Search, Trial, run_together
from bigtwo_agents.neural.belief import log_weights
from bigtwo_agents.neural.policy import policy_from_spec
from bigtwo_agents.neural.shipped import shipped_policy
from bigtwo_env import Rules, Views
from bigtwo_env.engine.position import MOST_TURNS
from bigtwo_env.support.ragged import log_softmax
from bigtwo_env.support.validation import whole_number

MOST_SAMPLES = 10_000
_CANDIDATES, _LOG_ODDS = 4, 5.0  # It tries so many plays, of those that are not this much less likely than the best.
_ENDGAME_CARDS, _ENDGAME_CANDIDATES, _ENDGAME_LOG_ODDS = 4, 6, 10.0  # From so many cards a seat, on average.
_TRUST = 0.025  # What the policy's log probability adds to a play's value, in units of a usual reward.
_GUESSES_A_SAMPLE = 24
_DEALS_AT_ONCE = 1500  # In the searches that run together.


class Champion(SearchingAgent):
    """Plays each candidate on for `depth` decisions in up to `samples` deals, then asks the critic.

    Endgames are played to their end, so their scores are exact, and with more candidates. So is every deal, if the
    policy has no critic that knows the scores.
    """

    name = "champion"
    thread_safe = True
    batch_size = 32

    def __init__(
        self, seed: int = 0, *, rules: Rules, policy: str = "", samples: int = 144, depth: int = 6, code: str = ""
    ) -> None:
        super().__init__(seed)
        self._samples = whole_number(samples, "samples", 2 * ROUNDS, MOST_SAMPLES)
        self._depth = whole_number(depth, "depth", 0, MOST_TURNS)
        self._policy = (
            policy_from_spec(Path(policy).expanduser(), rules, code=code) if policy else shipped_policy(rules)
        )
        self.thread_safe = self._policy.thread_safe
        if not self._policy.stored.predicts_scores:
            self._depth = MOST_TURNS

    def act(self, views: Views) -> np.ndarray:
        searches = [self._search(views.take([row]), score_anyway=False) for row in range(len(views))]
        size = -(-_DEALS_AT_ONCE // self._samples)
        groups = (searches[first : first + size] for first in range(0, len(views), size))
        verdicts = (verdict for group in groups for verdict in run_together(group, self._policy))
        return np.array([verdict.actions[verdict.probabilities.argmax()] for verdict in verdicts], np.int64)

    def _weigh(self, view: Views) -> Verdict:
        return run_together([self._search(view, score_anyway=True)], self._policy)[0]

    def _search(self, view: Views, score_anyway: bool) -> Search[Verdict]:
        actions, priors = view.legal()[0], self._policy.log_probabilities(view)
        endgame = view.raw.positions[0]["counts"].sum() <= _ENDGAME_CARDS * view.rules.players
        most, odds = (_ENDGAME_CANDIDATES, _ENDGAME_LOG_ODDS) if endgame else (_CANDIDATES, _LOG_ODDS)
        tried = np.argsort(-priors, kind="stable")[: min(most, (priors > priors.max() - odds).sum())]
        values = np.full(len(priors), np.nan)
        if len(tried) == 1 and not score_anyway:
            return Verdict(actions, np.exp(priors), values)
        trial = Trial(view, self._likely_deals(view), actions[tried], MOST_TURNS if endgame else self._depth)
        unit = self._policy.reward_scale(view.rules)
        values[tried] = yield from race(trial, _TRUST * priors[tried], unit)
        merit = np.nan_to_num(priors + values / _TRUST, nan=-np.inf)
        chances = np.exp(merit - merit.max())
        return Verdict(actions, chances / chances.sum(), values * unit)

    def _likely_deals(self, view: Views) -> np.ndarray:
        streams = self._streams(view)
        if not self._policy.belief:
            return view.raw.sample_hands(self._samples, streams)[0]
        deals = view.raw.sample_hands(_GUESSES_A_SAMPLE * self._samples, streams)
        weights = log_weights(self._policy.belief, view, deals)[0]
        shares = np.exp(log_softmax(weights, np.array([0, len(weights)])))
        # Evenly spaced picks follow the weights more closely than independent ones.
        picks = np.searchsorted(shares.cumsum(), (np.arange(self._samples) + 0.5) / self._samples)
        return deals[0, np.random.default_rng(streams.view(np.uint64)).permutation(picks)]
