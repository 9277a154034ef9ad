"""`bigtwo tournament`."""

import json
import shlex
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import tyro

from bigtwo_agents.jobs.notices import notice
from bigtwo_agents.tournaments.round_robin import Tournament, opened
from bigtwo_cli.flags.contest import ContestFlags
from bigtwo_cli.text.tournament import print_tournament
from bigtwo_env import BigTwoError
from bigtwo_env.errors import printable
from bigtwo_env.support.threads import read_workers


@dataclass
class Options(ContestFlags):
    """Plays each agent against a table of each other. Writes JSON, CSV and an HTML report."""

    agents: Annotated[list[str], tyro.conf.Positional, tyro.conf.arg(metavar="AGENT AGENT ...")]
    """Names such as ppo, champion or smart, runs' folders, policy files, py:MODULE:NAME, cmd:COMMAND or llm:MODEL.
    NAME=AGENT gives an entrant a name."""
    open: bool = False
    """Trust py:, cmd: and code= entrants, and play duplicate deals. Without this, any of them seals the tournament."""
    out: Path | None = None
    """The folder for the files. The default is a new one under runs/."""
    resume: Path | None = None
    """The folder of an earlier tournament. Plays only the matches that are missing, or whose entrant has changed."""


def run(args: list[str]) -> None:
    options = tyro.cli(Options, args=args, prog="bigtwo tournament", config=(tyro.conf.FlagCreatePairsOff,))
    terms, workers, stdout = _typed(options.terms(), args), read_workers(options.workers), sys.stdout
    if options.open and options.sealed:
        raise BigTwoError("a tournament is either --open or --sealed, so leave one of them out")
    terms |= {"sealed": False} if options.open else {}
    with redirect_stdout(sys.stderr), opened(options.agents, terms, options.out, options.resume, keep=True) as games:
        try:
            games.play(workers, progress=True)
        finally:
            with redirect_stdout(stdout):
                _report(games, options.json)


def _typed(terms: dict[str, Any], args: list[str]) -> dict[str, Any]:
    """Those that were not left to their defaults, since a resumed tournament has its own."""
    flags = {word.partition("=")[0].removeprefix("--").replace("-", "_") for word in args if word.startswith("--")}
    return {name: value for name, value in terms.items() if name in flags}


def _report(tournament: Tournament, as_json: bool) -> None:
    summary = tournament.summary()
    if not (summary["matches"] or summary.get("faults")):
        return
    try:
        print(f"report: {printable(str(tournament.write_report()), 5000)}", file=sys.stderr)
        if tournament.folder and not summary["complete"]:
            notice(
                f"to continue, run: bigtwo tournament --resume {shlex.quote(str(tournament.folder.path))} ENTRANT..."
            )
    finally:
        if as_json:
            print(json.dumps(summary, indent=2))
        else:
            print_tournament(summary)
