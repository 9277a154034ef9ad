"""Trusted agents that play from processes of their own."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.errors import AgentError, IllegalChoice
from bigtwo_agents.external.programs import Host, Limits, Program, Starter, Terms
from bigtwo_agents.external.protocol import requests
from bigtwo_env import BigTwoError, Rules, Views


class Bot(Agent):
    """A `thread_safe` one starts a process for each thread that asks. `timeout` is the seconds allowed for a reply."""

    batch_size = 512

    def __init__(self, name: str, start: Starter, timeout: float, thread_safe: bool = True) -> None:
        self.name, self.start, self._timeout, self.thread_safe = name, start, timeout, thread_safe
        self._lock = threading.Lock()
        self._idle: dict[threading.Thread, Program] = {}  # By the thread that used it last.
        self._busy: set[Program] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return Bot, (self.name, self.start, self._timeout, self.thread_safe), {"batch_size": self.batch_size}

    @classmethod
    def hosting(cls, spec: str, rules: Rules, seed: int) -> "Bot":
        """A Python agent, with no time limit. It starts now, so that one which cannot be loaded is refused at once."""
        bot = cls(spec, partial(Host, spec, rules, seed), math.inf, thread_safe=False)
        with bot._program() as host:
            bot.batch_size = cast(Host, host).wait_until_ready()
        return bot

    def act(self, views: Views) -> np.ndarray:
        actions: list[int] = []
        if not len(views):
            return np.zeros(0, np.int64)
        with self._program() as program:
            try:
                for action in program.answers(views):
                    actions.append(action)
            except BigTwoError as error:
                raise _failure(error, program, views.take([len(actions)])) from None
        return np.array(actions, np.int64)

    def interrupt(self) -> None:
        """Makes every `act` that is waiting for a reply fail at once."""
        for program in self._busy.copy():
            program.process.kill()

    def close(self) -> None:
        self.interrupt()
        while self._idle:
            self._idle.popitem()[1].close()

    @contextmanager
    def _program(self) -> Iterator[Program]:
        own = threading.current_thread() if self.thread_safe else threading.main_thread()
        with self._lock:
            try:
                program = self._take_idle(own) or self.start(Terms(self.name, Limits(self._timeout)))
            except BigTwoError as error:
                raise AgentError(error) from None
            self._busy.add(program)
        try:
            yield program
        except BaseException:
            program.process.kill()
            raise
        finally:
            self._busy.discard(program)
        if program.process.kill.alive:
            with self._lock:
                self._idle[own] = program

    def _take_idle(self, own: threading.Thread) -> Program | None:
        """A thread keeps its process. One thread plays a whole game, so the bot's notes on it stay at hand."""
        ended = (thread for thread in self._idle if not thread.is_alive())
        return self._idle.pop(own if own in self._idle else next(ended, own), None)


def _failure(error: BigTwoError, program: Program, view: Views) -> AgentError:
    details = f"\nrequest: {next(requests(view, program.request_id))}"
    if complaints := program.kill():
        details += "\n  ".join(["\nits standard error ended with:", *complaints])
    return (IllegalChoice if isinstance(error, IllegalChoice) else AgentError)(f"{error}{details}")
