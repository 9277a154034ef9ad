"""Finds the command and turns a user's mistake into a short message. A command is imported only when it is run."""

import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

COMMANDS = {
    "train": "train an agent by self-play, then evaluate it",
    "eval": "measure an agent against opponents, on duplicate deals",
    "tournament": "play agents against each other: cross-table, ratings and a report",
    "play": "play in the terminal",
    "advise": "rank the legal plays in a position",
    "replay": "check and show recorded deals",
    "bot": "be an agent, through the bot protocol",
    "rules": "list the presets, or explain one rule set",
    "bench": "measure this machine",
}
MISTAKE, INTERRUPTED, CLOSED_PIPE = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    name, *args = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name in ("-h", "--help", "help"):
        print(_usage())
        return 0
    if name == "--version":
        print("bigtwo", importlib.import_module("importlib.metadata").version("bigtwo"))
        return 0
    _print_any_text()
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _run(name, args)
    except KeyboardInterrupt:
        print("bigtwo: stopped", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CLOSED_PIPE
    finally:
        signal.signal(signal.SIGTERM, usual)


def _run(name: str, args: list[str]) -> int:
    from bigtwo_env import BigTwoError
    from bigtwo_env.support.validation import match_name

    try:
        command = importlib.import_module(f"bigtwo_cli.commands.{match_name(name, COMMANDS, 'command')}")
        return command.run(args) or 0
    except BigTwoError as error:
        print(f"bigtwo: {error}", file=sys.stderr)
        return MISTAKE


def _print_any_text() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _usage() -> str:
    lines = [f"  {name:<12}{job}" for name, job in COMMANDS.items()]
    return "\n".join(
        ["usage: bigtwo COMMAND ...", "", *lines, "", "`bigtwo COMMAND --help` lists a command's options."]
    )
