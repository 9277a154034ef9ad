"""Judges a choice from what its seat knew: the play made and its rivals are tried on the same guessed deals."""

from collections.abc import Sequence
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from bigtwo_agents.champion.guesses import Guesser
from bigtwo_agents.champion.searcher import Candidates
from bigtwo_agents.champion.trials import Search, Trial, run_together
from bigtwo_agents.neural.policy import Policy
from bigtwo_agents.neural.scales import score_scale
from bigtwo_agents.statistics.intervals import half_width
from bigtwo_env import Views
from bigtwo_env.engine.position import MOST_TURNS
from bigtwo_env.support.threads import side_by_side

Grade = Literal["good", "unclear", "mistake", "blunder"]
_MISTAKE, _BLUNDER = 1 / 16, 1 / 4  # The least losses, in units of a usual score: 0.5 and 2 under standard rules.
_CANDIDATES = Candidates(6, 9.0)
_ROUNDS = (64, 128, 256, 512, 1024, 1024, 1024)  # Guessed deals.
_FEWEST_DEALS, _DEPTH = 400, 4
_SURE = 1.6  # So many half-widths of a 95% interval settle a question, although it is asked again after each round.
_TOGETHER = 8  # Searches that run at once on a thread.


class Finding(NamedTuple):
    """The plays are actions, and the figures are points."""

    best: int
    liked: int  # The policy's own choice.
    expected: float  # With the play made.
    loss: float
    ci95: float
    grade: Grade


class Judge:
    def __init__(self, policy: Policy, workers: int) -> None:
        self._policy, self._workers = policy, workers if policy.thread_safe else 1
        self._depth = _DEPTH if policy.stored.predicts_scores else MOST_TURNS

    def findings(self, views: Views, made: Sequence[int]) -> list[Finding]:
        """For the action made in each view. A finding depends only on its own view, seed and action."""
        searches = [self._search(views.take([row]), action) for row, action in enumerate(made)]
        teams = [range(first, len(made), self._workers) for first in range(min(self._workers, len(made)))]
        found = side_by_side(lambda team: self._run([searches[row] for row in team]), teams)
        by_row = dict(zip(chain(*teams), chain(*found), strict=True))
        return [by_row[row] for row in range(len(made))]

    def _run(self, searches: Sequence[Search[Finding]]) -> list[Finding]:
        groups = (searches[first : first + _TOGETHER] for first in range(0, len(searches), _TOGETHER))
        return [finding for group in groups for finding in run_together(group, self._policy, self._policy)]

    def _search(self, view: Views, made: int) -> Search[Finding]:
        liked, unit = self._likeliest(view), score_scale(view.rules)
        tried = np.array([made, *(action for action in liked if action != made)])
        guesser = Guesser(view, self._policy, self._policy.belief, steps=0, stream=int(view.seeds[0]))
        scores = np.zeros((len(tried), 0))
        for deals in _ROUNDS:
            scores = np.hstack([scores, (yield Trial(view, guesser.deals(deals), tried, self._depth))])
            kept = _in_the_running(scores)
            tried, scores = tried[kept], scores[kept]
            if scores.shape[1] >= _FEWEST_DEALS and _is_settled(scores / unit):
                break
        gains = scores - scores[0]
        best, grade = gains.mean(axis=1).argmax(), _grade(gains / unit)
        loss, ci95 = float(gains[best].mean()), half_width(gains[best])
        return Finding(int(tried[best]), liked[0], float(scores[0].mean()), loss, ci95, grade)

    def _likeliest(self, view: Views) -> list[int]:
        priors = self._policy.log_probabilities(view)
        return view.legal()[0][_CANDIDATES.among(priors)].tolist()


def _bounds(gains: np.ndarray, widths: float) -> tuple[np.ndarray, np.ndarray]:
    """Of each row's mean, so many half-widths below it and above it."""
    means, margins = gains.mean(axis=1), widths * np.array(list(map(half_width, gains)))
    return means - margins, means + margins


def _in_the_running(scores: np.ndarray) -> np.ndarray:
    """The play made, which is the first, and those that do not clearly trail the best."""
    _, most = _bounds(scores - scores[scores.mean(axis=1).argmax()], 1)
    return (most >= 0) | (np.arange(len(scores)) == 0)


def _is_settled(scores: np.ndarray) -> bool:
    """Whether more deals would hardly change the grade."""
    least, most = _bounds(scores - scores[0], _SURE)
    return not any(least.max() < limit <= most.max() for limit in (_MISTAKE, _BLUNDER))


def _grade(gains: np.ndarray) -> Grade:
    """A play is called good, or a mistake, only if the whole interval of its loss says so."""
    least, most = _bounds(gains, 1)
    if least.max() < _MISTAKE:
        return "good" if most.max() < _MISTAKE else "unclear"
    return "mistake" if gains.mean(axis=1).max() < _BLUNDER else "blunder"
