"""`bigtwo eval`."""

import json
import sys
from collections.abc import Iterator
from contextlib import closing, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import tyro

from bigtwo_agents.arena.contest import Contest
from bigtwo_agents.arena.duplicates import Block
from bigtwo_agents.arena.entrants import entered, read_entry
from bigtwo_agents.arena.tally import Tally
from bigtwo_agents.statistics.results import Result
from bigtwo_cli.flags.contest import ContestFlags
from bigtwo_cli.progress import watched_blocks
from bigtwo_cli.text.results import print_results
from bigtwo_env.game import Record
from bigtwo_env.reading.records import write_records
from bigtwo_env.support.threads import read_workers

BASELINES = ["random", "greedy", "smart"]


@dataclass
class Options(ContestFlags):
    """Measures an agent against each opponent. By default, every deal is played once from each seat."""

    agent: Annotated[str, tyro.conf.Positional, tyro.conf.arg(metavar="AGENT")]
    """A shipped agent (ppo, champion, ppo-v1, ppo-v2, champion-v1, champion-v2), a baseline (random, greedy, smart,
    planner, ucb, ismcts), a run's folder, a policy file, py:MODULE:NAME or cmd:COMMAND. NAME=AGENT gives it a name."""
    against: Annotated[
        list[list[str]], tyro.conf.UseAppendAction, tyro.conf.arg(metavar="AGENT [AGENT ...]", help_behavior_hint="")
    ] = field(default_factory=list)
    """The opponents, each of which holds all other seats in its match. The default is random, greedy and smart."""
    record: Path | None = None
    """A new JSON Lines file to write every game to."""


def run(args: list[str]) -> None:
    options = tyro.cli(Options, args=args, prog="bigtwo eval", config=(tyro.conf.FlagCreatePairsOff,))
    contest, workers = Contest.of(**options.terms()), read_workers(options.workers)
    specs = [options.agent, *([spec for listed in options.against for spec in listed] or BASELINES)]
    tallies: list[Tally] = []
    try:
        with redirect_stdout(sys.stderr), entered(list(map(read_entry, specs)), contest) as (agent, *others):
            pairings = [contest.table_of(agent, other, number) for number, other in enumerate(others)]
            tallies += map(Tally, pairings)
            with closing(watched_blocks(pairings, workers)) as blocks:
                _follow(blocks, tallies, options.record)
    finally:
        _print([tally.result() for tally in tallies if tally.deals], options.json)


def _follow(blocks: Iterator[tuple[int, Block]], tallies: list[Tally], path: Path | None) -> None:
    def records() -> Iterator[Record]:
        for pairing, played in blocks:
            yield from map(played.record, range(len(played.rows)))
            tallies[pairing].add(played)

    if path:
        write_records(path.expanduser(), records())
    else:
        for pairing, played in blocks:
            tallies[pairing].add(played)


def _print(results: list[Result], as_json: bool) -> None:
    if results and as_json:
        print(json.dumps([result.summary() for result in results], indent=2))
    else:
        print_results(results)
