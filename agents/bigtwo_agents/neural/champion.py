"""A policy with search: it tries its likeliest plays on deals that the play so far suggests."""

from itertools import islice
from pathlib import Path

import numpy as np

from bigtwo_agents.agent import SearchingAgent, Verdict
from bigtwo_agents.driver import Driver
from bigtwo_agents.neural.belief import log_weights
from bigtwo_agents.neural.policy import policy_from_spec
from bigtwo_agents.neural.shipped import shipped_policy
from bigtwo_env import Batch, Rules, Views
from bigtwo_env.engine.position import MOST_TURNS
from bigtwo_env.support.ragged import log_softmax
from bigtwo_env.support.validation import whole_number

MOST_SAMPLES = 10_000
_CANDIDATES, _LOG_ODDS = 4, 5.0  # It tries so many plays, of those that are not this much less likely than the best.
_ENDGAME_CARDS, _ENDGAME_CANDIDATES, _ENDGAME_LOG_ODDS = 4, 6, 10.0  # From so many cards a seat, on average.
_TRUST = 0.025  # What the policy's log probability adds to a play's value, in units of a usual reward.
_ROUNDS, _DOUBT = 3, 1.5  # After each round, plays that trail by so many standard errors drop out.
_GUESSES_A_SAMPLE = 24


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
        self._samples = whole_number(samples, "samples", 2 * _ROUNDS, MOST_SAMPLES)
        self._depth = whole_number(depth, "depth", 0, MOST_TURNS)
        self._policy = (
            policy_from_spec(Path(policy).expanduser(), rules, code=code) if policy else shipped_policy(rules)
        )
        self.thread_safe = self._policy.thread_safe
        if not self._policy.stored.predicts_scores:
            self._depth = MOST_TURNS

    def act(self, views: Views) -> np.ndarray:
        verdicts = (self._weigh(views.take([row]), score_anyway=False) for row in range(len(views)))
        return np.array([verdict.actions[verdict.probabilities.argmax()] for verdict in verdicts], np.int64)

    def _weigh(self, view: Views, score_anyway: bool = True) -> Verdict:
        actions, priors = view.legal()[0], self._policy.log_probabilities(view)
        endgame = view.raw.positions[0]["counts"].sum() <= _ENDGAME_CARDS * view.rules.players
        most, odds = (_ENDGAME_CANDIDATES, _ENDGAME_LOG_ODDS) if endgame else (_CANDIDATES, _LOG_ODDS)
        tried = np.argsort(-priors, kind="stable")[: min(most, (priors > priors.max() - odds).sum())]
        values = np.full(len(priors), np.nan)
        if len(tried) == 1 and not score_anyway:
            return Verdict(actions, np.exp(priors), values)
        deals = self._likely_deals(view)
        depth = MOST_TURNS if endgame else self._depth
        values[tried] = self._race(view, deals, actions[tried], _TRUST * priors[tried], depth)
        merit = np.nan_to_num(priors + values / _TRUST, nan=-np.inf)
        chances = np.exp(merit - merit.max())
        return Verdict(actions, chances / chances.sum(), values * self._policy.reward_scale)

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

    def _race(self, view: Views, deals: np.ndarray, actions: np.ndarray, bonus: np.ndarray, depth: int) -> np.ndarray:
        """Each action's value. One that drops out keeps its gap to the leader of that time."""
        running, seen = np.arange(len(actions)), np.zeros((len(actions), 0))
        rival, gap = np.arange(len(actions)), np.zeros(len(actions))
        for part in np.array_split(deals, _ROUNDS):
            seen = np.hstack([seen, self._try(view, part, actions[running], depth)])
            leader = (seen.mean(axis=1) + bonus[running]).argmax()
            behind = seen[leader] - seen
            lead = behind.mean(axis=1) + bonus[running[leader]] - bonus[running]
            stays = lead <= _DOUBT * behind.std(axis=1, ddof=1) / np.sqrt(seen.shape[1])
            rival[running[~stays]], gap[running[~stays]] = running[leader], behind[~stays].mean(axis=1)
            running, seen = running[stays], seen[stays]
            if len(running) == 1:
                break
        means = np.zeros(len(actions))
        means[running] = seen.mean(axis=1)
        for _ in range(_ROUNDS):
            means = means[rival] - gap
        return means

    def _try(self, view: Views, deals: np.ndarray, actions: np.ndarray, depth: int) -> np.ndarray:
        """The seat's value after each action in each guessed deal, with the policy in every seat."""
        seen, players = view.raw, view.rules.players
        batch = Batch.from_raw(seen.with_hands(np.tile(deals, (1, len(actions), 1))), skip_forced=True)
        scores, over = batch.step(actions.repeat(len(deals)))
        policy_alone = np.zeros((batch.size, players), np.int64)
        steps = Driver(batch, [self._policy]).play(np.flatnonzero(~over), policy_alone, lambda rows: rows)
        for ended, paid in islice(steps, depth):
            scores[ended], over[ended] = paid, True
        if len(live := np.flatnonzero(~over)):
            scores[live] = self._policy.values(Batch.from_raw(batch.raw.take(live)))
        return scores[:, seen.seats[0]].reshape(len(actions), len(deals)).astype(np.float64) / self._policy.reward_scale
