"""A run's figures, a row for each update, in `metrics.jsonl` and as TensorBoard events."""

import json
import math
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from bigtwo_agents.aliases import stored_spec
from bigtwo_agents.jobs.notices import notice
from bigtwo_env import BigTwoError
from bigtwo_env.files import file_errors
from bigtwo_train.runs.provenance import release_that_began

FORMAT = 1
METRICS_FILE, EVENTS_FILE = "metrics.jsonl", "events.out.tfevents.bigtwo"
HEAD_LOSS = "losses/head_loss"
Row = dict[str, float]


class MetricsLog:
    """Goes on after the checkpoint's update. Rows of later updates are dropped, since those are made again.

    TensorBoard stops following a file that is cut, so each resume begins a new one, which tells it what to forget.
    """

    def __init__(self, folder: Path, updates: int, steps: int) -> None:
        self._folder, self._steps = folder, steps
        self._events: BinaryIO | None = None
        with self._writing():
            self._lines = _reopened(folder / METRICS_FILE, updates)

    def add(self, row: Row) -> None:
        """JSON has no infinity, so the half-width of a score that has no interval is left out."""
        row = {name: value for name, value in row.items() if not (name.startswith("ci95/") and math.isinf(value))}
        scalars = [Summary.Value(tag=name, simple_value=value) for name, value in row.items() if "/" in name]
        with self._writing():
            self._lines.write(json.dumps({"format": FORMAT, **row}).encode() + b"\n")
            self._lines.flush()
            self._events = self._events or self._new_events()
            _write_event(self._events, step=int(row["steps"]), summary=Summary(value=scalars))

    def sync(self) -> None:
        with self._writing():
            for file in filter(None, (self._lines, self._events)):
                os.fsync(file.fileno())

    def close(self) -> None:
        with self._writing(), self._lines, self._events or nullcontext():
            pass

    def _new_events(self) -> BinaryIO:
        """TensorBoard reads a folder's files in the order of their names.

        Its own writer names them by the clock, which sorts before a stored run's file: the resumed part would vanish.
        """
        path = self._folder / EVENTS_FILE
        numbers = [int(later.suffix[1:]) for later in self._folder.glob(f"{EVENTS_FILE}.{'[0-9]' * 6}")]
        if numbers or path.exists():
            path = self._folder / f"{EVENTS_FILE}.{max(numbers, default=1) + 1:06}"
        events = path.open("xb")
        _write_event(events, file_version="brain.Event:2")
        _write_event(events, step=self._steps + 1, session_log=SessionLog(status=SessionLog.START))
        return events

    def _writing(self) -> AbstractContextManager[None]:
        return file_errors(self._folder, "write the metrics in")


def _write_event(file: BinaryIO, **fields: Any) -> None:
    RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
    file.flush()


def _reopened(path: Path, updates: int) -> BinaryIO:
    """Cut after the last whole row of these updates, whatever its line ends have become."""
    file, length, last = path.open("a+b"), 0, b"\n"
    file.seek(0)
    for line in file:
        if (row := _row(line)) and row.get("update", 0) <= updates:
            length, last = file.tell(), line
    file.truncate(length)
    file.seek(0, os.SEEK_END)
    file.write(b"" if last.endswith(b"\n") else b"\n")
    return file


def _row(line: bytes) -> Row | None:
    try:
        row = json.loads(line)
    except ValueError:
        return None
    return row if isinstance(row, dict) else None


def read_metrics(folder: Path) -> Iterator[Row]:
    """Leaves out a last line that is still being written. Any other that is damaged gets a notice."""
    path, name_today = folder / METRICS_FILE, cache(partial(_name_today, release_that_began(folder)))
    with file_errors(path, "read"), path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if row := _row(line):
                if row.pop("format", FORMAT) != FORMAT:
                    raise BigTwoError(f"{path} was written by a later release")
                yield {name_today(name): value for name, value in row.items()}
            elif line.strip() and line.endswith(b"\n"):
                notice(f"{path} is damaged at line {number}, which is left out")


def _name_today(release: str, name: str) -> str:
    figure, _, against = name.partition("/")
    return f"{figure}/{stored_spec(against, release)}" if figure in ("score", "ci95", "win_rate") else name
