"""`bigtwo advise`."""

import json
from dataclasses import dataclass

import tyro

from bigtwo_agents import advise


@dataclass
class Options:
    """Ranks the legal plays in a position."""

    hand: str
    """What the seat to move holds now."""
    history: str = ""
    """Every turn so far, passes too, separated by commas."""
    shown: str | None = None
    """The spare card, with three players."""
    agent: str = "ppo"
    """Whose advice; champion searches, and adds expected scores."""
    rules: str = "standard"
    """A preset or a TOML file."""
    json: bool = False
    """Print JSON in place of the table."""


def run(args: list[str]) -> None:
    options = tyro.cli(Options, args=args, prog="bigtwo advise", config=(tyro.conf.FlagCreatePairsOff,))
    ranked = advise(options.hand, options.history, shown=options.shown, agent=options.agent, rules=options.rules)
    if options.json:
        print(json.dumps([vars(advice) | {"play": str(advice.play)} for advice in ranked], indent=2))
        return
    width = max(len(str(advice.play)) for advice in ranked)
    for advice in ranked:
        score = "" if advice.score is None else f"  expects {advice.score:+.1f}"
        print(f"{advice.play!s:<{width}}  {advice.probability:6.1%}{score}")
