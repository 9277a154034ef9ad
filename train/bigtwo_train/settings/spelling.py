"""Reads the settings that are lists, paths or tables, as people give them."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from bigtwo_agents.loading import AGENTS
from bigtwo_agents.spec_text import PROGRAMS, split_head, split_options
from bigtwo_env import BigTwoError
from bigtwo_env.errors import quoted
from bigtwo_env.support.validation import find_name

SELF, LEAGUE = "self", "league"


def as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def agent_list(value: object) -> list[object]:
    return [find_name(spec, (SELF, LEAGUE)) or anchored(spec) for spec in as_list(value)]


def anchored(spec: object) -> object:
    """A policy's path is made absolute, so that the run can be resumed from any folder."""
    if isinstance(spec, Path):
        return absolute(spec)
    if not isinstance(spec, str) or find_name(split_head(spec)[0], [*AGENTS, *PROGRAMS]):
        return spec
    path, options = split_options(spec)
    is_path = os.path.exists(os.path.expanduser(path)) or path.startswith("~")  # noqa: PTH110, PTH111
    return f"{absolute(path)}{':' * bool(options)}{options}" if is_path else spec


def absolute(path: object) -> object:
    return str(Path(os.path.expanduser(path)).absolute()) if isinstance(path, str | Path) else path  # noqa: PTH111


def read_extra(value: object) -> dict[str, Any]:
    """From a table, or from words such as `magnet=0.1`."""
    if isinstance(value, Mapping):
        return dict(value)
    extra: dict[str, Any] = {}
    for word in as_list(value):
        name, equals, text = map(str.strip, str(word).partition("="))
        if not (name and equals):
            raise BigTwoError(f"write each extra setting as NAME=VALUE, not {quoted(word)}")
        extra[name] = _extra_value(text)
    return extra


def _extra_value(text: str) -> object:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower(), text)
