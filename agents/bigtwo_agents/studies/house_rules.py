"""The same deals and the same agent, under rules that differ a little."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bigtwo_agents.agent import Agent
from bigtwo_agents.loading import Spec, loaded
from bigtwo_agents.studies.deals import Dealt, Outcome, deal, play_deals
from bigtwo_agents.studies.divergence import choices_differ, plays_differ
from bigtwo_agents.studies.estimates import Figures, mean_where, table
from bigtwo_agents.studies.turns import count_by_deal, play_and_log
from bigtwo_env import BigTwoError, Rules
from bigtwo_env.engine.tables import PASS, QUADS, STRAIGHT_FLUSH
from bigtwo_env.errors import quoted
from bigtwo_env.rules import RulesLike, differences
from bigtwo_env.support.validation import match_keys

Variants = Mapping[str, Mapping[str, Any]]
_DEALING = ("players", "hand_size", "spare_card", "suits")
_BEFORE = "before"


def rule_changes(
    variants: Variants, agent: Spec = "planner", rules: RulesLike = "standard", deals: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """The share of deals that each variant changes. `variants` maps names to the options that they change in `rules`.

    The deals must stay the same, so those cannot be `players`, `hand_size`, `spare_card` or `suits`. The agent is told
    each variant's rules, so it may choose differently among the same plays.

    - `legal`: the same plays, repeated under the variant, reach a turn with different legal plays.
    - `played`: the agent plays other cards, or plays them in another order.
    - `winner`: another seat wins.
    """
    usual = deal(rules, deals, seed)
    varied = _varied(usual.rules, variants)
    with loaded([agent], usual.rules, seed) as agents:
        before = play_deals(usual, agents)
        rows = {name: _changes(usual, before, deal(other, deals, seed), agents) for name, other in varied.items()}
    return table(rows, "variant")


def rule_effects(
    variants: Variants, agent: Spec = "planner", rules: RulesLike = "standard", deals: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """What a game is like under `rules`, in the column `before`, and what each variant adds to that, paired by deal.

    The rows count `turns`, `tricks`, `passes by choice`, `plays after passing` in the same trick, and `bombs on smaller
    plays`. They also give the `winner's score`, and the `bomb holder's score` for a seat that was dealt quads or a
    straight flush.
    """
    usual = deal(rules, deals, seed)
    varied, holders = _varied(usual.rules, variants), _holds_bomb(usual)
    if _BEFORE in varied:
        raise BigTwoError(f"a variant cannot be named {_BEFORE!r}, which is the column for the rules as they are")
    with loaded([agent], usual.rules, seed) as (player,):
        before = _course(usual, player, holders)
        after = {name: _course(deal(other, deals, seed), player, holders) for name, other in varied.items()}
    rows = {
        figure: {_BEFORE: samples} | {name: course[figure] - samples for name, course in after.items()}
        for figure, samples in before.items()
    }
    return table(rows, "figure")


def _varied(rules: Rules, variants: Variants) -> dict[str, Rules]:
    if not isinstance(variants, Mapping) or not variants or not all(isinstance(v, Mapping) for v in variants.values()):
        raise BigTwoError("variants must map names to the options that they change, as in {'bombs': {'bombs': True}}")
    varied = {}
    for name, options in variants.items():
        changed = match_keys(options, Rules.model_fields, "option")
        varied[name] = Rules(**rules.options() | changed)
        if dealing := [option for option in differences(varied[name], rules) if option in _DEALING]:
            raise BigTwoError(f"the variant {quoted(name)} must keep the same deals, so it cannot change {dealing[0]}")
    return varied


def _changes(usual: Dealt, before: Outcome, varied: Dealt, agents: list[Agent]) -> Figures:
    after = play_deals(varied, agents)
    return {
        "legal": choices_differ(usual, before, varied),
        "played": plays_differ(usual.rules, before, varied.rules, after),
        "winner": (before.wins != after.wins).any(axis=1),
    }


def _course(deals: Dealt, agent: Agent, holders: np.ndarray) -> Figures:
    outcome, turns = play_and_log(deals, agent)
    leads, passes = turns["to_beat"] == PASS, turns["action"] == PASS
    trick = leads.groupby(turns["deal"]).cumsum()
    has_passed = passes.groupby([turns["deal"], trick, turns["seat"]]).cummax()
    size = deals.tables["size"]
    counted = {
        "tricks": leads,
        "passes by choice": passes & turns["may_pass"],
        "plays after passing": has_passed & ~passes,
        "bombs on smaller plays": ~leads & (size[turns["action"]] > size[turns["to_beat"]]),
    }
    return {
        "turns": outcome.positions["turns"],
        **{figure: count_by_deal(turns, which, len(deals)) for figure, which in counted.items()},
        "winner's score": outcome.scores[outcome.wins],
        "bomb holder's score": mean_where(outcome.scores, holders),
    }


def _holds_bomb(deals: Dealt) -> np.ndarray:
    """By deal and seat: whether it was dealt quads or a straight flush, be they bombs or not."""
    tables, hands = deals.tables, deals.hands[:, : deals.rules.players]
    holds = np.zeros(hands.shape, np.bool_)
    for cards in tables["cards"][np.isin(tables["kind"], (QUADS, STRAIGHT_FLUSH))]:
        holds |= (hands & cards) == cards
    return holds
