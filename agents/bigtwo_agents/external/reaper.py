"""Kills programs with their children, even after this process was itself killed without warning.

This file is also run as a program, so it imports nothing of bigtwo.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil


def in_own_group() -> dict:
    """Options of `Popen`. With a process group of its own, a program does not get our Ctrl-C, and we stop it."""
    return {"start_new_session": True, "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)}


def kill_family(pid: int) -> None:
    """A program, its descendants and its process group."""
    with suppress(psutil.Error):
        for process in [program := psutil.Process(pid), *program.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


class Reaper:
    """A small process that waits for our end of a pipe to close, and then kills the programs that are still listed."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", __file__]
        self._child = subprocess.Popen(
            command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, **in_own_group()
        )

    def watch(self, pid: int) -> None:
        self._tell(f"+{pid}\n")

    def forget(self, pid: int) -> None:
        self._tell(f"-{pid}\n")

    def close(self) -> None:
        self._child.communicate()

    def _tell(self, line: str) -> None:
        with suppress(OSError, ValueError):  # It has ended, or we have closed it.
            if self._child.stdin:
                self._child.stdin.write(line.encode())


def _reap() -> None:
    listed: set[int] = set()
    for line in sys.stdin:
        (listed.add if line.startswith("+") else listed.discard)(int(line[1:]))
    for pid in listed:
        kill_family(pid)


if __name__ == "__main__":
    _reap()
