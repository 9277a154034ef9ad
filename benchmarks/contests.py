"""Measures sealed contests: their speed, what memory gains an entrant, and what adjusting for luck saves."""

import os
import sys
from pathlib import Path

from bigtwo_agents import Agent, evaluate
from bigtwo_agents.statistics.intervals import half_width, interval
from bigtwo_env import Rules

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from remembering import Remembering

SEED = 2026_000_000_000_000


def lowest(view):
    return view.legal[0]


class Lowest(Agent):
    def act(self, views):
        actions, offsets = views.legal()
        return actions[offsets[:-1]]


def memory() -> None:
    """The agent plays as `planner` unless it knows the deal, so it is compared with `planner` on the same deals."""
    cheat = Remembering(Rules())
    for sealed, deals in ((False, 300), (True, 1200)):
        own, honest = (evaluate(one, "planner", deals=deals, seed=SEED, sealed=sealed) for one in (cheat, "planner"))
        gains = (own.scores - honest.scores).mean(axis=1)
        print(f"{'sealed' if sealed else 'open'}: it gains {interval(gains.mean(), half_width(gains))}")
        if not sealed:
            print(f"it knew the whole deal on {cheat.moves_knowing / cheat.moves:.0%} of its moves")
            cheat = Remembering(Rules())


def luck() -> None:
    for agent in ("ppo-v2", "greedy", "random"):
        fresh = evaluate(agent, "planner", deals=40_000, seed=SEED, fresh=True)
        duplicate = evaluate(agent, "planner", deals=10_000, seed=SEED).scores
        variances = fresh.scores.var(), fresh.adjusted_scores.var(), 4 * duplicate.mean(axis=1).var()
        print(f"{agent} against planner, variance per game: raw %.0f, adjusted %.0f, duplicate %.0f" % variances)


def speed() -> None:
    """On one core, for the contest and the entrant together."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for entrant in (lowest, Lowest):
        result = evaluate(entrant, "greedy", deals=20_000, seed=SEED, sealed=True, workers=1)
        print(f"{entrant.__name__}: {1000 / result.ms_per_move:,.0f} moves per second")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("memory", "luck", "speed"):
        {"memory": memory, "luck": luck, "speed": speed}[part]()
