"""`bigtwo advise`."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import tyro

from bigtwo_agents.advice import advise_on
from bigtwo_env import View
from bigtwo_env.history import read_position, written


@dataclass
class Options:
    """Ranks the legal plays in a position."""

    hand: str
    """What the seat to move holds now."""
    history: str = ""
    """Every turn so far, passes too, separated by commas or semicolons: "3D 3H; pass" is two turns."""
    shown: str | None = None
    """The spare card, with three players."""
    free_lead: bool = False
    """The deal's first seat was given the lead, as the last winner is, and could begin with any play."""
    agent: str = "ppo"
    """Whose advice; champion searches, and adds expected scores."""
    rules: str = "standard"
    """A preset, a TOML file or a run."""
    json: bool = False
    """Print JSON in place of the table."""


def run(args: list[str]) -> None:
    options = tyro.cli(Options, args=args, prog="bigtwo advise", config=(tyro.conf.FlagCreatePairsOff,))
    view = read_position(options.rules, options.hand, options.history, options.shown, options.free_lead)
    print(*_position(view), sep="\n", file=sys.stderr)
    ranked = advise_on(view, options.agent)
    if options.json:
        print(json.dumps([vars(advice) | {"play": str(advice.play)} for advice in ranked], indent=2))
        return
    width = max(len(str(advice.play)) for advice in ranked)
    for advice in ranked:
        score = "" if advice.score is None else f"  expects {advice.score:+.1f}"
        print(f"{advice.play!s:<{width}}  {advice.probability:6.1%}{score}")


def _position(view: View) -> Iterator[str]:
    """As it was read, so that a person can see a slip in what they typed."""
    yield f"Rules:      {view.rules}"
    if view.leader is not None:
        yield f"Free lead:  seat {view.leader}"
    yield f"History:    {written(view) or 'none'}"
    if view.shown:
        yield f"Spare card: {view.shown}"
    seats = (f"seat {seat}{' (you)' * (seat == view.seat)}: {count}" for seat, count in enumerate(view.counts))
    yield f"Cards left: {'; '.join(seats)}"
    yield f"Your hand:  {' '.join(view.hand)}"
    yield f"To beat:    {view.to_beat} ({view.to_beat.kind.replace('_', ' ')})" if view.to_beat else "You lead."
