"""Agents by name."""

import importlib
import inspect
import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, get_args

from bigtwo_agents.agent import Agent, AgentLike
from bigtwo_agents.errors import crash
from bigtwo_agents.external.client import TIMEOUT, Bot
from bigtwo_agents.external.functions import Function
from bigtwo_agents.external.imports import folder_of, import_source
from bigtwo_env import BigTwoError, Rules
from bigtwo_env.errors import quoted
from bigtwo_env.rules import RulesLike
from bigtwo_env.support.files import PathLike
from bigtwo_env.support.validation import find_name, match_name, suggestion, whole_number

Spec = AgentLike | PathLike
Opponents = Spec | list[Spec] | tuple[Spec, ...]

# Modules are imported on demand, so that a baseline never waits for torch.
AGENTS = {
    "random": ("baselines.simple", "Random"),
    "greedy": ("baselines.simple", "Greedy"),
    "smart": ("baselines.smart", "Smart"),
    "planner": ("baselines.planner", "Planner"),
    "ucb": ("baselines.ucb", "Ucb"),
    "ismcts": ("baselines.ismcts", "Ismcts"),
    "ppo": ("neural.shipped", "shipped_policy"),
    "ppo-v1": ("neural.shipped", "shipped_policy"),
    "champion": ("neural.champion", "Champion"),
    "champion-v1": ("neural.champion", "Champion"),
}


def load(spec: Spec, rules: RulesLike = "standard", seed: int = 0, *, timeout: float = TIMEOUT) -> Agent:
    """The agent that a spec names, or that a function plays. A `cmd:` bot has `timeout` seconds for each reply."""
    rules, seed = Rules.load(rules), whole_number(seed, "seed")
    if not isinstance(spec, str | os.PathLike):
        return _as_agent(spec, rules, seed)
    agent = _from_text(spec, rules, seed, timeout) if isinstance(spec, str) else _policy(Path(spec), rules)
    agent.name = str(spec).strip()
    return agent


def runs_code(spec: object) -> bool:
    """Whether loading the spec runs code of its choosing. Such a spec must never be taken from a file."""
    return isinstance(spec, str) and ":" in spec and _split(spec)[0] in ("py", "cmd")


@contextmanager
def loaded(specs: Sequence[Spec], rules: Rules, seed: int, timeout: float = TIMEOUT) -> Iterator[list[Agent]]:
    """An agent for each spec, the same for equal ones. Those that the caller made are left open afterwards."""
    keys = [spec if isinstance(spec, str | Path) else id(spec) for spec in specs]
    agents: dict[object, Agent] = {}
    with ExitStack() as opened:
        for key, spec in zip(keys, specs, strict=True):
            if key not in agents:
                agents[key] = load(spec, rules, seed, timeout=timeout)
                if isinstance(spec, str | os.PathLike | type):
                    opened.callback(agents[key].close)
        yield [agents[key] for key in keys]


def _split(spec: str) -> tuple[str, str]:
    head, _, rest = spec.partition(":")
    return head.strip().lower(), rest.strip()


def _from_text(spec: str, rules: Rules, seed: int, timeout: float) -> Agent:
    head, rest = _split(spec)
    if runs_code(spec):
        return Bot(rest, timeout) if head == "cmd" else _from_python(rest, rules, seed)
    if name := find_name(head, AGENTS):
        module, maker = AGENTS[name]
        return _build(getattr(importlib.import_module(f"bigtwo_agents.{module}"), maker), name, rest, rules, seed)
    if os.path.exists(spec) or re.search(r"[/\\]|\.safetensors$", spec):  # noqa: PTH110
        return _policy(Path(spec), rules)
    raise BigTwoError(f"unknown agent {quoted(spec)}; {suggestion(head, AGENTS)}")


def _policy(path: Path, rules: Rules) -> Agent:
    path = Path(os.path.expanduser(path))  # noqa: PTH111
    if not os.path.exists(path):  # noqa: PTH110
        raise BigTwoError(f"there is no run or policy at {quoted(str(path))}")
    if path.suffix == ".py":
        raise BigTwoError(f"{path} is no policy: write py:{path}:NAME for a function, or 'cmd:python {path}' for a bot")
    return importlib.import_module("bigtwo_agents.neural.policy").load_policy(path, rules)


def _build(maker: type, name: str, options: str, rules: Rules, seed: int) -> Any:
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
    try:
        number = float(re.sub(r",(?=\d{3}\b)", "", text) if "float" not in kinds else text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or ("float" not in kinds and not number.is_integer()):
        wanted = "a number" if "float" in kinds else "a whole number"
        raise BigTwoError(f"the {name} option {parameter.name} must be {wanted}, not {quoted(text)}")
    return number if "float" in kinds else int(number)


def _from_python(target: str, rules: Rules, seed: int) -> Agent:
    source, _, name = map(str.strip, target.rpartition(":"))
    if not source or not name:
        raise BigTwoError(f"write py:MODULE:NAME, as in py:my_bot:choose, not {quoted('py:' + target)}")
    with _importing(source):
        folder = folder_of(source)
    with folder.loading():
        with _importing(source):
            module = import_source(source)
        if not hasattr(module, name):
            public = [known for known in vars(module) if not known.startswith("_")]
            raise BigTwoError(f"{source} has no {quoted(name)}" + (f"; {suggestion(name, public)}" if public else ""))
        return folder.bind(_as_agent(getattr(module, name), rules, seed))


@contextmanager
def _importing(source: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise BigTwoError(f"cannot import {quoted(source)}: {crash(error)}") from error


def is_unnamed(spec: Spec) -> bool:
    """Whether the agent goes by the name of its class or function, which others may share."""
    return not isinstance(spec, str | os.PathLike) and getattr(spec, "name", None) in (None, _default_name(spec))


def _default_name(player: object) -> str:
    return getattr(player, "__name__", type(player).__name__)


def _as_agent(player: Any, rules: Rules, seed: int) -> Agent:
    if isinstance(player, type):
        try:
            player = _build(player, player.__name__, "", rules, seed)
        except Exception as error:
            raise BigTwoError(f"cannot make a {player.__name__}: {crash(error)}") from error
    name = str(getattr(player, "name", None) or _default_name(player))
    if isinstance(player, Agent) and type(player).act is not Agent.act:
        whole_number(player.batch_size, f"the batch_size of {name}")
        if not isinstance(player.name, str):
            player.name = name
        return player
    if isinstance(player, Agent) and type(player).choose is Agent.choose:
        raise BigTwoError(f"{name} must define `act` or `choose`")
    if not callable(choose := getattr(player, "choose", player)):
        raise BigTwoError(f"{quoted(player)} is no agent: give a spec such as 'smart', or a function of a view")
    return Function(choose, name, getattr(player, "close", None))
