"""Reads the text of a spec: its head, its path and its options."""

import inspect
import math
import os
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from bigtwo_env import BigTwoError, Rules
from bigtwo_env.errors import quoted
from bigtwo_env.support.validation import find_name, match_name, read_whole_number

PROGRAMS = ("py", "cmd")
_FOLDER = re.compile(r"cd\s+(\S.*?)&&(.*)", re.DOTALL)
_OPTIONS = re.compile(r":(?=\s*[\w-]+\s*=)")


def split_options(spec: str) -> tuple[str, str]:
    """A policy's path and its options, as in `runs/mine:temperature=1`. A path that exists is taken whole."""
    if os.path.exists(os.path.expanduser(spec)):  # noqa: PTH110, PTH111
        return spec, ""
    path, *options = _OPTIONS.split(spec, maxsplit=1)
    return path, "".join(options)


def split_head(spec: str) -> tuple[str, str]:
    head, _, rest = spec.partition(":")
    return head.strip().lower(), rest.strip()


def split_folder(program: str) -> tuple[Path | None, str]:
    """What follows `py:` or `cmd:` may begin with a folder to run in, as in `cd mei && ./bot`."""
    if not (match := _FOLDER.fullmatch(program)):
        return None, program
    if not os.path.isdir(folder := " ".join(command_words(match[1]))):  # noqa: PTH112
        raise BigTwoError(f"there is no folder {quoted(folder)} to run in: correct the path after `cd`")
    return Path(folder), match[2].strip()


def command_words(command: str) -> list[str]:
    reader = shlex.shlex(command, posix=True)
    reader.whitespace_split, reader.commenters = True, ""
    if sys.platform == "win32":
        reader.escape = ""  # Backslashes belong to paths there.
    try:
        words = list(reader)
    except ValueError as error:
        raise BigTwoError(f"cannot read the command {quoted(command)}: {str(error).lower()}") from None
    if not words or "\0" in command:
        raise BigTwoError("cmd: needs a command, as in 'cmd:python bot.py'")
    return [os.path.expanduser(word) for word in words]  # noqa: PTH111


def split_target(target: str) -> tuple[str, str]:
    """The module or file, and the name in it, that follow `py:`."""
    source, _, name = map(str.strip, target.rpartition(":"))
    if not source or not name:
        raise BigTwoError(f"write py:MODULE:NAME, as in py:my_bot:choose, not {quoted('py:' + target)}")
    return source, name


def names_a_model(spec: object) -> bool:
    return isinstance(spec, str) and ":" in spec and split_head(spec)[0] == "llm"


def runs_code(spec: object) -> bool:
    """Whether it runs code of its choosing, here or on a server. Such a spec must never be taken from a file."""
    return is_outsider(spec) or names_a_model(spec)


def is_outsider(spec: object) -> bool:
    """Whether loading the spec runs code of its choosing on this machine."""
    if not isinstance(spec, str) or ":" not in spec:
        return False
    keys = [part.partition("=")[0].strip() for part in re.split("[:,]", spec) if "=" in part]
    return split_head(spec)[0] in PROGRAMS or any(find_name(key, ["code"]) for key in keys)


def build(maker: Callable[..., Any], name: str, options: str, rules: Rules, seed: int) -> Any:
    """Calls `maker` with the options, read as the types of its arguments."""
    parameters = inspect.signature(maker).parameters
    given: dict[str, object] = {key: value for key, value in (("seed", seed), ("rules", rules)) if key in parameters}
    named = {
        key: parameter
        for key, parameter in parameters.items()
        if key not in given and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }
    for option in filter(str.strip, re.split(r",(?=\s*(?:[\w-]+\s*=|$))", options)):
        key, equals, value = map(str.strip, option.partition("="))
        if not named:
            raise BigTwoError(f"{name} takes no options, but was given {quoted(option)}")
        if not equals:
            raise BigTwoError(f"write {name}'s options as NAME=VALUE, not {quoted(option)}; it has {', '.join(named)}")
        if (key := match_name(key, named, f"{name} option")) in given:
            raise BigTwoError(f"the {name} option {key!r} is given twice")
        given[key] = _converted(value, named[key], name)
    return maker(**given)


def _converted(text: str, parameter: inspect.Parameter, name: str) -> object:
    hint = type(parameter.default) if parameter.annotation is parameter.empty else parameter.annotation
    kinds = (
        re.findall(r"\w+", hint)
        if isinstance(hint, str)
        else [getattr(k, "__name__", "") for k in (hint, *get_args(hint))]
    )
    if "bool" in kinds:
        return match_name(text, ("true", "false"), f"{parameter.name} value") == "true"
    if "int" not in kinds and "float" not in kinds:
        return text
    if "float" not in kinds:
        return read_whole_number(text, f"the {name} option {parameter.name}")
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise BigTwoError(f"the {name} option {parameter.name} must be a number, not {quoted(text)}")
    return number
