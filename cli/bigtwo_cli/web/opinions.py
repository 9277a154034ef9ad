"""What an agent thinks of the plays in a position, for hints and for watching it."""

from typing import Any

from bigtwo_agents import Agent
from bigtwo_agents.advice import outscoring, rank_plays
from bigtwo_agents.reasons import Reasons
from bigtwo_cli.web.deal import shown_play
from bigtwo_env import Play, View


def opinion(agent: Agent, view: View, most: int) -> list[dict[str, Any]]:
    """Its likeliest plays, the first being the one that it would make."""
    (first, *rest), reasons = rank_plays(agent, view), Reasons(view)
    return [
        explained(advice.play, reasons)
        | {"probability": advice.probability, "score": advice.score}
        | {"outscored": advice is first and bool(outscoring(first, rest))}
        for advice in [first, *rest][:most]
        if advice.probability > 0
    ]


def explained(play: Play, reasons: Reasons) -> dict[str, Any]:
    return shown_play(play) | {"facts": [fact._asdict() for fact in reasons.facts(play)]}
