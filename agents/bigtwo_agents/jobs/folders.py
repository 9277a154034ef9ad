"""A job's own folder, its lock and its JSON files. The system frees a lock when its process dies."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from bigtwo_env.errors import BigTwoError
from bigtwo_env.files import file_errors, located, write_whole
from bigtwo_env.support.validation import check_format

_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class Damaged(BigTwoError):
    pass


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


def store_json(path: Path, version: int, stored: Mapping[str, Any], indent: int | None = None) -> None:
    write_whole(path, json.dumps({"format": version, **stored}, indent=indent).encode() + b"\n")


@contextmanager
def stored_json(path: Path, kind: str, newest: int, advice: str = "") -> Iterator[dict[str, Any]]:
    """Whatever goes wrong while it is used is laid to the file."""
    with file_errors(path, "read"):
        text = path.read_bytes()
    damaged = Damaged(f"{path} is damaged" + f": {advice}" * bool(advice))
    try:
        version = (stored := json.loads(text))["format"]
    except _DAMAGE:
        raise damaged from None
    with located(path):
        check_format(version, newest, kind)
    try:
        yield stored
    except _DAMAGE:
        raise damaged from None
