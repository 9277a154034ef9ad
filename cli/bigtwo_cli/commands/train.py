"""`bigtwo train`."""

from dataclasses import field, make_dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

import tyro
from pydantic.fields import FieldInfo

from bigtwo_agents.intervals import interval
from bigtwo_cli.printing import print_results
from bigtwo_env import BigTwoError
from bigtwo_train import Config, resume, train
from bigtwo_train.config import shipped_configs


def run(args: list[str]) -> None:
    flags = dict(vars(tyro.cli(_options(), args=args, prog="bigtwo train", description=_DESCRIPTION)))
    source, old = flags.pop("config"), flags.pop("resume")
    settings = {name: value for name, value in flags.items() if value is not None}
    if old and source:
        raise BigTwoError("--resume takes its settings from the run, so give no CONFIG")
    done = resume(old, **settings) if old else train(Config.load(source, **settings) if source else Config(**settings))
    print_results(done.results)
    if done.exploited:
        score = interval(done.exploited.mean, done.exploited.ci95)
        print(f"\nExploitability of {done.exploited.against}: at least {score} a game, by this best response")


_DESCRIPTION = "Trains an agent by self-play, then evaluates it. Flags override CONFIG."


def _options() -> type:
    """A flag for each setting. Each is None unless given, and is left as text for `Config` to read."""
    config = tyro.conf.arg(
        metavar="CONFIG", help=f"A TOML file, or {', '.join(shipped_configs())}.", help_behavior_hint=""
    )
    old = tyro.conf.arg(metavar="DIR", help="Go on with a stopped run.", help_behavior_hint="")
    types = {
        "config": Annotated[str | None, tyro.conf.Positional, config],
        "resume": Annotated[str | None, old],
        **{name: _flag(setting) for name, setting in Config.model_fields.items()},
    }
    return make_dataclass("Options", [(name, kind, field(default=None)) for name, kind in types.items()])


def _flag(setting: FieldInfo) -> Any:
    kind, default = get_origin(setting.annotation), setting.default
    many = kind is tuple
    metavar = "|".join(get_args(setting.annotation)) if kind is Literal else "VALUE ..." if many else "VALUE"
    shown = " ".join(default) if many else "" if default is None else str(default)
    arg = tyro.conf.arg(metavar=metavar, help=setting.description, help_behavior_hint=shown and f"(default: {shown})")
    return Annotated[list[str] | None, arg] if many else Annotated[str | None, arg]
