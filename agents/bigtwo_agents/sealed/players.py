"""What plays one seat for an entrant: a bot's process, a Python process, or for our own agents the agent itself."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from bigtwo_agents.agent import Agent, ask
from bigtwo_agents.external.client import read_command, what_went_wrong
from bigtwo_agents.external.processes import NoReply, Process
from bigtwo_agents.external.protocol import ERROR_REPLY, chosen_action, read_reply, requests
from bigtwo_agents.external.reaper import Reaper
from bigtwo_agents.sealed import host
from bigtwo_env import BigTwoError, Rules, Views

_TIME_TO_TELL = 0.05  # Seconds for an entrant that is out of time to print where it is.


class FailedStart(BigTwoError):
    """It was never ready to play."""


@dataclass(frozen=True)
class Limits:
    """In seconds."""

    move: float
    start_up: float


class Player:
    def answers(self, views: Views) -> Iterator[int]:
        """A legal action for each view, or a `BigTwoError` at the first that it fails on. It is then used no more."""
        raise NotImplementedError

    def kill(self) -> list[str]:
        """Returns the end of its error output."""
        return []

    def finish(self) -> None:
        """Lets it end by itself."""


class Trusted(Player):
    """One of our own agents, which remembers nothing."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    def answers(self, views: Views) -> Iterator[int]:
        return iter(ask(self._agent, views).tolist())


class _Program(Player):
    def __init__(self, command: list[str], limits: Limits, reaper: Reaper) -> None:
        self._process, self._limits, self._asked = Process(command, reaper), limits, 0

    def answers(self, views: Views) -> Iterator[int]:
        first_id, self._asked, seen = self._asked + 1, self._asked + len(views), views.raw
        self._process.send(self._requests(views, first_id))
        for row in range(len(views)):
            try:
                action = chosen_action(seen, row, read_reply(self._line(first_id + row), first_id + row))
            except BigTwoError as error:
                raise type(error)(self._told(error)) from None
            yield action

    def kill(self) -> list[str]:
        self._process.kill()
        return self._process.last_words()

    def finish(self) -> None:
        self._process.finish()

    def _requests(self, views: Views, first_id: int) -> str:
        raise NotImplementedError

    def _line(self, request_id: int) -> bytes:
        raise NotImplementedError

    def _told(self, error: BigTwoError) -> str:
        raise NotImplementedError

    def _first_line(self) -> bytes:
        try:
            return self._process.receive(self._limits.start_up)
        except NoReply:
            raise FailedStart(f"gave no reply within the start-up limit of {self._limits.start_up:g} s") from None


class BotProgram(_Program):
    """The protocol has no sign of being ready, so its start-up lasts until its first reply."""

    def __init__(self, command: str, limits: Limits, reaper: Reaper) -> None:
        super().__init__(read_command(command), limits, reaper)

    def _requests(self, views: Views, first_id: int) -> str:
        return "\n".join(requests(views, first_id)) + "\n"

    def _line(self, request_id: int) -> bytes:
        return self._first_line() if request_id == 1 else self._process.receive(self._limits.move)

    def _told(self, error: BigTwoError) -> str:
        return f"it {what_went_wrong(error)}"


class PythonProgram(_Program):
    """`spec` is text, or a pickled agent."""

    def __init__(self, spec: str | bytes, rules: Rules, limits: Limits, reaper: Reaper) -> None:
        super().__init__(host.command(), limits, reaper)
        self._process.send(host.packed(spec, rules))

    def _requests(self, views: Views, first_id: int) -> str:
        return host.packed_views(first_id, views)

    def _line(self, request_id: int) -> bytes:
        if request_id == 1:
            try:
                read_reply(self._first_line(), host.READY)
            except BigTwoError as error:
                raise FailedStart(error) from None
        try:
            return self._process.receive(self._limits.move)
        except NoReply:
            if host.WHERE_ARE_YOU:
                self._process.send_signal(host.WHERE_ARE_YOU)
                time.sleep(_TIME_TO_TELL)
            raise

    def _told(self, error: BigTwoError) -> str:
        return str(error).removeprefix(ERROR_REPLY) if str(error).startswith(ERROR_REPLY) else f"it {error}"
