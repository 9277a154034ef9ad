"""Makes a contestant of whatever was entered. No code of an outside entrant runs in the contest's own process."""

import os
from collections.abc import Callable
from functools import partial
from typing import NoReturn

import cloudpickle

from bigtwo_agents.agent import Agent
from bigtwo_agents.errors import crash
from bigtwo_agents.external.client import Bot
from bigtwo_agents.external.reaper import Reaper
from bigtwo_agents.loading import Spec, is_shipped_kind, load, names_a_path
from bigtwo_agents.sealed.contestant import Contestant
from bigtwo_agents.sealed.players import BotProgram, Limits, Player, PythonProgram, Trusted
from bigtwo_agents.spec_text import runs_code, split_head
from bigtwo_env import BigTwoError, Rules

_GAMES_AT_ONCE = 256


def contestant(name: str, spec: Spec, rules: Rules, limits: Limits, reaper: Reaper) -> Contestant:
    if isinstance(spec, Bot):
        spec = f"cmd:{spec.command}"
    if isinstance(spec, str) and runs_code(spec):
        head, command = split_head(spec)
        program = partial(BotProgram, command) if head == "cmd" else partial(PythonProgram, spec, rules)
        return Contestant(name, partial(program, limits, reaper), _GAMES_AT_ONCE)
    if isinstance(spec, str | os.PathLike) or is_shipped_kind(spec):
        return _trusted(name, spec, rules)
    return Contestant(name, partial(PythonProgram, _pickled(name, spec), rules, limits, reaper), _GAMES_AT_ONCE)


def _trusted(name: str, spec: Spec, rules: Rules) -> Contestant:
    """A policy file that cannot be read is its entrant's fault, but a misspelt name is the organiser's."""
    new_player: Callable[[], Player]
    try:
        new_player, size = partial(Trusted, agent := load(spec, rules)), agent.batch_size
    except BigTwoError as error:
        if not names_a_path(spec):
            raise
        new_player, size = partial(_refuse, error), Agent.batch_size
    return Contestant(name, new_player, size)


def _refuse(error: BigTwoError) -> NoReturn:
    raise error


def _pickled(name: str, agent: Spec) -> bytes:
    if not (callable(agent) or isinstance(agent, Agent) or hasattr(agent, "choose")):
        load(agent)  # This says why it is not an agent.
    try:
        return bytes(cloudpickle.dumps(agent))
    except Exception as error:
        how = "enter it as py:FILE.py:NAME"
        raise BigTwoError(f"{name} cannot be sent to a process of its own ({crash(error)}); {how}") from None
