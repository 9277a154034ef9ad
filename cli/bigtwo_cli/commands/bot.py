"""`bigtwo bot`."""

import io
import sys
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass
from functools import cache
from typing import Annotated, cast

import tyro

from bigtwo_agents import load
from bigtwo_agents.external.server import serve
from bigtwo_cli.flags.numbers import Whole
from bigtwo_env import Rules


@dataclass
class Options:
    """Answers requests of the bot protocol on standard input and output, until the input closes."""

    agent: Annotated[str, tyro.conf.Positional, tyro.conf.arg(metavar="AGENT")]
    """ppo, champion, a baseline such as smart, a run's folder, a policy file or py:MODULE:NAME."""
    rules: str = "standard"
    """The rules for requests that name none: a preset or a TOML file."""
    seed: Whole = 0
    """The seed of the agent's random choices."""
    keep_going: bool = False
    """Reply to a bad request with an error, and continue."""


def run(args: list[str]) -> None:
    options = tyro.cli(Options, args=args, prog="bigtwo bot", config=(tyro.conf.FlagCreatePairsOff,))
    rules = Rules.load(options.rules)
    source, sink = (cast(io.BufferedIOBase, stream.buffer) for stream in (sys.stdin, sys.stdout))
    with redirect_stdout(sys.stderr), ExitStack() as opened:
        agent_for = cache(lambda rules: opened.enter_context(load(options.agent, rules, options.seed)))
        agent_for(rules)  # A wrong name is refused before any request comes.
        serve(agent_for, rules, options.seed, source, sink, options.keep_going)
