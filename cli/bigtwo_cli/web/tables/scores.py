"""How each person has done against each opponent."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from bigtwo_agents.statistics.adjustment import without_luck
from bigtwo_agents.statistics.intervals import half_width
from bigtwo_agents.statistics.results import finite
from bigtwo_cli.web.tables.folder import Saved
from bigtwo_cli.web.tables.rule_facts import preset_of
from bigtwo_env.rules import untrusted_rules


def score_rows(deals: Iterable[Saved]) -> list[dict[str, Any]]:
    """A row for each player, opponent and rule set. Deals with hints or undo, and second tries, have rows apart."""
    groups = defaultdict(list)
    for saved in deals:
        info, rules = saved.info, untrusted_rules(saved.record["rules"])
        groups[info.player, info.opponent, info.agent, rules, info.helped].append(saved)
    return [
        {"player": player, "opponent": opponent, "agent": agent, "helped": helped}
        | {"preset": preset_of(rules), "rules": str(rules), "players": rules.players}
        | _figures(group)
        for (player, opponent, agent, rules, helped), group in groups.items()
    ]


def _figures(deals: Sequence[Saved]) -> dict[str, Any]:
    """Unfinished deals are counted too, since leaving the bad ones would raise the score."""
    ended = [(scores, info) for record, info in deals if (scores := record.get("scores"))]
    own = np.array([scores[info.seat] for scores, info in ended])
    adjusted = without_luck(own, np.array([info.luck or 0.0 for _, info in ended]))
    return {
        "deals": len(ended),
        "unfinished": len(deals) - len(ended),
        "wins": sum(scores[info.seat] == max(scores) for scores, info in ended),
        "mean": float(own.mean()) if ended else None,
        "ci95": finite(half_width(own)),
        "adjusted_mean": float(adjusted.mean()) if ended else None,
        "adjusted_ci95": finite(half_width(adjusted)),
    }
