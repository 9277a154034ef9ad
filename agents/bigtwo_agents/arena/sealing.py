"""Makes a contestant of whatever was entered. No code of an outside entrant runs in the contest's own process."""

import os
from collections.abc import Callable
from functools import partial
from typing import NoReturn

import cloudpickle

from bigtwo_agents.agent import Agent
from bigtwo_agents.errors import crash
from bigtwo_agents.external.bots import Bot
from bigtwo_agents.external.contestant import Contestant, Player, Trusted
from bigtwo_agents.external.programs import Host, Limits, Starter, Terms, start_command
from bigtwo_agents.external.reaper import Reaper
from bigtwo_agents.loading import Spec, is_shipped_kind, load, names_a_path
from bigtwo_agents.spec_text import is_outsider, split_head
from bigtwo_env import BigTwoError, Rules

_GAMES_AT_ONCE = 256


def contestant(name: str, spec: Spec, rules: Rules, limits: Limits, reaper: Reaper) -> Contestant:
    if not is_outsider(spec) and (isinstance(spec, str | os.PathLike) or is_shipped_kind(spec)):
        return _trusted(name, spec, rules)
    return Contestant(name, partial(starter(name, spec, rules), Terms("it", limits, reaper)), _GAMES_AT_ONCE)


def starter(name: str, spec: Spec, rules: Rules) -> Starter:
    """What starts a process for an outside entrant."""
    if isinstance(spec, Bot):
        return spec.start
    if not isinstance(spec, str):
        return partial(Host, _pickled(name, spec), rules, 0)
    head, command = split_head(spec)
    return partial(start_command, command) if head == "cmd" else partial(Host, spec, rules, 0)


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
