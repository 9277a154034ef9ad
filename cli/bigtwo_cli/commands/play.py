"""`bigtwo play`."""

import io
import secrets
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import tyro

from bigtwo_agents.loading import loaded
from bigtwo_cli.flags.numbers import OptionalWhole
from bigtwo_cli.terminal.table import Table
from bigtwo_env import BigTwoError, Match, Rules, write_records
from bigtwo_env.errors import printable


@dataclass
class Options:
    """Plays Big Two in the terminal."""

    against: tuple[str, ...] = ("ppo",)
    """The opponents, such as smart, planner, ppo or champion: one for all seats, or one per seat in playing order."""
    rules: str = "standard"
    """A preset, a TOML file or a run."""
    hints: str = "ppo"
    """The agent that gives hints."""
    seed: OptionalWhole = None
    """The seed of the first deal. Each later deal takes the next number."""
    record: Path | None = None
    """A new JSON Lines file for the deals. By default it is named after the date and time."""
    winner_leads: tyro.conf.FlagCreatePairsOff[bool] = False
    """Each deal's winner leads the next, with any play."""
    deals: OptionalWhole = None
    """The match ends after this many deals."""
    target: OptionalWhole = None
    """The match ends once a seat's total reaches this many points."""
    tally: str = "scores"
    """What the totals add up: scores, of which the highest wins, or penalties, of which the lowest wins."""


def run(args: list[str]) -> None:
    options = tyro.cli(Options, args=args, prog="bigtwo play")
    rules, seed = Rules.load(options.rules), secrets.randbelow(10**9) if options.seed is None else options.seed
    others = options.against * (rules.players - 1) if len(options.against) == 1 else options.against
    if len(others) != rules.players - 1:
        raise BigTwoError(f"--against takes one agent, or one for each of the {rules.players - 1} other seats")
    match = Match(
        rules, seed, deals=options.deals, target=options.target, winner_leads=options.winner_leads, tally=options.tally
    )
    path = (options.record or Path(time.strftime("bigtwo-%Y%m%d-%H%M%S.jsonl"))).expanduser()
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")  # A line in another encoding is then refused like any other mistake.
    with loaded([options.hints, *others], rules, seed) as (adviser, *opponents):
        count = write_records(path, Table(match, opponents, adviser).deals())
    print(f"Saved {count} deal{'s' * (count != 1)} in {printable(str(path), 1000)}; try `bigtwo review` on it.")
