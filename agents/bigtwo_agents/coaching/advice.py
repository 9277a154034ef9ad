"""Ranks the plays in a position that a person types."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bigtwo_agents.agent import Agent
from bigtwo_agents.coaching.contrasts import Contrasts
from bigtwo_agents.coaching.questions import Question
from bigtwo_agents.coaching.reasons import Reason, reason
from bigtwo_agents.loading import Spec, loaded
from bigtwo_env import Play, View
from bigtwo_env.game import Record
from bigtwo_env.notation import Cards
from bigtwo_env.rules import RulesLike


@dataclass(frozen=True)
class Advice:
    """An agent's opinion of one play."""

    play: Play  # The play.
    probability: float  # How much the agent prefers it. This is not a chance of winning.
    score: float | None  # The points that the agent expects with it, if it has searched this play.
    reasons: tuple[Reason, ...] = field(default=(), compare=False)  # Text that speaks for the first, or against this.


def advise(
    hand: Cards = "",
    history: str | Sequence[Cards] = (),
    *,
    shown: Cards | None = None,
    agent: Spec = "ppo",
    rules: RulesLike | None = None,
    seed: int = 0,
    free_lead: bool = False,
    counts: Sequence[int] | None = None,
    to_beat: Cards = "",
    passes: int = 0,
    seen: Cards = "",
    record: Record | None = None,
    turn: int | None = None,
) -> list[Advice]:
    """Every legal play, best first, in a position that is given in one of three ways.

    - `hand` is what the seat to move holds now, and `history` every turn so far. With `free_lead`, the first seat was
      given the lead.
    - `hand`, the other seats' `counts` in playing order, and any play `to_beat`, `passes` since, and cards `seen`.
    - A `record`, and the `turn` in it, counted from 1. An unfinished deal needs no turn.
    """
    asked = Question(hand, history, shown, rules, free_lead, counts, to_beat, passes, seen, record, turn)
    return advise_on(asked.view(), agent, seed)


def advise_on(view: View, agent: Spec, seed: int = 0) -> list[Advice]:
    with loaded([agent], view.rules, seed) as (adviser,):
        return rank_plays(adviser, view)


def rank_plays(agent: Agent, view: View) -> list[Advice]:
    (actions, probabilities, scores), contrasts = agent.weigh_plays(view), Contrasts(view)
    rows = zip(map(view.play_of, actions.tolist()), probabilities.tolist(), scores.tolist(), strict=True)
    advice = [Advice(play, chance, None if math.isnan(score) else score) for play, chance, score in rows]
    first, *rest = sorted(advice, key=lambda one: -one.probability)
    merits = contrasts.merits(first.play, [one.play for one in rest])
    # Every search of ours adds a bonus for the plays that it liked before.
    if first.score is not None and any(one.score is not None and one.score > first.score for one in rest):
        merits += (reason("outscored"),)
    others = [replace(one, reasons=contrasts.faults(one.play, first.play)) for one in rest]
    return [replace(first, reasons=merits), *others]
