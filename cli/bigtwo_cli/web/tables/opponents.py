"""The agents that a page may ask for. A request gives only a key, so it can never name a path or a program."""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from bigtwo_agents import Agent, load
from bigtwo_agents.aliases import frozen_spec
from bigtwo_agents.arena.entrants import read_entry
from bigtwo_agents.loading import Spec, names_a_path
from bigtwo_agents.spec_text import split_options
from bigtwo_cli.web.tables.beginner import Beginner
from bigtwo_cli.web.tables.refusals import Refused, Stopping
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
_MOST_LOADED = 32  # Beside those that are in use.
_FAREWELL = 2.0  # Seconds that agents get to close, when the server stops.


@dataclass
class _Slot:
    """For one opponent under one rule set."""

    agent: Agent | None = None
    users: int = 0
    loading: threading.Lock = field(default_factory=threading.Lock)


class Opponents:
    """The levels, and the `guests` that the command line named, each as AGENT or NAME=AGENT."""

    def __init__(self, guests: Sequence[str] = ()) -> None:
        self._specs, self._lock, self._is_closed = dict(LEVELS), threading.Lock(), False
        self._slots: OrderedDict[tuple[str, Rules], _Slot] = OrderedDict()  # The one that was used last is last.
        for spec, name in map(read_entry, guests):
            if (name := name or _short_name(str(spec))) in self._specs:
                raise BigTwoError(f"two opponents are named {quoted(name)}; give a name of its own, as NAME=AGENT")
            self._specs[name] = spec
        self._turns = {key: threading.Lock() for key in self._specs}

    @property
    def guests(self) -> list[str]:
        return [key for key in self._specs if key not in LEVELS]

    def identity(self, key: str) -> str:
        """What played under this key, in words that keep their meaning in later releases."""
        spec = self._specs.get(key)
        return frozen_spec(spec) if isinstance(spec, str) and (key in LEVELS or frozen_spec(spec) != spec) else key

    @contextmanager
    def lent(self, key: str, rules: Rules) -> Iterator[Agent]:
        """An agent that is not `thread_safe` is lent to one at a time, whatever the rules: its module is shared."""
        if key not in self._specs:
            raise Refused(
                f"this server has no opponent named {quoted(key)}; add it with --against", cause="no_opponent"
            )
        with self._slot(key, rules) as slot:
            with slot.loading:
                if slot.agent is None:
                    slot.agent = load(self._specs[key], rules)
            with nullcontext() if slot.agent.thread_safe else self._turns[key]:
                yield slot.agent

    def close(self) -> None:
        with self._lock:
            self._is_closed, slots, self._slots = True, self._slots, OrderedDict()
        deadline = time.monotonic() + _FAREWELL
        for thread in _close_aside(slots.values()):
            thread.join(max(0, deadline - time.monotonic()))

    @contextmanager
    def _slot(self, key: str, rules: Rules) -> Iterator[_Slot]:
        with self._lock:
            if self._is_closed:
                raise Stopping
            slot = self._slots.setdefault((key, rules), _Slot())
            self._slots.move_to_end((key, rules))
            slot.users += 1
        try:
            yield slot
        finally:
            with self._lock:
                slot.users -= 1
                idle = [place for place, other in self._slots.items() if not other.users]
                dropped = [self._slots.pop(place) for place in idle[:-_MOST_LOADED]]
            _close_aside(dropped)


def _close_aside(slots: Iterable[_Slot]) -> list[threading.Thread]:
    """On threads of their own, since an outside agent may take long."""
    threads = [threading.Thread(target=slot.agent.close, daemon=True) for slot in slots if slot.agent is not None]
    for thread in threads:
        thread.start()
    return threads


def _short_name(spec: str) -> str:
    """A run goes by its folder's name."""
    return Path(split_options(spec)[0]).absolute().name if names_a_path(spec) else spec
