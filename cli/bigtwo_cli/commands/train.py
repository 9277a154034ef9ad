"""`bigtwo train`."""

from bigtwo_agents.external.imports import custom_parts
from bigtwo_cli.flags.training import new_config, option, read_flags
from bigtwo_cli.text.results import print_results
from bigtwo_env import BigTwoError
from bigtwo_env.errors import printable
from bigtwo_train import extend, resume, train


def run(args: list[str]) -> None:
    flags = read_flags(
        args,
        "bigtwo train",
        "Trains an agent by self-play, then evaluates it. Flags override CONFIG.",
        resume=option(str, "DIR", "Continue a stopped run."),
        extend=option(str, "DIR", "Train a finished run for the additional --minutes or --steps."),
    )
    code = custom_parts(flags.pop("code")) if "code" in flags else {}
    if len(sources := [name for name in ("resume", "extend", "config") if name in flags]) > 1:
        other = "CONFIG" if sources[1] == "config" else "--extend"
        raise BigTwoError(f"--{sources[0]} takes its settings from the run, so give no {other}")
    if "resume" in flags:
        done = resume(flags.pop("resume"), **flags | code)
    elif "extend" in flags:
        done = extend(flags.pop("extend"), **flags | code)
    else:
        done = train(new_config(flags), **code)
    print_results(done.results)
    if best := done.exploited:
        bound, against = max(0.0, best.mean - best.ci95), printable(best.against)
        reason = "the lower end of the 95% interval" if bound else "and this best response shows no more"
        print(f"\nExploitability of {against}: at least {bound:.2f} points per game, {reason}")
