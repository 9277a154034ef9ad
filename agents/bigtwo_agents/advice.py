"""Ranks the plays in a position that a person types."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.loading import Spec, loaded
from bigtwo_env import BigTwoError, Play, View
from bigtwo_env.errors import quoted
from bigtwo_env.history import read_position
from bigtwo_env.notation import Cards
from bigtwo_env.rules import RulesLike


@dataclass(frozen=True)
class Advice:
    play: Play
    probability: float
    score: float | None  # What the agent expects to score with it, where it has searched.


def advise(
    hand: Cards,
    history: str | Sequence[Cards] = (),
    *,
    shown: Cards | None = None,
    agent: Spec = "ppo",
    rules: RulesLike = "standard",
    seed: int = 0,
    free_lead: bool = False,
) -> list[Advice]:
    """Every legal play, best first. `hand` is what the seat to move holds now, and `history` every turn so far.

    With `free_lead`, the first seat was given the lead, and could begin with any play.
    """
    if not isinstance(free_lead, bool | np.bool_):
        raise BigTwoError(f"free_lead must be True or False, not {quoted(free_lead)}")
    return advise_on(read_position(rules, hand, history, shown, free_lead), agent, seed)


def advise_on(view: View, agent: Spec, seed: int = 0) -> list[Advice]:
    with loaded([agent], view.rules, seed) as (adviser,):
        return rank_plays(adviser, view)


def rank_plays(agent: Agent, view: View) -> list[Advice]:
    actions, probabilities, scores = agent.weigh_plays(view)
    rows = zip(actions.tolist(), probabilities.tolist(), scores.tolist(), strict=True)
    advice = [
        Advice(view.play_of(action), chance, None if math.isnan(score) else score) for action, chance, score in rows
    ]
    return sorted(advice, key=lambda one: -one.probability)
