"""The client of one agent's process: a program that speaks the bot protocol, or the host of a Python agent."""

import base64
import os
import pickle
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bigtwo_agents.errors import IllegalChoice
from bigtwo_agents.external.imports import callers_path
from bigtwo_agents.external.processes import Command, NoReply, Process
from bigtwo_agents.external.protocol import ERROR_REPLY, chosen_action, read_reply, requests
from bigtwo_agents.external.reaper import Reaper
from bigtwo_agents.jobs.setting_up import set_ups
from bigtwo_agents.spec_text import command_words, split_folder
from bigtwo_env import BigTwoError, IllegalPlay, NotationError, Rules, Views
from bigtwo_env.errors import quoted

TIMEOUT = 30.0
READY = 0  # The id of the reply that ends a host's start-up. In place of a play, it has the agent's batch size.
WHERE_ARE_YOU = getattr(signal, "SIGUSR1", None)  # A host prints its stack on this signal. Windows has none.
_TIME_TO_TELL = 0.05  # Seconds for it to do so.
_HOST = "import sys; sys.path[:], sys.argv[1:] = sys.argv[1:], []; from bigtwo_agents.arena.host import main; main()"


class FailedStart(BigTwoError):
    """It was never ready to play."""


@dataclass(frozen=True)
class Limits:
    """In seconds. With no limit of its own, the start-up is part of the first move."""

    move: float
    start_up: float | None = None


class Terms(NamedTuple):
    """On which a program runs."""

    name: str  # What messages call it.
    limits: Limits
    reaper: Reaper | None = None  # Only a sealed contest has one.


class Program:
    """Speaks the bot protocol. That has no sign of being ready, so the start-up lasts until the first reply."""

    def __init__(self, command: Command, terms: Terms, keep_errors: bool = True) -> None:
        self._terms, self.request_id = terms, 0  # Of the last reply that it waited for.
        try:
            self.process = Process(command, terms.reaper, keep_errors)
        except OSError as error:
            raise FailedStart(f"{terms.name} could not be started: {error.strerror}") from None

    def answers(self, views: Views) -> Iterator[int]:
        """A legal action for each view, or a `BigTwoError` at the first that it fails on. It is then used no more."""
        seen = views.raw
        self.process.send(self._requests(views, self.request_id + 1))
        for row in range(len(views)):
            self.request_id += 1
            try:
                action = chosen_action(seen, row, read_reply(self._next_line(), self.request_id))
            except BigTwoError as error:
                raise self._explained(error) from None
            yield action

    def kill(self) -> list[str]:
        """Returns the end of its error output."""
        self.process.kill()
        return self.process.last_words()

    def close(self) -> None:
        self.process.finish()

    def _requests(self, views: Views, first_id: int) -> str:
        return "\n".join(requests(views, first_id)) + "\n"

    def _next_line(self) -> bytes:
        return self._first_line() if self.request_id == 1 else self.process.receive(self._terms.limits.move)

    def _first_line(self) -> bytes:
        limits = self._terms.limits
        try:
            with set_ups.under_way():
                return self.process.receive(limits.start_up or limits.move)
        except NoReply:
            if limits.start_up:
                raise FailedStart(f"gave no reply within the start-up limit of {limits.start_up:g} s") from None
            raise

    def _explained(self, error: BigTwoError) -> BigTwoError:
        if isinstance(error, IllegalPlay | NotationError):
            return IllegalChoice(f"{self._terms.name} played illegally: {error}")
        return type(error)(f"{self._terms.name} {error}{' (does it flush each line?)' * isinstance(error, NoReply)}")


class Host(Program):
    """Plays a Python agent, given as a spec or a pickle. It replies as a bot does, but is sent arrays, for speed.

    Pickles go only to the host, never back. Outside a sealed contest, what the agent prints is shown.
    """

    def __init__(self, spec: str | bytes, rules: Rules, seed: int, terms: Terms) -> None:
        sealed, path = terms.reaper is not None, callers_path() if isinstance(spec, str) else sys.path
        super().__init__(Command([sys.executable, "-c", _HOST, *map(str, path)]), terms, keep_errors=sealed)
        self.process.send(_packed(spec, rules, seed, terms.name, sealed))
        self._batch_size = 0

    def answers(self, views: Views) -> Iterator[int]:
        self.wait_until_ready()
        return super().answers(views)

    def wait_until_ready(self) -> int:
        """Returns the agent's batch size."""
        try:
            self._batch_size = self._batch_size or int(str(read_reply(self._first_line(), READY)))
        except BigTwoError as error:
            raise FailedStart(self._explained(error)) from None
        return self._batch_size

    def _requests(self, views: Views, first_id: int) -> str:
        """As bare bytes, since pickling rules and dtypes would take longer than the moves."""
        arrays = views.raw.positions, views.raw.held, views.streams(0), views.games
        return _packed(first_id, *(array.tobytes() for array in arrays))

    def _next_line(self) -> bytes:
        try:
            return self.process.receive(self._terms.limits.move)
        except NoReply:
            if WHERE_ARE_YOU:
                self.process.send_signal(WHERE_ARE_YOU)
                time.sleep(_TIME_TO_TELL)
            raise

    def _explained(self, error: BigTwoError) -> BigTwoError:
        """A host's own messages name the agent already."""
        own = str(error).startswith(ERROR_REPLY)
        return type(error)(str(error).removeprefix(ERROR_REPLY) if own else f"{self._terms.name} {error}")


Starter = Callable[[Terms], Program]


def start_command(command: str, terms: Terms) -> Program:
    return Program(read_command(command), terms)


def read_command(command: str) -> Command:
    """With the program's full path."""
    folder, rest = split_folder(command)
    name, *arguments = command_words(rest)
    if not (program := shutil.which(str(folder.absolute() / name) if folder and os.path.dirname(name) else name)):  # noqa: PTH120
        raise BigTwoError(f"cannot run {quoted(name)}: there is no executable program of that name")
    # Given a bare `python`, Windows would start the base Python, and not that of the virtual environment.
    return Command([str(Path(program).absolute()), *arguments], folder and folder.absolute())


def read_seconds(seconds: object, what: str) -> float:
    if not (isinstance(seconds, int | float) and seconds > 0):
        raise BigTwoError(f"{what} must be a number of seconds above 0, not {quoted(seconds)}")
    return seconds


def _packed(*things: object) -> str:
    return base64.b64encode(pickle.dumps(things)).decode() + "\n"
