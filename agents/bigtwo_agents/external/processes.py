"""A program that is spoken to in lines, and that can neither block its caller nor outlive it."""

import io
import os
import secrets
import subprocess
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, Full, Queue, SimpleQueue
from typing import IO, Any, NamedTuple

from bigtwo_agents.external.reaper import Reaper, family_of, in_own_group, kill_all, kill_family
from bigtwo_env import BigTwoError
from bigtwo_env.compiling.jit import GLANCE
from bigtwo_env.errors import printable

LONGEST_LINE = 1 << 20
_BLOCK = 1 << 16
_FAREWELL = 1.0  # Seconds that it gets to end by itself.
_PAUSE = 0.0003  # Seconds in which replies gather. Waking for each one would take longer than a quick bot's move.
_IN_UTF_8 = {"PYTHONIOENCODING": "utf-8"}  # On Windows, Python would write to a pipe in the code page.


class NoReply(BigTwoError):
    """The time limit passed."""


class Command(NamedTuple):
    words: list[str]
    folder: Path | None = None  # To run in.


class Process:
    """Each pipe has a thread, so that none fills up while another is awaited. All that is kept of them is bounded."""

    def __init__(self, command: Command, reaper: Reaper | None, keep_errors: bool) -> None:
        """Without `keep_errors`, its standard error is ours."""
        pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout", *["stderr"] * keep_errors], subprocess.PIPE)
        mark = f"BIGTWO_PROGRAM_{secrets.token_hex(8).upper()}"
        variables = os.environ | {mark: "1"} | (_IN_UTF_8 if keep_errors else {})
        self._child = subprocess.Popen(
            command.words, bufsize=0, cwd=command.folder, env=variables, **pipes, **in_own_group()
        )
        if reaper:
            reaper.watch(self._child.pid, mark)
        self._input: SimpleQueue[bytes] = SimpleQueue()
        self._output: Queue[bytes] = Queue(16)
        self._complaints = bytearray()
        self._lines: deque[bytes] = deque()
        self._unfinished = b""
        ended = threading.Event()
        self.kill = weakref.finalize(self, _kill, self._child, mark, self._input, ended, reaper)
        _start(_feed, self._child.stdin, self._input)
        _start(_collect, self._child.stdout, self._output, ended)
        self._listener = _start(_keep_tail, self._child.stderr or io.BytesIO(), self._complaints)

    def send(self, text: str) -> None:
        self._input.put(text.encode())

    def send_signal(self, number: int) -> None:
        self._child.send_signal(number)

    def receive(self, seconds: float) -> bytes:
        """The next line that is not blank."""
        deadline, heard = time.monotonic() + seconds, 0
        while not self._lines:
            if heard > LONGEST_LINE:
                raise BigTwoError(f"flooded its output: over {LONGEST_LINE:,} bytes without a reply")
            if (left := deadline - time.monotonic()) < 0:
                raise NoReply(f"gave no reply within the time limit of {seconds:g} s")
            block = self._next_block(min(left, GLANCE))
            heard += len(block)
            *lines, self._unfinished = (self._unfinished + block).split(b"\n")
            self._lines.extend(filter(None, map(bytes.strip, lines)))
        return self._lines.popleft()

    def finish(self) -> None:
        """Closes the program's input, and kills whatever is left of it a moment later."""
        family = family_of(self._child.pid)
        self._input.put(b"")
        self._exit_status()
        self.kill()
        kill_all(family)

    def last_words(self) -> list[str]:
        """The end of its standard error, once it has been killed."""
        self._listener.join(_FAREWELL)
        return [printable(line) for line in self._complaints.decode(errors="replace").strip().splitlines()[-8:]]

    def _next_block(self, seconds: float) -> bytes:
        """Empty if nothing comes in so many seconds. A dead program's children may keep its output open."""
        alive = self._child.poll() is None
        try:
            if block := self._output.get(timeout=seconds):
                return block
        except Empty:
            if alive:
                return b""
        status = self._exit_status()
        raise BigTwoError("closed its output" if status is None else f"exited with status {status}")

    def _exit_status(self) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_FAREWELL)
        return self._child.returncode


def own_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """A program of ours takes its input and output. Users' code in it then reads nothing, and prints to the errors."""
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return source, sink


def _start(work: Callable[..., None], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _feed(pipe: IO[bytes], source: SimpleQueue[bytes]) -> None:
    with suppress(OSError), pipe:
        while data := memoryview(source.get()):
            while data:
                data = data[pipe.write(data) :]


def _collect(pipe: IO[bytes], sink: Queue[bytes], ended: threading.Event) -> None:
    with pipe:
        block = pipe.read(_BLOCK)
        while not ended.is_set():
            with suppress(Full):
                sink.put(block, timeout=GLANCE)
                if not block:
                    return
                time.sleep(_PAUSE)
                block = pipe.read(_BLOCK)


def _keep_tail(pipe: IO[bytes], tail: bytearray) -> None:
    with pipe:
        while block := pipe.read(_BLOCK):
            tail[:] = (tail + block)[-4096:]


def _kill(
    child: subprocess.Popen[bytes], mark: str, source: SimpleQueue[bytes], ended: threading.Event, reaper: Reaper | None
) -> None:
    kill_family(child.pid, mark)
    child.kill()
    if reaper:
        reaper.forget(child.pid, mark)
    while child.poll() is None:
        with suppress(subprocess.TimeoutExpired):
            child.wait(GLANCE)
    source.put(b"")
    ended.set()
