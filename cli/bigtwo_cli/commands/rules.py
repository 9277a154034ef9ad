"""`bigtwo rules`: list the presets, or explain one rule set."""

import shutil
import textwrap
from typing import Annotated

import tomli_w
import tyro

from bigtwo_env import Rules
from bigtwo_env.rules import FORMAT
from bigtwo_env.rules.explain import explain
from bigtwo_env.rules.presets import BASES


def run(args: list[str]) -> None:
    tyro.cli(show_rules, args=args, prog="bigtwo rules", config=(tyro.conf.FlagCreatePairsOff,))


def show_rules(
    rules: Annotated[tyro.conf.Positional[str | None], tyro.conf.arg(metavar="RULES")] = None, toml: bool = False
) -> None:
    """List the presets, or explain one rule set in plain words.

    Args:
        rules: A preset's name, a TOML file, or a run's folder.
        toml: Print every option instead, as a rules file to edit.
    """
    if toml:
        _print_as_file(Rules.load(rules or "standard"))
    elif rules is None:
        _list_presets()
    else:
        _explain(Rules.load(rules))


def _print_as_file(rules: Rules) -> None:
    """The steps stay on one line. Under a heading of their own, they would take in any option that is added below."""
    options = rules.options()
    steps = ", ".join(f"{cards} = {rate}" for cards, rate in options.pop("penalty_steps").items())
    print(f"format = {FORMAT}\n{tomli_w.dumps(options)}penalty_steps = {{{steps}}}")


def _list_presets() -> None:
    for name, basis in BASES.items():
        print(f"{name:<15}{basis}")
    print("\n`bigtwo rules NAME_OR_FILE` explains one rule set.")


def _explain(rules: Rules) -> None:
    name, width = str(rules), max(shutil.get_terminal_size((120, 24)).columns, 40)
    print(f"{name}: {BASES[name]}" if name in BASES else "House rules")
    for heading, lines in explain(rules).items():
        print(f"\n{heading}")
        for line in lines:
            print(textwrap.fill(line, width, initial_indent="  ", subsequent_indent="    "))
