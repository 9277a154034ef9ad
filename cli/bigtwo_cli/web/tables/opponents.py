"""The agents that a page may ask for. A request gives only a key, so it can never name a path or a program."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from bigtwo_agents import Agent, load
from bigtwo_agents.arena.entrants import read_entry
from bigtwo_agents.loading import Spec, frozen_spec, names_a_path
from bigtwo_agents.spec_text import split_options
from bigtwo_cli.web.tables.beginner import Beginner
from bigtwo_cli.web.tables.refusals import Refused
from bigtwo_env import BigTwoError, Rules
from bigtwo_env.errors import quoted

LEVELS: dict[str, Spec] = {
    "beginner": Beginner(),
    "casual": "smart",
    "regular": "planner",
    "expert": "ppo",
    "champion": "champion",
}
ADVISER = "expert"
_MOST_LOADED = 32


class _Loaded(NamedTuple):
    agent: Agent
    lock: threading.Lock


class Opponents:
    """The levels, and the `guests` that the command line named, each as AGENT or NAME=AGENT."""

    def __init__(self, guests: Sequence[str] = ()) -> None:
        self._specs, self._lock = dict(LEVELS), threading.Lock()
        self._loaded: OrderedDict[tuple[str, Rules], _Loaded] = OrderedDict()
        for spec, name in map(read_entry, guests):
            if (name := name or _short_name(str(spec))) in self._specs:
                raise BigTwoError(f"two opponents are named {quoted(name)}; give a name of its own, as NAME=AGENT")
            self._specs[name] = spec

    @property
    def guests(self) -> list[str]:
        return [key for key in self._specs if key not in LEVELS]

    def identity(self, key: str) -> str:
        """What played under this key, in words that keep their meaning in later releases."""
        return frozen_spec(spec) if key in LEVELS and isinstance(spec := LEVELS[key], str) else key

    @contextmanager
    def lent(self, key: str, rules: Rules) -> Iterator[Agent]:
        agent, lock = self._find(key, rules)
        with nullcontext() if agent.thread_safe else lock:
            yield agent

    def close(self) -> None:
        for agent, _ in self._loaded.values():
            agent.close()

    def _find(self, key: str, rules: Rules) -> _Loaded:
        if key not in self._specs:
            raise Refused(f"this server has no opponent named {quoted(key)}", cause="no_opponent")
        with self._lock:
            if (key, rules) not in self._loaded:
                self._loaded[key, rules] = _Loaded(load(self._specs[key], rules), threading.Lock())
            self._loaded.move_to_end((key, rules))
            if len(self._loaded) > _MOST_LOADED:
                self._loaded.popitem(last=False)[1].agent.close()
            return self._loaded[key, rules]


def _short_name(spec: str) -> str:
    """A run goes by its folder's name."""
    return Path(split_options(spec)[0]).absolute().name if names_a_path(spec) else spec
