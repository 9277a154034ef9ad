"""What both champions do: they try a policy's likeliest plays on guessed deals."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bigtwo_agents.agent import Agent, SearchingAgent, Verdict
from bigtwo_agents.champion.race import race
from bigtwo_agents.champion.trials import Search, Trial, run_together
from bigtwo_agents.neural.policy import Policy, policy_from_spec
from bigtwo_env import Rules, Views
from bigtwo_env.engine.position import MOST_TURNS
from bigtwo_env.support.validation import whole_number

MOST_SAMPLES = 10_000
_DOUBT = 1.5  # After each round, plays that trail by so many standard errors drop out.
_ENDGAME_CARDS = 4  # The endgame begins when the seats hold so many cards, on average.


class Candidates(NamedTuple):
    """At most so many plays are tried, of those whose log probability is within `log_odds` of the likeliest play's."""

    most: int
    log_odds: float

    def among(self, priors: np.ndarray) -> np.ndarray:
        """Their places in `priors`, the likeliest first."""
        return np.argsort(-priors, kind="stable")[: min(self.most, (priors > priors.max() - self.log_odds).sum())]


class RolloutSearch(SearchingAgent):
    """Plays each candidate on for `depth` decisions, then asks the critic. Subclasses guess the deals.

    Endgames are played to their end, so their scores are exact. So is every deal, if the policy has no critic that
    knows the scores. `opponents` holds the other seats in the guessed deals.
    """

    name = "champion"
    batch_size = 32
    _together = 10  # Searches that run at once.
    _candidates: Candidates
    _endgame_candidates: Candidates
    _trust: float  # What the policy's log probability adds to a play's value, in units of a usual reward.

    def __init__(self, seed: int, policy: Policy, opponents: Agent, depth: int) -> None:
        super().__init__(seed)
        self._policy, self._opponents, depth = policy, opponents, whole_number(depth, "depth", 0, MOST_TURNS)
        self._depth = depth if policy.predicts_scores else MOST_TURNS
        self.thread_safe = policy.thread_safe and opponents.thread_safe

    def act(self, views: Views) -> np.ndarray:
        searches = [self._search(views.take([row]), score_anyway=False) for row in range(len(views))]
        verdicts = run_together(searches, self._policy, self._opponents, self._together)
        return np.array([verdict.actions[verdict.probabilities.argmax()] for verdict in verdicts], np.int64)

    def _weigh(self, view: Views) -> Verdict:
        return run_together([self._search(view, score_anyway=True)], self._policy, self._opponents)[0]

    def _guesses(self, view: Views) -> Iterator[np.ndarray]:
        """Two or more deals for each round of the race."""
        raise NotImplementedError

    def _search(self, view: Views, score_anyway: bool) -> Search[Verdict]:
        actions, priors = view.legal()[0], self._policy.log_probabilities(view)
        endgame = view.raw.positions[0]["counts"].sum() <= _ENDGAME_CARDS * view.rules.players
        tried = (self._endgame_candidates if endgame else self._candidates).among(priors)
        values = np.full(len(priors), np.nan)
        if len(tried) == 1 and not score_anyway:
            return Verdict(actions, np.exp(priors), values)
        depth, unit = MOST_TURNS if endgame else self._depth, self._policy.reward_scale(view.rules)
        rounds = (Trial(view, deals, actions[tried], depth) for deals in self._guesses(view))
        standings = yield from race(rounds, self._trust * priors[tried], _margins, lambda rest: len(rest) == 1, unit)
        values[tried] = standings.values
        merit = np.nan_to_num(priors + values / self._trust, nan=-np.inf)
        chances = np.exp(merit - merit.max())
        return Verdict(actions, chances / chances.sum(), values * unit)


def _margins(gaps: np.ndarray) -> np.ndarray:
    return _DOUBT * gaps.std(axis=1, ddof=1) / np.sqrt(gaps.shape[1])


def own_policy(path: str, rules: Rules, code: str) -> Policy | None:
    """The one that the options `policy` and `code` name, if any."""
    return policy_from_spec(Path(path).expanduser(), rules, code=code) if path else None
