"""`bigtwo tournament`."""

import json
import sys
from contextlib import closing, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from bigtwo_agents.arena.evaluation import read_sizes
from bigtwo_agents.arena.report import claim_folder, write_files
from bigtwo_agents.arena.tournaments import Tournament, check_entrants
from bigtwo_agents.external.client import TIMEOUT
from bigtwo_agents.loading import loaded
from bigtwo_cli.numbers import Whole
from bigtwo_cli.printing import print_tournament
from bigtwo_cli.progress import watched_blocks
from bigtwo_env import Rules
from bigtwo_env.errors import printable


@dataclass
class Options:
    """Plays each agent against a table of each other, on the same deals. Writes JSON, CSV and an HTML report."""

    agents: Annotated[list[str], tyro.conf.Positional, tyro.conf.arg(metavar="AGENT AGENT ...")]
    """Baselines such as smart or ucb:rollouts=500, runs' folders, policy files, py:MODULE:NAME or cmd:COMMAND."""
    rules: str = "standard"
    """A preset or a TOML file."""
    deals: Whole = 1000
    """For each match."""
    seed: Whole = 0
    """Of the deals, and of the agents' luck."""
    out: Path | None = None
    """The folder for the files; a new one under runs/ unless given."""
    fresh: bool = False
    """Play a new deal in every game, so that --deals counts the games."""
    json: bool = False
    """Print JSON in place of the tables."""
    workers: int | None = None
    """Threads, and processes of each bot; one for each core unless given."""
    timeout: float = TIMEOUT
    """The seconds that a cmd: bot may take over a reply."""


def run(args: list[str]) -> None:
    options = tyro.cli(Options, args=args, prog="bigtwo tournament", config=(tyro.conf.FlagCreatePairsOff,))
    rules, (deals, workers) = Rules.load(options.rules), read_sizes(options.deals, options.workers)
    specs, stdout = check_entrants(options.agents), sys.stdout
    with redirect_stdout(sys.stderr), loaded(specs, rules, options.seed, options.timeout) as agents:
        tournament, folder = Tournament(agents, rules, deals, options.seed, options.fresh), claim_folder(options.out)
        try:
            with closing(watched_blocks(tournament.pairings, workers)) as blocks:
                for pairing, played in blocks:
                    tournament.add(pairing, played)
        finally:
            with redirect_stdout(stdout):
                _report(tournament, folder, options.json)


def _report(tournament: Tournament, folder: Path, as_json: bool) -> None:
    summary = tournament.summary()
    if not summary["matches"]:
        return
    try:
        print(f"report: {printable(str(write_files(folder, summary, tournament.samples)), 5000)}", file=sys.stderr)
    finally:
        if as_json:
            print(json.dumps(summary, indent=2))
        else:
            print_tournament(summary)
