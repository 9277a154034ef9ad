"""Flat Monte Carlo search, in the style of Mandai and Hashimoto 2012.

The legal plays are the arms of a bandit, and each trial is played on a sampled deal. `ismcts` builds on this.
"""

from math import log, sqrt

import numpy as np

from bigtwo_agents.agent import SearchingAgent, Verdict
from bigtwo_agents.baselines.hand_plans import SPLITS, study
from bigtwo_agents.baselines.planner import appraise
from bigtwo_agents.baselines.playouts import PLANS, advance, plan_fives, roll_out
from bigtwo_env import BigTwoError, Views
from bigtwo_env.compiling.jit import Struct, inline, inner, kernel
from bigtwo_env.engine.legal import list_legal
from bigtwo_env.engine.plays import sort
from bigtwo_env.engine.position import POSITION, SEATS
from bigtwo_env.engine.random import branch
from bigtwo_env.engine.sampling import sample_hands
from bigtwo_env.errors import quoted
from bigtwo_env.support.validation import whole_number

MOST_ROLLOUTS = 1_000_000
MOST_C = 100
MOST_ARMS = 32
_UNIT = 1024  # Costs are sorted as whole numbers, above their actions.
_BONUS = 2.0  # For the planner's favourite, in standard deviations of the score.

BANDIT = np.dtype(
    [
        ("n_arms", np.int64),
        ("actions", np.int64, MOST_ARMS),  # The planner's favourite first.
        ("bonuses", np.float64, MOST_ARMS),
        ("visits", np.int64, MOST_ARMS),
        ("totals", np.float64, MOST_ARMS),
        ("trials", np.int64),
        ("total", np.float64),
        ("squares", np.float64),
        ("splits", SPLITS),
        # The trial under way.
        ("position", POSITION),
        ("hands", np.int64, SEATS),
        ("plans", PLANS),
        ("scores", np.float64, SEATS),
    ],
    align=True,
)


class Searcher(SearchingAgent):
    """Searches one position at a time, so that an interrupt is never kept waiting."""

    thread_safe = True
    batch_size = 32

    def __init__(self, seed: int, rollouts: int, c: float) -> None:
        super().__init__(seed)
        self._rollouts = whole_number(rollouts, "rollouts", 1, MOST_ROLLOUTS)
        if isinstance(c, bool) or not isinstance(c, int | float | np.integer | np.floating) or not 0 <= c <= MOST_C:
            raise BigTwoError(f"c must be a number from 0 to {MOST_C}, not {quoted(c)}")
        self._c = float(c)

    def act(self, views: Views) -> np.ndarray:
        (actions, offsets), seen, streams = views.legal(), views.raw, self._streams(views)
        chosen, bandit = actions[offsets[:-1]], np.empty(1, BANDIT)[0]
        for row in np.flatnonzero(np.diff(offsets) > 1):
            self._search(seen.tables, seen.positions[row], seen.held[row], streams[row], bandit)
            chosen[row] = bandit["actions"][bandit["visits"][: bandit["n_arms"]].argmax()]
        return chosen

    def _weigh(self, view: Views) -> Verdict:
        """A play's probability is its share of the trials."""
        actions, seen, bandit = view.legal()[0], view.raw, np.empty(1, BANDIT)[0]
        self._search(seen.tables, seen.positions[0], seen.held[0], self._streams(view)[0], bandit)
        arms = np.flatnonzero(bandit["visits"][: bandit["n_arms"]])
        places, visits = np.searchsorted(actions, bandit["actions"][arms]), bandit["visits"][arms]
        shares, scores = np.zeros(len(actions)), np.full(len(actions), np.nan)
        shares[places], scores[places] = visits / visits.sum(), bandit["totals"][arms] / visits
        return Verdict(actions, shares, scores)

    def _search(self, tables: Struct, position: Struct, hand: int, stream: int, bandit: Struct) -> None:
        raise NotImplementedError


class Ucb(Searcher):
    """Plays out `rollouts` guessed deals a move. `c` weighs exploration, in standard deviations of the score."""

    name = "ucb"

    def __init__(self, seed: int = 0, *, rollouts: int = 2000, c: float = 0.6) -> None:
        super().__init__(seed, rollouts, c)

    def _search(self, tables: Struct, position: Struct, hand: int, stream: int, bandit: Struct) -> None:
        _search(tables, position, hand, stream, self._rollouts, self._c, bandit)


@kernel
def _search(tables: Struct, position: Struct, hand: int, stream: int, rollouts: int, c: float, bandit: Struct) -> None:
    set_arms(tables, position, hand, bandit)
    for _ in range(rollouts):
        arm = begin_trial(tables, position, hand, stream, c, bandit)
        roll_out(tables, bandit.position, bandit.hands, bandit.plans, bandit.scores)
        end_trial(bandit, arm, bandit.scores[position.turn])


@inner
def set_arms(tables: Struct, position: Struct, hand: int, bandit: Struct) -> None:
    ranked = bandit.plans.legal
    n = list_legal(tables, position, hand, ranked, 0)
    study(tables, position, position.turn, hand, bandit.splits)
    for place in range(n):
        ranked[place] += int(appraise(tables, position, bandit.splits, ranked[place]) * _UNIT) << 16
    sort(ranked, 0, n)
    bandit.n_arms = min(n, MOST_ARMS)
    bandit.trials = bandit.total = bandit.squares = 0
    for arm in range(bandit.n_arms):
        bandit.actions[arm] = ranked[arm] & 0xFFFF
        bandit.bonuses[arm] = _BONUS * _UNIT / (_UNIT + (ranked[arm] >> 16) - (ranked[0] >> 16))
        bandit.visits[arm] = bandit.totals[arm] = 0


@inline
def spread(bandit: Struct) -> float:
    """The standard deviation of the scores so far. As the unit of exploration, it suits every scoring."""
    n = bandit.trials + 1
    return sqrt(max((bandit.squares + 1) / n - (bandit.total / n) ** 2, 0.0))


@inline
def _pick_arm(bandit: Struct, c: float) -> int:
    """An arm starts as if it had had one average trial, so that a small budget goes to the likely plays."""
    unit, average = spread(bandit), bandit.total / max(bandit.trials, 1)
    reach = c * sqrt(log(bandit.trials + 1))
    best, most = 0, -np.inf
    for arm in range(bandit.n_arms):
        n = bandit.visits[arm] + 1
        worth = (bandit.totals[arm] + average) / n + unit * (reach + bandit.bonuses[arm]) / sqrt(n)
        if worth > most:
            best, most = arm, worth
    return best


@inner
def begin_trial(tables: Struct, position: Struct, hand: int, stream: int, c: float, bandit: Struct) -> int:
    """Picks an arm and plays it on a guessed deal. All arms meet the same deals in turn, so that luck cancels."""
    arm = _pick_arm(bandit, c)
    sample_hands(tables, position, position.turn, hand, bandit.hands, branch(stream, bandit.visits[arm]))
    bandit.position = position
    for seat in range(tables.players):
        plan_fives(tables, bandit.hands[seat], bandit.plans, seat)
    advance(tables, bandit.position, bandit.hands, bandit.plans, bandit.actions[arm])
    return arm


@inline
def end_trial(bandit: Struct, arm: int, score: float) -> None:
    bandit.visits[arm] += 1
    bandit.totals[arm] += score
    bandit.trials += 1
    bandit.total += score
    bandit.squares += score * score
