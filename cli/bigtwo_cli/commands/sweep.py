"""`bigtwo sweep`."""

import json
import re
import sys
from contextlib import nullcontext, redirect_stdout
from typing import Annotated, Any, get_origin

import tyro

from bigtwo_agents.jobs.notices import notice
from bigtwo_cli.flags.numbers import Whole
from bigtwo_cli.flags.training import new_config, option, read_flags
from bigtwo_cli.text.results import print_sweep
from bigtwo_env import BigTwoError
from bigtwo_env.errors import quoted
from bigtwo_env.support.threads import cores
from bigtwo_env.support.validation import find_name, whole_number
from bigtwo_train import Config
from bigtwo_train.sweeps.sweeping import run_sweep
from bigtwo_train.sweeps.trials import row_label
from bigtwo_train.sweeps.workers import LocalProcesses

_FAILED = 1
_VARY = "A setting and its values, such as width=64,128 or code=none,idea.py. Repeat it to try every combination."


def run(args: list[str]) -> int:
    vary = tyro.conf.arg(metavar="NAME=A,B ...", help=_VARY, help_behavior_hint="")
    flags = read_flags(
        args,
        "bigtwo sweep",
        "Trains each combination of settings with several seeds, and evaluates all runs on the same deals. "
        "The runs are kept in --out. To continue after a stop, run the same command again.",
        vary=Annotated[tuple[list[str], ...], tyro.conf.UseAppendAction, vary],
        seeds=option(Whole, "N", "Runs for each choice of settings, with seeds from --seed upward.", "3"),
        jobs=option(Whole, "N", "Runs to train at once, each in a process of its own.", "1"),
        json=Annotated[bool, tyro.conf.arg(help="Print JSON instead of the table.", help_behavior_hint="")],
    )
    if "out" not in flags:
        raise BigTwoError("a sweep needs --out DIR, where it keeps its runs")
    varied = _read_vary([word for words in flags.pop("vary") for word in words])
    _refuse_two_budgets(flags, varied)
    out, seeds, as_json = flags.pop("out"), flags.pop("seeds", 3), flags.pop("json")
    code, jobs = flags.pop("code", {}), whole_number(flags.pop("jobs", 1), "jobs", 1, 1024)
    jobs = _fair_jobs(jobs, config := new_config(flags), varied)
    with redirect_stdout(sys.stderr), LocalProcesses(jobs) if jobs > 1 else nullcontext() as executor:
        done = run_sweep(config, varied, seeds, out, code, executor, progress=True)
    notice(f"figures, as PNG and PDF: {done.folder}")
    if as_json:
        print(json.dumps(done.results, indent=2))
    else:
        print_sweep(done.results, row_label)
    return _FAILED if any(row["failed"] for row in done.results) else 0


def _fair_jobs(jobs: int, config: Config, varied: dict[str, list[Any]]) -> int:
    """Runs that share cores would get unequal work done in equal minutes."""
    settings = {find_name(name, Config.model_fields): values for name, values in varied.items()}
    threads = max(config.changed(threads=count).threads for count in settings.get("threads", [config.threads]))
    most = max(1, cores() // threads)
    if jobs <= most or "steps" in settings or not (config.minutes or "minutes" in settings):
        return jobs
    notice(
        f"--jobs is lowered to {most}, so that each timed run has its cores; for more, give --steps or fewer --threads"
    )
    return most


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
