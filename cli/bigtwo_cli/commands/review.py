"""`bigtwo review`."""

import json
import os
from dataclasses import dataclass
from typing import Annotated

import tyro

from bigtwo_agents import Review
from bigtwo_agents.aliases import frozen_spec
from bigtwo_agents.coaching.reviewing import Reviewer, logged_deals
from bigtwo_agents.jobs.notices import notice
from bigtwo_cli.flags.numbers import OptionalWhole, Whole
from bigtwo_cli.text.review import print_review
from bigtwo_env import BigTwoError
from bigtwo_env.reading.sources import Replayer
from bigtwo_env.support.validation import whole_number


@dataclass
class Options:
    """Finds how many points each choice in recorded deals lost. It uses only what that seat knew at the time."""

    files: Annotated[list[str], tyro.conf.Positional, tyro.conf.arg(metavar="FILE [FILE ...]")]
    """Records: JSON Lines or JSON, which may be compressed with gzip."""
    line: OptionalWhole = None
    """Review only the deal that starts on this line. Lines count from 1."""
    seat: OptionalWhole = None
    """Review only this seat. Seats count from 0."""
    player: str | None = None
    """Review only the player with this name, in whichever seats."""
    winner_leads: bool = False
    """A record without a leader may begin with a free lead."""
    skip_bad: bool = False
    """End with status 0 although some deals do not replay. They are left out and named in any case."""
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
    most, replayer = whole_number(options.mistakes, "--mistakes"), Replayer(options.winner_leads, notice)
    reviewer = Reviewer(options.agent, options.seed, options.workers)
    files = {os.path.realpath(file): file for file in options.files}.values()  # Two patterns may match one file.
    if deals := logged_deals(files, options.line, replayer):
        _print(reviewer.review_all(deals, options.seat, options.player, progress=True), options, most)
    elif not replayer.bad:
        raise BigTwoError("there is no deal to review: give one or more files of records")
    for sentence in replayer.verdict(options.skip_bad):
        notice(sentence)


def _print(found: Review, options: Options, most: int) -> None:
    if options.json:
        for note in found.notes:
            notice(note)
        print(json.dumps([choice.summary() for choice in found.choices], indent=2))
    else:
        print_review(found, frozen_spec(options.agent), most)
