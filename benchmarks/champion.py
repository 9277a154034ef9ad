"""What each part of `champion-v2`'s search is worth, for docs/agents.md.

Real games are too noisy to tell such searches apart. So they all choose in the same positions, and a slower search
that knows the opponents, and plays every deal to its end, says what each choice gains over the policy's own.
"""

import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
import tyro

from bigtwo_agents import Agent, load
from bigtwo_agents.champion.guesses import Guesser
from bigtwo_agents.champion.rollouts import Candidates
from bigtwo_agents.champion.trials import Search, Trial, run_together
from bigtwo_agents.champion.v2 import DEFAULTS, ChampionV2
from bigtwo_agents.neural.policy import Policy
from bigtwo_agents.neural.shipped import ppo_v2
from bigtwo_agents.statistics.intervals import half_width, interval
from bigtwo_env import Batch, Rules, Views
from bigtwo_env.engine.position import MOST_TURNS
from bigtwo_env.support.threads import cores, shares, side_by_side

Answer = TypeVar("Answer")
RULES = Rules.load("charlesworth")
JUDGE = DEFAULTS._replace(samples=128, steps=20, depth=MOST_TURNS)
CHANGES = {
    "none": DEFAULTS,
    "no steps to fit the guesses": DEFAULTS._replace(steps=0),
    "twice as many steps": DEFAULTS._replace(steps=2 * DEFAULTS.steps),
    "the candidates of `champion-v1`": DEFAULTS._replace(candidates=Candidates(4, 5.0)),
    "`depth=6`": DEFAULTS._replace(depth=6),
    "every deal played to its end": DEFAULTS._replace(depth=MOST_TURNS),
}


class Positions(NamedTuple):
    views: Views
    games: np.ndarray  # The game of each view.


def positions_met(policy: Policy, opponents: Agent, games: int, seed: int) -> Positions:
    """Those of one seat in each game."""
    batch, seats = Batch(RULES, games, seed, skip_forced=True), np.arange(games) % RULES.players
    live, met, rows = np.ones(games, bool), [], []
    while live.any():
        views, ours = batch.views(), batch.turn == seats
        rows += (now := np.flatnonzero(live & ours).tolist())
        met += [views[row] for row in now]
        live &= ~batch.step(np.where(ours, policy.act(views), opponents.act(views)))[1]
    return Positions(Views.of(met, np.arange(len(met))), np.array(rows))


def on_every_core(work: Callable[[Views], list[Answer]], views: Views) -> list[Answer]:
    parts = [views.take(np.arange(len(views))[part]) for part in shares(len(views), cores())]
    return [answer for answers in side_by_side(work, parts) for answer in answers]


def judged(view: Views, policy: Policy, opponents: Agent) -> Search[dict[int, float]]:
    """The gain of each candidate over the policy's own choice, in points."""
    actions = view.legal()[0][JUDGE.candidates.among(policy.log_probabilities(view))]
    if len(actions) == 1:
        return {int(actions[0]): 0.0}
    deals = Guesser(view, opponents, policy.belief, JUDGE.steps, int(view.seeds[0])).deals(JUDGE.samples)
    means = (yield Trial(view, deals, actions, JUDGE.depth)).mean(axis=1)
    return dict(zip(actions.tolist(), means - means[0], strict=True))


def searches(policy: Policy, seed: int) -> dict[str, ChampionV2]:
    changed = {change: ChampionV2(seed, policy, policy, policy.belief, one) for change, one in CHANGES.items()}
    uniform = ChampionV2(seed, policy, policy, None, DEFAULTS._replace(steps=0))
    return changed | {"no steps and no belief: uniform guesses": uniform}


def main(games: int = 800, seed: int = 2026, against: str = "ppo-v1") -> None:
    """Prints each search's gain per game, its difference from the default search's, and its milliseconds per move."""
    policy, opponents = ppo_v2(RULES), load(against, RULES)
    views, game_of = positions_met(policy, opponents, games, seed)

    def judge(part: Views) -> list[dict[int, float]]:
        each = [judged(part.take([row]), policy, opponents) for row in range(len(part))]
        return run_together(each, policy, opponents)

    worth, gains = on_every_core(judge, views), {}
    for change, search in searches(policy, seed).items():
        start = time.perf_counter()
        chosen = on_every_core(lambda part, search=search: search.act(part).tolist(), views)
        ms = 1000 * cores() * (time.perf_counter() - start) / len(views)
        gains[change] = np.bincount(game_of, [one[action] for one, action in zip(worth, chosen, strict=True)], games)
        figures = (interval(one.mean(), half_width(one)) for one in (gains[change], gains[change] - gains["none"]))
        print("|", " | ".join([change, *figures, f"{ms:.0f}"]), "|", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
