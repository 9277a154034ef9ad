"""`bigtwo review`."""

import json
from dataclasses import dataclass
from typing import Annotated

import tyro

from bigtwo_agents import review
from bigtwo_agents.jobs.notices import notice
from bigtwo_cli.flags.numbers import OptionalWhole, Whole
from bigtwo_cli.text.review import print_review
from bigtwo_env.support.validation import whole_number


@dataclass
class Options:
    """Finds how many points each choice in recorded deals lost. It uses only what that seat knew at the time."""

    file: Annotated[str, tyro.conf.Positional, tyro.conf.arg(metavar="FILE")]
    """Records: JSON Lines or JSON, which may be compressed with gzip."""
    line: OptionalWhole = None
    """Review only the deal that starts on this line. Lines count from 1."""
    seat: OptionalWhole = None
    """Review only this seat. Seats count from 0."""
    mistakes: Whole = 10
    """How many of the biggest mistakes to list."""
    agent: str = "ppo"
    """The trained policy that judges: ppo, ppo-v1, ppo-v2, a run's folder or a policy file."""
    seed: Whole = 0
    """The seed of the guesses at the hidden cards."""
    json: bool = False
    """Print every choice as JSON, in the order of play."""
    workers: OptionalWhole = None
    """Threads. The default is one for each core."""


def run(args: list[str]) -> None:
    options = tyro.cli(Options, args=args, prog="bigtwo review", config=(tyro.conf.FlagCreatePairsOff,))
    most, where = whole_number(options.mistakes, "--mistakes"), {"line": options.line, "seat": options.seat}
    found = review(
        options.file, agent=options.agent, seed=options.seed, workers=options.workers, progress=True, **where
    )
    if options.json:
        for note in found.notes:
            notice(note)
        print(json.dumps([choice.summary() for choice in found.choices], indent=2))
    else:
        print_review(found, options.agent, most)
