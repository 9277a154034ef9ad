"""`bigtwo sweep`."""

import json
import re
import sys
from contextlib import redirect_stdout
from typing import Annotated, Any, get_origin

import tyro

from bigtwo_agents.external.imports import custom_parts
from bigtwo_agents.jobs.notices import notice
from bigtwo_cli.flags.numbers import Whole
from bigtwo_cli.flags.training import new_config, option, read_flags
from bigtwo_cli.text.results import print_sweep
from bigtwo_env import BigTwoError
from bigtwo_env.errors import quoted
from bigtwo_env.support.validation import find_name
from bigtwo_train import Config, sweep
from bigtwo_train.sweeps.summary import PLOT_FILE, settings_label

_VARY = "A setting and its values, such as learning-rate=0.001,0.004. Repeat it to try every combination."


def run(args: list[str]) -> None:
    vary = tyro.conf.arg(metavar="NAME=A,B ...", help=_VARY, help_behavior_hint="")
    flags = read_flags(
        args,
        "bigtwo sweep",
        "Trains each combination of settings with several seeds, and evaluates all runs on the same deals. "
        "The runs are kept in --out. To continue after a stop, run the same command again.",
        vary=Annotated[tuple[list[str], ...], tyro.conf.UseAppendAction, vary],
        seeds=option(Whole, "N", "Runs for each choice of settings, with seeds from --seed upward.", "3"),
        json=Annotated[bool, tyro.conf.arg(help="Print JSON instead of the table.", help_behavior_hint="")],
    )
    if "out" not in flags:
        raise BigTwoError("a sweep needs --out DIR, where it keeps its runs")
    varied = _read_vary([word for words in flags.pop("vary") for word in words])
    _refuse_two_budgets(flags, varied)
    out, seeds, as_json = flags.pop("out"), flags.pop("seeds", 3), flags.pop("json")
    with redirect_stdout(sys.stderr):
        code = custom_parts(flags.pop("code")) if "code" in flags else {}
        done = sweep(new_config(flags), varied, seeds, out=out, **code)
    notice(f"plot: {done.folder / PLOT_FILE}")
    if as_json:
        print(json.dumps(done.results, indent=2))
    else:
        print_sweep(done.results, settings_label)


def _refuse_two_budgets(flags: dict[str, Any], varied: dict[str, list[Any]]) -> None:
    """A varied budget replaces the config's, so a flag for the other budget would have no effect."""
    settings = {find_name(name, Config.model_fields) for name in varied}
    for given, other in (("steps", "minutes"), ("minutes", "steps")):
        if flags.get(given) and other in settings:
            raise BigTwoError(f"--{given} and --vary {other} both set the budget, so give only one of them")


def _read_vary(words: list[str]) -> dict[str, list[Any]]:
    varied: dict[str, list[Any]] = {}
    for word in words:
        name, equals, text = map(str.strip, word.partition("="))
        values = [value.strip() for value in re.split("[,，]", text.removesuffix(","))]
        if not (equals and all(values)):
            raise BigTwoError(f"write --vary as NAME=A,B, not {quoted(word)}")
        if any(re.fullmatch(r"0\d\d", value) for value in values[1:]):
            raise BigTwoError(
                f"{quoted(word)} has two readings: commas separate values, so write 1000 or 1e3, not 1,000"
            )
        if name in varied:
            raise BigTwoError(f"{quoted(name)} is varied twice")
        setting = find_name(name, Config.model_fields)
        is_list = setting and get_origin(Config.model_fields[setting].annotation) is tuple
        varied[name] = [re.split(r"[+\s]+", value) if is_list else value for value in values]
    return varied
