"""Kills programs with their children, even after this process was itself killed without warning.

This file is also run as a program, so it imports nothing of bigtwo.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

import psutil


def in_own_group() -> dict:
    """Options of `Popen`. With a process group of its own, a program does not get our Ctrl-C, and we stop it."""
    return {"start_new_session": True, "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)}


def family_of(pid: int) -> list[psutil.Process]:
    """A program and its descendants, as long as it lives."""
    with suppress(psutil.Error):
        program = psutil.Process(pid)
        return [program, *program.children(recursive=True)]
    return []


def kill_all(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def kill_family(pid: int, mark: str) -> None:
    """Also its orphans, which are in its process group or have inherited the environment variable `mark`."""
    kill_all(family_of(pid))
    kill_all(_marked(mark))
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _marked(mark: str) -> Iterator[psutil.Process]:
    born = psutil.Process().create_time()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if (process := psutil.Process(pid)).create_time() >= born and mark in process.environ():
                yield process


class Reaper:
    """A small process that waits for our end of a pipe to close, and then kills the programs that are still listed."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", __file__]
        self._child = subprocess.Popen(
            command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, **in_own_group()
        )

    def watch(self, pid: int, mark: str) -> None:
        self._tell(f"+{pid} {mark}\n")

    def forget(self, pid: int, mark: str) -> None:
        self._tell(f"-{pid} {mark}\n")

    def close(self) -> None:
        self._child.communicate()

    def _tell(self, line: str) -> None:
        with suppress(OSError, ValueError):  # It has ended, or we have closed it.
            if self._child.stdin:
                self._child.stdin.write(line.encode())


def _reap() -> None:
    listed: set[str] = set()
    for line in sys.stdin:
        (listed.add if line.startswith("+") else listed.discard)(line[1:])
    for pid, mark in map(str.split, listed):
        kill_family(int(pid), mark)


if __name__ == "__main__":
    _reap()
