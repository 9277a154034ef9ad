"""Judges a choice from what its seat knew: the play made and its rivals are tried on the same guessed deals."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from bigtwo_agents.champion.guesses import Guesser, belief_of
from bigtwo_agents.champion.race import race
from bigtwo_agents.champion.rollouts import Candidates
from bigtwo_agents.champion.trials import Search, Trial, run_together
from bigtwo_agents.coaching.contrasts import MOST_REASONS, Contrasts
from bigtwo_agents.coaching.endings import compare_endings
from bigtwo_agents.coaching.reasons import Reason, contrast
from bigtwo_agents.neural.dense import Layers
from bigtwo_agents.neural.policy import Policy
from bigtwo_agents.neural.scales import score_scale
from bigtwo_agents.statistics.intervals import half_width, student_half_width
from bigtwo_env import Views
from bigtwo_env.engine.position import MOST_TURNS
from bigtwo_env.support.threads import side_by_side

Grade = Literal["good", "unclear", "mistake", "blunder"]
_MISTAKE, _BLUNDER = 1 / 16, 1 / 4  # The least losses, in units of a usual score: 0.5 and 2 under standard rules.
_CANDIDATES = Candidates(6, 9.0)
_ROUNDS = (64, 128, 256, 512, 1024, 1024, 1024)  # Guessed deals.
_FEWEST_DEALS, _DEPTH = 400, 4
_SURE = 1.6  # So many half-widths of a 95% interval settle a question, although it is asked again after each round.
_PLAYED_OUT = (96, 512)  # Guessed deals that explain a mistake. The second lot is for one with no reason yet.
_TOGETHER = 8  # Searches that run at once on a thread.


class Finding(NamedTuple):
    """The plays are actions, and the figures are points."""

    best: int
    liked: int  # The policy's own choice.
    expected: float  # With the play made.
    loss: float
    ci95: float
    grade: Grade
    reasons: tuple[Reason, ...] = ()
    best_reasons: tuple[Reason, ...] = ()


def judge(policy: Policy, views: Views, made: Sequence[int], workers: int) -> list[Finding]:
    """For the action made in each view. A finding depends only on its own view, seed and action."""
    belief = belief_of(policy, views.rules)
    searches = [_search(policy, belief, views.take([row]), action) for row, action in enumerate(made)]
    threads = min(workers, len(made)) if policy.thread_safe else 1
    teams = [searches[first::threads] for first in range(threads)]
    found = side_by_side(lambda team: run_together(team, policy, policy, _TOGETHER), teams)
    return [found[row % threads][row // threads] for row in range(len(made))]


def _search(policy: Policy, belief: Layers | None, view: Views, made: int) -> Search[Finding]:
    liked = view.legal()[0][_CANDIDATES.among(policy.log_probabilities(view))].tolist()
    tried = np.array([made, *(action for action in liked if action != made)])
    depth, unit = _DEPTH if policy.predicts_scores else MOST_TURNS, score_scale(view.rules)
    guesser = Guesser(view, policy, belief, steps=0, stream=int(view.seeds[0]))
    rounds = (Trial(view, guesser.deals(deals), tried, depth) for deals in _ROUNDS)
    _, running, scores = yield from race(
        rounds, np.zeros(len(tried)), _half_widths, lambda rest: _is_settled(rest / unit), keep_first=True
    )
    gains = scores - scores[0]
    best, grade = gains.mean(axis=1).argmax(), _grade(gains / unit)
    loss = float(gains[best].mean())
    ci95 = max(float(gain.mean()) + half_width(gain) for gain in gains) - loss  # Any of them may truly be the best.
    action, seen = int(tried[running[best]]), view[0]
    finding = Finding(action, liked[0], float(scores[0].mean()), loss, ci95, grade)
    if action == made:
        merits = Contrasts(seen).merits(seen.play_of(made), [seen.play_of(other) for other in tried[1:]])
        return finding._replace(reasons=merits, best_reasons=merits)
    found = [] if grade == "good" else Contrasts(seen).between(seen.play_of(made), seen.play_of(action))
    if grade in ("mistake", "blunder"):
        endings = (compare_endings(policy, view, guesser.deals(deals), made, action) for deals in _PLAYED_OUT)
        figures = next((figures for figures in endings if found or figures), [])
        points = contrast("score", mean=tuple(f"{scores[row].mean():+z.1f}" for row in (0, best)))
        found = [*found[:1], *figures, *found[1:]][:MOST_REASONS] or [points]
    return finding._replace(reasons=tuple(bad for bad, _ in found), best_reasons=tuple(good for _, good in found))


def _half_widths(gains: np.ndarray) -> np.ndarray:
    return np.array(list(map(student_half_width, gains)))


def _bounds(gains: np.ndarray, widths: float) -> tuple[np.ndarray, np.ndarray]:
    """Of each row's mean, so many half-widths below it and above it."""
    means, margins = gains.mean(axis=1), widths * _half_widths(gains)
    return means - margins, means + margins


def _is_settled(scores: np.ndarray) -> bool:
    """Whether more deals would hardly change the grade."""
    least, most = _bounds(scores - scores[0], _SURE)
    is_open = any(least.max() < limit <= most.max() for limit in (_MISTAKE, _BLUNDER))
    return scores.shape[1] >= _FEWEST_DEALS and not is_open


def _grade(gains: np.ndarray) -> Grade:
    """A play is called good, or a mistake, only if the whole interval of its loss says so."""
    least, most = _bounds(gains, 1)
    if least.max() < _MISTAKE:
        return "good" if most.max() < _MISTAKE else "unclear"
    return "mistake" if gains.mean(axis=1).max() < _BLUNDER else "blunder"
