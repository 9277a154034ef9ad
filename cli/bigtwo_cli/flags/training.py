"""A flag for each setting of a run, for the commands that train."""

from dataclasses import field, make_dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

import tyro
from pydantic.fields import FieldInfo

from bigtwo_train import Config
from bigtwo_train.settings.files import shipped_configs


def option(kind: Any, metavar: str, help: str, default: str = "") -> Any:
    hint = default and f"(default: {default})"
    return Annotated[kind | None, tyro.conf.arg(metavar=metavar, help=help, help_behavior_hint=hint)]


def read_flags(args: list[str], prog: str, description: str, **own: Any) -> dict[str, Any]:
    """Those that were given. Settings are left as text, for `Config` to read."""
    config = option(str, "CONFIG", f"A TOML file, or {', '.join(shipped_configs())}.")
    code = option(
        str,
        "FILE",
        "A Python file or module that defines your own network, critic, encoder, method, objective or agents.",
    )
    settings = {name: _flag(setting) for name, setting in Config.model_fields.items()}
    types = {"config": Annotated[config, tyro.conf.Positional], **own, "code": code, **settings}
    options = make_dataclass("Options", [(name, kind, field(default=_unset(kind))) for name, kind in types.items()])
    flags: object = tyro.cli(
        options, args=args, prog=prog, description=description, config=(tyro.conf.FlagCreatePairsOff,)
    )
    unset = [name for name, value in vars(flags).items() if value is None or (value is False and name in settings)]
    return {name: value for name, value in vars(flags).items() if name not in unset}


def new_config(flags: dict[str, Any]) -> Config:
    source = flags.pop("config", None)
    return Config.load(source, **flags) if source else Config(**flags)


def _unset(kind: Any) -> object:
    plain = get_args(kind)[0]
    return False if plain is bool else () if get_origin(plain) is tuple else None


def _flag(setting: FieldInfo) -> Any:
    kind, default = get_origin(setting.annotation), setting.get_default(call_default_factory=True, validated_data={})
    if setting.annotation is bool:
        return Annotated[bool, tyro.conf.arg(help=setting.description)]
    if kind in (tuple, dict):
        return option(list[str], "VALUE ...", setting.description or "", " ".join(default))
    choices = get_args(setting.annotation) if kind is Literal else ["VALUE"]
    return option(str, "|".join(choices), setting.description or "", "" if default is None else str(default))
