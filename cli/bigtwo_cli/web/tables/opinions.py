"""What an agent thinks of the plays in a position, for hints and for watching it."""

from collections.abc import Sequence
from typing import Any

from bigtwo_agents import Agent
from bigtwo_agents.coaching.advice import rank_plays
from bigtwo_agents.coaching.reasons import Reason
from bigtwo_cli.web.tables.deal import shown_play
from bigtwo_env import Play, View

_MOST_MERGED = 50


def opinion(agent: Agent, view: View, most: int) -> list[dict[str, Any]]:
    """Its likeliest plays, the first being the one that it would make."""
    return [
        explained(advice.play, advice.reasons) | {"probability": advice.probability, "score": advice.score}
        for advice in rank_plays(agent, view)[:most]
        if advice.probability > 0
    ]


def explained(play: Play, reasons: Sequence[Reason]) -> dict[str, Any]:
    return shown_play(play) | {"reasons": [reason.words for reason in reasons]}


def hints(agent: Agent, view: View, most: int) -> list[dict[str, Any]]:
    """Plays that differ only in their suits are one idea, so the likeliest stands for them all."""
    ideas: dict[object, dict[str, Any]] = {}
    for play in opinion(agent, view, _MOST_MERGED):
        idea = ideas.setdefault((play["kind"], *(card[0] for card in play["cards"])), play | {"probability": 0.0})
        idea["probability"] += play["probability"]
    return sorted(ideas.values(), key=lambda idea: -idea["probability"])[:most]
