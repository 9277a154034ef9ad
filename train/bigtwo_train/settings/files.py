"""Finds configs and reads them, also those that earlier releases left in their runs."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bigtwo_agents.aliases import stored_spec
from bigtwo_env import BigTwoError, __version__
from bigtwo_env.errors import quoted
from bigtwo_env.files import PathLike, located, read_toml
from bigtwo_env.support.validation import find_name, match_keys, suggestion, without_format
from bigtwo_train.settings.spelling import as_list

FORMAT = 2
_PACKAGE = Path(__file__).parents[1]
# The wheel carries the checkout's `configs/` inside the package.
SHIPPED = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parents[1] / "configs"
_RUN_FILES = ("checkpoints", "metrics.jsonl", "policy.safetensors")
# Format 1 told what a run was given and had done among its settings.
_NO_SETTINGS = ("custom_network", "custom_encoder", "extended_at")
_NAMING_AGENTS = ("start_from", "opponents", "against")
_METHOD_OF_FIRST_RELEASE = {"least_chance": 0.0, "momentum": 0.9, "features": 1, "critic_features": 1}


def shipped_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.toml")) if not path.stem.endswith("rules")}


def find_config(source: PathLike) -> Path:
    shipped = shipped_configs()
    if name := find_name(source, shipped):
        return shipped[name]
    if Path(source).suffix or Path(source).parent != Path() or find_name(str(source), map(str, Path().iterdir())):
        return Path(os.path.expanduser(source))  # noqa: PTH111
    raise BigTwoError(f"unknown config {quoted(source)}; {suggestion(source, shipped)}")


def read_settings(path: Path, names: Iterable[str]) -> dict[str, Any]:
    """A file that a config names is sought beside the config first."""
    stored, folder = read_toml(path), path.parent
    with located(path):
        if stored.get("format", 1) == 1:
            in_run = path.name == "config.toml" and any((folder / name).exists() for name in _RUN_FILES)
            stored = from_format_1(stored, in_run)
        settings = match_keys(without_format(stored, FORMAT, "config"), names, "setting")
    if "rules" in settings:
        settings["rules"] = _rules_beside(folder, settings["rules"])
    if "mix" in settings:
        settings["mix"] = [_rules_beside(folder, entry) for entry in as_list(settings["mix"])]
    if "records" in settings:
        settings["records"] = [_beside(folder, name) for name in as_list(settings["records"])]
    return settings


def from_format_1(stored: Mapping[str, Any], of_run: bool = True) -> dict[str, Any]:
    """A run that is older than some settings keeps the method that it had without them."""
    settings = {name: value for name, value in stored.items() if name not in _NO_SETTINGS}
    if settings.get("objective") == "custom":
        settings["objective"] = "score"
    if settings.get("learner") == "custom":
        settings["learner"] = "imitation" if settings.get("records") else "ppo"
    if not of_run:
        return settings
    if (release := release_of(stored)) == "0.1.0":
        settings = {"advantage_share": 1.0} | _METHOD_OF_FIRST_RELEASE | settings
    return {"head_coef": 0.0} | with_agents_of(release, settings)


def release_of(settings: Mapping[str, Any]) -> str:
    """That which began a run, from the settings that it knew."""
    if "head_coef" in settings:
        return __version__
    return "0.1.0" if settings.keys().isdisjoint(_METHOD_OF_FIRST_RELEASE) else "0.2.0"


def with_agents_of(release: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """`ppo` and `champion` keep the meaning that they had in that release."""

    def spelt_out(specs: object) -> object:
        if isinstance(specs, list | tuple):
            return type(specs)(map(spelt_out, specs))
        return stored_spec(specs, release) if isinstance(specs, str) else specs

    return {name: spelt_out(value) if name in _NAMING_AGENTS else value for name, value in settings.items()}


def own_parts_in_format_1(stored: Mapping[str, Any]) -> list[str]:
    marks = {
        "objective": stored.get("objective") == "custom",
        "network": stored.get("custom_network"),
        "encoder": stored.get("custom_encoder"),
        "method": stored.get("learner") == "custom",
    }
    return [part for part, marked in marks.items() if marked]


def _rules_beside(folder: Path, rules: object) -> object:
    return _beside(folder, rules) if isinstance(rules, str) and rules.endswith(".toml") else rules


def _beside(folder: Path, name: object) -> object:
    return folder / name if isinstance(name, str) and os.path.isfile(folder / name) else name  # noqa: PTH113
