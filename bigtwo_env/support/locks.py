"""Keeps a second process out of a folder. The system frees the lock when its process dies, however it dies."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from bigtwo_env.errors import BigTwoError


def acquired_lock(file: Path, refusal: str) -> BaseFileLock:
    """Any thread may release it. `refusal` is the message for when another process holds it."""
    lock = FileLock(file, timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise BigTwoError(refusal) from None
    return lock
