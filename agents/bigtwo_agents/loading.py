"""Agents by name."""

import importlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from bigtwo_agents.agent import Agent, AgentLike
from bigtwo_agents.aliases import NEWEST
from bigtwo_agents.errors import crash
from bigtwo_agents.external.bots import Bot
from bigtwo_agents.external.functions import Function
from bigtwo_agents.external.imports import clashes, import_source, importing
from bigtwo_agents.external.programs import TIMEOUT, Program, read_command, read_seconds
from bigtwo_agents.language.model import LanguageModel
from bigtwo_agents.neural.policy import policy_from_spec
from bigtwo_agents.spec_text import PROGRAMS, build, split_folder, split_head, split_options, split_target
from bigtwo_env import BigTwoError, Rules
from bigtwo_env.errors import quoted
from bigtwo_env.files import PathLike
from bigtwo_env.rules import RulesLike
from bigtwo_env.support.validation import find_name, suggestion, whole_number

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
    "ppo-v1": ("neural.shipped", "ppo_v1"),
    "ppo-v2": ("neural.shipped", "ppo_v2"),
    "champion-v1": ("champion.v1", "Champion"),
    "champion-v2": ("champion.v2", "champion_v2"),
}
AGENTS |= {name: AGENTS[frozen] for name, frozen in NEWEST.items()}


def load(spec: Spec, rules: RulesLike = "standard", seed: int = 0, *, timeout: float = TIMEOUT) -> Agent:
    """The agent that a spec names, or that a function plays. A `cmd:` bot has `timeout` seconds for each reply."""
    rules, seed = Rules.load(rules), whole_number(seed, "seed")
    if not isinstance(spec, str | os.PathLike):
        return _as_agent(spec, rules, seed)
    agent = _from_text(spec, rules, seed, timeout) if isinstance(spec, str) else _policy(Path(spec), "", rules, seed)
    agent.name = str(spec).strip()
    return agent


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


def _from_text(spec: str, rules: Rules, seed: int, timeout: float) -> Agent:
    head, rest = split_head(spec)
    if head == "cmd" and ":" in spec:
        seconds = read_seconds(timeout, "timeout")
        return Bot(spec, partial(Program, read_command(rest)), seconds)
    if head == "py" and ":" in spec:
        folder, target = split_folder(rest)
        source, attribute = split_target(target)
        if folder or clashes(source):
            return Bot.hosting(spec, rules, seed)
        return from_python(source, attribute, rules, seed)
    if head == "llm" and ":" in spec:
        model, *settings = re.split(r"[:,](?=\s*[\w-]+\s*=)", f":{rest}")  # A model's name may hold colons.
        return build(partial(LanguageModel, model[1:].strip()), "llm", ",".join(settings), rules, seed)
    if name := find_name(head, AGENTS):
        module, maker = AGENTS[name]
        return build(getattr(importlib.import_module(f"bigtwo_agents.{module}"), maker), name, rest, rules, seed)
    if names_a_path(spec):
        path, options = split_options(spec)
        return _policy(Path(path), options, rules, seed)
    raise BigTwoError(f"unknown agent {quoted(spec)}; {suggestion(head, AGENTS)}")


def names_a_path(spec: Spec) -> bool:
    """Whether it is meant as a policy file or a run, even if there is none."""
    if not isinstance(spec, str):
        return isinstance(spec, os.PathLike)
    head, path = split_head(spec)[0], split_options(spec)[0]
    if (head in (*PROGRAMS, "llm") and ":" in spec) or find_name(head, AGENTS):
        return False
    return os.path.exists(path) or bool(re.search(r"[/\\]|\.safetensors$", path))  # noqa: PTH110


def is_shipped_kind(agent: object) -> bool:
    """Whether the object is a baseline, a policy or a champion, and may be asked from any thread."""
    if not isinstance(agent, Agent) or "act" in vars(agent):
        return False
    ours = tuple(f"bigtwo_agents.{folder}." for folder in ("baselines", "champion", "neural"))
    return type(agent).__module__.startswith(ours) and agent.thread_safe


def _policy(path: Path, options: str, rules: Rules, seed: int) -> Agent:
    path = Path(os.path.expanduser(path))  # noqa: PTH111
    if not os.path.exists(path):  # noqa: PTH110
        raise BigTwoError(f"there is no run or policy at {quoted(str(path))}")
    if path.suffix == ".py":
        raise BigTwoError(
            f"{path} is not a policy: write py:{path}:NAME for a function, or 'cmd:python {path}' for a bot"
        )
    return build(partial(policy_from_spec, path), "policy", options, rules, seed)


def from_python(source: str, name: str, rules: Rules, seed: int) -> Agent:
    with importing(source):
        module = import_source(source)
        if not hasattr(module, name):
            public = [known for known in vars(module) if not known.startswith("_")]
            raise BigTwoError(f"{source} has no {quoted(name)}" + (f"; {suggestion(name, public)}" if public else ""))
        return _as_agent(getattr(module, name), rules, seed)


def name_of_spec(spec: Spec) -> str:
    if isinstance(spec, str | os.PathLike):
        return str(spec).strip()
    name = getattr(spec, "name", None)
    return str(name) if name and not isinstance(name, property) else _default_name(spec)


def is_unnamed(spec: Spec) -> bool:
    """Whether the agent goes by the name of its class or function, which others may share."""
    return not isinstance(spec, str | os.PathLike) and getattr(spec, "name", None) in (None, _default_name(spec))


def _default_name(player: object) -> str:
    return getattr(player, "__name__", type(player).__name__)


def _as_agent(player: Any, rules: Rules, seed: int) -> Agent:
    if isinstance(player, type):
        try:
            player = build(player, player.__name__, "", rules, seed)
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
        raise BigTwoError(f"{quoted(player)} is not an agent: give a spec such as 'smart', or a function of a view")
    return Function(choose, name, getattr(player, "close", None))
