"""`bigtwo eval`."""

import json
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

import tyro

from bigtwo_agents.arena.contest import Contest
from bigtwo_agents.arena.entrants import entered, read_entry
from bigtwo_agents.arena.given import read_deals
from bigtwo_agents.arena.tally import Tally, play
from bigtwo_agents.statistics.results import Result
from bigtwo_cli.flags.contest import ContestFlags
from bigtwo_cli.text.results import print_results
from bigtwo_env import BigTwoError
from bigtwo_env.support.threads import read_workers

BASELINES = ["random", "greedy", "smart"]


@dataclass
class Options(ContestFlags):
    """Measures an agent against each opponent. By default, every deal is played once from each seat."""

    agent: Annotated[str, tyro.conf.Positional, tyro.conf.arg(metavar="AGENT")]
    """A shipped agent (ppo, champion, or a version such as ppo-v1), a baseline (random, greedy, smart, planner, ucb,
    ismcts), a run's folder, a policy file, py:MODULE:NAME, cmd:COMMAND or llm:MODEL. NAME=AGENT gives it a name."""
    against: Annotated[
        list[list[str]], tyro.conf.UseAppendAction, tyro.conf.arg(metavar="AGENT [AGENT ...]", help_behavior_hint="")
    ] = field(default_factory=list)
    """The opponents, each of which holds all other seats in its match. The default is random, greedy and smart."""
    record: Path | None = None
    """A new JSON Lines file to write every game to."""
    hands: Path | None = None
    """A file of records, whose deals are played. Without --rules and --deals: all of them, under their own rules."""


def run(args: list[str]) -> None:
    options = tyro.cli(Options, args=args, prog="bigtwo eval", config=(tyro.conf.FlagCreatePairsOff,))
    contest, workers = Contest.of(**options.terms()), read_workers(options.workers)
    specs = [options.agent, *([spec for listed in options.against for spec in listed] or BASELINES)]
    if options.hands:
        if contest.sealed and len(specs) > 2:
            raise BigTwoError("a sealed entrant must not meet a deal twice, so with --hands give one opponent")
        contest = _on_given_deals(contest, options.hands.expanduser(), {word.partition("=")[0] for word in args})
    tallies: list[Tally] = []
    try:
        with redirect_stdout(sys.stderr), entered(list(map(read_entry, specs)), contest) as (agent, *others):
            tallies += [Tally(contest.table_of(agent, other, number)) for number, other in enumerate(others)]
            play(tallies, workers, lambda: len(tallies) * contest.deals, options.record and options.record.expanduser())
    finally:
        _print([tally.result() for tally in tallies if tally.deals], options.json)


def _on_given_deals(contest: Contest, path: Path, flags: set[str]) -> Contest:
    typed = contest.rules if "--rules" in flags else None
    given = read_deals(path, typed)
    deals = contest.deals if "--deals" in flags else len(given)
    if deals > len(given):
        raise BigTwoError(f"{path} has only {len(given):,} different deals: lower --deals, or leave it out")
    return replace(contest, rules=typed or given.rules, deals=deals, given=given.take(range(deals)))


def _print(results: list[Result], as_json: bool) -> None:
    if results and as_json:
        print(json.dumps([result.summary() for result in results], indent=2))
    else:
        print_results(results)
