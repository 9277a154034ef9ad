"""The agents of a contest, each with a name of its own."""

import copy
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from typing import NamedTuple

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.arena.contest import Contest, Entrant
from bigtwo_agents.arena.host import warm_up
from bigtwo_agents.arena.origins import origin_of
from bigtwo_agents.arena.sealing import contestant
from bigtwo_agents.external.reaper import Reaper
from bigtwo_agents.language.kept import KeptAnswers
from bigtwo_agents.language.model import LanguageModel, digest, is_model
from bigtwo_agents.loading import Spec, is_unnamed, loaded, name_of_spec
from bigtwo_agents.spec_text import split_options
from bigtwo_env import BigTwoError, Views
from bigtwo_env.errors import printable, quoted

MOST_AGENTS, LONGEST_NAME = 32, 100
_STEERING = re.compile("[\\x00-\\x08\\x0b-\\x1f\\x7f-\\x9f]")  # Control characters, but for the tab and the line end.
_NAMED = re.compile(r"([^:/\\=＝]*)[=＝](.*)", re.DOTALL)


class Entry(NamedTuple):
    """Without a name, an agent goes by its spec, or by the name that it has."""

    spec: Spec
    name: str | None = None


def read_entries(agents: Sequence[Spec] | Mapping[str, Spec]) -> list[Entry]:
    """A tournament's entries, checked before any is loaded, since that may start a program."""
    if not isinstance(agents, list | tuple | Mapping):
        raise BigTwoError(f"a tournament takes a list of agents, not {quoted(agents)}")
    if not 2 <= len(agents) <= MOST_AGENTS:
        raise BigTwoError(f"a tournament takes 2 to {MOST_AGENTS} agents, not {len(agents)}")
    if isinstance(agents, Mapping):
        entries = [_named(name, spec) for name, spec in agents.items()]
    else:
        entries = _told_apart(list(map(read_entry, agents)))
    entries = list(map(_as_text, entries))
    names = [entry.name or name_of_spec(entry.spec) for entry in entries]
    if twice := [name for name in names if names.count(name) > 1]:
        raise BigTwoError(f"{quoted(twice[0])} is entered twice; give each agent a name of its own, as NAME=AGENT")
    return entries


def read_entry(spec: Spec) -> Entry:
    """A path that exists is never taken for NAME=SPEC."""
    named = isinstance(spec, str) and not os.path.exists(split_options(spec)[0]) and _NAMED.fullmatch(spec)  # noqa: PTH110
    return _named(named[1], named[2].strip()) if named else Entry(spec)


def _named(name: object, spec: Spec) -> Entry:
    if not (isinstance(name, str) and 0 < len(name.strip()) <= LONGEST_NAME):
        raise BigTwoError(f"an entrant's name must be text of 1 to {LONGEST_NAME} characters, not {quoted(name)}")
    if spec == "":
        raise BigTwoError(f"{quoted(name)} needs an agent after its =, as in Mei=py:mei.py:choose")
    return Entry(spec, name.strip())


def _as_text(entry: Entry) -> Entry:
    """A name goes into faults and files, where it must not steer the terminal that shows them."""
    name, escaped = _STEERING.subn(lambda match: printable(match[0]), entry.name or name_of_spec(entry.spec))
    return Entry(entry.spec, name) if escaped else entry


def _told_apart(entries: list[Entry]) -> list[Entry]:
    """Numbers the different agents that have no names but the same default, such as two lambdas."""
    told = []
    for place, (spec, name) in enumerate(entries):
        namesakes = [other.spec for other in entries[:place] if name_of_spec(other.spec) == name_of_spec(spec)]
        is_another = namesakes and is_unnamed(spec) and not any(other is spec for other in namesakes)
        told.append(Entry(spec, f"{name_of_spec(spec)} #{len(namesakes) + 1}" if is_another else name))
    return told


@contextmanager
def entered(entries: Sequence[Entry], contest: Contest) -> Iterator[list[Entrant]]:
    """Equal entries share an agent. Agents that the caller made are left open afterwards."""
    keys = [(spec if isinstance(spec, str | os.PathLike) else id(spec), name) for spec, name in entries]
    entrants: dict[object, Entrant] = {}
    with ExitStack() as opened:
        reaper = opened.enter_context(closing(Reaper())) if contest.sealed else None
        if reaper:
            warm_up(contest.rules)  # Fills the kernel cache once, and not in every entrant's process.
        for key, entry in zip(keys, entries, strict=True):
            if key not in entrants:
                agent = opened.enter_context(_agent(entry, contest, reaper))
                model = {"model": agent.identity} if isinstance(agent, LanguageModel) else {}
                entrants[key] = Entrant(agent, origin_of(agent.name, entry.spec) | model)
        _prepare_models(list(entrants.values()), contest, opened)
        yield [entrants[key] for key in keys]


def _prepare_models(entrants: Sequence[Entrant], contest: Contest, opened: ExitStack) -> None:
    """A sealed contest keeps no answers: its seed is secret, and other entrants could read the cards in them."""
    field = [entrant.origin.get("model", entrant.agent.name) for entrant in entrants]
    for place, model in enumerate(agent for agent, _ in entrants if isinstance(agent, LanguageModel)):
        if not contest.deals_given:
            raise BigTwoError("a model's requests may cost money, so give the number of deals, as in --deals 20")
        if not contest.sealed:
            terms = contest.rules.options(), contest.deals, contest.seed, contest.purpose, contest.fresh
            model.kept = KeptAnswers(digest(terms, field, place))
            opened.push(model.kept.close)


def _agent(entry: Entry, contest: Contest, reaper: Reaper | None) -> AbstractContextManager[Agent]:
    """A model needs no seal, since each request stands alone. Its server's failures end the contest."""
    if not reaper or is_model(entry.spec) or (contest.by_default and not isinstance(entry.spec, str | os.PathLike)):
        return _open(entry, contest)
    return contestant(entry.name or name_of_spec(entry.spec), entry.spec, contest.rules, contest.limits, reaper)


@contextmanager
def _open(entry: Entry, contest: Contest) -> Iterator[Agent]:
    with loaded([entry.spec], contest.rules, contest.seed, contest.limits.move) as (agent,):
        if isinstance(agent, LanguageModel):
            agent = copy.copy(agent)  # It gets a name and kept answers, for this contest alone.
        if entry.name and (isinstance(entry.spec, str | os.PathLike) or isinstance(agent, LanguageModel)):
            agent.name = entry.name
        yield agent if entry.name in (None, agent.name) else _Renamed(agent, str(entry.name))


class _Renamed(Agent):
    """The user's own object keeps its name."""

    def __init__(self, agent: Agent, name: str) -> None:
        self._agent, self.name = agent, name
        self.thread_safe, self.batch_size = agent.thread_safe, agent.batch_size

    def act(self, views: Views) -> np.ndarray:
        return self._agent.act(views)
