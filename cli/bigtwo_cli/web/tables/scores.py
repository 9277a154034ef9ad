"""How each person has done against each opponent."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from bigtwo_agents.neural.luck import luck_of, shipped_judge
from bigtwo_agents.statistics.adjustment import without_luck
from bigtwo_agents.statistics.intervals import half_width
from bigtwo_agents.statistics.results import finite
from bigtwo_cli.web.tables.folder import Saved
from bigtwo_cli.web.tables.rule_facts import preset_of
from bigtwo_env import View, replay
from bigtwo_env.reading.records import player_name
from bigtwo_env.rules import untrusted_rules

_GUESSES = 64


def score_rows(deals: Iterable[Saved]) -> list[dict[str, Any]]:
    """A row for each player, opponent and rule set. Deals with hints or undo, and second tries, have rows apart."""
    groups = defaultdict(list)
    for saved in deals:
        info, rules = saved.info, untrusted_rules(saved.record["rules"])
        groups[player_name(info.player), info.opponent, info.agent, rules, info.helped].append(saved)
    return [
        {"player": player, "opponent": opponent, "agent": agent, "helped": helped}
        | {"preset": preset_of(rules), "rules": rules.options()}
        | _figures(group)
        for (player, opponent, agent, rules, helped), group in groups.items()
    ]


def _figures(deals: Sequence[Saved]) -> dict[str, Any]:
    """Unfinished deals count too, since leaving the bad ones would raise the score."""
    ended = [(scores, info) for record, info in deals if (scores := record.get("scores"))]
    own, luck = np.array(list(map(_score_and_luck, deals))).T
    adjusted = without_luck(own, luck)
    return {
        "deals": len(ended),
        "unfinished": len(deals) - len(ended),
        "wins": sum(scores[info.seat] == max(scores) for scores, info in ended),
        "mean": float(own.mean()),
        "ci95": finite(half_width(own)),
        "adjusted_mean": float(adjusted.mean()),
        "adjusted_ci95": finite(half_width(adjusted)),
    }


def _score_and_luck(saved: Saved) -> tuple[float, float]:
    record, info = saved
    if scores := record.get("scores"):
        return scores[info.seat], info.luck or 0.0
    return estimate(replay(record).view(info.seat))


def estimate(view: View) -> tuple[float, float]:
    """A seat's score and luck in an unfinished deal. It may still go on, so the hidden hands are only guessed."""
    guessed, judge = view.sample_batch(_GUESSES, seed=0), shipped_judge(view.rules)
    return judge.values(guessed)[:, view.seat].mean(), luck_of(guessed.raw, judge)[:, view.seat].mean()
