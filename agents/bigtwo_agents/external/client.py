"""Programs that speak the bot protocol, as agents."""

import os
import shlex
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.errors import AgentError, IllegalChoice
from bigtwo_agents.external.processes import NoReply, Process
from bigtwo_agents.external.protocol import chosen_action, read_reply, requests
from bigtwo_env import BigTwoError, IllegalPlay, NotationError, Views
from bigtwo_env.errors import quoted

TIMEOUT = 30.0


class Bot(Agent):
    """Starts a process for each thread that asks. `timeout` is the seconds allowed for a reply."""

    thread_safe = True
    batch_size = 512

    def __init__(self, command: str, timeout: float = TIMEOUT) -> None:
        self._timeout = read_seconds(timeout, "timeout")
        self.name, self.command, self._words = f"cmd:{command}", command, read_command(command)
        self._lock = threading.Lock()
        self._idle: dict[threading.Thread, Process] = {}  # By the thread that used it last.
        self._busy: set[Process] = set()
        self._asked = 0

    def act(self, views: Views) -> np.ndarray:
        actions = np.empty(len(views), np.int64)
        if not len(views):
            return actions
        with self._lock:
            first_id, self._asked = self._asked + 1, self._asked + len(views)
        lines, seen = list(requests(views, first_id)), views.raw
        with self._process() as process:
            process.send("\n".join(lines) + "\n")
            for row, line in enumerate(lines):
                try:
                    play = read_reply(process.receive(self._timeout), first_id + row)
                    actions[row] = chosen_action(seen, row, play)
                except BigTwoError as error:
                    raise self._failure(error, process, line) from None
        return actions

    def interrupt(self) -> None:
        """Makes every `act` that is waiting for a reply fail at once."""
        for process in self._busy.copy():
            process.kill()

    def close(self) -> None:
        self.interrupt()
        while self._idle:
            self._idle.popitem()[1].finish()

    @contextmanager
    def _process(self) -> Iterator[Process]:
        with self._lock:
            try:
                process = self._take_idle() or Process(self._words)
            except BigTwoError as error:
                raise AgentError(f"{self.name} {error}") from None
            self._busy.add(process)
        try:
            yield process
        except BaseException:
            process.kill()
            raise
        finally:
            self._busy.discard(process)
        if process.kill.alive:
            with self._lock:
                self._idle[threading.current_thread()] = process

    def _take_idle(self) -> Process | None:
        """A thread keeps its process. One thread plays a whole game, so the bot's notes on it stay at hand."""
        ended = (thread for thread in self._idle if not thread.is_alive())
        own = threading.current_thread()
        return self._idle.pop(own if own in self._idle else next(ended, own), None)

    def _failure(self, error: BigTwoError, process: Process, request: str) -> AgentError:
        process.kill()
        details = f"\nrequest: {request}"
        if complaints := process.last_words():
            details += "\n  ".join(["\nits standard error ended with:", *complaints])
        kind = IllegalChoice if isinstance(error, IllegalPlay | NotationError) else AgentError
        return kind(f"{self.name} {what_went_wrong(error)}{details}")


def what_went_wrong(error: BigTwoError) -> str:
    """With a bot's reply, in words that follow the bot's name."""
    if isinstance(error, IllegalPlay | NotationError):
        return f"played illegally: {error}"
    return f"{error} (does it flush each line?)" if isinstance(error, NoReply) else str(error)


def read_seconds(seconds: object, what: str) -> float:
    if not (isinstance(seconds, int | float) and seconds > 0):
        raise BigTwoError(f"{what} must be a number of seconds above 0, not {quoted(seconds)}")
    return seconds


def command_words(command: str) -> list[str]:
    reader = shlex.shlex(command, posix=True)
    reader.whitespace_split, reader.commenters = True, ""
    if sys.platform == "win32":
        reader.escape = ""  # Backslashes belong to paths there.
    try:
        words = list(reader)
    except ValueError as error:
        raise BigTwoError(f"cannot read the command {quoted(command)}: {str(error).lower()}") from None
    if not words or "\0" in command:
        raise BigTwoError("cmd: needs a command, as in 'cmd:python bot.py'")
    return [os.path.expanduser(word) for word in words]  # noqa: PTH111


def read_command(command: str) -> list[str]:
    """Its words, with the program's full path."""
    words = command_words(command)
    if not (program := shutil.which(words[0])):
        raise BigTwoError(f"cannot run {quoted(words[0])}: there is no executable program of that name")
    # Given a bare `python`, Windows would start the base Python, and not that of the virtual environment.
    return [str(Path(program).absolute()), *words[1:]]
