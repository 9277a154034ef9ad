"""A job's own folder, and its lock. The system frees the lock when its process dies, however it dies."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from bigtwo_env.errors import BigTwoError
from bigtwo_env.files import file_errors


def acquired_lock(file: Path, refusal: str) -> BaseFileLock:
    """Any thread may release it. `refusal` is the message for when another process holds it."""
    lock = FileLock(file, timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise BigTwoError(refusal) from None
    return lock


def new_run_folder(names: Iterator[str]) -> Path:
    """Makes the first of these folders that `runs/` lacks."""
    with file_errors("runs", "create"):
        Path("runs").mkdir(exist_ok=True)
        while True:
            with suppress(FileExistsError):
                (folder := Path("runs", next(names))).mkdir()
                return folder
