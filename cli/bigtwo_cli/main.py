"""Finds the command and turns a user's mistake into a short message. A command is imported only when it is run."""

import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from bigtwo_cli.streams import OutputError, ReaderLeft, safe_streams

COMMANDS = {
    "train": "train an agent by self-play, then evaluate it",
    "sweep": "train several settings with several seeds, and compare them",
    "eval": "measure an agent against opponents, on duplicate deals",
    "tournament": "play agents against each other: cross-table, ratings and a report",
    "exploit": "find how much a search that knows an agent can win from it",
    "play": "play in the terminal",
    "serve": "play and review deals in a browser",
    "advise": "rank the legal plays in a position",
    "review": "find what each choice in recorded deals lost",
    "replay": "check and show recorded deals",
    "bot": "run an agent as a bot, on standard input and output",
    "rules": "list the presets, or explain one rule set",
    "bench": "measure the speed of the engine and the trainer on this machine",
}
_AGENTS = "Trained agents: ppo and champion. Baselines: random, greedy, smart, planner, ucb and ismcts."
MISTAKE, INTERRUPTED, CLOSED_PIPE = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    name, *args = (sys.argv[1:] if argv is None else argv) or ["--help"]
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with safe_streams(args):
            return _run(name, args, owns_process=argv is None)
    except KeyboardInterrupt:
        _complain("stopped")
        if argv is None:
            _abandon_compiling()
        return INTERRUPTED
    except ReaderLeft:
        return CLOSED_PIPE
    except OutputError as error:
        _complain(f"cannot write to standard output: {error}")
        return MISTAKE
    finally:
        signal.signal(signal.SIGTERM, usual)


def _run(name: str, args: list[str], owns_process: bool) -> int:
    if name in ("-h", "--help", "help"):
        print(_usage())
        return 0
    if name == "--version":
        print("bigtwo", importlib.import_module("importlib.metadata").version("bigtwo"))
        return 0

    if owns_process:  # Imports make no garbage, but many objects, which Python would search for it again and again.
        gc.disable()
    from bigtwo_env import BigTwoError
    from bigtwo_env.support.validation import match_name

    try:
        command = importlib.import_module(f"bigtwo_cli.commands.{match_name(name, COMMANDS, 'command')}")
        if owns_process:
            gc.freeze()
            gc.enable()
        return command.run(args) or 0
    except BigTwoError as error:
        _complain(str(error))
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        _complain("this needs PyTorch, which is not installed; see docs/install.md")
    return MISTAKE


def _complain(message: str) -> None:
    if sys.stderr is not None:
        with suppress(OSError):
            print(f"bigtwo: {message}", file=sys.stderr, flush=True)


def _abandon_compiling() -> None:
    """An ordinary exit would wait for LLVM, for seconds. Files and bots are closed by now."""
    jit = sys.modules.get("bigtwo_env.compiling.jit")
    if jit and jit.is_compiling():
        os._exit(INTERRUPTED)


def _usage() -> str:
    lines = [f"  {name:<12}{job}" for name, job in COMMANDS.items()]
    return "\n".join(
        ["usage: bigtwo COMMAND ...", "", *lines, "", _AGENTS, "`bigtwo COMMAND --help` lists a command's options."]
    )
